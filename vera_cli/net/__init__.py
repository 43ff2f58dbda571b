"""HTTP, TLS and web addresses. Importing the package imports nothing."""
