"""The scripts that make the documented figures, and the tables that show them."""

import importlib
import json
import re
import sys
from dataclasses import replace
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import pytest
from torch_geometric.data import Data

import riemhbp as rh
from experiments import tables
from experiments.benchmarks import start_up
from experiments.shared import measure
from experiments.shared.graphs import GRAPHS
from experiments.shared.study import RESULTS, Study, results
from experiments.tuning import choice, presets, validation
from experiments.tuning import plan as tuning_plan

ROOT = Path(__file__).parents[1]
PAGES = sorted(ROOT.glob("docs/**/*.md"))
SOURCES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts): file.read_text("utf-8")
    for file in sorted(ROOT.glob("experiments/**/*.py"))
    if file.name != "__init__.py"
}
SCRIPTS = [name for name, source in SOURCES.items() if " = Study(" in source]
# These read a downloaded data set before they can say what they would run.
NEED_DATA = {
    "experiments.classifier.glosses",
    "experiments.heads.classification",
    "experiments.large_graphs.sampling",
    "experiments.layers.retrieval",
}
NEVER_RUN = {"experiments.large_graphs.ogb_table", "experiments.benchmarks.gpu", "experiments.benchmarks.start_up"}


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Makes a study in an empty folder, with these options on its command line."""

    def make(*options):
        monkeypatch.setattr(sys, "argv", ["script", "--out", str(tmp_path), *options])
        return Study("trial", None)

    return make


def test_every_module_imports_and_every_script_can_be_run():
    assert SCRIPTS
    for name in SOURCES:
        importlib.import_module(name)
    for name in SCRIPTS:
        assert SOURCES[name].endswith('if __name__ == "__main__":\n    main()\n'), name


def test_every_command_in_the_docs_exists():
    text = "".join(page.read_text("utf-8") for page in [ROOT / "README.md", *PAGES])
    commands = set(re.findall(r"python\s+-m\s+(experiments[\w.]*\w)", text)) - {"experiments.FOLDER.SCRIPT"}
    assert "experiments.tables" in commands
    for name in commands:
        source = SOURCES.get(name) or SOURCES.get(f"{name}.__main__", "")
        assert '__name__ == "__main__"' in source, f"python -m {name} runs nothing"


def test_the_stored_results_are_those_that_the_scripts_would_make(monkeypatch):
    """A renamed run or a changed preset would otherwise leave a table that its script no longer gives."""
    planned = {}

    def plan(self, name, function, **settings):
        assert self.is_recorded(name, settings), f"{self.path.name} lacks {name!r} with the settings {settings}"
        planned.setdefault(self.path.stem, set()).add(name)

    monkeypatch.setattr(Study, "run", plan)
    monkeypatch.setattr(sys, "argv", ["script"])
    for script in set(SCRIPTS) - NEED_DATA - NEVER_RUN:
        importlib.import_module(script).main()
    if not find_spec("gensim"):
        planned["benchmark_hierarchies"].add("gensim")
    assert planned == {file: set(results(file)) for file in planned}


@pytest.mark.parametrize(("task", "graph"), list(product(choice.SCORES, GRAPHS)))
def test_every_model_gets_equally_many_different_trials(task, graph):
    sizes = set()
    for arm in tuning_plan.ARMS:
        trials = choice.Search(graph, task, arm).first_trials()
        head_options = [tuple(name for name in trial.change if not hasattr(trial.recipe(), name)) for trial in trials]
        assert len(set(zip(map(tuning_plan.Trial.recipe, trials), head_options, strict=True))) == len(trials), arm
        sizes.add(sum(trial.seeds for trial in trials))
    assert len(sizes) == 1


def test_on_cora_the_three_best_trials_meet_again_and_the_earlier_wins_a_tie():
    search = choice.Search("cora", "classify", "GAT")
    first = search.first_trials()
    scores = {trial.name: {"accuracy": position % 5 / 10} for position, trial in enumerate(first)}
    finalists = search.finalists(scores)
    assert [(trial.change, trial.seeds) for trial in finalists] == [(first[at].change, 4) for at in (4, 9, 14)]
    scores |= {trial.name: {"accuracy": score} for trial, score in zip(finalists, [0.1, 0.3, 0.1 + 0.2], strict=True)}
    assert search.winner(scores) == finalists[1]


def test_a_finalist_runs_only_its_new_seeds_and_scores_as_if_it_ran_them_all(study, monkeypatch):
    seeds = []

    def classify_once(data, recipe, seed, **options):
        seeds.append(seed)
        return {"accuracy": seed / 100}

    monkeypatch.setattr(validation, "_classify_once", classify_once)
    monkeypatch.setattr(validation, "load_graph", lambda *_: Data())
    trial = choice.Search("cora", "classify", "GAT").first_trials()[0]
    finalist = replace(trial, seeds=tuning_plan.FINALIST_SEEDS)
    presets.record(study(), finalist)
    alone = study().results()[finalist.name]

    presets.record(study(), trial)
    presets.record(study("--again"), finalist)
    assert seeds == [10, 11, 12, 13] * 2
    assert study().results()[finalist.name] == alone


def test_the_preset_of_each_search_is_its_winner():
    scores = results("tuning")
    for search in choice.SEARCHES:
        winner = search.winner(scores)
        arm = tuning_plan.ARMS[winner.arm]
        if arm.manifold is None:  # the twin has no preset
            preset = rh.datasets.preset(winner.graph, backbone=arm.backbone, task=winner.task, head=arm.head)
            assert replace(preset, consistency=preset.consistency or None) == winner.recipe(), winner.name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_tables_in_the_docs_are_those_of_the_results(page):
    assert tables.filled(page) == page.read_text("utf-8"), "run python -m experiments.tables"


def test_the_readme_repeats_the_measured_time_of_the_nouns():
    seconds = results("benchmark_hierarchies")["geoopt"]["our_training_seconds"]
    assert f"[{seconds:.1f} seconds]" in (ROOT / "README.md").read_text("utf-8")


def test_a_study_runs_only_what_is_selected_and_not_yet_recorded(study):
    calls = []

    def double(size, unset=None):
        calls.append(size)
        return {"double": 2 * size}

    study().run("a", double, size=1)
    study().run("a", double, size=1)
    study().run("a", double, size=1, unset=None)
    assert calls == [1]
    study("--again").run("a", double, size=1)
    study().run("a", double, size=2)
    study("--only", "^b").run("ab", double, size=3)
    study("--only", "^b").run("ba", double, size=4)
    assert calls == [1, 1, 2, 4]
    assert study().results() == {"a": {"double": 4}, "ba": {"double": 8}}


@pytest.mark.parametrize("options", [[], ["--out", "results"]], ids=["by default", "by a relative path"])
def test_quick_runs_cannot_replace_real_results(options, monkeypatch, capsys):
    monkeypatch.chdir(RESULTS.parent)
    monkeypatch.setattr(sys, "argv", ["script", "--quick", *options])
    with pytest.raises(SystemExit):
        Study("trial", None)
    assert "--quick needs --out" in capsys.readouterr().err


def test_start_up_gives_medians_as_multiples_and_keeps_the_cold_cache_empty(monkeypatch):
    """Each call takes a made-up time, and leaves a kernel in its cache as numba would."""
    calls = []
    times = iter([2, 1, 5, 12, 2, 1, 4, 14, 50, 50, 50, 50])

    def call(command, kernel_cache):
        calls.append((command[1], any(Path(kernel_cache).iterdir())))
        Path(kernel_cache, "kernel").touch()

    def seconds(function):
        function()
        return next(times)

    monkeypatch.setattr(start_up, "call", call)
    monkeypatch.setattr(measure, "seconds", seconds)
    found = start_up.start_up("wordnet-mammals", repeats=3)
    assert calls[4:] == [("-c", True), ("info", True), ("embed", True), ("embed", False)] * 3
    multiples = {name: row["multiple"] for name, row in found.items()}
    assert multiples == {"import torch": 1, "info": 0.5, "embed, warm": 2.5, "embed, cold": 7}


def test_start_up_does_not_time_a_command_that_fails(tmp_path):
    with pytest.raises(RuntimeError, match="status 1:\nbroken"):
        start_up.call([sys.executable, "-c", "raise SystemExit('broken')"], str(tmp_path))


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
