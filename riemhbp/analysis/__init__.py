"""Measurements on points, features and graphs."""

from riemhbp.analysis._delta import Delta, feature_delta, graph_delta
from riemhbp.analysis._kmeans import Clustering, kmeans
from riemhbp.analysis._lipschitz import lipschitz

__all__ = ["Clustering", "Delta", "feature_delta", "graph_delta", "kmeans", "lipschitz"]
