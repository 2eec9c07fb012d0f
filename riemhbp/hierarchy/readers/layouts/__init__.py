"""The ways in which rows or records hold a hierarchy, whatever syntax they came in."""
