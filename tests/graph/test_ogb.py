"""A small graph in OGB's layout."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch_geometric.utils import to_undirected

import riemhbp as rh
from tests.graphs import communities, write_ogb

NAMES = ["ogbn-arxiv", "ogbn-products"]


@pytest.mark.parametrize("name", NAMES)
def test_it_reads_what_ogbs_own_data_set_does_and_writes_nothing(name, tmp_path):
    folder = write_ogb(communities(), tmp_path, name)
    files, data = sorted(tmp_path.rglob("*")), rh.datasets.load_graph(name, data_root=tmp_path)
    assert files == sorted(tmp_path.rglob("*"))
    from ogb.nodeproppred import NodePropPredDataset  # after ours, which keeps ogb from asking for its newest version

    (folder / "processed").mkdir()
    theirs = NodePropPredDataset(name, str(tmp_path))
    (graph, labels), split = theirs[0], theirs.get_idx_split()
    assert np.array_equal(data.x, graph["node_feat"])
    assert np.array_equal(data.y, labels[:, 0])
    assert torch.equal(data.edge_index, to_undirected(torch.tensor(graph["edge_index"])))
    for ours, part in [(data.train_mask, "train"), (data.val_mask, "valid"), (data.test_mask, "test")]:
        assert ours.nonzero()[:, 0].tolist() == sorted(split[part])


@pytest.mark.parametrize(("name", "backbone"), list(zip(NAMES, ["sage", "gat"], strict=True)))
def test_the_command_trains_the_papers_backbone(name, backbone, command, tmp_path):
    write_ogb(communities(), tmp_path, name).rename(tmp_path / name.removeprefix("ogbn-"))  # as the archive names it
    result = json.loads(command("classify", name, "--data-root", tmp_path, "--seeds=1", "--epochs=30", "--json")[1])
    assert (result["recipe"]["backbone"], result["recipe"]["hidden"]) == (backbone, 128)
    assert result["accuracy"] > 0.8


def test_a_missing_or_cut_file_is_named(command, tmp_path):
    status, _, error = command("classify", "ogbn-arxiv", "--data-root", tmp_path)
    assert (status, "arxiv.zip and unpack it" in error) == (2, True)
    file = write_ogb(communities(), tmp_path, "ogbn-arxiv") / "raw/node-feat.csv.gz"
    file.write_bytes(file.read_bytes()[:500])
    with pytest.raises(rh.InputError, match="incomplete or damaged"):
        rh.datasets.load_graph("ogbn-arxiv", data_root=tmp_path)


def test_loading_starts_no_version_check(tmp_path):
    write_ogb(communities(), tmp_path, "ogbn-arxiv")
    load = f"import riemhbp as rh; rh.datasets.load_graph('ogbn-arxiv', data_root={str(tmp_path)!r})"
    (tmp_path / "outdated.py").write_text("def check_outdated(*arguments): print('asked')")
    done = subprocess.run([sys.executable, "-c", load], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout == ""
