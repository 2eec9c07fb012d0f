"""SKOS in Turtle or RDF/XML, through rdflib."""

import logging
import re
import warnings
from typing import Any

from riemhbp._runtime.errors import InputError
from riemhbp._runtime.extras import needs
from riemhbp.hierarchy.readers._reading import Reading


def read_skos(where: str, text: str) -> Reading:
    with needs("formats"):
        from rdflib import RDF, RDFS, SKOS, BNode, Graph

    text = text.lstrip()
    is_xml = bool(re.match(r"<(\?xml|!--|!DOCTYPE|[\w:]+\s)", text))
    reading = Reading(where, f"SKOS in {'RDF/XML' if is_xml else 'Turtle'}")
    logger = logging.getLogger("rdflib")  # it complains of each odd IRI and date, none of which is used
    level = logger.level
    try:
        logger.setLevel(logging.CRITICAL)
        with warnings.catch_warnings(action="ignore"):
            graph = Graph().parse(data=text, format="xml" if is_xml else "turtle", publicID="file:///")
    except Exception as error:  # rdflib's parsers raise many kinds, IndexError among them at a cut
        line = (
            error.getLineNumber() if hasattr(error, "getLineNumber") else getattr(error, "lines", text.count("\n")) + 1
        )
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{reading.at(line)}: this is not valid {reading.how}, or it is cut off ({cause}).") from error
    finally:
        logger.setLevel(level)

    def label(node: Any) -> str | None:
        choices: list[Any] = list(graph.objects(node, SKOS.prefLabel)) or list(graph.objects(node, RDFS.label))
        return str(min(choices, key=_preference)) if choices else None

    pairs = [*graph.subject_objects(SKOS.broader), *(pair[::-1] for pair in graph.subject_objects(SKOS.narrower))]
    concepts = {*graph.subjects(RDF.type, SKOS.Concept), *(node for pair in pairs for node in pair)}
    names = {node: label(node) or str(node) if isinstance(node, BNode) else str(node) for node in concepts}
    if len(set(names.values())) < len(names):
        raise InputError(f"{where}: two concepts without an IRI have the same label. Give them IRIs.")
    reading.links = {(names[child], names[parent]): 0 for child, parent in pairs}
    reading.labels = {name: label(node) or name for node, name in names.items()}
    reading.declared = dict.fromkeys(names.values(), 0)
    return reading


def _preference(label: Any) -> tuple[bool, str, str]:
    """English, then no language, then the others in a fixed order."""
    language = (getattr(label, "language", None) or "").lower()
    return language.partition("-")[0] != "en", language, str(label)
