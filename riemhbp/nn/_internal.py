"""What other packages may use, besides the public names in ``__init__``. None of it is promised to users."""

from riemhbp.nn._class_tree import class_tree
from riemhbp.nn._classifier import HEADS, make_head
from riemhbp.nn._head import Head
from riemhbp.nn._proxies import check_labels
from riemhbp.nn._saving import describe, flat, load_weights, rebuild, weights_of

__all__ = [
    "HEADS",
    "Head",
    "check_labels",
    "class_tree",
    "describe",
    "flat",
    "load_weights",
    "make_head",
    "rebuild",
    "weights_of",
]
