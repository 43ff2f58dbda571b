"""One search service a module, each written against `vera_cli.sdk` alone."""
