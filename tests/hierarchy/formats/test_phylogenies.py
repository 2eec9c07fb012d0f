import pytest

import riemhbp as rh
from tests.trees import links_by_label

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

NODES = "1\t|\t1\t|\tno rank\t|\n5\t|\t1\t|\tgenus\t|\n60\t|\t5\t|\tspecies\t|\n7\t|\t5\t|\tspecies\t|\n"


def inner_labels(tree):
    return {tree.labels[parent] for _, parent in tree.edges if not tree.labels[parent].startswith("node ")}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(A,B,(C,D)E)F;", {"E", "F"}),
        ("((a,b)e1,(c,d)1e-3,(e,f)80.1/95,(g,h)/95,(i,j)100,(k,l)-/70);", {"e1"}),
        ("((21,22)11,23)10;", {"11", "10"}),
        ("((1,2)9606,(3,4)0.9);", {"9606"}),
        ("((1,2)100,(3,4)100,(5,6)95);", set()),
        ("((1,2)3,(3,4)95);", set()),
        ("((a,b)'95',(c,d)'0.9')'7';", {"95", "7"}),
        ("(('a','b')'1.1','c')'1';", {"1.1", "1"}),
        ("((a,b)'100.0:g__Bacillus; s__B',c)d__Bacteria;", {"g__Bacillus; s__B", "d__Bacteria"}),
        ("((Homo_sapiens_ott770315,'Pan (chimp) ott4')mrcaott7ott9,O'Brien)Homininae;", {"mrcaott7ott9", "Homininae"}),
    ],
    ids=range(10),
)
def test_inner_labels_are_names_unless_they_are_support_values(read, text, expected):
    assert inner_labels(read(text, "download")) == expected


def test_a_child_is_not_compared_with_its_siblings(read, monkeypatch):
    """That would take the square of their number."""
    monkeypatch.setattr("dendropy.Node.__eq__", lambda *_: pytest.fail("Two nodes were compared."))
    assert len(read("(a,b,c,d)r;")) == 5


def test_the_counts_that_paml_writes_first_are_skipped(read):
    assert read("  2  1\n\n(a,b)r;\n", "a.trees").names == ("a", "b", "r")


@pytest.mark.parametrize(
    ("text", "lengths", "message"),
    [
        ("(a:1,b:-0.25)r;", [1, 0], "set to 0.*-0.25, above 'b'"),
        ("(a:1,b)r;", None, "1 of 2 branches have no finite length"),
        ("(a:1,b:nan)r;", None, "above 'b', so no lengths are kept"),
        ("(a,b)", None, "does not end with a semicolon"),
        ("((1,2)95,3);", None, "such as 95 are read as names"),
        ("((a)x#H1,#H1)r;", None, "network"),
        ("(a,b)r;\n(", None, "what follows the tree's semicolon"),
    ],
    ids=range(7),
)
def test_what_is_doubtful_gets_a_warning(read, text, lengths, message):
    with pytest.warns(UserWarning, match=message):
        tree = read(text, "a.nwk")
    assert (None if tree.lengths is None else tree.lengths.tolist()) == lengths


TREEBASE = """#NEXUS
[!This data set's from TreeBASE; [nested] comment.]
BEGIN TAXA;
  TITLE  Taxa1;
  DIMENSIONS NTAX=3;
  TAXLABELS 'red fox' Canis_lupus cat;
END;
BEGIN CHARACTERS;
  LINK TAXA = Taxa1;
  FORMAT DATATYPE=DNA SYMBOLS= "A C G T" MISSING=? GAP= -;
  MATRIX 'red fox' AC{GT}- Canis_lupus ACG? cat ACGT;
END;
BEGIN TREES;
  TITLE  Tb1;
  LINK TAXA = Taxa1;
  TREE Fig._1 = [&R] (('red fox':1,Canis_lupus:2):3,cat:4);
  [! TreeBASE tree URI: http://example.org/TB2:Tr1]
END;
"""
MRBAYES = """#NEXUS
[ID: 123]
begin trees;
  translate
    1 'red fox',
    2 Canis_lupus,
    3 cat
    ;
  tree con_50_majrule = ((1:1.0e+00,2:2)0.98:3,3:4);
  tree con_50_majrule = ((1:1.0e+00,2:2):3,3:4);
end;
"""
BEAST = """#nexus
Begin taxa; Dimensions ntax=3; Taxlabels [1]'red fox' Canis_lupus cat; End;
Begin trees;
tree * STATE_0 [&lnP=-5.1] = [&R] ((1[&a={1,2},b="x"]:1,2:[&rate=1]2)[&posterior=1.0]:3,3:4):0.0;
End"""


@pytest.mark.parametrize("text", [TREEBASE, MRBAYES, BEAST], ids=["treebase", "mrbayes", "beast"])
def test_nexus_as_its_writers_write_it(read, text):
    tree = read(text, "a.tre")
    lengths = {tree.names[child]: length for (child, _), length in zip(tree.edges, tree.lengths, strict=True)}
    assert lengths == {"red fox": 1, "Canis_lupus": 2, "node 1": 3, "cat": 4}
    assert ("red fox", "node 1") in links_by_label(tree)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MRBAYES.replace("2:2):3,3:4", "3:2):3,2:4"), "line 10: here begins a second tree"),
        (MRBAYES.replace("3:4", "9:4"), "leaf 9, which is not among"),
        (MRBAYES.replace("2 Canis_", "2 Canis "), "line 4: TRANSLATE needs"),
        (MRBAYES.replace("cat", "Canis_lupus"), "duplicate id 'Canis_lupus'"),
        (MRBAYES.replace("0.98:3", "0.98:x"), "line 9: this is not valid Newick"),
        (TREEBASE[: TREEBASE.index("Canis")], "cut off"),
        (TREEBASE[: TREEBASE.index("BEGIN TREES")], "holds no TREE"),
    ],
    ids=range(7),
)
def test_bad_nexus_is_named(read, text, message):
    with pytest.raises(rh.InputError, match=message):
        read(text)


def test_ncbis_dump_takes_its_labels_from_names_dmp(read, tmp_path):
    assert links_by_label(read(NODES, "nodes.dmp")) == [("5", "1"), ("60", "5"), ("7", "5")]
    names = [(1, "root", "scientific name"), (5, "Felis", "scientific name"), (5, "cats", "common name")]
    names += [(7, "Felis catus", "scientific name")]
    (tmp_path / "names.dmp").write_text("".join("{}\t|\t{}\t|\t\t|\t{}\t|\n".format(*row) for row in names))
    with pytest.warns(UserWarning, match="no scientific name for 1 taxa, such as 60"):
        assert read(NODES, "nodes.dmp").labels == ("root", "Felis", "60", "Felis catus")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (NODES + "\n5\t|\t7\t|\tgenus\t|\n", "line 6: duplicate id 5"),
        (NODES.replace("5\t|\t1", "5\t|\t7"), "line 4: .* its own ancestor"),
        (NODES + "8\t|\t6", "line 5: this row is shorter"),
        ("12\t|\t74109\t|\n30\t|\t29\t|\n", "line 1: the parent 74109 has no row"),  # merged.dmp
        ("1\t|\troot\t|\t\t|\tscientific name\t|\n", r"line 1: expected 'id \| parent id"),  # names.dmp
    ],
    ids=range(5),
)
def test_a_bad_dump_is_named(read, text, message):
    with pytest.raises(rh.InputError, match=message):
        read(text, "a.dmp")
