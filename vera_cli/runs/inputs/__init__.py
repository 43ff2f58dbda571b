"""Opens what a run works through: a list, JSON lines, a table or a folder."""
