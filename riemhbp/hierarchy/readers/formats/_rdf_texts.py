"""The labels and definitions in RDF."""

from collections import defaultdict
from typing import Any

from riemhbp.hierarchy.readers.formats._triples import Triples

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
_SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
_DUBLIN_CORE = "http://purl.org/dc/terms/"

# A node's text comes from the first of these that gives it one.
LABELS = (f"{SKOS}prefLabel", f"{_SKOS_XL}prefLabel", f"{RDFS}label")
DEFINITIONS = (
    f"{SKOS}definition",
    "http://purl.obolibrary.org/obo/IAO_0000115",  # "definition" in the OBO Foundry's ontologies
    f"{_DUBLIN_CORE}description",
    f"{RDFS}comment",
)

# SKOS-XL's labels and AGROVOC's definitions are nodes themselves, whose text lies behind one of these.
_TEXT_OF_NODE = (f"{_SKOS_XL}literalForm", f"{RDF}value")


def best_texts(triples: Triples, predicates: tuple[str, ...]) -> dict[Any, str]:
    """For each node that has a text under ``predicates``, the best one."""
    from rdflib import Literal

    texts_behind = defaultdict(list)
    for node, text in triples.pairs(*_TEXT_OF_NODE):
        texts_behind[node].append(text)

    best: dict[Any, str] = {}
    for predicate in predicates:
        candidates = defaultdict(list)
        for node, value in triples.pairs(predicate):
            for text in texts_behind.get(value, [value]):
                if isinstance(text, Literal) and text.strip():
                    candidates[node].append(text)
        for node, texts in candidates.items():
            best.setdefault(node, _whole_characters(min(texts, key=_preference)))
    return best


def _whole_characters(text: str) -> str:
    """Java escapes an emoji as its two halves in UTF-16, which rdflib leaves apart, and which cannot be printed."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _preference(text: Any) -> tuple[bool, str, str]:
    """Sorts English first, then texts without a language, and then the others in a fixed order."""
    language = (text.language or "").lower()
    is_english = language == "en" or language.startswith("en-")
    return not is_english, language, str(text)
