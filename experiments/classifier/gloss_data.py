"""WordNet noun glosses as a classification task, with frozen sentence features."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

import riemhbp as rh
from experiments.shared.wordnet import synsets
from riemhbp._io.atomic import replacing
from riemhbp.datasets._files import cache_folder

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# The examples of each class.
_TRAINING = 50
_VALIDATION = 15
_TEST = 15
_CLASS_SIZE = _TRAINING + _VALIDATION + _TEST


class Glosses(NamedTuple):
    features: np.ndarray  # of shape (classes, examples, width), with each class's examples in a fixed random order
    classes: np.ndarray  # the synsets' names, sorted


class Part(NamedTuple):
    features: np.ndarray  # of shape (rows, width)
    labels: np.ndarray


class Split(NamedTuple):
    training: Part
    validation: Part
    test: Part


def stripped(gloss: str, lemmas: list[str]) -> str:
    """The definition without its examples, and without the synset's own words or their plurals."""
    definition = gloss.partition('; "')[0]
    words = [re.escape(lemma.replace("_", " ")) for lemma in lemmas]
    words.sort(key=len, reverse=True)  # so that "hot dog" is tried before "hot"
    pattern = rf"(?<!\w)({'|'.join(words)})(e?s)?(?!\w)"
    rest = re.sub(pattern, " ", definition, flags=re.IGNORECASE)
    return " ".join(rest.split())


def members(tree: rh.Hierarchy) -> list[tuple[str, str]]:
    """Each synset that lies under exactly one class, with that class.

    The classes are the synsets that have at least 80 descendants, none of which has as many.
    """
    nodes, ancestors = tree.closure().T
    is_large = np.bincount(ancestors, minlength=len(tree)) >= _CLASS_SIZE
    is_class = is_large.copy()
    is_class[ancestors[is_large[nodes]]] = False

    under_a_class = is_class[ancestors]
    nodes = nodes[under_a_class]
    classes = ancestors[under_a_class]
    under_one_class = np.bincount(nodes)[nodes] == 1
    pairs = zip(nodes[under_one_class], classes[under_one_class], strict=True)
    return [(tree.names[node], tree.names[top]) for node, top in pairs]


def examples(folder: Path) -> dict[str, list[str]]:
    """The distinct glosses of each class's members, for the classes that have enough of them."""
    gloss_of = {synset.name: stripped(synset.gloss, synset.lemmas) for synset in synsets(folder, "noun").values()}
    tree = rh.datasets.load_hierarchy("wordnet-nouns")
    class_of_gloss = {gloss_of[member]: name for member, name in members(tree)}  # a repeated gloss counts once
    glosses: dict[str, list[str]] = {}
    for gloss, name in class_of_gloss.items():
        glosses.setdefault(name, []).append(gloss)
    return {name: glosses[name] for name in sorted(glosses) if len(glosses[name]) >= _CLASS_SIZE}


def encode(classes: dict[str, list[str]]) -> np.ndarray:
    """The features of 80 random glosses of each class, of shape (classes, 80, 384)."""
    from sentence_transformers import SentenceTransformer

    generator = np.random.default_rng(0)
    texts = []
    for glosses in classes.values():
        texts += generator.permutation(glosses)[:_CLASS_SIZE].tolist()
    features = SentenceTransformer(ENCODER, device="cpu").encode(texts, batch_size=64)
    return features.reshape(len(classes), _CLASS_SIZE, -1)


def load() -> Glosses:
    """The encoded glosses, which are cached.

    ``$WNSEARCHDIR`` is the folder with WordNet's ``data.noun``, by default that of Debian's ``wordnet-base``.
    """
    cache = cache_folder() / "glosses.npz"
    if not cache.exists():
        classes = examples(Path(os.environ.get("WNSEARCHDIR", "/usr/share/wordnet")))
        features = encode(classes)
        cache.parent.mkdir(parents=True, exist_ok=True)
        with replacing(cache) as stream:
            np.savez(stream, x=features, classes=list(classes))
    with np.load(cache) as arrays:
        return Glosses(arrays["x"], arrays["classes"])


def stand_in() -> Glosses:
    """Random features for four classes, to check the script without the encoder."""
    centres = 3 * np.eye(4, 8)
    features = np.random.default_rng(0).normal(centres[:, None], size=(4, _CLASS_SIZE, 8))
    return Glosses(features, np.array(["cat.n.01", "dog.n.01", "oak.n.02", "pine.n.01"]))


def split(data: Glosses, shots: int, seed: int) -> Split:
    """The seed chooses ``shots`` training examples of each class. The other two parts never change."""

    def as_rows(features: np.ndarray) -> Part:
        _, examples_per_class, width = features.shape
        return Part(features.reshape(-1, width), data.classes.repeat(examples_per_class))

    training, validation, test = np.split(data.features, [_TRAINING, _TRAINING + _VALIDATION], axis=1)
    chosen = np.random.default_rng(seed).permutation(_TRAINING)[:shots]
    return Split(as_rows(training[:, chosen]), as_rows(validation), as_rows(test))
