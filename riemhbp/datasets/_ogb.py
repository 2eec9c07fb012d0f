"""The Open Graph Benchmark's node classification graphs, from their unpacked folders."""

import os
import sys
import zlib
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import torch
from torch_geometric.data import Data
from torch_geometric.utils import index_to_mask, to_undirected

from riemhbp._runtime.errors import InputError
from riemhbp._runtime.extras import needs
from riemhbp.datasets._files import DataRoot, cache_folder
from riemhbp.graph._internal import PARTS

SPLITS = {"ogbn-arxiv": "time", "ogbn-products": "sales_ranking"}
_ADDRESS = "http://snap.stanford.edu/ogb/data/nodeproppred/{}.zip"


def load_ogb(name: str, data_root: DataRoot) -> Data:
    """Only the CSV files are read. ogb's data set classes would unpickle their cache, write one, and ask questions."""
    folder = _folder(name, data_root)
    sys.modules.setdefault("outdated", None)  # type: ignore[arg-type]  # or importing ogb asks PyPI for its version
    try:
        with needs("ogb"):
            from ogb.io.read_graph_raw import read_csv_graph_raw
    finally:
        if sys.modules["outdated"] is None:
            del sys.modules["outdated"]
    try:
        with redirect_stdout(sys.stderr):
            (graph,) = read_csv_graph_raw(str(folder / "raw"))
        x, y = torch.from_numpy(graph["node_feat"]).contiguous(), _column(folder / "raw/node-label.csv.gz")
        parts = (_column(folder / "split" / SPLITS[name] / f"{part}.csv.gz") for part in ("train", "valid", "test"))
        masks = {part: index_to_mask(nodes, len(x)) for part, nodes in zip(PARTS, parts, strict=True)}
    except (RuntimeError, OSError, EOFError, ValueError, TypeError, IndexError, zlib.error) as error:
        raise InputError(f"{folder} is incomplete or damaged ({error}). Unpack {name} again.") from error
    return Data(x=x, edge_index=to_undirected(torch.from_numpy(graph["edge_index"]), num_nodes=len(x)), y=y, **masks)


def _folder(name: str, data_root: DataRoot) -> Path:
    """As the ogb package names it, or as the archive does."""
    root, short = Path(data_root or os.environ.get("RIEMHBP_DATA") or cache_folder()), name.removeprefix("ogbn-")
    for folder in (root / f"ogbn_{short}", root / short):
        if (folder / "raw").is_dir():
            return folder
    raise InputError(
        f"{name} is not in {root}. Fetch {_ADDRESS.format(short)} and unpack it there, "
        "or in a folder that you name with --data-root or RIEMHBP_DATA."
    )


def _column(file: Path) -> torch.Tensor:
    return torch.from_numpy(np.loadtxt(file, np.int64, ndmin=1))
