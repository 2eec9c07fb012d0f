"""Heads, class proxies, the classifier that joins them, and its optimiser."""

from riemhbp.nn._bilinear import BilinearHead
from riemhbp.nn._classifier import ProxyClassifier
from riemhbp.nn._head import LinearHead
from riemhbp.nn._low_rank import KRHead, MaclaurinHead
from riemhbp.nn._optimizer import make_optimizer
from riemhbp.nn._proxies import Proxies

__all__ = ["BilinearHead", "KRHead", "LinearHead", "MaclaurinHead", "Proxies", "ProxyClassifier", "make_optimizer"]
