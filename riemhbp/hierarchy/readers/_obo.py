"""OBO ontologies, through obonet."""

import io
import re

from riemhbp._runtime.errors import InputError
from riemhbp._runtime.extras import needs
from riemhbp.hierarchy.readers._reading import Reading


def read_obo(where: str, text: str) -> Reading:
    with needs("formats"):
        import obonet

    reading, lines = (
        Reading(where, "OBO, by is_a and without obsolete terms"),
        [line.strip() for line in text.split("\n")],
    )

    def line_of(start: str) -> int:
        return next((number for number, line in enumerate(lines, 1) if " ".join(line.split()).startswith(start)), 0)

    for number, line in enumerate(lines, 1):
        if line and not re.fullmatch(r"!.*|\[\w+\]\s*(!.*)?|(?!(is_a|id):$)[^:]+:.*", line):
            raise InputError(
                f"{reading.at(number)}: expected 'tag: value', got {line[:80]!r}. The file may be cut off."
            )
    # obonet wants one blank line before each stanza and none inside, and logs a warning without an ontology's name.
    kept = (line.replace("[", "\n[", 1) if line[0] == "[" else line for line in lines if line and line[0] != "!")
    try:
        graph = obonet.read_obo(io.StringIO("\n".join(["ontology: any", *kept])), ignore_obsolete=False)
    except (ValueError, KeyError) as error:
        raise InputError(f"{where} is not valid OBO, or it is cut off ({error!r}).") from error
    defined = {line[3:].split()[0] for line in lines if line.startswith("id:")}.intersection(graph)
    obsolete = {term for term, flag in graph.nodes(data="is_obsolete") if flag == "true"}
    own_prefixes = set() if line_of("import:") else {term.partition(":")[0] for term in defined}
    for child, parent, relation in graph.edges(keys=True):
        if relation == "is_a" and obsolete.isdisjoint((child, parent)):
            if parent not in defined and parent.partition(":")[0] in own_prefixes:
                raise InputError(
                    f"{reading.at(line_of(f'is_a: {parent}'))}: {parent!r} is an unknown term. The file may be cut off."
                )
            reading.links[child, parent] = 0
    reading.labels = {term: name for term, name in graph.nodes(data="name") if name}
    reading.declared = dict.fromkeys(defined - obsolete, 0)
    return reading
