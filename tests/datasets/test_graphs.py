import io
import itertools
import pickle

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
import torch

import riemhbp as rh
from experiments.hgcn import plan, tuning
from experiments.shared.study import results
from riemhbp._parts import BACKBONES, GRAPHS, HEADS


def test_digits_needs_no_download_and_has_disjoint_splits():
    data = rh.datasets.load_graph("Digits")
    assert data.x.shape == (1797, 64)
    assert data.is_undirected()
    assert (data.train_mask.int() + data.val_mask + data.test_mask == 1).all()


def test_airport_takes_its_label_from_the_fifth_feature_and_hides_it(publish):
    graph = nx.Graph([(7, 3), (3, 9), (9, 9), (9, 4)])
    for node, fifth in zip(graph, [0.9, 1.1, 1.2, 1.4], strict=True):
        graph.nodes[node]["feat"] = np.array([node, 0, 0, 0, fifth])
    publish("upstream/airport.p", pickle.dumps(graph.copy()))
    data = rh.datasets.load_graph("airport")
    assert data.x.tolist() == [[node, 0, 0, 0] for node in (7, 3, 9, 4)]
    assert data.y.tolist() == [0, 1, 2, 3]
    assert data.edge_index.T.tolist() == [[0, 1], [1, 0], [1, 2], [2, 1], [2, 3], [3, 2]]


def test_disease_is_downloaded_and_serves_only_for_links(publish, command):
    features = io.BytesIO()
    scipy.sparse.save_npz(features, scipy.sparse.csr_matrix([[0.5, 0], [0, -1], [2, 0]]))
    publish("disease/disease_lp.feats.npz", features.getvalue())
    publish("disease/disease_lp.edges.csv", b"0,1\n0,2")
    data = rh.datasets.load_graph("disease")
    assert data.x.tolist() == [[0.5, 0], [0, -1], [2, 0]]
    assert data.edge_index.T.tolist() == [[0, 1], [0, 2], [1, 0], [2, 0]]
    status, _, error = command("classify", "disease")
    assert (status, "serves only for link prediction" in error) == (2, True)


def test_planetoid_files_are_downloaded_and_read(publish):
    x, y = scipy.sparse.eye(520, format="csr", dtype=np.float32), np.eye(2)[np.arange(520) % 2]
    parts = {"x": x[:10], "allx": x[:515], "tx": x[515:], "y": y[:10], "ally": y[:515], "ty": y[515:]}
    for name, part in {**parts, "graph": {0: [1], 1: [0]}}.items():
        publish(f"planetoid/Cora/raw/ind.cora.{name}", pickle.dumps(part))
    publish("planetoid/Cora/raw/ind.cora.test.index", b"515\n516\n517\n518\n519\n")
    data = rh.datasets.load_graph("cora")
    assert torch.equal(data.x, torch.eye(520))
    assert [mask.sum() for mask in (data.train_mask, data.val_mask, data.test_mask)] == [10, 500, 5]


@pytest.mark.parametrize("name", GRAPHS)
def test_every_graph_has_a_preset_for_every_backbone_task_and_head(name):
    for backbone, task, head in itertools.product(BACKBONES, ["classify", "link"], HEADS):
        assert rh.datasets.preset(name, backbone=backbone, task=task, head=head).backbone == backbone


def test_a_graphs_link_settings_lie_over_the_generic_ones():
    generic = rh.datasets.preset("cora", task="link")  # it has none of its own for this head
    assert generic.input_dropout != 0.3
    assert vars(rh.datasets.preset("pubmed", task="link")) == vars(generic) | {"input_dropout": 0.3}


@pytest.mark.parametrize("search", [plan.HGCN_ON_DISEASE, plan.KR_ON_CORA, plan.KR_ON_CITESEER])
def test_hgcns_preset_is_its_best_trial_on_validation_data(search):
    head = plan.ARMS[search.arm]["head"]
    preset = rh.datasets.preset(search.graph, backbone="hgcn", task=search.task, head=head)
    assert preset == search.best_recipe(results(tuning.RESULTS_FILE))
