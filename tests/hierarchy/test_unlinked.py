"""A category without links is a root, wherever a hierarchy goes."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import riemhbp as rh
from tests.trees import brute_scores, random_links

SAVED = Path(__file__).parents[1] / "saved"
LINKS = [("saw", "tool"), ("drill", "tool"), ("kite", "toy")]
SHOP = rh.Hierarchy(
    LINKS,
    labels={"garden": "Garden"},
    definitions={"garden": "outdoors"},
    lengths=dict(zip(LINKS, [1, 0, 2.5], strict=True)),
    nodes=["garden", "pets", "saw"],
)


def contents(tree):
    return tree.names, tree.labels, tree.definitions, tree.edges.tolist(), tree.lengths.tolist()


def test_it_is_a_root_of_rank_0():
    assert SHOP.roots == ("garden", "pets", "tool", "toy")
    assert SHOP.normalized_rank.tolist() == [1, 0, 1, 0, 1, 0, 0]
    with pytest.raises(rh.InputError, match="at least one link"):
        rh.Hierarchy([], nodes=["garden", "pets"])


@pytest.mark.parametrize("options", [{"dim": 2}, {"dim": 10}, {"method": "paper", "epochs": 3, "order_weight": 0.1}])
def test_it_is_embedded_scored_saved_and_added_to(options, model, tmp_path):
    links = random_links(30)
    tree = rh.Hierarchy(links, nodes=["garden", "pets"])
    rh.embed(tree, manifold=model, **options).save(tmp_path / "e.npz")
    embedding = rh.Embedding.load(tmp_path / "e.npz")
    assert embedding.hierarchy().roots == ("garden", "n0", "pets")

    scores = rh.evaluate(embedding)
    distances = embedding.manifold.pairwise(embedding.points, embedding.points)
    expected = brute_scores(links, tree.names, distances, unlinked=["garden", "pets"])
    assert (scores.mean_rank, scores.map, scores.parent_nearest) == pytest.approx(expected)
    if "method" not in options:
        assert scores.map > 0.98
        assert rh.add(embedding, [("rake", "garden")]).nearest("rake", k=1)[0][0] == "garden"


@pytest.mark.slow
def test_it_is_drawn_and_exported(tmp_path):
    embedding = rh.embed(SHOP)
    for projection in ("pca", "refit"):
        assert "Garden" in [text.get_text() for text in rh.plot.disk(embedding, projection=projection).axes[0].texts]
    assert rh.plot.radius_by_depth(embedding).axes[0].lines[1].get_xdata().tolist() == [0, 1]
    rh.plot.page(embedding, tmp_path / "e.html")
    embedding.export(tmp_path / "e.csv")
    assert all("Garden" in (tmp_path / name).read_text("utf-8") for name in ("e.html", "e.csv"))


@pytest.mark.parametrize(("other", "distance"), [("saw", 3), ("tool", 2), ("pets", 2)])
def test_it_is_a_class_of_a_taxonomy(other, distance):
    taxonomy = rh.Taxonomy(SHOP, ["Garden", other])
    assert taxonomy.distances.tolist() == [[0, distance], [distance, 0]]
    assert taxonomy.deepest([[0.95, 0.05], [0.5, 0.5]]).tolist() == ["Garden", None]
    assert taxonomy.at_depth([[0.6, 0.4]], 1).tolist() == ["Garden"]


@pytest.mark.parametrize("classes", [("drill", "garden", "kite", "pets", "saw"), ("drill", "kite", "saw")])
def test_a_classifier_takes_it_for_a_leaf_unless_the_others_make_the_count(classes):
    classifier = rh.nn.ProxyClassifier(4, len(classes), hierarchy=SHOP)
    assert classifier.taxonomy.classes == classes
    assert classifier.loss(torch.eye(4), torch.tensor([0, 1, 2, 1])).isfinite()


@pytest.mark.parametrize("classes", [["garden", "saw"], ["garden", "pets"]])
def test_an_estimator_is_saved_with_the_whole_hierarchy(classes, tmp_path):
    rh.HyperbolicClassifier(hierarchy=SHOP, max_iter=2).fit(np.eye(4), classes * 2).save(tmp_path / "c.npz")
    loaded = rh.HyperbolicClassifier.load(tmp_path / "c.npz")
    assert contents(loaded.hierarchy) == contents(SHOP)
    assert "garden" in loaded.model_.taxonomy.tree.roots


def test_files_of_format_version_2_open():
    assert contents(rh.HyperbolicClassifier.load(SAVED / "classifier-2-shop.npz").hierarchy) == contents(SHOP)
    taxonomy = rh.graph.NodeClassifier.load(SAVED / "node-classifier-2-shop.npz").classifier.taxonomy
    assert (taxonomy.tree.roots, taxonomy.tree.lengths.tolist()) == (("garden", "tool"), [1])


@pytest.fixture
def shop(tmp_path):
    """Release 0.1.0 left Garden out of this file when it made `embedding-1-shop.npz` and `checkpoint-1-shop.pt`."""
    file = tmp_path / "shop.txt"
    file.write_text("Tools > Saws\nTools > Drills\nTools > Saws > Hand saws\nGarden\nToys > Kites\n")
    with pytest.warns(UserWarning, match="Garden"):
        return rh.read_hierarchy(file)


def test_an_embedding_of_the_first_release_is_scored_against_its_file(shop):
    embedding = rh.Embedding.load(SAVED / "embedding-1-shop.npz")
    with pytest.warns(UserWarning, match="lacks 1 of .* such as 'Garden'"):
        assert rh.evaluate(embedding, shop) == rh.evaluate(embedding)


def test_a_checkpoint_of_the_first_release_resumes_with_its_file(shop, tmp_path):
    checkpoint = shutil.copy(SAVED / "checkpoint-1-shop.pt", tmp_path)
    options = {"method": "paper", "dim": 2, "epochs": 2, "checkpoint": checkpoint, "resume": True}
    with pytest.warns(UserWarning, match="lacks the hierarchy's nodes without links"):
        resumed = rh.embed(shop, **options)
    finished = rh.Embedding.load(SAVED / "embedding-1-shop.npz")
    assert resumed.names == finished.names
    torch.testing.assert_close(resumed.points, finished.points)

    for _ in range(2):  # a new run has the node, both when it starts and when it resumes
        assert "Garden" in rh.embed(shop, **options | {"checkpoint": tmp_path / "new.pt"})


def test_the_command_says_that_it_does_not_add_a_new_node_without_a_parent(command, tmp_path):
    (tmp_path / "new.csv").write_text("id,parent_id\nTools,\nAxes,Tools\nPets,\n")
    status, output, errors = command(
        "add", SAVED / "embedding-1-shop.npz", tmp_path / "new.csv", "--out", tmp_path / "more.npz"
    )
    assert (status, output.partition(",")[0]) == (0, "Added 1 to 6 nodes")
    assert "are not added, such as 'Pets'" in errors
