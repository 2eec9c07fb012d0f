"""The flags for a graph's tables, and models and checkpoints from when they were read otherwise."""

import json
from pathlib import Path

import pytest
import torch

import riemhbp as rh

SAVED = Path(__file__).parents[1] / "saved"
SHORT = ["--seeds", 1, "--epochs", 1, "--head", "softmax", "--backbone", "gcn", "--json"]
LABELS = ["0", "1", "NA", "0.0"]


def write(folder, titles, labels=LABELS, weight="2", weight_title="weight", encoding="utf-8"):
    folder.mkdir(exist_ok=True)
    nodes = "".join(f"n{node},{node % 7},{labels[node % len(labels)]}\n" for node in range(40))
    edges = "".join(f"n{node},n{(node + 4) % 40},{weight}\n" for node in range(40))
    (folder / "nodes.csv").write_text(f"{titles}\n{nodes}", encoding)
    (folder / "edges.csv").write_text(f"source,target,{weight_title}\n{edges}", encoding)
    return folder


def test_the_flags_reach_the_tables(command, folder):
    graph = write(folder / "graph", "id,Рост,Вид", weight_title="calls", encoding="cp1251")
    flags = ["--encoding", "cp1251", "--separator", ",", "--weight-column", "calls"]
    _, out, _ = command("classify", graph, *SHORT, *flags, "--label-column=вид", "--literal-labels", "--save=m.npz")
    model = rh.graph.NodeClassifier.load("m.npz")
    assert (model.feature_names, model.class_names) == (["Рост"], sorted(LABELS))
    assert json.loads(out)["options"]["edge_weights"]
    assert command("predict", "m.npz", graph, "--out=p.csv", *flags)[::2] == (0, "")
    assert "the graph has none" in command("predict", "m.npz", graph, "--out=p.csv", *flags[:2], "--unweighted")[2]
    assert json.loads(command("link", graph, *SHORT, *flags, "--label-column=Вид")[1])["options"]["edge_weights"]
    assert "--unweighted cannot be used here: digits is no folder" in command("link", "digits", "--unweighted")[2]


def test_predict_reads_just_what_its_model_needs(command, folder):
    """The saved model has the features a and b, and comes from before weights were read."""
    (folder / "nodes.csv").write_text("ID,B,A,age,label\np,0,2,,NA\nq,2,0,7,0\nr,2,0,7,0.0\n")
    (folder / "edges.csv").write_text("source,target,weight\nq,r,-1\n")
    status, _, err = command("predict", SAVED / "node-classifier-1.npz", folder, "--out=p.csv")
    assert (status, err.count("Warning"), "trained without edge weights" in err) == (0, 1, True)
    assert [line.split(",")[1] for line in Path("p.csv").read_text().split()[1:]] == ['"low"', '"high"', '"high"']


@pytest.mark.parametrize("labels", [LABELS, ["0", "1", "1.0"]], ids=["markers", "numbers"])
def test_a_run_from_the_first_release_resumes_and_predicts_on_its_folder(command, folder, labels):
    graph = write(folder / "graph", "id,x,y", labels, weight="-1")
    classify = ["classify", graph, *SHORT, "--checkpoint=run.pt"]
    as_then = ["--label-column=y", "--literal-labels", "--unweighted"]
    _, first, _ = command(*classify, *as_then, "--save=m.npz", "--predictions=then.csv")
    assert command(*classify, "--resume")[0] == 2

    checkpoint = torch.load("run.pt", weights_only=True)
    del checkpoint["state"]["edge weights"]  # which that release did not note
    torch.save(checkpoint, "run.pt")
    assert command(*classify, "--resume")[:2] == (0, first)
    assert command("predict", "m.npz", graph, "--out=now.csv")[0] == 0
    assert Path("now.csv").read_text() == Path("then.csv").read_text()
