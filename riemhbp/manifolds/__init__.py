"""The Poincaré ball, the Lorentz hyperboloid and Euclidean space behind one interface."""

from riemhbp.manifolds._ball import PoincareBall
from riemhbp.manifolds._euclidean import Euclidean
from riemhbp.manifolds._lorentz import Lorentz

__all__ = ["Euclidean", "Lorentz", "PoincareBall"]
