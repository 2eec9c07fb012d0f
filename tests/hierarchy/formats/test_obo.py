import io
import json

import pytest

import riemhbp as rh
from tests.trees import links_by_label

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

START = "format-version: 1.4\nontology: x\n\n[Term]\nid: X:1\nname: top\nalt_id: X:10\n\n[Term]\nid: X:2\n"


@pytest.mark.parametrize(
    ("written", "label"),
    [
        (r"ratio 1\:2\, mixed \{a\}", "ratio 1:2, mixed {a}"),
        (r"glue \! dry\Wnow\\ ! a comment", "glue ! dry now\\"),
        ('saw  \t{source="a ! {b}", by=me}  ! {a=b}', "saw"),
        ("Yahoo! Japan", "Yahoo! Japan"),
        ("N(4)-{beta-D-Gal}-Asn {oxo}", "N(4)-{beta-D-Gal}-Asn {oxo}"),
        (r"dithiodi\{1-[4,6]hexane}", "dithiodi{1-[4,6]hexane}"),
        ('3"-acid', '3"-acid'),
    ],
)
def test_names(read, written, label):
    assert links_by_label(read(f"{START}name: {written}\nis_a: X:1\n")) == [(label, "top")]


@pytest.mark.parametrize(
    "clauses",
    [
        "is_a: X:1!top",
        "is_a:X:1\t \t! top",
        'is_a: X:1{note="{x}"}',
        "is_a: X:1 {is_inferred=true} ! top",
        'is_a: X:1 {note="no gci_relation"}',
        "is_a: X:10",
        'is_a: X:1\nis_a: Y:5 {gci_filler="Y:6", gci_relation="part_of"}',
        "is_a: X:1\nrelationship: part_of  Y:5  {a=b}\nintersection_of: Y:5\nunknown_tag: x\nis_obsolete: false",
        "is_a: X:1\n[Term] ! gone\nid: X:3\nis_a: X:1\nis_obsolete: true  ! gone",
        "is_a: X:1\n[Typedef]\nid: part_of\nis_a: overlaps\n[Instance]\nid: X:4\ninstance_of: X:1",
        "\n[Term]\nid: X:2\nis_a: X:1",
    ],
    ids=range(11),
)
def test_links(read, clauses):
    assert links_by_label(read(f"{START}{clauses}\n")) == [("X:2", "top")]


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("is_a: ! top\n", "line 11: expected 'tag: value'"),
        ("is_a: X:1\nis_obsolete: tr", "line 12: expected 'tag: value'"),
        ('is_a: X:1\ndef: "A thing wh', "line 12: the file ends within"),
        ("is_a: X:1\n[Term]\nname: nobody\n", "line 12: this term has no id"),
        ("is_a: X:1\nid: X:3\n", r"line 12: this id has no \[Term\]"),
        ("is_a: X:1\n[Term]\nid: GO:1\nis_a: G", "line 14: the file ends within"),
    ],
    ids=range(6),
)
def test_bad_files_are_named(read, ending, message):
    with pytest.raises(rh.InputError, match=message):
        read(START + ending)


def test_obonets_graph_gives_what_the_file_gives(read):
    import obonet

    text = START + 'name: a\\, b\ndef: "A \\"pair\\"." [x:y]\nis_a: X:10 ! top\nrelationship: part_of X:3\n'
    text += "\n[Term]\nid: X:3\nis_a: X:1\nis_obsolete: true\n"
    for tree in (read(text), rh.read_hierarchy(obonet.read_obo(io.StringIO(text), ignore_obsolete=False))):
        assert (links_by_label(tree), tree.definitions) == ([("a, b", "top")], ("", 'A "pair".'))


def test_obo_graphs_keeps_only_is_a_between_current_classes(read):
    nodes = [{"id": "a", "lbl": "saw"}, {"id": "old", "meta": {"deprecated": True}}, {"id": "p", "type": "PROPERTY"}]
    edges = [
        ("a", "is_a", "b"),
        ("a", "part_of", "c"),
        ("old", "is_a", "b"),
        ("p", "is_a", "q"),
        ("b", "is_a", "owl:Thing"),
    ]
    graph = {"nodes": nodes, "edges": [dict(zip(["sub", "pred", "obj"], edge, strict=True)) for edge in edges]}
    assert links_by_label(read(json.dumps({"graphs": [graph, {"id": "empty"}]}), "go.json")) == [("saw", "b")]
