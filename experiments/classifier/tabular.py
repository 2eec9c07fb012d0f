"""The scikit-learn classifier with its defaults, beside scaled logistic regression, under 5-fold cross-validation."""

from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import riemhbp as rh
from experiments.shared.study import Study

LOADERS = {"wine": datasets.load_wine, "breast_cancer": datasets.load_breast_cancer, "digits": datasets.load_digits}


def load(name: str) -> tuple[np.ndarray, np.ndarray]:
    if name == "circles":
        return datasets.make_circles(1000, noise=0.08, factor=0.5, random_state=0)
    return LOADERS[name](return_X_y=True)


def accuracy(model: BaseEstimator, features: np.ndarray, labels: np.ndarray) -> float:
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return cross_val_score(model, features, labels, cv=folds, error_score="raise").mean()


def compare(data: str, **options: Any) -> dict[str, float]:
    features, labels = load(data)
    logistic = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    default = rh.HyperbolicClassifier(random_state=0, **options)
    kr = rh.HyperbolicClassifier(head="kr", random_state=0, **options)
    return {
        "logistic": accuracy(logistic, features, labels),
        "default": accuracy(default, features, labels),
        "default, features × 1,000": accuracy(default, 1000 * features, labels),
        "kr": accuracy(kr, features, labels),
    }


def main() -> None:
    study = Study("tabular", __doc__)
    if study.quick:
        study.run("wine", compare, data="wine", max_iter=1, validation_fraction=0)
        return
    for name in [*LOADERS, "circles"]:
        study.run(name, compare, data=name)


if __name__ == "__main__":
    main()
