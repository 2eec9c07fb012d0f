"""Measurements on points, features and graphs."""

from riemhbp.analysis._kmeans import Clustering, kmeans

__all__ = ["Clustering", "kmeans"]
