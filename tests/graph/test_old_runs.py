"""Runs that release 0.1.0 pickled whole. tests/test_pickles.py has its node classifiers.

Running this file with that release wrote ``SAVED``.
"""

import pickle
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from torch_geometric.data import Data

import riemhbp as rh

SAVED = Path(__file__).parents[1] / "saved" / "graph-runs-0.1.0.pt"
NODES = torch.arange(24)
RING = Data(x=torch.stack([NODES.sin(), NODES.cos()], 1), edge_index=torch.stack([NODES, NODES.roll(1)]), y=NODES % 2)
SMALL = {"features": "unit", "hidden": 4, "layers": 2, "epochs": 1}
RUNS = {
    "nearness": (rh.graph.predict_links, {}, {"dim": 2}),
    "dot product": (rh.graph.predict_links, {"backbone": "gat", "heads": 2}, {"head": "softmax"}),
    "batches": (rh.graph.classify, {"backbone": "sage", "skip": True, "batch_size": 8}, {"dim": 2}),
}


def logits(run):
    if isinstance(run, rh.graph.LinkPrediction):
        return run.model(RING, torch.stack([NODES, NODES.roll(5)])).detach()
    return run.model(RING).detach()


@pytest.mark.parametrize("name", RUNS)
def test_an_old_run_gives_its_logits_and_can_be_pickled_again(name):
    run, expected = torch.load(SAVED, weights_only=False)[name]
    torch.testing.assert_close(logits(run), expected)
    torch.testing.assert_close(logits(pickle.loads(pickle.dumps(run))), expected)
    _, settings, _ = RUNS[name]
    assert replace(run.recipe, epochs=3) == rh.graph.Recipe(**SMALL | settings | {"epochs": 3})


if __name__ == "__main__":
    saved = {}
    for name, (task, settings, options) in RUNS.items():
        run = task(RING, recipe=rh.graph.Recipe(**SMALL | settings), **options)
        saved[name] = (run, logits(run))
    torch.save(saved, SAVED)
