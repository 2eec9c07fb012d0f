"""SOURCE: a hierarchy's file, or its name."""

from pathlib import Path
from typing import TYPE_CHECKING

import riemhbp as rh
from riemhbp._errors import InputError, suggestion
from riemhbp._names import HIERARCHIES

if TYPE_CHECKING:
    from riemhbp.hierarchy import Hierarchy

SOURCE_HELP = f"A file of child,parent rows, or one of {', '.join(HIERARCHIES)}."


def load_source(source: str, data_root: Path | None) -> "Hierarchy":
    """A file comes before a name."""
    if Path(source).exists() and not Path(source).is_dir():
        return rh.read_hierarchy(source)
    if source.lower() in HIERARCHIES:
        return rh.datasets.load_hierarchy(source, data_root=data_root)
    raise InputError(
        f"{source!r} is neither a file nor one of {', '.join(HIERARCHIES)}.{suggestion(source, HIERARCHIES)}"
    )
