"""The page cache: responses, bodies and articles, kept by the rules of HTTP for a private cache."""
