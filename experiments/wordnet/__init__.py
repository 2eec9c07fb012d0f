"""The script that builds the WordNet hierarchies that the package bundles."""
