"""The page cache: replies, bodies and articles, kept by the rules of HTTP for a private cache."""
