"""The files that vera keeps: config, keys and state."""
