"""Results as text."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import riemhbp as rh
from riemhbp._runtime.errors import given


def aligned(rows: Mapping[str, str]) -> str:
    """Names and their values in two columns."""
    width = max(map(len, rows))
    return "\n".join(f"{name:<{width}}  {value}" for name, value in rows.items())


def report_runs(graph: str, runs: list[Any], options: dict[str, Any], rows: dict[str, str], as_json: bool) -> None:
    """Print the scores over seeds. ``rows`` holds a format string for each line of the text form."""

    def listed(settings: dict[str, Any]) -> str:
        return ", ".join(f"{name} {value}" for name, value in settings.items())

    summary, recipe = rh.graph.summarize(runs), given(**asdict(runs[0].recipe))
    if as_json:
        print(json.dumps({"graph": graph, **summary, "options": options, "recipe": recipe}))
    else:
        print(f"{graph}: {listed(options)}; test scores, {len(runs)} seed{'s' * (len(runs) > 1)}")
        forms = rows if len(runs) > 1 else {name: form.partition(" ± ")[0] for name, form in rows.items()}
        print(aligned({name: form.format(**summary) for name, form in forms.items()} | {"preset": listed(recipe)}))
