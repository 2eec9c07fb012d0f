"""Layouts in which a node's code implies its parent."""
