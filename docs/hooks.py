"""MkDocs hooks: the README is the home page, and the commands' page holds their own help."""

import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files
from typer.main import get_command
from typer.testing import CliRunner

from riemhbp.cli import _app

_COMMANDS_MARKER = "<!-- commands -->"
# [text](target), where the target is a file outside docs/, and so outside the site.
_OUTSIDE_LINK = re.compile(r"\[([^]]+)\]\((?!docs/|https?:|#)([^)]+)\)")
# "docs/" at the start of a link's target or of an image's source.
_DOCS_PREFIX = re.compile(r'(?<=[("])docs/')


def on_files(files: Files, config: Any) -> None:
    """Add the README as the home page, with its links made to work from inside docs/."""
    text = Path(config.docs_dir).with_name("README.md").read_text("utf-8")
    text = _OUTSIDE_LINK.sub(r"\1 (`\2`)", text)
    text = _DOCS_PREFIX.sub("", text)
    files.append(File.generated(config, "index.md", content=text))


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Put each command's help in the place of the marker."""
    if _COMMANDS_MARKER not in markdown:
        return markdown
    sections = [_help_section(name) for name in get_command(_app).commands]
    return markdown.replace(_COMMANDS_MARKER, "\n".join(sections))


def _help_section(name: str) -> str:
    text = CliRunner().invoke(_app, [name, "--help"], prog_name="riemhbp", catch_exceptions=False).output
    return f"## {name}\n\n```text\n{text}```\n"
