"""Whole runs at sizes and settings that Hypothesis draws."""

import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from torch_geometric.data import Data

import riemhbp as rh
from riemhbp._parts import BACKBONES, HEADS
from riemhbp.graph._links._split import split_links
from riemhbp.graph._operators._edges import Edges
from tests.graph.strategies import architectures, awkward_graphs

few = settings(max_examples=settings().max_examples // 2)
any_architecture = st.sampled_from(list(BACKBONES)).flatmap(architectures)
any_head = st.sampled_from(list(HEADS))
dropout_rates = st.sampled_from([0.0, 0.5, 0.999])
batching = st.one_of(
    st.fixed_dictionaries({"consistency": st.sampled_from([None, 0.0, 1.0])}),
    st.fixed_dictionaries({"batch_size": st.sampled_from([1, 2, 1000]), "neighbours": st.sampled_from([None, 1, -1])}),
)


@few
@given(awkward_graphs(fewest_nodes=8), any_architecture, batching, any_head, dropout_rates, st.integers(1, 4))
def test_classifying_scores_the_model_that_it_returns_and_saves(tmp_path, data, shape, batches, head, rate, tested):
    nodes = torch.arange(len(data.x))
    data.y = nodes % 3
    data.train_mask = nodes < 3
    data.val_mask = nodes == 3
    data.test_mask = nodes >= len(nodes) - tested
    recipe = rh.graph.Recipe(**shape, **batches, input_dropout=rate, dropout=rate, epochs=2)
    run = rh.graph.classify(data, recipe=recipe, head=head)

    run.model.save(tmp_path / "model")
    logits = rh.graph.NodeClassifier.load(tmp_path / "model")(data)
    assert torch.equal(logits, run.model(data))
    assert all(math.isfinite(score) for score in rh.graph.summarize([run])["runs"][0].values())
    # Where the features say nothing, classes tie, and rounding decides.
    gaps = (logits.amax(1) - logits[nodes, data.y])[data.test_mask]
    ties = ((logits.amax(1, keepdim=True) - logits < 1e-9).sum(1) > 1)[data.test_mask]
    assert abs(run.accuracy - (gaps == 0).double().mean()) <= ties.double().mean() + 1e-12


@few
@given(awkward_graphs(fewest_nodes=22), any_architecture, any_head, dropout_rates)
def test_link_prediction_scores_each_pair_on_its_own(data, shape, head, rate):
    path = torch.arange(21).unfold(0, 2, 1).T  # the fewest edges that can be split
    data.edge_index = torch.cat([data.edge_index, path], 1)
    recipe = rh.graph.Recipe(**shape, input_dropout=rate, dropout=rate, epochs=2)
    run = rh.graph.predict_links(data, recipe=recipe, head=head)

    edges, _, test = split_links(Edges(data.edge_index), len(data.x), 0)
    graph = Data(x=data.x, edge_index=edges.both_ways().pairs)
    logits = run.model(graph, test.pairs).detach()
    assert run.auroc == pytest.approx(roc_auc_score(test.linked, logits))
    torch.testing.assert_close(run.model(graph, test.pairs[:, :1].flip(0)), logits[:1])
    assert run.model(graph, test.pairs[:, :0]).shape == (0,)


@given(nodes=st.integers(8, 30), share=st.floats(0, 1), seed=st.integers(0, 99))
def test_a_graph_of_any_density_that_is_accepted_has_a_negative_for_each_held_out_edge(nodes, share, seed):
    pairs = torch.combinations(torch.arange(nodes))
    count = 20 + int(share * (int(0.8 * len(pairs)) - 20))
    edges = pairs[torch.randperm(len(pairs), generator=torch.Generator().manual_seed(seed))[:count]]
    linked = set(map(frozenset, edges.tolist()))
    _, *held_out = split_links(Edges(edges.T), nodes, seed)
    for part in held_out:
        assert [frozenset(pair) in linked for pair in part.pairs.T.tolist()] == part.linked.bool().tolist()
        assert (part.pairs[0] != part.pairs[1]).all()
        assert part.linked.mean() == 0.5
