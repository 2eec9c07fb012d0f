import json


def test_it_prints_the_auroc(command, model):
    arguments = ["link", "digits", "--manifold", model, "--seeds", 1, "--epochs", 5]
    auroc = json.loads(command(*arguments, "--json")[1])["auroc"]
    assert auroc > 0.9
    assert f"AUROC   {auroc:.1%}" in command(*arguments)[1]
