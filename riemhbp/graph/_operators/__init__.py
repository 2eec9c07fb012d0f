"""What backbones compute with: a whole graph, a sampled block, sparse products and dropout."""
