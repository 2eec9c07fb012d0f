"""A small graph in OGB's layout."""

import gzip
import json
import sys

import numpy as np
import pytest
import torch
from torch_geometric.utils import to_undirected

import riemhbp as rh
from tests.graphs import communities, write_ogb

NAMES = ["ogbn-arxiv", "ogbn-products"]


@pytest.mark.parametrize("name", NAMES)
def test_it_reads_what_ogbs_own_data_set_does_and_writes_nothing(name, tmp_path, monkeypatch):
    folder = write_ogb(communities(), tmp_path, name)
    files = sorted(tmp_path.rglob("*"))
    with monkeypatch.context() as without_ogb:
        without_ogb.setitem(sys.modules, "ogb", None)
        data = rh.datasets.load_graph(name, data_root=tmp_path)
    assert files == sorted(tmp_path.rglob("*"))

    monkeypatch.setitem(sys.modules, "outdated", None)  # or importing ogb would ask PyPI for its newest version
    from ogb.nodeproppred import NodePropPredDataset

    (folder / "processed").mkdir()
    theirs = NodePropPredDataset(name, str(tmp_path))
    graph, labels = theirs[0]
    split = theirs.get_idx_split()
    assert (data.x.dtype, data.y.dtype) == (torch.float32, torch.int64)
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


def test_a_missing_graph_is_named_with_its_address(command, tmp_path):
    status, _, error = command("classify", "ogbn-arxiv", "--data-root", tmp_path)
    assert status == 2
    assert "https://snap.stanford.edu/ogb/data/nodeproppred/arxiv.zip and unpack it" in error


def without_last_line(packed):
    return gzip.compress(b"".join(gzip.decompress(packed).splitlines(keepends=True)[:-1]))


@pytest.mark.parametrize(
    ("path", "damage", "message"),
    [
        ("raw/node-feat", lambda packed: packed[:500], "node-feat.csv.gz: Compressed file ended"),
        ("raw/node-feat", lambda packed: packed[:99] + bytes(99) + packed[198:], "node-feat.csv.gz"),
        ("raw/node-feat", without_last_line, "node-feat.csv.gz has 179 rows, expected 180"),
        ("raw/node-label", without_last_line, "node-label.csv.gz has 179 rows, expected 180"),
        ("raw/node-label", lambda _: gzip.compress(b"0,1\n" * 180), "has 2 columns, expected 1"),
        ("raw/edge", without_last_line, r"edge.csv.gz has \S+ rows"),
        ("raw/edge", lambda _: b"0,1\n", "edge.csv.gz: Not a gzipped file"),
        ("split/time/test", lambda _: gzip.compress(b""), "test.csv.gz: .*no data"),
        ("split/time/test", lambda _: gzip.compress(b"-1\n"), "test.csv.gz names a node outside 0 to 179"),
        ("split/time/valid", lambda _: gzip.compress(b"180\n"), "valid.csv.gz names a node outside 0 to 179"),
    ],
    ids=range(10),
)
def test_a_damaged_file_is_named(path, damage, message, tmp_path):
    file = write_ogb(communities(), tmp_path, "ogbn-arxiv") / f"{path}.csv.gz"
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(rh.InputError, match=f"incomplete or damaged .*{message}"):
        rh.datasets.load_graph("ogbn-arxiv", data_root=tmp_path)
    file.unlink()
    with pytest.raises(rh.InputError, match=f"incomplete or damaged .*{file.name}"):
        rh.datasets.load_graph("ogbn-arxiv", data_root=tmp_path)
