import json

import pytest

from riemhbp.retrieval._trainers.fast import trainer


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tree.csv").write_text("parent,child,weight\nmammal,cat,1\nmammal,dog,2\nanimal,mammal,1\ncat,cat,1\n")
    (tmp_path / "cycle.csv").write_text("a,b\nb,a\n")
    (tmp_path / "old.npz").write_text("old")
    return tmp_path


@pytest.mark.parametrize("method", ["fast", "paper"])
def test_evaluate_takes_what_embed_takes(command, model, method):
    status, _, err = command("embed", "tree.csv", "--out", "e.npz", "--manifold", model, "--method", method)
    assert (status, "embedding" in err) == (0, True)
    for source in (["tree.csv"], []):
        report = json.loads(command("evaluate", "e.npz", *source, "--json")[1])
        assert (report["mean_rank"], report["map"], report["queries"]) == (1, 1, 3)


def test_info_gives_the_counts_and_the_root(command):
    assert json.loads(command("info", "tree.csv", "--json")[1]).items() >= {"nodes": 4, "edges": 3, "pairs": 5}.items()
    assert "1: animal" in command("info", "tree.csv")[1]


def test_a_warning_is_one_plain_line(command):
    err = command("embed", "wordnet-mammals", "--out", "e.npz", "--epochs", 1)[2]
    assert err.splitlines()[-1].startswith("Warning: MAP is only about")


def test_ctrl_c_leaves_the_old_file(command, folder, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(trainer, "step", interrupt)
    assert command("embed", "tree.csv", "--out", "old.npz")[0] == 130
    assert (folder / "old.npz").read_text() == "old"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("embed wordnet-noun --out old.npz", "Did you mean 'wordnet-nouns'"),
        ("embed cycle.csv --out old.npz", "cycle.csv, line 2"),
        ("embed tree.csv --out old.npz --distance geodesic", "only the method 'paper'"),
        ("embed tree.csv --out nowhere/e.npz", "does not exist"),
        ("embed tree.csv --out tree.csv", "also the input"),
        ("evaluate old.npz", "not a riemhbp embedding"),
        ("evaluate missing.npz", "No such file"),
    ],
)
def test_bad_input_exits_2_and_loses_nothing(command, folder, arguments, message):
    before = {file: file.read_bytes() for file in folder.iterdir()}
    status, out, err = command(*arguments.split())
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert message in err
    assert before == {file: file.read_bytes() for file in folder.iterdir()}
