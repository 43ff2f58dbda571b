"""The server that gives agents search and fetch."""
