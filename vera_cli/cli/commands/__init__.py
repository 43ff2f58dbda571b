"""One module a command. Each declares its options, and imports its work only when it runs."""
