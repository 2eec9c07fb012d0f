"""The scikit-learn classifier."""

from riemhbp.estimators._classifier import HyperbolicClassifier

__all__ = ["HyperbolicClassifier"]
