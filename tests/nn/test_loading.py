"""Where first values come from, and loading: the meta device, safetensors and transformers."""

import copy

import pytest
import torch
from torch.testing import assert_close

import riemhbp as rh
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.nn._internal import drawing_from
from tests.nn.small import PETS, batch, classifier, every_head, trained

C = 0.3  # float32 cannot hold it
float32 = {"dtype": torch.float32}


def assert_trains_on_its_manifold(net):
    assert isinstance(net.proxies.weight, geoopt.ManifoldParameter)
    assert net.proxies.weight.manifold is net.manifold is net.proxies.manifold
    assert net.manifold.c.dtype == torch.float64
    net.train().loss(*batch(**float32)).backward()
    rh.nn.make_optimizer(net).step()
    assert net.manifold.check_point_on_manifold(net.proxies.weight)


@every_head
@pytest.mark.parametrize("hierarchy", [None, pytest.param(PETS, marks=pytest.mark.slow)])
def test_a_given_generator_takes_the_place_of_the_global_one(head, hierarchy):
    expected = classifier(head, seed=7, hierarchy=hierarchy, **float32).state_dict()
    before = torch.get_rng_state()
    with drawing_from(torch.Generator().manual_seed(7)):
        net = rh.nn.ProxyClassifier(6, 4, head=head, dim=65 if head == "kr" else 16, hierarchy=hierarchy)
    assert_close(net.state_dict(), expected, atol=0, rtol=0)
    assert torch.equal(torch.get_rng_state(), before)


def test_a_seed_gives_the_weights_that_torchs_own_layer_would_get():
    layer = torch.nn.Linear(6, 16)
    assert torch.equal(torch.nn.init.orthogonal_(layer.weight), classifier("linear", **float32).head.linear.weight)


@every_head
@pytest.mark.parametrize("learns_c", [False, True])
def test_a_classifier_from_the_meta_device_can_be_loaded_or_initialised(head, learns_c, model):
    options = {"manifold": model, "c": C, "learn_curvature": learns_c, **float32}
    with torch.device("meta"):
        net = classifier(head, **options)
    assert all(tensor.is_meta for tensor in net.state_dict().values())
    assert f"c={C}" in repr(net)

    source, (x, _) = trained(head, **options).eval(), batch(**float32)
    assigned, copied = copy.deepcopy(net), copy.deepcopy(net).to_empty(device="cpu")
    assigned.load_state_dict(copy.deepcopy(source.state_dict()), assign=True)
    copied.load_state_dict(source.state_dict())
    for loaded in (assigned, copied):
        assert torch.equal(loaded.eval()(x), source(x))
    assert_trains_on_its_manifold(assigned)

    net.to_empty(device="cpu")
    torch.manual_seed(0)
    net.reset_parameters()
    assert_close(net.state_dict(), classifier(head, **options).state_dict(), atol=0, rtol=0)
    assert_trains_on_its_manifold(net)


def test_the_taxonomys_anchors_outlive_the_meta_device():
    net = classifier(hierarchy=PETS, dim=3, c=C, **float32)
    expected = copy.deepcopy(net.proxies.state_dict())
    net.to("meta").to_empty(device="cpu").reset_parameters()
    assert_close(net.proxies.state_dict(), expected, atol=0, rtol=0)


@pytest.mark.slow
@every_head
@pytest.mark.parametrize("manifold", ["poincare", "lorentz", "euclidean"])
@pytest.mark.parametrize("options", [{"hierarchy": PETS}, {"classes": 2100}], ids=["taxonomy", "many classes"])
def test_another_default_device_is_followed_and_does_not_reach_a_model_on_the_cpu(head, manifold, options):
    """Without a GPU, the meta device stands in for one: it too refuses a generator or a tensor of the CPU."""
    x, labels = batch()
    on_cpu = classifier(head, manifold=manifold, **options)
    twin = copy.deepcopy(on_cpu)
    torch.set_default_device("meta")
    try:
        net = classifier(head, manifold=manifold, **options)
        assert net(torch.empty(2, 3, 6).double()).shape == (2, 3, net.num_classes)
        net.loss(x.to("meta"), labels.to("meta")).backward()
        assert net.proxies.weight.grad.is_meta
        loss = twin.loss(x, labels)
        loss.backward()
        rh.nn.make_optimizer(twin).step()
    finally:
        torch.set_default_device(None)
    assert loss == on_cpu.loss(x, labels)


@pytest.mark.parametrize("learns_c", [False, True])
def test_no_two_entries_of_a_state_dict_share_memory_and_the_first_c_is_the_models(learns_c):
    net = classifier(learn_curvature=learns_c)
    state = net.state_dict()
    assert len({tensor.data_ptr() for tensor in state.values()}) == len(state)
    before = net.manifold.c.item()
    for tensor in state.values():  # as weight averaging does
        tensor += 1
    assert net.manifold.c != before


@pytest.mark.slow
@every_head
@pytest.mark.parametrize("learns_c", [False, True])
def test_safetensors_keeps_the_logits(head, learns_c, model, tmp_path):
    from safetensors.torch import load_file, save_file

    net, (x, _) = trained(head, manifold=model, c=C, learn_curvature=learns_c).eval(), batch()
    save_file(net.state_dict(), tmp_path / "model.safetensors")
    fresh = classifier(head, seed=3, manifold=model, learn_curvature=learns_c).eval()
    fresh.load_state_dict(load_file(tmp_path / "model.safetensors"))
    assert torch.equal(fresh(x), net(x))


def bert_with(head, *, resets=False, **options):
    """The class of a model with this head on a BERT, and a tiny configuration."""
    import transformers

    class Model(transformers.BertPreTrainedModel):
        def __init__(self, config):
            super().__init__(config)
            self.bert = transformers.BertModel(config)
            self.classifier = rh.nn.ProxyClassifier(6, 4, head=head, dim=16, c=C, **options)
            self.post_init()

        def _init_weights(self, module):
            super()._init_weights(module)
            if resets and isinstance(module, rh.nn.ProxyClassifier):
                module.reset_parameters()

        def forward(self, tokens):
            return self.classifier(self.bert(tokens).pooler_output)

    sizes = {"hidden_size": 6, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    return Model, transformers.BertConfig(vocab_size=20, **sizes)


@pytest.mark.slow
@every_head
@pytest.mark.parametrize(
    "options",
    [{}, {"learn_curvature": True, "hierarchy": PETS}, {"resets": True}],
    ids=lambda options: "+".join(options),
)
def test_from_pretrained_gives_what_was_saved(head, options, model, tmp_path):
    kind, config = bert_with(head, manifold=model, **options)
    saved, tokens = kind(config), torch.randint(20, (5, 7))
    assert_trains_on_its_manifold(saved.classifier)
    saved.eval().save_pretrained(tmp_path)
    loaded = kind.from_pretrained(tmp_path)
    assert_close(loaded.state_dict(), saved.state_dict(), atol=0, rtol=0)
    assert_close(loaded(tokens), saved(tokens))
    assert_trains_on_its_manifold(loaded.classifier)

    half = kind.from_pretrained(tmp_path, dtype=torch.bfloat16)
    assert half.classifier.manifold.c == saved.classifier.manifold.c
    assert half(tokens).isfinite().all()


@pytest.mark.slow
@every_head
@pytest.mark.parametrize(
    "options", [{}, {"learn_curvature": True, "hierarchy": PETS}], ids=lambda options: "+".join(options)
)
def test_a_head_that_the_checkpoint_lacks_starts_as_a_new_one(head, options, model, tmp_path):
    kind, config = bert_with(head, manifold=model, **options)
    new = kind(config)
    new.bert.save_pretrained(tmp_path)
    torch.use_deterministic_algorithms(True)  # which fills bare memory with NaN, or with the largest integer
    try:
        loaded = kind.from_pretrained(tmp_path)
    finally:
        torch.use_deterministic_algorithms(False)
    assert_close(loaded.bert.state_dict(), new.bert.state_dict())
    expected = new.classifier.state_dict()
    for name, tensor in loaded.classifier.state_dict().items():
        if name == "head.sample_seed":
            assert 0 <= tensor < 2**31
        else:
            assert_close(tensor.double().norm(), expected[name].double().norm(), rtol=0.5, atol=0)
    assert loaded.classifier.manifold.c == new.classifier.manifold.c
    assert_trains_on_its_manifold(loaded.classifier)
