import socket
import sys
from types import SimpleNamespace

import networkx as nx
import pandas as pd
import pytest

import riemhbp as rh
from riemhbp._parts import READERS
from riemhbp.hierarchy.readers._reading import Reading, TextReader
from tests.trees import ANIMALS

SHOP = [("Saws", "Tools"), ("Food, Beverages", "Tools"), ("Other", "Saws"), ("Other", "Food, Beverages")]
TURTLE = """@prefix s: <http://www.w3.org/2004/02/skos/core#> . @prefix : <http://example.org/> .
:cat s:broader :mammal; s:prefLabel "Katze"@de, "cat"@en-GB; s:related :dog;
  :seen "never"^^<http://www.w3.org/2001/XMLSchema#date> .
:mammal s:narrower :dog, :cat; s:broader :animal; s:prefLabel "mammal" .
:dog s:prefLabel "dog"@en . :animal s:prefLabel "animal"@fr .
"""
XML = """<?xml version="1.0"?>
<!DOCTYPE r:RDF [<!ENTITY outside SYSTEM "http://127.0.0.1:9/entity">]>
<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://www.w3.org/2004/02/skos/core#">
<Concept r:about="urn:m"><prefLabel>mammal&outside;</prefLabel>
  <broader><Concept r:about="urn:a"><prefLabel>animal</prefLabel></Concept></broader>
  <narrower><Concept r:about="urn:c"><prefLabel>cat</prefLabel></Concept></narrower>
  <narrower><Concept><prefLabel>dog</prefLabel></Concept></narrower></Concept>
</r:RDF>"""
OBO = """format-version: 1.2
[Term]
id: Z:1
name: animal
[Term]
id: Z:2

name: mammal
is_a: Z:1 ! animal

! a comment
[Term]
id: Z:3
name: cat
is_a: Z:2 {source="x"} ! mammal
relationship: part_of Z:4

[Term]
id: Z:4
name: dog
is_a: Z:2

[Term]
id: Z:5
is_a: Z:2
is_obsolete: true
"""


def by_label(tree):
    return sorted((tree.labels[child], tree.labels[parent]) for child, parent in tree.edges)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "content",
    [TURTLE, XML, OBO, "[&R] (\n(cat:1, 'dog':2e-1)mammal:3\n)animal;\n"],
    ids=["ttl", "xml", "obo", "newick"],
)
def test_published_formats_are_known_by_content_and_read_quietly(read, content, newline, caplog, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("Reading used the network."))
    assert by_label(read("\ufeff" + content.replace("\n", newline), "download")) == ANIMALS
    assert not caplog.records


def test_ids_are_kept_beside_labels(read):
    assert read(OBO).names == ("Z:1", "Z:2", "Z:3", "Z:4")
    assert read(TURTLE).roots == ("http://example.org/animal",)
    assert read("# version 1\n1 - A\n20 – A > B - 2\n007 - A > C > D\n").names == ("007", "1", "20", "A > C")
    assert read("((a_1,b)95,(c,'node 1')95);").names == ("a_1", "b", "c", "node 0", "node 1", "node 1'", "node 4")


@pytest.mark.parametrize(
    "content",
    [
        "Tools > Saws > Other\nTools > Food, Beverages > Other",
        "# A shop\r\n\r\n1 - Tools\r\n3 - Tools > Saws > Other\r\n4 - Tools > Food, Beverages > Other\r\n",
        'Tools>Saws>Other,,\n,,\n"Tools>Food, Beverages>Other",,\n',
        "ID;Category path;Stock\n7;Tools > Saws > Other;3\n8;Tools > Food, Beverages > Other;0\n",
        'Our shop\nLevel 2,Level 1,Level 3,Stock\nSaws,Tools,Other,1\n"Food, Beverages",Tools,Other,2\n',
        "L1\tL2\tL3\nTools\n\tSaws\n\t\tOther\n\tFood, Beverages\tOther\n",
        "Department;Category;Subcategory\nTools;Saws;Other\nTools;Food, Beverages;Other\n",
        "1;Tools\n2;Tools;Saws\n3;Tools;Saws;Other\n4;Tools;Food, Beverages;Other\n",
    ],
    ids=range(8),
)
def test_paths_and_levels_keep_a_repeated_name_apart_unless_asked(read, content):
    apart, merged = read(content), read(content, merge_names=True)
    assert (by_label(apart), by_label(merged), len(apart), len(merged)) == (sorted(SHOP), sorted(SHOP), 5, 4)


def test_an_edge_list_of_paths_is_an_edge_list(read):
    assert read("A > B,A\nA > B > C,A > B\nA > D,A\n").labels == ("A", "A > B", "A > B > C", "A > D")


def test_the_format_can_be_overruled(read):
    assert read("a,b\na,c\n", format="levels").names == ("a", "a > b", "a > c")


def test_frames_and_graphs():
    nodes = {"id": [1, 2, 3, 4], "parent_id": [None, 1, 2, 2], "name": ["animal", "mammal", "cat", "dog"]}
    levels = {"level 1": ["animal"] * 2, "level 2": ["mammal"] * 2, "level 3": ["cat", "dog"]}
    frames = [pd.DataFrame(nodes), pd.DataFrame(nodes).set_index("id"), pd.DataFrame(levels), pd.DataFrame(ANIMALS)]
    for source in [*frames, pd.DataFrame(ANIMALS, columns=["unten", "oben"]), nx.DiGraph(ANIMALS)]:
        assert by_label(rh.read_hierarchy(source)) == ANIMALS
    with pytest.raises(rh.InputError, match="undirected"):
        rh.read_hierarchy(nx.Graph(ANIMALS))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ttl", TURTLE[:-30], "line 5.*cut off"),
        ("a.rdf", XML[:-30], "line 7.*cut off"),
        ("a.obo", OBO[: OBO.index("a: Z:1")], "line 9.*cut off"),
        ("a.obo", OBO.replace("is_a: Z:1", "is_a: Z:9"), "line 9: 'Z:9' is an unknown term"),
        ("a.obo", OBO.replace("name: animal", "is_a: Z:3"), "own ancestor"),
        ("a.nwk", "((a,b),\n(c", "line 2.*cut off"),
        ("a.nwk", "(a,(a,b));", "duplicate id 'a'"),
        ("a.nwk", "(a,b);(a,b);", "holds 2 trees"),
        ("a.nwk", "(" * 5000 + "a" + ")" * 5000 + ";", "deeper than the limit"),
        ("a.txt", "A > B\nA > C >", "line 2.*cut off"),
        ("a.txt", "1 - A > B\n2 - A > C\n2 - A > D\n", "line 3: duplicate id '2'"),
        ("a.txt", " > ".join("a" * 600), "limit is 500"),
    ],
    ids=range(12),
)
def test_bad_files_are_named_with_their_cause(read, name, content, message):
    with pytest.raises(rh.InputError, match=f"{name}.*{message}"):
        read(content, name)


def test_a_missing_library_names_its_extra(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "obonet", None)
    with pytest.raises(ImportError, match=r'pip install "riemhbp\[formats\]"'):
        read(OBO)


@pytest.mark.parametrize("banner", ["# " * 40, "#" * 70])
def test_a_banner_of_comments_does_not_stall_the_choice_of_a_reader(read, banner):
    """A pattern for comments that can match them in many ways takes exponential time on a text that it rejects."""
    comments = f"{banner}\n# Our animals # and more\n{banner}\n" * 20
    assert by_label(read(comments + "cat,mammal\ndog,mammal\nmammal,animal\n")) == ANIMALS
    assert by_label(read(comments + TURTLE)) == ANIMALS
    assert by_label(read(comments.replace("#", "!") + OBO)) == ANIMALS


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (OBO, {"merge_names": True}, "gives each node its own id"),
        ("a,b\n", {"merge_names": True}, "is an edge list"),
        ("a,b\n", {"format": "xml"}, "Choose from edges, paths, levels, codes"),
    ],
    ids=range(3),
)
def test_an_option_that_a_file_cannot_honour_is_refused(read, content, options, message):
    with pytest.raises(rh.InputError, match=message):
        read(content, **options)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (pd.DataFrame(ANIMALS), {"format": "obo"}, "data frame holds a table"),
        (nx.DiGraph(ANIMALS), {"format": "edges", "merge_names": True}, "format, merge_names cannot be used"),
        (ANIMALS, {}, "Pairs go to Hierarchy"),
    ],
    ids=range(3),
)
def test_an_option_that_an_object_cannot_honour_is_refused(source, options, message):
    with pytest.raises(rh.InputError, match=message):
        rh.read_hierarchy(source, **options)


def test_one_line_adds_a_reader(read, monkeypatch):
    def read_arrows(where, text):
        links = [tuple(line.split("->")) for line in text.split() if "->" in line]
        return Reading(where, "arrows", dict.fromkeys(links, 0))

    reader = TextReader(read=read_arrows, suffixes=(".arrows",), beginning="%arrows")
    monkeypatch.setitem(sys.modules, "arrows", SimpleNamespace(READER=reader))
    monkeypatch.setitem(READERS, "arrows", "arrows:READER")
    text = "cat->mammal dog->mammal mammal->animal"
    for tree in (read(text, "tree.ARROWS"), read(f"%arrows {text}"), read(text, format="arrows")):
        assert by_label(tree) == ANIMALS
