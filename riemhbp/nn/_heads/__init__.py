"""One file for each head. ``HEADS`` in ``riemhbp/_parts.py`` lists them by name."""
