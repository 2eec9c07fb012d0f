"""Early stopping, divergence, and checkpoints that cannot be written."""

import errno
import itertools
import os
import shutil

import pytest
import torch

import riemhbp as rh
from riemhbp._io import checkpoint
from riemhbp.graph import Recipe, _training
from riemhbp.graph._graph_model import GraphModel
from tests.graphs import communities

SMALL = {"features": "raw", "hidden": 16, "layers": 2, "input_dropout": 0, "dropout": 0.2}


def before_step(monkeypatch, number, action):
    steps = itertools.count(1)
    train_step = _training.train_step

    def step(model, *arguments):
        if next(steps) == number:
            action(model)
        return train_step(model, *arguments)

    monkeypatch.setattr(_training, "train_step", step)


@pytest.mark.parametrize(
    ("steps", "epochs", "patience", "validated", "kept"),
    [
        (1, 10**6, 12, [5, 10, 15, 20], 15),  # An equal score is kept, but does not renew the patience.
        (1, 10**6, 1, [5], 5),
        (1, 7, 100, [5, 7], 7),
        (2, 9, 100, [3, 5, 8, 9], 8),
        (7, 10**6, 3, [1, 2, 3, 4, 5], 3),
    ],
)
def test_it_validates_every_five_steps_stops_early_and_keeps_the_best(steps, epochs, patience, validated, kept):
    model = GraphModel(torch.zeros(1, 2), Recipe(layers=1, hidden=1, epochs=epochs, patience=patience))
    bias = model.backbone.input.bias
    scores = iter([0.1, 0.5, 0.5, 0.2, 0.3])
    biases = []

    def score():
        biases.append(bias.item())
        return next(scores)

    run = _training.fit(model, lambda epoch: [bias.sum] * steps, score, None)
    assert [epoch for epoch, _, _ in run.history] == validated
    assert run.epoch == kept
    assert bias.item() == biases[validated.index(kept)]


def test_divergence_names_the_step_and_keeps_good_weights(monkeypatch):
    data = communities()
    before_step(monkeypatch, 23, lambda model: model.backbone.weights.data.fill_(torch.nan))
    with pytest.raises(rh.DivergenceError, match="step 23") as caught:
        rh.graph.classify(data, recipe=Recipe(**SMALL, epochs=30))
    assert (caught.value.model(data).argmax(1) == data.y).double().mean() > 0.8


@pytest.mark.parametrize("cause", ["does not exist", "read-only", "No space left"])
def test_a_checkpoint_that_cannot_be_written_in_mid_run_is_named_with_the_cause(cause, monkeypatch, tmp_path):
    file = tmp_path / "folder" / "run.pt"
    file.parent.mkdir()

    def fail_as_a_full_disk(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def spoil(model):
        assert file.exists()
        if cause == "does not exist":
            shutil.rmtree(file.parent)
        elif cause == "read-only":
            file.chmod(0o444)
        else:
            monkeypatch.setattr(os, "fsync", fail_as_a_full_disk)

    monkeypatch.setattr(checkpoint, "_LEAST_SECONDS", 0)
    monkeypatch.setattr(checkpoint, "_WORK_PER_SAVE", 0)
    before_step(monkeypatch, 3, spoil)
    with pytest.raises((rh.InputError, OSError), match=cause) as caught:
        rh.graph.classify(communities(), recipe=Recipe(**SMALL, epochs=5), checkpoint=file)
    assert str(file) in str(caught.value)
    assert "diverged" not in str(caught.value)


@pytest.mark.parametrize("settings", [{"consistency": 1.0}, {"batch_size": 50, "neighbours": 3}], ids=str)
def test_an_interrupted_run_resumes_to_the_same_result(settings, monkeypatch, tmp_path):
    def run(**options):
        finished = rh.graph.classify(data, recipe=Recipe(**SMALL, **settings, epochs=6), dim=8, **options)
        return finished.model.state_dict(), finished.history

    def interrupt(model):
        raise KeyboardInterrupt

    data = communities()
    unbroken = run()
    monkeypatch.setattr(checkpoint, "_LEAST_SECONDS", 0)
    monkeypatch.setattr(checkpoint, "_WORK_PER_SAVE", 0)
    before_step(monkeypatch, 5, interrupt)
    with pytest.raises(KeyboardInterrupt):
        run(checkpoint=tmp_path / "run.pt")
    assert (tmp_path / "run.pt").exists()
    torch.testing.assert_close(run(checkpoint=tmp_path / "run.pt", resume=True), unbroken, atol=0, rtol=0)
