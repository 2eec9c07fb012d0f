"""One module for each command. A function's docstring and annotations are its help."""
