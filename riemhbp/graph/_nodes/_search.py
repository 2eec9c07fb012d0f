"""The changes that ``tune`` tries, and the order in which it keeps them. docs/methods/graphs.md lists them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

from riemhbp._parts import OWN_BACKBONE
from riemhbp._runtime.errors import DivergenceError, InputError
from riemhbp.graph._nodes._automatic import CONSISTENCY, USUAL_TEMPERATURE
from riemhbp.graph._recipe import PAPER, Recipe
from riemhbp.nn._internal import has_temperature

Change = dict[str, Any]  # settings of a recipe, with their new values

_OTHER_NORM = {"rows": "unit", "unit": "rows"}
_PAPER_TEMPERATURE = 1.0
_DEEP_LAYERS = 24
_DEEP_DROPOUT = 0.4


@dataclass(frozen=True)
class Tuning:
    """What ``tune`` found.

    Attributes:
        recipe: The winner, to pass to ``classify``.
        settings: The winner's value of each setting that was searched.
        validation_accuracy: The winner's. Being the best of several, it overstates the accuracy on new nodes.
        trials: In order, each trial's change to the best recipe before it, and its validation accuracy, which is
            ``None`` if training diverged. The first trial is the start, and has no change.
    """

    recipe: Recipe
    settings: dict[str, Any]
    validation_accuracy: float
    trials: list[tuple[dict[str, Any], float | None]]


def search(start: Recipe, changes: list[Change], accuracy_of: Callable[[Recipe], float]) -> Tuning:
    """Try each change on the best recipe so far, and keep it if it does better."""
    best = start
    best_accuracy = accuracy_of(start)
    trials: list[tuple[Change, float | None]] = [({}, best_accuracy)]
    for change in changes:
        changed = replace(best, **change)
        try:
            accuracy = accuracy_of(changed)
        except DivergenceError:
            trials.append((change, None))
            continue
        trials.append((change, accuracy))
        if accuracy > best_accuracy:
            best = changed
            best_accuracy = accuracy
    settings = {name: _value(best, name) for change in changes for name in change}
    return Tuning(best, settings, best_accuracy, trials)


def changes_for(start: Recipe, head: str, fixed: Collection[str] = ()) -> list[Change]:
    """The changes that this head and backbone can take, and that leave the ``fixed`` settings alone.

    ``start`` has no automatic setting. The change that makes every later trial slower comes last.
    """
    candidates = _for_noisy_features(start) if start.input_dropout > 0 else _for_exact_features()
    if has_temperature(head):
        candidates.append(("temperature", _value(start, "temperature") / 2))
    candidates.append(("consistency", 0.0 if start.consistency else CONSISTENCY))
    changes = [{name: value} for name, value in candidates if name not in fixed and value != _value(start, name)]
    if start.backbone != OWN_BACKBONE and "layers" not in fixed:
        changes.append(_deeper(start, fixed))
    return [change for change in changes if _is_valid(start, change)]


def _deeper(start: Recipe, fixed: Collection[str]) -> Change:
    """On noisy features, a shallow GCNII gains from more layers only if they are many, and have dropout."""
    is_shallow_gcnii = start.backbone == "gcnii" and 2 * start.layers < _DEEP_LAYERS
    if not is_shallow_gcnii or start.input_dropout == 0:
        return {"layers": 2 * start.layers}
    if "dropout" in fixed or start.dropout >= _DEEP_DROPOUT:
        return {"layers": _DEEP_LAYERS}
    return {"layers": _DEEP_LAYERS, "dropout": _DEEP_DROPOUT}


def _for_noisy_features(start: Recipe) -> list[tuple[str, Any]]:
    """For a recipe that drops features at random, as suits words and embeddings."""
    return [
        ("features", _OTHER_NORM.get(start.features, start.features)),
        ("alpha", 0.5),  # for a graph whose neighbours often differ in class
        ("input_dropout", 0.5 if start.input_dropout > 0.7 else 0.8),
        ("input_decay", round(_value(start, "input_decay") / 5, 12)),  # the rounding keeps its flag short
    ]


def _for_exact_features() -> list[tuple[str, Any]]:
    return [("alpha", 0.8), ("alpha", 0.2), ("dropout", 0.3), ("lr", 0.01)]


def _is_valid(recipe: Recipe, change: Change) -> bool:
    """A GCN has no alpha, batches allow no consistency loss, and a list of neighbours fixes the layers."""
    try:
        replace(recipe, **change)
    except InputError:
        return False
    return True


def _value(recipe: Recipe, name: str) -> Any:
    """A setting as its flag would give it, which is never ``None``."""
    if name == "temperature" and recipe.temperature is None:
        return _PAPER_TEMPERATURE if recipe.method == PAPER else USUAL_TEMPERATURE
    if name == "consistency":
        return recipe.consistency or 0.0
    return getattr(recipe, name)
