"""An output folder: a Markdown file for each page, and an index of them."""
