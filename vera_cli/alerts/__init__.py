"""Reports only what is new under a name, and hands it over without loss."""
