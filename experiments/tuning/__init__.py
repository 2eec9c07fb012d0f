"""The trials on validation data from which the graph presets are chosen."""
