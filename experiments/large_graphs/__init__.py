"""The accuracy of neighbour-sampled training, which large graphs need."""
