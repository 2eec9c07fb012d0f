"""Every script that makes a documented figure runs, on tiny input."""

import importlib
import json
import sys
from pathlib import Path

import pytest

from experiments import tables

ROOT = Path(__file__).parents[1]
SCRIPTS = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts)
    for file in sorted(ROOT.glob("experiments/**/*.py"))
    if " = Study(" in file.read_text("utf-8")
]


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.slow
def test_a_script_records_its_runs_and_does_not_repeat_them(script, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [script, "--quick", "--out", str(tmp_path)])
    main = importlib.import_module(script).main
    main()
    (file,) = tmp_path.glob("*.json")
    entries = json.loads(file.read_text())
    assert len(entries) == len(capsys.readouterr().out.splitlines()) > 0
    assert all(entry["result"] and entry["environment"]["torch"] for entry in entries.values())
    main()
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/**/*.md")), ids=lambda page: page.name)
def test_the_tables_in_the_docs_are_those_of_the_results(page):
    assert tables.filled(page) == page.read_text("utf-8"), "run python -m experiments.tables"
