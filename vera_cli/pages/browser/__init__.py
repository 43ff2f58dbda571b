"""Runs a page's JavaScript in a browser that has no network: vera makes each of its requests."""
