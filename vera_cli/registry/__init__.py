"""Which providers there are, in what order, and changes to that."""
