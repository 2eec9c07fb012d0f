"""The ``riemhbp`` command. Its modules import torch only once a command runs, so that ``--help`` answers at once."""

import sys
import warnings

import typer

from riemhbp._runtime.errors import DivergenceError, InputError
from riemhbp._runtime.extras import MissingExtra
from riemhbp.cli._add import add
from riemhbp.cli._classify import classify
from riemhbp.cli._embed import embed
from riemhbp.cli._evaluate import evaluate
from riemhbp.cli._export import export
from riemhbp.cli._info import info
from riemhbp.cli._link import link
from riemhbp.cli._nearest import nearest
from riemhbp.cli._plot import plot
from riemhbp.cli._predict import predict

__all__ = ["main"]

_app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for _command in (info, embed, evaluate, nearest, add, plot, export, classify, predict, link):
    _app.command()(_command)


@_app.callback()
def _riemhbp() -> None:
    """Hyperbolic representation learning: embed a hierarchy, or predict a graph's labels and links."""


def main(arguments: list[str] | None = None) -> None:
    """Run the command line. Bad input exits with status 2, and training that diverges with status 1."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"Warning: {message}", file=sys.stderr)
            _app(arguments, prog_name="riemhbp")
    except (InputError, MissingExtra, OSError, DivergenceError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, DivergenceError) else 2)
