"""The scikit-learn classifier with its defaults, beside scaled logistic regression, under 5-fold cross-validation."""

from functools import partial
from typing import Any

from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import riemhbp as rh
from experiments.shared.study import Study

DATA = {
    name: partial(getattr(datasets, f"load_{name}"), return_X_y=True) for name in ("wine", "breast_cancer", "digits")
}
DATA["circles"] = partial(datasets.make_circles, 1000, noise=0.08, factor=0.5, random_state=0)


def compare(data: str, **options: Any) -> dict[str, float]:
    (x, y), ours = DATA[data](), partial(rh.HyperbolicClassifier, random_state=0, **options)
    rows = {
        "logistic": (make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)), x),
        "default": (ours(), x),
        "default, features × 1,000": (ours(), 1000 * x),
        "kr": (ours(head="kr"), x),
    }
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return {row: cross_val_score(*setup, y, cv=folds, error_score="raise").mean() for row, setup in rows.items()}


def main() -> None:
    study = Study("tabular", __doc__)
    for name in ["wine"] if study.quick else DATA:
        study.run(name, compare, **({"max_iter": 1, "validation_fraction": 0} if study.quick else {}), data=name)


if __name__ == "__main__":
    main()
