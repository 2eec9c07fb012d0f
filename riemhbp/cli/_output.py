"""Results as text."""

from collections.abc import Mapping


def aligned(rows: Mapping[str, str]) -> str:
    """Names and their values in two columns."""
    width = max(map(len, rows))
    return "\n".join(f"{name:<{width}}  {value}" for name, value in rows.items())
