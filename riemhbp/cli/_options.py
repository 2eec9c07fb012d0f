"""Options that several commands share. ``None`` stands for "not given"."""

from pathlib import Path
from typing import Annotated

from typer import Option

Json = Annotated[bool, Option("--json", help="Print one JSON object. Scores are fractions.")]
DataRoot = Annotated[
    Path | None, Option(help="A folder to look in before downloading. [default: $RIEMHBP_DATA]", metavar="FOLDER")
]
Manifold = Annotated[str | None, Option(help="lorentz, poincare or euclidean. [default: lorentz]")]
Threads = Annotated[int | None, Option(help="[default: one for each core]")]
Curvature = Annotated[float | None, Option(help="c > 0, for a curvature of -c. [default: 1]")]
