"""HTTP, TLS and URLs. Importing the package imports nothing."""
