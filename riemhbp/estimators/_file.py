"""The scikit-learn classifier's file."""

import numbers
import os
from typing import Any

import numpy as np
import torch

from riemhbp._io import archive
from riemhbp._runtime.errors import check_choice
from riemhbp._runtime.randomness import seeded
from riemhbp.hierarchy import Hierarchy, Taxonomy
from riemhbp.manifolds._internal import MANIFOLDS
from riemhbp.nn._internal import describe, load_weights, rebuild, weights_of


def write(estimator: Any, path: str | os.PathLike[str]) -> None:
    options = estimator.get_params()
    check_choice("manifold for saving", options["manifold"], MANIFOLDS)
    options["hierarchy"] = estimator.hierarchy and estimator.hierarchy._plain()
    if not isinstance(options["random_state"], numbers.Integral):
        options["random_state"] = None
    header = {"options": options, "classifier": describe(estimator.model_), "classes": estimator.classes_.tolist()}
    header |= {"learned": estimator._learned.tolist(), "rounds": estimator.n_iter_, "history": estimator.history_}
    header["feature_names"] = list(getattr(estimator, "feature_names_in_", []))
    arrays = {"mean": estimator.mean_, "scale": estimator.scale_, "centroids": estimator._centroids.numpy()}
    archive.write(path, "classifier", header, arrays | weights_of(estimator.model_))


def read(kind: type, path: str | os.PathLike[str]) -> Any:
    with archive.opened(path, "classifier") as (header, arrays), seeded(0):
        options = header["options"]
        tree = options["hierarchy"] = options["hierarchy"] and Hierarchy(**options["hierarchy"])
        found = kind(**options)
        found.classes_, found._learned = np.array(header["classes"]), np.array(header["learned"])
        found.n_iter_, found.history_ = header["rounds"], list(map(tuple, header["history"]))
        found.mean_, found.scale_ = arrays.pop("mean"), arrays.pop("scale")
        found.n_features_in_, found._centroids = len(found.mean_), torch.from_numpy(arrays.pop("centroids"))
        if header["feature_names"]:
            found.feature_names_in_ = np.array(header["feature_names"], object)
        found.taxonomy_, found.model_ = tree and Taxonomy(tree, header["classes"]), rebuild(header["classifier"])
        load_weights(found.model_, arrays)
        found.model_.requires_grad_(False)
    return found
