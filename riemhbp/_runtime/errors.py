"""The errors that riemhbp raises, and the argument checks that every layer shares."""

import difflib
import math
import numbers
from collections.abc import Collection
from typing import Any

_SEED_BITS = 32  # scikit-learn takes no larger seed


class InputError(ValueError):
    """An argument, a tensor or a file cannot be used. The message names the cause."""


class DivergenceError(FloatingPointError):
    """Training met a value that is not finite, and stopped before it reached the weights.

    Attributes:
        step: The failed step, counted from 1.
        model: The model with its last good weights, if the caller does not already hold it.
    """

    def __init__(self, message: str, step: int = 0, model: Any = None) -> None:
        super().__init__(message)
        self.step = step
        self.model = model


def suggestion(name: str, known: Collection[str]) -> str:
    """A sentence that offers the nearest spellings of ``name``, or nothing."""
    close = difflib.get_close_matches(name, known) or difflib.get_close_matches(name.lower(), known)
    if not close:
        return ""
    return f" Did you mean {' or '.join(map(repr, close))}?"


def check_choice(what: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {what} {value!r}. Choose from {', '.join(choices)}.")


def check_count(what: str, value: Any, minimum: int = 1) -> None:
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not is_whole or value < minimum:
        raise InputError(f"{what} must be a whole number of at least {minimum}, got {value!r}.")


def check_positive(what: str, value: Any, *, or_zero: bool = False) -> None:
    is_finite = isinstance(value, numbers.Real) and math.isfinite(value)
    if or_zero:
        if not is_finite or value < 0:
            raise InputError(f"{what} must be a finite number of 0 or more, got {value!r}.")
    elif not is_finite or value <= 0:
        raise InputError(f"{what} must be a finite number above 0, got {value!r}.")


def check_seed(seed: Any) -> None:
    check_count("seed", seed, minimum=0)
    if seed >= 2**_SEED_BITS:
        raise InputError(f"seed must be below 2**{_SEED_BITS}, got {seed}.")


def given(**options: Any) -> dict[str, Any]:
    """The options that the caller set. ``None`` stands for "not set"."""
    return {name: value for name, value in options.items() if value is not None}


def refuse(options: Collection[str], reason: str) -> None:
    """Refuse options that would otherwise be ignored."""
    if options:
        raise InputError(f"{', '.join(options)} cannot be used here: {reason}.")
