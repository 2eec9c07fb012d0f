"""What the tables are made from: our results, and the papers' figures."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from experiments.shared.study import RESULTS

QUOTED = json.loads(Path(__file__).with_name("quoted.json").read_text("utf-8"))
Rows = Iterator[list[str]]


def results(study: str) -> dict[str, Any]:
    return {name: entry["result"] for name, entry in json.loads((RESULTS / f"{study}.json").read_text()).items()}


def spread(result: dict[str, float], score: str) -> str:
    return f"{100 * result[score]:.1f} ± {100 * result[f'{score}_std']:.1f}"
