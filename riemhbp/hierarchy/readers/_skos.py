"""SKOS in Turtle or RDF/XML, through rdflib."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from riemhbp._runtime.errors import InputError
from riemhbp._runtime.extras import needs
from riemhbp.hierarchy.readers._reading import NO_LINE, Reading, TextReader

_XML_BEGINNING = re.compile(r"<(\?xml|!--|!DOCTYPE|[\w:]+\s)")  # Turtle too may begin with "<", but of an IRI
_LONGEST_CAUSE = 200  # characters of the parser's message


def read_skos(where: str, text: str) -> Reading:
    """A concept's name is its IRI. One without an IRI is named by its label."""
    with needs("formats"):
        from rdflib import RDF, SKOS, BNode

    text = text.lstrip()
    if _XML_BEGINNING.match(text):
        reading = Reading(where, "SKOS in RDF/XML")
        graph = _parse(reading, text, "xml")
    else:
        reading = Reading(where, "SKOS in Turtle")
        graph = _parse(reading, text, "turtle")

    links = list(graph.subject_objects(SKOS.broader))
    links += [(child, parent) for parent, child in graph.subject_objects(SKOS.narrower)]
    concepts = set(graph.subjects(RDF.type, SKOS.Concept))
    for link in links:
        concepts.update(link)

    name_of = {}
    for concept in concepts:
        label = _label(graph, concept)
        name = label if label and isinstance(concept, BNode) else str(concept)
        if name in reading.declared:
            raise InputError(f"{where}: two concepts without an IRI have the same label. Give them IRIs.")
        name_of[concept] = name
        reading.declared[name] = NO_LINE
        if label and name:
            reading.labels[name] = label
    reading.links = {(name_of[child], name_of[parent]): NO_LINE for child, parent in links}
    return reading


def _parse(reading: Reading, text: str, syntax: str) -> Any:
    from rdflib import Graph

    try:
        with _rdflib_silenced():
            # Without a base, relative IRIs would be named after the working folder.
            return Graph().parse(data=text, format=syntax, publicID="file:///")
    except Exception as error:  # rdflib's parsers raise many kinds, IndexError among them at a cut
        line = _line_of_error(error, text)
        cause = " ".join(str(error).split())[:_LONGEST_CAUSE]
        raise InputError(f"{reading.at(line)}: this is not valid {reading.how}, or it is cut off ({cause}).") from error


@contextmanager
def _rdflib_silenced() -> Iterator[None]:
    """It complains of each odd IRI and date, none of which is used here."""
    logger = logging.getLogger("rdflib")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)


def _line_of_error(error: Exception, text: str) -> int:
    """An error that names no line comes from running off the end of the text."""
    if hasattr(error, "getLineNumber"):  # the XML parser's
        return error.getLineNumber()
    if hasattr(error, "lines"):  # the Turtle parser's, which counts from 0
        return error.lines + 1
    return text.count("\n") + 1


def _label(graph: Any, concept: Any) -> str:
    """The concept's best label, which is empty if it has none."""
    from rdflib import RDFS, SKOS

    for predicate in (SKOS.prefLabel, RDFS.label):
        labels = list(graph.objects(concept, predicate))
        if labels:
            return str(min(labels, key=_preference))
    return ""


def _preference(label: Any) -> tuple[bool, str, str]:
    """Sorts English first, then labels without a language, and then the others in a fixed order."""
    language = (getattr(label, "language", None) or "").lower()
    is_english = language == "en" or language.startswith("en-")
    return not is_english, language, str(label)


READER = TextReader(
    read=read_skos,
    suffixes=(".ttl", ".nt", ".rdf", ".owl", ".xml", ".skos"),
    # Any comments, and then a directive of Turtle's or the start of XML.
    beginning=r"(#.*\n\s*)*(@prefix|@base|PREFIX\s+\S*:|<\?xml|<rdf:RDF)",
)
