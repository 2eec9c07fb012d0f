"""What the tables are made from: the papers' figures, and the ways to write a score."""

import json
from collections.abc import Iterator
from pathlib import Path

QUOTED = json.loads(Path(__file__).with_name("quoted.json").read_text("utf-8"))
NOT_RUN = "not run"
# A table is a function that yields its header and then its rows.
Rows = Iterator[list[str]]


def percent(fraction: float, decimals: int = 1) -> str:
    """In per cent, without the sign."""
    return f"{100 * fraction:.{decimals}f}"


def mean_and_std(result: dict[str, float], score: str) -> str:
    """A score's mean and standard deviation over the seeds, in per cent."""
    mean = result[score]
    standard_deviation = result[f"{score}_std"]
    return f"{percent(mean)} ± {percent(standard_deviation)}"
