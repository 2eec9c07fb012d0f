"""An embedding in other programs' formats."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from torch import Tensor

from riemhbp._io.atomic import replacing
from riemhbp._io.table import write_csv
from riemhbp._runtime.errors import InputError, check_choice, refuse
from riemhbp.manifolds import Lorentz

if TYPE_CHECKING:
    from riemhbp.embedding._embedding import Embedding

_SUFFIXES = {".csv": "csv", ".npz": "npz", ".txt": "word2vec", ".vec": "word2vec"}


def export(
    embedding: "Embedding", path: str | os.PathLike[str], format: str | None, coordinates: str | None, raw: bool
) -> None:
    if (format := format or _SUFFIXES.get(Path(path).suffix.lower())) is None:
        raise InputError(f"Cannot tell a format from {path}. End it in {', '.join(_SUFFIXES)}, or name the format.")
    check_choice("format", format, ("csv", "npz", "word2vec"))
    refuse(["raw"] * (raw and format != "csv"), "only CSV guards names against spreadsheets")
    points = _coordinates(embedding, coordinates).numpy()
    if format == "csv":
        rows = (
            [name, label, *row]
            for name, label, row in zip(embedding.names, embedding.labels, points.tolist(), strict=True)
        )
        write_csv(path, ["name", "label", *(f"x{axis}" for axis in range(points.shape[1]))], rows, raw)
    elif format == "npz":
        _npz(path, embedding, points)
    else:
        _word2vec(path, embedding.names, points)


def _coordinates(embedding: "Embedding", coordinates: str | None) -> Tensor:
    space, points = embedding.manifold, embedding.points
    forms: dict[str, Callable[[Tensor], Tensor]] = {"tangent": space.to_tangent, "ball": space.to_ball}
    forms["hyperboloid"] = lambda x: Lorentz(space.c)._point(space._spatial(x), x)
    if coordinates is None:
        return points
    check_choice("coordinates", coordinates, forms)
    refuse(
        [f"{coordinates} coordinates"] * bool(space.c == 0 and coordinates != "tangent"), "the embedding is Euclidean"
    )
    return forms[coordinates](points)


def _npz(path: str | os.PathLike[str], embedding: "Embedding", points: np.ndarray) -> None:
    if lost := [text for text in (*embedding.names, *embedding.labels) if text.endswith("\0")]:
        raise InputError(f"numpy would drop the zero character at the end of {lost[0]!r}. Export to CSV.")
    arrays = {"names": embedding.names, "labels": embedding.labels, "points": points, "edges": embedding.edges}
    with replacing(path) as stream:
        np.savez(
            stream, allow_pickle=False, c=embedding.manifold.c.item(), **{k: np.array(v) for k, v in arrays.items()}
        )


def _word2vec(path: str | os.PathLike[str], names: tuple[str, ...], points: np.ndarray) -> None:
    words = [re.sub(r"\s", "_", name) for name in names]
    uses = Counter(words)
    if clash := next((word for word in words if uses[word] > 1), None):
        both = " and ".join(repr(name) for name, word in zip(names, words, strict=True) if word == clash)
        raise InputError(
            f"word2vec has no white space in names, so {both} would collide as {clash!r}. Export to CSV or npz."
        )
    with replacing(path) as stream:
        stream.write(f"{len(words)} {points.shape[1]}\n".encode())
        stream.writelines(
            f"{word} {' '.join(map(repr, row))}\n".encode() for word, row in zip(words, points.tolist(), strict=True)
        )
    if changed := len(set(names) - set(words)):
        warnings.warn(f"White space became _ in {changed:,} of the names.", stacklevel=4)
