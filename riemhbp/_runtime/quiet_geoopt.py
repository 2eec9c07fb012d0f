"""geoopt, imported without the warning that torch gives for each of its scripted functions."""

import warnings

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", message=".*torch.jit.script.*")
    import geoopt

__all__ = ["geoopt"]
