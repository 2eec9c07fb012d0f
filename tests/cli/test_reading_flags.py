import json
from pathlib import Path

import pytest
from typer.main import get_command

import riemhbp as rh
from riemhbp.cli import _app

TABLE = "Nr;Begriff;Oben;Preis;Text\n1;Laden;;;\n2;Säge;1;5;\n3;Farbe;1;2;\n4;Lack;3;2;Glänzt\n"
FLAGS = ["--child", "Nr", "--parent", "Oben", "--label", "Begriff", "--definition", "Text", "--encoding", "cp1252"]


@pytest.fixture
def table():
    Path("shop.csv").write_text(TABLE, "cp1252")
    return "shop.csv"


def test_info_shows_the_reading_the_unused_columns_and_some_paths(command, table):
    status, out, errors = command("info", table, *FLAGS)
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert (status, errors) == (0, "")
    assert lines[0].endswith("child in 'Nr', parent in 'Oben', label in 'Begriff', definition in 'Text'")
    assert lines[1] == "unused Preis"
    assert lines[-2:] == ["path 1 Laden > Säge", "path 2 Laden > Farbe > Lack"]

    report = json.loads(command("info", table, *FLAGS, "--json")[1])
    assert (report["unused"], report["paths"]) == (["Preis"], [["Laden", "Säge"], ["Laden", "Farbe", "Lack"]])


def test_every_command_that_reads_a_hierarchy_has_each_keyword_as_a_flag():
    keywords = set(rh.read_hierarchy.__kwdefaults__)
    for name, found in get_command(_app).commands.items():
        flags = {parameter.name for parameter in found.params}
        if flags & {"source", "hierarchy"} or name == "add":
            assert keywords <= flags, name
    assert "hierarchy_encoding" in {parameter.name for parameter in get_command(_app).commands["classify"].params}


def test_the_flags_reach_the_reader(command, table):
    assert command("embed", table, *FLAGS, "--out", "e.npz", "--epochs", 1)[0] == 0
    assert command("evaluate", "e.npz", table, *FLAGS)[0] == 0
    Path("new.csv").write_text("1,a\n2,b\n3,c\n4,d\n")  # which share no name, but hang on the embedding's
    assert command("add", "e.npz", "new.csv", "--reverse", "--out", "e.npz")[::2] == (0, "")
    assert len(rh.Embedding.load("e.npz")) == 8


@pytest.mark.parametrize(
    "line", ["info wordnet-verbs", "evaluate e.npz", "add e.npz a b --out e.npz", "classify digits"]
)
def test_a_flag_is_refused_where_no_file_is_read(command, line):
    status, _, errors = command(*line.split(), "--parent", "x")
    assert (status, "parent cannot be used here" in errors) == (2, True)
