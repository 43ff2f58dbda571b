"""Installs, loads and removes extensions."""
