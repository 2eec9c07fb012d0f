import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import riemhbp as rh
from tests.hierarchy.formats.writers import RDF, RDFS, SKOS
from tests.trees import links_by_label

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

OWL = "http://www.w3.org/2002/07/owl#"
PREFIXES = f"""@prefix : <http://example.org/x#> . @prefix skos: <{SKOS}> . @prefix rdfs: <{RDFS}> .
@prefix owl: <{OWL}> . @prefix rdf: <{RDF}> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix iso: <http://purl.org/iso25964/skos-thes#> . @prefix obo: <http://purl.obolibrary.org/obo/> .
"""
SAW = {"@id": "urn:saw", f"{RDFS}subClassOf": {"@id": "urn:tool"}}


def xml(body, doctype=""):
    namespaces = f'xmlns:rdf="{RDF}" xmlns:rdfs="{RDFS}" xmlns:owl="{OWL}" xmlns:skos="{SKOS}"'
    return f'<?xml version="1.0"?>\n{doctype}\n<rdf:RDF {namespaces}>\n{body}\n</rdf:RDF>'


def local_links(tree):
    return [tuple(tree.names[node].partition("#")[2] for node in edge) for edge in tree.edges]


@pytest.mark.parametrize(
    "statements",
    [
        ":a skos:broader :b . :c skos:narrower :b .",
        ":a skos:broaderTransitive :b, :c . :c skos:narrowerTransitive :b .",
        ":a skos:broader :b; skos:broaderTransitive :b, :c . :b skos:broader :c .",
        ":a :part :b . :c :has :b . :part rdfs:subPropertyOf :up . :up rdfs:subPropertyOf skos:broader, :part ."
        ":has rdfs:subPropertyOf skos:narrower .",
        ":a iso:broaderGeneric :b . :c iso:narrowerPartitive :b; skos:broadMatch :d ."
        "skos:broadMatch rdfs:subPropertyOf skos:broader .",
        """:a rdfs:subClassOf :a, :b, [a owl:Restriction; owl:onProperty :p; owl:someValuesFrom :d], :old, :some .
        :b rdfs:subClassOf :c . :c rdfs:subClassOf owl:Thing, rdfs:Resource . owl:Nothing rdfs:subClassOf :a .
        :some a owl:Restriction . :old a owl:Class; owl:deprecated true; rdfs:subClassOf :c .
        :older a owl:DeprecatedClass; rdfs:subClassOf :c . :b owl:deprecated false .""",
    ],
    ids=["broader", "transitive", "both", "sub-properties", "iso", "owl"],
)
def test_links(read, statements):
    assert local_links(read(PREFIXES + statements)) == [("a", "b"), ("b", "c")]


def test_labels_and_definitions_that_are_nodes_themselves(read):
    tree = read(
        PREFIXES
        + """:a skos:broader :b; xl:prefLabel :de, :en; skos:definition :note . :b rdfs:label "tree" .
        :de xl:literalForm "Eiche"@de . :en xl:literalForm "oak"@en . :note rdf:value "It has acorns."@en .
        :b skos:definition <http://example.org/a-page> ."""
    )
    assert (tree.labels, tree.definitions) == (("oak", "tree"), ("It has acorns.", ""))


def test_a_class_has_its_definition_before_its_comment_and_its_iri_for_a_label(read):
    tree = read(
        PREFIXES + ':Saw rdfs:subClassOf :Tool; rdfs:comment "A"; obo:IAO_0000115 "B" . :Tool rdfs:comment "C" .'
    )
    assert (tree.labels, tree.definitions) == (("Saw", "Tool"), ("B", "C"))


def test_a_character_that_is_escaped_in_two_halves_is_joined(read):
    assert read(PREFIXES + r':a skos:broader :b; skos:prefLabel "\uD83C\uDF33" .').labels[0] == "\N{DECIDUOUS TREE}"


def test_a_language_without_its_namespace_as_acm_writes_it(read):
    body = """<skos:Concept rdf:about="1"><skos:prefLabel lang="en">Theory</skos:prefLabel>
    <skos:narrower rdf:resource="1.2"/></skos:Concept>"""
    assert links_by_label(read(xml(body))) == [("file:///1.2", "Theory")]


def test_a_file_with_concepts_and_classes_says_how_to_read_the_others(read):
    text = PREFIXES + ":a skos:broader :b . :c rdfs:subClassOf :e . :d rdfs:subClassOf :e ."
    with pytest.warns(UserWarning, match="also has 1 links of SKOS.*--format skos"):
        assert local_links(read(text)) == [("c", "e"), ("d", "e")]
    assert local_links(read(text, format="skos")) == [("a", "b")]
    with pytest.raises(rh.InputError, match=r"no links of OWL.*--format skos"):
        read(PREFIXES + ":a skos:broader :b .", format="owl")


def test_links_that_are_left_out_get_a_warning(read):
    text = PREFIXES + ":a skos:broader :b . :b skos:broaderTransitive :c ."
    with pytest.warns(UserWarning, match="x#b', have only broaderTransitive"):
        assert local_links(read(text)) == [("a", "b")]


@pytest.mark.parametrize(
    "document",
    [[SAW], SAW, {"@id": "urn:named", "@graph": [SAW]}, {"@context": [None, {"r": RDFS}], "@graph": [SAW]}],
    ids=["expanded", "one", "named graph", "contexts"],
)
@pytest.mark.parametrize("format", [None, "owl"])
def test_the_shapes_of_json_ld(read, document, format):
    assert read(json.dumps(document), "a.jsonld", format=format).names == ("urn:saw", "urn:tool")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PREFIXES + ":a skos:related :b .", "has no skos:broader"),
        (f'<Ontology xmlns="{OWL}">\n<Declaration>\n<Class IRI="#a"/></Declaration></Ontology>', "is in OWL/XML"),
        ("Prefix(:=<urn:x>)\nOntology(SubClassOf(:a :b))", "functional syntax.*robot convert"),
        ("Prefix: : <urn:x>\nOntology: <urn:x>\nClass: a", "Manchester"),
        ("\n\n" + PREFIXES + ":a nowhere:b :c .\n\n", "line 6"),
        (xml('<owl:Class rdf:about="urn:a" rdf:ID="a"/>'), "line 4"),
        ('<?xml version="1.0"?><shop><category id="1"><name>Saws</name></category></shop>', "XML, but not RDF/XML"),
    ],
    ids=range(7),
)
def test_what_holds_no_hierarchy_is_named(read, text, message):
    with pytest.raises(rh.InputError, match=message):
        read(text, "a.owl")


@pytest.mark.parametrize(("seed", "use"), [("lol", "<rdfs:label>&e9;</rdfs:label>"), ("<owl:Thing/>", "&e9;")])
def test_an_entity_bomb_is_refused_before_rdflib_sees_it(read, seed, use, monkeypatch):
    monkeypatch.setattr("rdflib.Graph.parse", lambda *_, **__: pytest.fail("rdflib was called."))
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
    with pytest.raises(rh.InputError, match="entities expand"):
        read(xml(f"<owl:Class>{use}</owl:Class>", f'<!DOCTYPE rdf:RDF [<!ENTITY e0 "{seed}">{entities}]>'))


@pytest.fixture(scope="module")
def server():
    """The address of a server on this machine, and the paths that it has been asked for."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{listening.server_port}/x", requests
        listening.shutdown()


@pytest.mark.parametrize(
    "context",
    [
        '"ADDRESS"',
        '[{"a": "urn:a"}, ["ADDRESS"]]',
        '{"@context": "ADDRESS"}',
        '{"@version": 1.1, "@import": "ADDRESS"}',
        f'{{"{RDFS}subClassOf": {{"@context": "ADDRESS"}}}}',
    ],
    ids=["plain", "listed", "wrapped", "imported", "scoped"],
)
@pytest.mark.parametrize("is_nested", [False, True])
def test_no_context_is_fetched(read, server, tmp_path, context, is_nested):
    address, requests = server
    file = tmp_path / "context.jsonld"
    file.write_text('{"@context": {}}')
    for place in (address, file.as_uri()):
        node = {"@context": json.loads(context.replace("ADDRESS", place)), **SAW}
        with pytest.raises(rh.InputError, match="nothing is fetched"):
            read(json.dumps({"@graph": [node]} if is_nested else node), "a.jsonld")
    assert requests == []


def test_no_import_or_external_entity_is_fetched(read, server, tmp_path):
    address, requests = server
    file = tmp_path / "text.txt"
    file.write_text("from the file")
    doctype = f"""<!DOCTYPE rdf:RDF SYSTEM "{address}" [<!ENTITY x "urn:x:"> <!ENTITY far SYSTEM "{address}">
    <!ENTITY near SYSTEM "{file.as_uri()}"> <!ENTITY % more SYSTEM "{address}"> %more;]>"""
    body = f"""<owl:Ontology><owl:imports rdf:resource="{address}"/></owl:Ontology>
    <owl:Class rdf:about="&x;saw"><rdfs:subClassOf rdf:resource="&x;tool"/><rdfs:label>saw&far;&near;</rdfs:label>
    </owl:Class>"""
    with pytest.warns(UserWarning, match="imports.*are not fetched"):
        assert links_by_label(read(xml(body, doctype))) == [("saw", "urn:x:tool")]
    assert requests == []
