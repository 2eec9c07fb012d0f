import csv
import json
import subprocess
import sys

import pytest

import riemhbp as rh
from tests.graphs import communities


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_graph(folder, prefix, labelled):
    data, classes = communities(), ["=cat", "dog", "Käse"]
    folder.mkdir()
    rows = [
        [f"{prefix}{i}", *(1000 * x + 5000).tolist(), classes[y] * labelled]
        for i, (x, y) in enumerate(zip(data.x, data.y, strict=True))
    ]
    with open(folder / "nodes.csv", "w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([["id", *"abcdefgh", "label"], *rows])
    (folder / "edges.csv").write_text("".join(f"{prefix}{a},{prefix}{b}\n" for a, b in data.edge_index.T.tolist()))
    return {f"{prefix}{i}": classes[y].replace("=", "'=") for i, y in enumerate(data.y)}


def share_right(file, truth):
    with open(file, encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert [row["id"] for row in rows] == list(truth)
    assert all(1 / 3 <= float(row["confidence"]) <= 1 for row in rows)
    return sum(row["label"] == truth[row["id"]] for row in rows) / len(rows)


def test_a_saved_model_labels_a_new_graph_in_a_new_process(command, tmp_path):
    known, new = write_graph(tmp_path / "known", "k", True), write_graph(tmp_path / "new", "n", False)
    outputs = ["--save", "model.npz", "--predictions", "known.csv", "--plot", "run.png"]
    assert command("classify", "known", "--seeds", 1, "--epochs", 40, *outputs)[0] == 0
    subprocess.run([sys.executable, "-m", "riemhbp", "predict", "model.npz", "new", "--out", "new.csv"], check=True)
    assert share_right("known.csv", known) == share_right("new.csv", new) > 0.85
    assert (tmp_path / "run.png").read_bytes().startswith(b"\x89PNG")
    assert "also the input" in command("predict", "model.npz", "new", "--out", "new/nodes.csv")[2]


def test_from_a_taxonomy_to_answers_and_pictures(command, tmp_path):
    (tmp_path / "shop.txt").write_text("1 - Tools\n2 - Tools > Saws\n3 - Tools > Saws > Other\n4 - Tools > Other\n")
    (tmp_path / "more.csv").write_text("id,parent_id,name\n6,5,Tenon saws\n")
    assert json.loads(command("info", "shop.txt", "--json")[1])["read_as"].startswith("paths")
    for line in [
        "embed shop.txt --out e.npz --plot e.png",
        "add e.npz 5 Saws --out e.npz",
        "add e.npz more.csv --out e.npz",
        "export e.npz --out e.csv --coordinates ball",
        "plot e.npz --out e.html --center Saws",
        "plot e.npz --out depth.svg --kind depth",
    ]:
        assert command(*line.split())[0] == 0
    assert json.loads(command("nearest", "e.npz", "Tenon saws", "--json")[1])["nearest"][0]["name"] == "5"
    assert command("nearest", "e.npz", "3", "5", "-k", 1)[1].split()[1:] == ["Saws", "(2)"]
    assert len(rh.Embedding.load("e.npz")) == len((tmp_path / "e.csv").read_text().splitlines()) - 1 == 6
    assert "Ask by name: '3', '4'" in command("nearest", "e.npz", "Other")[2]


def test_classify_takes_a_taxonomy_and_saves_it(command, tmp_path):
    write_graph(tmp_path / "known", "k", True)
    arguments = ["classify", "known", "--hierarchy", "tree.csv", "--seeds", 1, "--epochs", 20, "--dim", 8, "--json"]
    (tmp_path / "tree.csv").write_text("=cat,thing\ndog,thing\n")
    assert "'Käse' is not in the hierarchy" in command(*arguments)[2]
    (tmp_path / "tree.csv").write_text("=cat,thing\ndog,thing\nKäse,thing\n", "utf-8")
    report = json.loads(command(*arguments, "--save", "model.npz")[1])
    assert 0 < report["tree_distance"] == pytest.approx(2 * (1 - report["accuracy"]))
    assert rh.graph.NodeClassifier.load("model.npz").classifier.taxonomy.tree.roots == ("thing",)
