"""A crawl: which URLs of a site are visited, and in what order."""
