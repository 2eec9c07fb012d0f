"""Layouts that give each node by its way down from a root."""
