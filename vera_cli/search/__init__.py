"""One search: ask the providers, then rank and visit the hits."""
