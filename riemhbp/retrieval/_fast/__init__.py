"""The default trainer. ``_state`` explains its view of the geometry, and docs/hierarchies.md its method."""

from riemhbp.retrieval._fast._training import EPOCHS, train

__all__ = ["EPOCHS", "train"]
