"""Several labels for each row: the recipe of docs/torch.md beside nn.Linear, on generated tasks.

Every model gets the same grid of learning rates and the same steps, with cosine decay. The rate and the step
are chosen by the F1 on the validation rows, and the test rows are scored once.
"""

import copy
import statistics
from operator import itemgetter
from typing import Any

import torch
from sklearn.datasets import make_multilabel_classification
from sklearn.metrics import f1_score
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

import riemhbp as rh
from experiments.shared.study import Study

TASKS = ("planes", "topics")
MODELS = {
    "nn.Linear": None,
    "the recipe": {},
    "with the geodesic distance": {"distance": "geodesic"},
    "with the KR head": {"head": "kr"},
    "in Euclidean space": {"manifold": "euclidean"},
}
_RECIPE = {"head": "linear", "distance": "squared_lorentzian", "dim": 64}
_RATES = (0.03, 0.2, 1.0)
_ROWS = (2000, 1000, 1000)  # for training, validation and the test
_WIDTH = 32
_LABELS = 10
_BATCH = 250
_THRESHOLD = 0.5  # in standard deviations, so that about 3 of the 10 labels are set
_SCORE_EVERY = 40  # steps

Rows = tuple[Tensor, Tensor]  # features and labels


class AgainstNone(nn.Module):
    """Class 0 stands for "none". A label's logit is positive where its proxy is nearer than that one."""

    def __init__(self, classifier: nn.Module) -> None:
        super().__init__()
        self.classifier = classifier

    def forward(self, features: Tensor) -> Tensor:
        logits = self.classifier(features)
        return logits[..., 1:] - logits[..., :1]


def generate(task: str, seed: int) -> list[Rows]:
    """With "planes", a label marks one side of a random plane. "topics" is scikit-learn's bags of words."""
    torch.manual_seed(seed)
    if task == "planes":
        features = torch.randn(sum(_ROWS), _WIDTH)
        normals = nn.functional.normalize(torch.randn(_WIDTH, _LABELS), dim=0)
        labels = features @ normals > _THRESHOLD
    else:
        counts, marks = make_multilabel_classification(sum(_ROWS), _WIDTH, n_classes=_LABELS, random_state=seed)
        features = torch.tensor((counts - counts.mean(0)) / counts.std(0))
        labels = torch.tensor(marks)
    return list(zip(features.float().split(_ROWS), labels.float().split(_ROWS), strict=True))


def build(model: str) -> nn.Module:
    options = MODELS[model]
    if options is None:
        return nn.Linear(_WIDTH, _LABELS)
    return AgainstNone(rh.nn.ProxyClassifier(_WIDTH, 1 + _LABELS, **_RECIPE | options))


@torch.no_grad()
def f1(network: nn.Module, rows: Rows) -> float:
    features, labels = rows
    return f1_score(labels.bool(), network.eval()(features) > 0, average="micro")


def train(model: str, rate: float, steps: int, training: Rows, validation: Rows) -> tuple[float, nn.Module]:
    """The best validation F1, and the network at that step."""
    network = build(model)
    optimizer = rh.nn.make_optimizer(network, lr=rate, head_lr=rate / 5, proxy_lr=rate)  # the defaults' ratios
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    features, labels = training
    scored = []
    for step in range(1, steps + 1):
        rows = torch.randperm(len(features))[:_BATCH]
        optimizer.zero_grad()
        binary_cross_entropy_with_logits(network.train()(features[rows]), labels[rows]).backward()
        optimizer.step()
        schedule.step()
        if step % _SCORE_EVERY == 0:
            scored.append((f1(network, validation), copy.deepcopy(network)))
    return max(scored, key=itemgetter(0))


def tuned(task: str, model: str, seeds: int, steps: int) -> dict[str, Any]:
    scores = []
    for seed in range(seeds):
        training, validation, test = generate(task, seed)
        trials = [train(model, rate, steps, training, validation) for rate in _RATES]
        _, network = max(trials, key=itemgetter(0))
        scores.append(f1(network, test))
    return {"f1": statistics.fmean(scores), "f1_std": statistics.pstdev(scores)}


def main() -> None:
    study = Study("multi_label", __doc__)
    seeds, steps = (1, _SCORE_EVERY) if study.quick else (3, 400)
    for task in TASKS:
        for model in MODELS:
            study.run(f"{task}/{model}", tuned, task=task, model=model, seeds=seeds, steps=steps)


if __name__ == "__main__":
    main()
