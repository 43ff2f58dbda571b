"""The learned model, which gives each block its chance of being content. Start at `classifier`."""
