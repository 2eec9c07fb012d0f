"""WordNet noun glosses as a classification task, with frozen sentence features."""

import os
import re
from pathlib import Path

import numpy as np

import riemhbp as rh
from experiments.wordnet.build import synsets
from riemhbp._io.atomic import replacing
from riemhbp.datasets._files import cache_folder

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_SMALLEST_CLASS = 80
_SPLIT = (50, 15, 15)  # of each class: training, validation, test


def stripped(gloss: str, lemmas: list[str]) -> str:
    """The definition without its examples, and without the synset's own words or their plurals."""
    words = sorted((re.escape(lemma.replace("_", " ")) for lemma in lemmas), key=len, reverse=True)
    pattern = rf"(?<!\w)({'|'.join(words)})(e?s)?(?!\w)"
    return " ".join(re.sub(pattern, " ", gloss.partition('; "')[0], flags=re.IGNORECASE).split())


def examples(folder: Path) -> dict[str, list[str]]:
    """The classes are the synsets with at least 80 descendants, none of which has as many. A class's examples are the
    distinct glosses of the descendants that lie under no other class."""
    tree = rh.datasets.load_hierarchy("wordnet-nouns")
    nodes, ancestors = tree.closure().T
    large = np.bincount(ancestors, minlength=len(tree)) >= _SMALLEST_CLASS
    large[ancestors[large[nodes]]] = False
    nodes, ancestors = nodes[large[ancestors]], ancestors[large[ancestors]]
    alone = np.bincount(nodes)[nodes] == 1
    texts = {synset.name: stripped(synset.gloss, synset.lemmas) for synset in synsets(folder, "noun").values()}
    owner = {texts[tree.names[node]]: tree.names[top] for node, top in zip(nodes[alone], ancestors[alone], strict=True)}
    classes: dict[str, list[str]] = {}
    for text, name in owner.items():
        classes.setdefault(name, []).append(text)
    return {name: found for name, found in sorted(classes.items()) if len(found) >= sum(_SPLIT)}


def load() -> dict[str, np.ndarray]:
    """``x`` of shape (classes, 80, 384) in a fixed random order, and ``classes``. The features are cached.

    ``$WNSEARCHDIR`` is the folder with WordNet's ``data.noun``, by default that of Debian's ``wordnet-base``.
    """
    cache = cache_folder() / "glosses.npz"
    if not cache.exists():
        from sentence_transformers import SentenceTransformer

        classes, generator = (
            examples(Path(os.environ.get("WNSEARCHDIR", "/usr/share/wordnet"))),
            np.random.default_rng(0),
        )
        texts = [text for found in classes.values() for text in generator.permutation(found)[: sum(_SPLIT)].tolist()]
        x = SentenceTransformer(ENCODER, device="cpu").encode(texts, batch_size=64)
        cache.parent.mkdir(parents=True, exist_ok=True)
        with replacing(cache) as stream:
            np.savez(stream, x=x.reshape(len(classes), sum(_SPLIT), -1), classes=list(classes))
    return dict(np.load(cache))


def stand_in() -> dict[str, np.ndarray]:
    """Random features for four classes, to check the script without the encoder."""
    x = np.random.default_rng(0).normal(np.eye(4, 8)[:, None] * 3, size=(4, sum(_SPLIT), 8))
    return {"x": x, "classes": np.array(["cat.n.01", "dog.n.01", "oak.n.02", "pine.n.01"])}


def split(data: dict[str, np.ndarray], shots: int, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Training, validation and test pairs. The seed chooses the training examples; the other two parts never change."""
    train, *held = np.split(data["x"], np.cumsum(_SPLIT)[:2], axis=1)
    parts = [train[:, np.random.default_rng(seed).permutation(_SPLIT[0])[:shots]], *held]
    return [(part.reshape(-1, part.shape[2]), data["classes"].repeat(part.shape[1])) for part in parts]
