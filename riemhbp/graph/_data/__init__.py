"""Reading, checking, splitting and preparing a graph's data."""
