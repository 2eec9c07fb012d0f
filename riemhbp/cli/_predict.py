"""``riemhbp predict``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import riemhbp as rh
from riemhbp._io.atomic import check_output
from riemhbp._io.table import write_csv
from riemhbp.cli import _options as o
from riemhbp.cli._source import GRAPH_HELP, graph_files, load_graph


def predict(
    model: Annotated[Path, Argument(help="A model from classify --save.")],
    graph: Annotated[str, Argument(help=GRAPH_HELP)],
    out: Annotated[Path, Option(help="The CSV to write: id, label, confidence.", metavar="FILE")],
    raw: o.Raw = False,
    device: o.Device = None,
    data_root: o.DataRoot = None,
) -> None:
    """Label the nodes of a graph with a saved model.

    Example: riemhbp predict model.npz my-graph --out predictions.csv
    """
    from riemhbp._runtime.device import checked_device

    check_output(out, model, *graph_files(graph))
    write_predictions(
        rh.graph.NodeClassifier.load(model).to(checked_device(device or "cpu")), load_graph(graph, data_root), out, raw
    )
    print(f"Wrote {out}")


def write_predictions(model: Any, data: Any, out: Path, raw: bool) -> None:
    rows = ((node, label, round(confidence, 6)) for node, label, confidence in model.predict(data))
    write_csv(out, ["id", "label", "confidence"], rows, raw)
