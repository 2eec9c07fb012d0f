"""A hierarchy written in each syntax, without any of the libraries that read it.

Each writer takes the nodes, with the root first and each after its parents, and gives the file's name and text.
"""

import json
from typing import NamedTuple
from xml.sax.saxutils import escape

from hypothesis import strategies as st

SKOS = "http://www.w3.org/2004/02/skos/core#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
VOCABULARIES = {
    "skos": {"link": (SKOS, "broader"), "label": (SKOS, "prefLabel"), "definition": (SKOS, "definition")},
    "owl": {"link": (RDFS, "subClassOf"), "label": (RDFS, "label"), "definition": (RDFS, "comment")},
}


class Node(NamedTuple):
    number: int
    label: str
    definition: str
    parents: list[int]
    length: float


_PIECES = [*"aE7.-_ ,;:()[]{}<>!#%&=|'\"\\é猫\t\n", "  ", "95", "0.5", "%20", " ! ", " {a=b}", "end", "NA", "\\n"]
awkward_texts = st.lists(st.sampled_from(_PIECES), min_size=1, max_size=4).map("".join).filter(str.strip)


@st.composite
def hierarchies(draw, several_parents):
    nodes = []
    for number, label in enumerate(draw(st.lists(awkward_texts, min_size=2, max_size=8, unique=True))):
        parents = [draw(st.integers(0, number - 1))] if number else []
        if several_parents and number > 2 and draw(st.booleans()):
            parents = [number - 1, number - 2]
        nodes.append(Node(number, label, draw(awkward_texts), parents, draw(st.floats(0, 1e9))))
    return nodes


def _statements(nodes, vocabulary):
    """(subject, namespace, property, whether the value is an IRI, value)."""
    properties = VOCABULARIES[vocabulary]
    for node in nodes:
        iri = f"urn:x:{node.number}"
        yield iri, *properties["label"], False, node.label
        yield iri, *properties["definition"], False, node.definition
        for parent in node.parents:
            yield iri, *properties["link"], True, f"urn:x:{parent}"


def n_triples(nodes, vocabulary):
    lines = []
    for subject, namespace, name, is_iri, value in _statements(nodes, vocabulary):
        written = f"<{value}>" if is_iri else f"{json.dumps(value)}@en"
        lines.append(f"<{subject}> <{namespace}{name}> {written} .\n")
    return "a.nt", "".join(lines)


def turtle(nodes, vocabulary):
    lines = [f"@prefix v: <{VOCABULARIES[vocabulary]['link'][0]}> .\n@prefix : <urn:x:> .\n"]
    for subject, _, name, is_iri, value in _statements(nodes, vocabulary):
        written = value.removeprefix("urn:x") if is_iri else json.dumps(value, ensure_ascii=False)
        lines.append(f"<{subject}>\n  v:{name} {written} .\n")
    return "a.ttl", "".join(lines)


def rdf_xml(nodes, vocabulary):
    lines = [f'<?xml version="1.0"?>\n<!DOCTYPE r:RDF [<!ENTITY x "urn:x:">]>\n<r:RDF xmlns:r="{RDF}">']
    for subject, namespace, name, is_iri, value in _statements(nodes, vocabulary):
        rest = f' r:resource="{value.replace("urn:x:", "&x;")}"/>' if is_iri else f">{escape(value)}</{name}>"
        lines.append(f'<r:Description r:about="{subject}"><{name} xmlns="{namespace}"{rest}</r:Description>')
    return "a.rdf", "\n".join([*lines, "</r:RDF>\n"])


def json_ld(nodes, vocabulary):
    graph = []
    for subject, _, name, is_iri, value in _statements(nodes, vocabulary):
        graph.append({"@id": subject, name: {"@id": value} if is_iri else value})
    return "a.jsonld", json.dumps({"@context": {"@vocab": VOCABULARIES[vocabulary]["link"][0]}, "@graph": graph})


def obo(nodes):
    def escaped(text):
        special = {"\n": "\\n", "\t": "\\t", " ": "\\W"} | {mark: f"\\{mark}" for mark in '\\"!{}:,'}
        return "".join(special.get(character, character) for character in text)

    lines = ["format-version: 1.4"]
    for node in reversed(nodes):
        lines += ["", "[Term]", f"id: X:{node.number}", f"name: {escaped(node.label)} ! a comment"]
        lines.append(f'def: "{escaped(node.definition)}" [PMID:1] {{by="me"}}')
        lines += [f'is_a: X:{parent}  {{note="{{!}}"}}\t! its parent' for parent in node.parents]
    return "a.obo", "\n".join([*lines, ""])


def obo_graphs(nodes):
    terms = [{"id": f"X:{n.number}", "lbl": n.label, "meta": {"definition": {"val": n.definition}}} for n in nodes]
    edges = [{"sub": f"X:{n.number}", "pred": "is_a", "obj": f"X:{parent}"} for n in nodes for parent in n.parents]
    return "a.json", json.dumps({"graphs": [{"nodes": terms, "edges": edges}]})


def _quoted(label):
    return "'" + label.replace("'", "''") + "'"


def _subtree(nodes, node, leaf_text):
    children = [f"{_subtree(nodes, n, leaf_text)}:{n.length}" for n in nodes if n.parents == [node.number]]
    if not children:
        return leaf_text(node)
    return f"({', '.join(children)})[&it's={{1,2}}]{_quoted(node.label)}"


def newick(nodes):
    return "a.nwk", _subtree(nodes, nodes[0], lambda leaf: _quoted(leaf.label)) + ";\n"


def nexus(nodes):
    table = ",\n".join(f"  {node.number} {_quoted(node.label)}" for node in nodes)
    tree = _subtree(nodes, nodes[0], lambda leaf: _quoted(str(leaf.number)))
    return "a.nex", f"#NEXUS\nBEGIN TREES;\n TRANSLATE\n{table};\n TREE one = [&R] {tree};\nEND;\n"


def ncbi(nodes):
    rows = [f"{n.number}\t|\t{n.parents[0] if n.parents else 0}\t|\tno rank\t|\n" for n in reversed(nodes)]
    return "nodes.dmp", "".join(rows)
