"""Options that several commands share. ``None`` stands for "not given"."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from riemhbp._parts import READERS

Json = Annotated[bool, Option("--json", help="Print one JSON object. Scores are fractions.")]
DataRoot = Annotated[
    Path | None, Option(help="A folder to look in before downloading. [default: $RIEMHBP_DATA]", metavar="FOLDER")
]
Manifold = Annotated[str | None, Option(help="lorentz, poincare or euclidean. [default: lorentz]")]
Threads = Annotated[int | None, Option(help="[default: one for each core]")]
Curvature = Annotated[float | None, Option(help="c > 0, for a curvature of -c. [default: 1]")]

Device = Annotated[str | None, Option(help="cpu, cuda, or one such as cuda:1. [default: cpu]")]
Resume = Annotated[bool, Option("--resume", help="Go on from the checkpoint, if it exists.")]

Backbone = Annotated[str | None, Option(help="gcnii, gcn, gat, sage or transformer. [default: the preset's, or gcnii]")]
Head = Annotated[str, Option(help="kr, bilinear, maclaurin, linear, or softmax for the plain baseline.")]
LearnCurvature = Annotated[bool, Option("--learn-curvature", help="Train c too, from that start.")]
Distance = Annotated[str | None, Option(help="geodesic or squared_lorentzian. [default: geodesic]")]
Dim = Annotated[int | None, Option(help="The manifold's dimension. [default: 256; bilinear: no limit]")]
Kernel = Annotated[str | None, Option(help="KR's kernel: polynomial or exponential. [default: polynomial]")]
KrWeight = Annotated[float | None, Option(help="The KR penalty's weight; 0 turns it off. [default: 1]")]
Temperature = Annotated[
    float | None, Option(help="Divides the distances; lower it if the head underfits. [default: the preset's]")
]
Seeds = Annotated[int, Option(help="The number of runs, with seeds 0, 1, ...")]
Epochs = Annotated[int | None, Option(help="The most epochs. [default: the preset's]")]
Curves = Annotated[
    Path | None, Option("--plot", help="Draw the best run's training, as .png, .svg or .pdf.", metavar="FILE")
]

EmbeddingFile = Annotated[Path, Argument(help="A saved embedding.")]
Format = Annotated[str | None, Option(help=f"One of {', '.join(READERS)}. [default: by suffix and content]")]
MergeNames = Annotated[bool, Option("--merge-names", help="For paths and levels: one name is one node.")]
Reverse = Annotated[bool, Option("--reverse", help="The file names the parent first.")]
Raw = Annotated[bool, Option("--raw", help="In CSV, put no ' before text that starts with =, +, - or @.")]
