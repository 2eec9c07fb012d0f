"""Song et al.'s study of hyperbolic bilinear pooling on graphs."""
