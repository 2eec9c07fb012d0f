"""The figures that explain the geometry."""
