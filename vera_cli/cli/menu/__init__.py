"""The menu of providers."""
