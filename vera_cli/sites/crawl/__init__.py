"""A crawl: which addresses of a site are visited, and in what order."""
