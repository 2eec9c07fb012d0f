"""OBO ontologies, through obonet."""

import io
import re
from typing import Any

from riemhbp._runtime.errors import InputError
from riemhbp._runtime.extras import needs
from riemhbp.hierarchy.readers._reading import NO_LINE, Reading, TextReader

_VALID_LINE = re.compile(
    r"!.*"  # a comment
    r"|\[\w+\]\s*(!.*)?"  # the start of a stanza, such as [Term]
    r"|(?!(is_a|id):$)[^:]+:.*"  # a tag and its value, which `is_a` and `id` must not lack
)
_LONGEST_QUOTE = 80  # characters of a line in a message


def read_obo(where: str, text: str) -> Reading:
    reading = Reading(where, "OBO, by is_a and without obsolete terms")
    lines = [line.strip() for line in text.split("\n")]
    graph = _parse(reading, lines)

    ids = {line.removeprefix("id:").split()[0] for line in lines if line.startswith("id:")}
    defined = ids.intersection(graph)  # the graph also has a node for each term that is only referred to
    obsolete = {term for term, flag in graph.nodes(data="is_obsolete") if flag == "true"}
    for child, parent, relation in graph.edges(keys=True):
        if relation == "is_a" and child not in obsolete and parent not in obsolete:
            reading.links[child, parent] = NO_LINE
    _check_parents_are_defined(reading, lines, defined)

    reading.labels = {term: name for term, name in graph.nodes(data="name") if name}
    reading.declared = dict.fromkeys(defined - obsolete, NO_LINE)
    return reading


def _parse(reading: Reading, lines: list[str]) -> Any:
    """A networkx graph with an edge for each relation, from child to parent."""
    with needs("formats"):
        import obonet

    # obonet wants one blank line before each stanza and none inside, and logs a warning without an ontology's name.
    tidied = ["ontology: any"]
    for number, line in enumerate(lines, 1):
        if not line:
            continue
        if not _VALID_LINE.fullmatch(line):
            raise InputError(
                f"{reading.at(number)}: expected 'tag: value', got {line[:_LONGEST_QUOTE]!r}. The file may be cut off."
            )
        if line.startswith("["):
            tidied.append("")
        if not line.startswith("!"):
            tidied.append(line)
    try:
        return obonet.read_obo(io.StringIO("\n".join(tidied)), ignore_obsolete=False)
    except (ValueError, KeyError) as error:
        raise InputError(f"{reading.where} is not valid OBO, or it is cut off ({error!r}).") from error


def _check_parents_are_defined(reading: Reading, lines: list[str], defined: set[str]) -> None:
    """A parent may be a term of another ontology: one that has another prefix, or any if the file imports one."""
    if _first_line_with("import:", lines) != NO_LINE:
        return
    own_prefixes = {_prefix(term) for term in defined}
    for _, parent in reading.links:
        if parent not in defined and _prefix(parent) in own_prefixes:
            line = _first_line_with(f"is_a: {parent}", lines)
            raise InputError(f"{reading.at(line)}: {parent!r} is an unknown term. The file may be cut off.")


def _prefix(term: str) -> str:
    """The ``GO`` of ``GO:0008150``."""
    prefix, _, _ = term.partition(":")
    return prefix


def _first_line_with(start: str, lines: list[str]) -> int:
    for number, line in enumerate(lines, 1):
        single_spaced = " ".join(line.split())
        if single_spaced.startswith(start):
            return number
    return NO_LINE


READER = TextReader(
    read=read_obo,
    suffixes=(".obo",),
    beginning=r"(!.*\n\s*)*(format-version:|\[Term\]\s*\n)",  # any comments, and then the header or a first term
)
