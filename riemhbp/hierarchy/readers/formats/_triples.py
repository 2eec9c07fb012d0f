"""From RDF/XML, Turtle, N-Triples or JSON-LD to triples, through rdflib. Nothing is fetched."""

import logging
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from xml.parsers import expat

from riemhbp._runtime.errors import InputError
from riemhbp._runtime.extras import needs
from riemhbp.hierarchy.readers._reading import NO_LINE, Reading

_BASE = "file:///"  # without a base, relative IRIs would be named after the working folder
_XML_BEGINNING = re.compile(r"<(?:\?xml|!--|!DOCTYPE|[\w:]++\s)")  # Turtle too may begin with "<", but of an IRI
_BARE_LANGUAGE = re.compile(r"(<skos:\w++\s++)(lang=)")  # as in ACM's classification; rdflib would drop the text
_LONGEST_CAUSE = 200  # characters of the parser's message

# OWL's own syntaxes are not RDF.
_OTHER_OWL_SYNTAXES = {
    "OWL/XML": re.compile(r"<(?:owl:)?Declaration>\s*+<(?:owl:)?Class\s"),
    "OWL's functional syntax": re.compile(r"^(?:Prefix|Ontology)\(", re.MULTILINE),
    "OWL's Manchester syntax": re.compile(r"^Ontology:\s", re.MULTILINE),
}

# Entities that abbreviate IRIs, as Protégé's do, make a document about twice as long.
_MOST_GROWTH = 10
_FREE_CHARACTERS = 100_000


class Triples(NamedTuple):
    syntax: str
    by_predicate: dict[str, list[tuple[Any, Any]]]  # each (subject, object) as rdflib's terms, in the file's order

    def pairs(self, *predicates: str) -> list[tuple[Any, Any]]:
        """The (subject, object) pairs of these predicates."""
        return [pair for predicate in predicates for pair in self.by_predicate.get(predicate, [])]


def from_text(where: str, text: str) -> Triples:
    """N-Triples is a part of Turtle, and is read as that."""
    triples = Triples("RDF/XML" if _XML_BEGINNING.match(text.lstrip()) else "Turtle", defaultdict(list))
    graph = _graph_into(triples)
    skipped_lines = text[: len(text) - len(text.lstrip())].count("\n")
    text = text.lstrip()  # XML allows nothing before its declaration
    try:
        with _rdflib_silenced():
            if triples.syntax == "Turtle":
                graph.parse(data=text, format="turtle", publicID=_BASE)
            else:
                lacks_entities = _check_entities(where, text)
                graph.parse(data=_BARE_LANGUAGE.sub(r"\1xml:\2", text), format="xml", publicID=_BASE)
                if lacks_entities:
                    return triples._replace(syntax="RDF/XML, without its external entities")
    except InputError:
        raise
    except Exception as error:  # rdflib's parsers raise many kinds, IndexError among them at a cut
        check_is_rdf(where, text)
        raise _invalid(where, triples, skipped_lines + _line_of_error(error, text), error) from error
    return triples


def from_json_ld(where: str, document: Any) -> Triples:
    """The triples of all of the document's graphs."""
    _check_contexts_are_inline(where, document)
    triples = Triples("JSON-LD", defaultdict(list))
    graph = _graph_into(triples)
    from rdflib.plugins.parsers.jsonld import to_rdf

    try:
        with _rdflib_silenced():
            to_rdf(document, graph, base=_BASE, version=1.1)
    except Exception as error:  # a value of the wrong type raises whatever the first use of it raises
        raise _invalid(where, triples, NO_LINE, error) from error
    return triples


def check_is_rdf(where: str, text: str) -> None:
    """For a text that gave no hierarchy: if that is because of its syntax, say so."""
    for syntax, mark in _OTHER_OWL_SYNTAXES.items():
        if mark.search(text):
            raise InputError(f"{where} is in {syntax}. Save it as RDF/XML or Turtle, with Protégé or `robot convert`.")
    is_xml = _XML_BEGINNING.match(text.lstrip())
    if is_xml and "rdf-syntax-ns" not in text:
        raise InputError(f"{where} is XML, but not RDF/XML, or it is cut off. Save it as SKOS, OWL, JSON or a table.")


def _graph_into(triples: Triples) -> Any:
    """A graph that only lists what is added to it. rdflib's own would index the triples, and shuffle them."""
    with needs("formats"):
        from rdflib import Graph

    class Listing(Graph):
        def add(self, triple: Any) -> Any:
            subject, predicate, value = triple
            triples.by_predicate[str(predicate)].append((subject, value))
            return self

    return Listing()


def _invalid(where: str, triples: Triples, line: int, error: Exception) -> InputError:
    cause = " ".join(str(error).split())[:_LONGEST_CAUSE]
    place = Reading(where, triples.syntax).at(line)
    return InputError(f"{place}: this is not valid {triples.syntax}, or it is cut off ({cause}).")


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
    if isinstance(error, expat.ExpatError):
        return error.lineno
    if hasattr(error, "getLineNumber"):  # the XML parser's
        return error.getLineNumber()
    if hasattr(error, "lines"):  # the Turtle parser's, which counts from 0
        return error.lines + 1
    in_message = re.match(r"\S*?:(\d++):\d++: ", str(error)[:_LONGEST_CAUSE])  # XML that is not RDF
    if in_message:
        return int(in_message[1])
    return text.count("\n") + 1


def _check_entities(where: str, text: str) -> bool:
    """Refuse XML whose entities make it far longer. Return whether it uses external ones, which are never fetched.

    expat has such a limit too, but rdflib would work for minutes on what that limit lets through.
    """
    if "<!ENTITY" not in text:
        return False
    room = _MOST_GROWTH * len(text) + _FREE_CHARACTERS
    uses_external = False

    def use_up(content: str) -> None:
        nonlocal room
        room -= len(content)
        if room < 0:
            raise InputError(f"{where}: its XML entities expand to over {_MOST_GROWTH} times its size. Remove them.")

    def skip_external(*_: object) -> int:
        nonlocal uses_external
        uses_external = True
        return 1  # tells expat to go on

    parser = expat.ParserCreate()
    parser.CharacterDataHandler = use_up
    parser.StartElementHandler = lambda name, attributes: use_up("".join([name, *attributes, *attributes.values()]))
    parser.ExternalEntityRefHandler = skip_external
    parser.Parse(text, True)
    return uses_external


def _check_contexts_are_inline(where: str, document: Any) -> None:
    """rdflib would fetch a context that is given by its address, at any depth and in any list of contexts."""
    waiting = [(document, False)]
    while waiting:
        value, is_context = waiting.pop()
        if isinstance(value, dict):
            waiting += [(item, key in ("@context", "@import")) for key, item in value.items()]
        elif isinstance(value, list):
            waiting += [(item, is_context) for item in value]
        elif is_context and isinstance(value, str):
            raise InputError(
                f"{where} takes a JSON-LD context from {value[:_LONGEST_CAUSE]!r}, and nothing is fetched while "
                "reading. Put that context's content in place of its address, or use a Turtle or RDF/XML copy."
            )
