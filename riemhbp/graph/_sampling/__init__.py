"""Training and inference in batches, for graphs that are too large for one step."""
