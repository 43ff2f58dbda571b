"""Many searches in one run, and the record of what they bought."""
