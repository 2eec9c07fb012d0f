"""The GPU against the CPU."""

import copy

import pytest
import torch

import riemhbp as rh
from tests import long_runs
from tests.graphs import communities

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def test_the_geometry_is_the_cpus(space, dtype):
    def results(device):
        m = space(2.0).to(device)
        x, y = (m.from_tangent(v.to(device)) for v in tangents)
        found = [m.dist(x, y), m.pairwise(x, x), m.centroid(x), m.transp(x, y, m.logmap(x, y)), m.to_ball(x)]
        return [tensor.cpu() for tensor in found]

    tangents = torch.randn(2, 50, 4, dtype=dtype) / 2
    torch.testing.assert_close(results("cuda"), results("cpu"), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("classes", [5, 3000])
@pytest.mark.parametrize("head", ["linear", "bilinear", "kr", "maclaurin"])
def test_a_classifier_trains_as_on_the_cpu(head, classes, model):
    def trained(device):
        classifier = copy.deepcopy(start).to(device)
        optimizer = rh.nn.make_optimizer(classifier)
        for _ in range(5):
            optimizer.zero_grad()
            classifier.loss(x.to(device), y.to(device)).backward()
            optimizer.step()
        return classifier.eval().topk(x.to(device), 3)[0].cpu()

    start = rh.nn.ProxyClassifier(6, classes, head=head, dim=16, manifold=model, learn_curvature=True).double()
    x, y = torch.randn(100, 6).double(), torch.randint(classes, (100,))
    torch.testing.assert_close(trained("cuda"), trained("cpu"))


def test_a_compiled_head_and_autocast(model):
    classifier, x = rh.nn.ProxyClassifier(6, 5, manifold=model).cuda().eval(), torch.randn(20, 6).cuda()
    torch.testing.assert_close(torch.compile(classifier.head, fullgraph=True)(x), classifier.head(x))
    with torch.autocast("cuda"):
        logits = classifier(x)
    torch.testing.assert_close(logits, classifier(x), atol=0.1, rtol=0)


@pytest.mark.parametrize("batch_size", [None, 50])
@pytest.mark.parametrize("backbone", ["gcnii", "gcn", "gat", "sage", "transformer"])
def test_classify_learns_and_resumes(backbone, batch_size, model, tmp_path):
    settings = {"backbone": backbone, "batch_size": batch_size, "input_dropout": 0}
    options = {"manifold": model, "device": "cuda", "checkpoint": tmp_path / "run.pt", "resume": True}
    first, second = (long_runs.classified(settings, **options) for _ in range(2))
    torch.testing.assert_close(first["weights"], second["weights"])
    assert first["scores"][0] > 0.8


def test_links_and_the_papers_trainer(model):
    assert rh.graph.predict_links(communities(), manifold=model, device="cuda").auroc > 0.6
    torch.testing.assert_close(*(long_runs.embedded(manifold=model, device=device) for device in ("cuda", "cpu")))
