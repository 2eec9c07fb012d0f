import json


def test_it_prints_the_auroc(command, known, model):
    arguments = ["link", "known", "--manifold", model, "--dim", 16, "--seeds", 1, "--epochs", 10]
    auroc = json.loads(command(*arguments, "--json")[1])["auroc"]
    assert auroc > 0.6  # chance is 0.5, and within a community the edges are random
    assert f"AUROC   {auroc:.1%}" in command(*arguments)[1]
