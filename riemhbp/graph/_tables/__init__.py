"""A user's graph, from a table of nodes and a table of edges."""
