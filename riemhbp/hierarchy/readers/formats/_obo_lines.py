"""The lines of an OBO file, by the grammar of version 1.4:

    tag: value {key="qualifier", ...} ! comment

obonet's releases disagree on where a value ends, and none undoes its escapes. So it is handed only bare values. The
grammar is applied leniently, since published files break it: ChEBI, for one, has bare braces in its names.
"""

import re
from typing import NamedTuple

_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
_QUALIFIERS = rf'\{{(?P<qualifiers>\s*+[^\s=\\"{{}}]++\s*+=(?:[^"\\{{}}]++|{_QUOTED})*+)\}}'
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "W": " "}  # any other character stands for itself

# Each finds the escapes too, so that a search steps over them. In free text, as in "Yahoo!" and "N-{2-oxo}", a value
# ends only after white space.
_END_OF_ID = re.compile(rf"\\.|(?P<end>!|{_QUALIFIERS}\s*+(?:!|\Z))")
_END_OF_TEXT = re.compile(rf"\\.|(?<=\s)(?P<end>!|{_QUALIFIERS}\s*+(?:!|\Z))")


class Value(NamedTuple):
    text: str  # without escapes
    qualifiers: str  # as written, without the braces


def parsed(tag: str, written: str) -> Value:
    """The value in what is written after a tag's colon."""
    written = written.strip()
    quoted = re.match(_QUOTED, written)
    if tag == "def" and quoted:  # its sources follow
        return Value(_unescaped(quoted[0][1:-1]), "")
    end_of_value = _END_OF_TEXT if tag in ("name", "def") else _END_OF_ID
    for match in end_of_value.finditer(written):
        if match["end"]:
            return Value(_unescaped(written[: match.start()].rstrip()), match["qualifiers"] or "")
    return Value(_unescaped(written), "")


def escaped(text: str) -> str:
    """``text`` as a value that ``parsed`` gives back, and in which obonet finds no comment or qualifier."""
    text = re.sub(r'[\\{}!"]|[^\S\n\t ]', r"\\\g<0>", text)
    for letter, character in _ESCAPED.items():
        text = text.replace(character, f"\\{letter}")
    return text


def is_conditional(qualifiers: str) -> bool:
    """Whether an ``is_a`` holds only for some of the term, such as those neurons that are part of the brain."""
    keys = re.sub(_QUOTED, "", qualifiers)
    return "gci_relation" in keys or "gci_filler" in keys


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: _ESCAPED.get(match[1], match[1]), text)
