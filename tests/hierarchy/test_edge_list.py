import pytest

import riemhbp as rh
from tests.trees import ANIMALS


def links(tree):
    return [(tree.names[child], tree.names[parent]) for child, parent in tree.edges]


@pytest.mark.parametrize(
    "content",
    [
        "cat,mammal\ndog,mammal\nmammal,animal",
        "cat\tmammal\ndog\tmammal\nmammal\tanimal\ncat\tanimal\ndog\tanimal\n",
        "cat  mammal\ndog mammal\n  mammal animal\n",
        "\ufeffChild;Parent\r\ncat;mammal\r\n;\r\ndog ; mammal\r\nmammal;animal\r\nanimal;\r\n",
        "parent,child\nmammal,cat\nmammal,dog\nanimal,mammal\n",
        "id1,id2,weight\ncat,mammal,1\ndog,mammal,1\nmammal,animal,1\ncat,cat,1\n",
        "cat,mammal,0.5\ndog,mammal,1\nmammal,animal,2e-3\n",
        "Our animals,,\n,,\nNote,PARENT,Child\npurrs,mammal,cat\n,mammal,dog\n,animal,mammal\n",
        'sep=|\n"cat"|"mammal"\ndog|mammal\nmammal|animal\n',
    ],
    ids=range(9),
)
def test_files_as_people_save_them_give_one_hierarchy(read, content):
    tree = read(content)
    assert (links(tree), tree.roots) == (ANIMALS, ("animal",))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("child,parent\n", "at least one link"),
        ("a,b\nc,b\nd,b\nrabb", "line 4.*cut off"),
        ("id,parent,name\n1,,A\n2,1,B\n2,1,C\n", "line 4: duplicate id '2'"),
        ("id,parent,name\n1,,A\n2,7,B\n", "line 3.*'7'.*unknown node"),
        (b"\x89PNG\r\n\x1a\n\0", "neither text nor a workbook"),
        ("a,b\n".encode("utf-16-le"), "name its --encoding"),
        ("Saws,Tools\nAxes,Tools\nTools,Saws\n", r"line 3: 'Tools' is its own ancestor \(Tools -> Saws -> Tools\)"),
        ("a,b\nFood, Beverages,shop\n", "line 2: expected a child and a parent"),
        ('a,b\n"c,b\nd,b\n', "line 2.*quotation mark"),
        ("a,b;c\nd,e;c\n", "both commas and semicolons"),
    ],
    ids=range(11),
)
def test_bad_files_are_named_with_their_cause(read, content, message):
    with pytest.raises(rh.InputError, match=f"tree.csv.*{message}"):
        read(content)


def test_an_unknown_header_is_reported(read):
    with pytest.warns(UserWarning, match="line 1.*If it is a header"):
        read("Kind,Elternteil\ncat,mammal\ndog,mammal\n")


@pytest.mark.parametrize("none", ["", "NULL", "0", "NA"])
@pytest.mark.parametrize("decimals", ["", ".0"])
def test_a_table_of_nodes_keeps_ids_and_labels(read, none, decimals):
    tree = read(f"Name,Parent ID,ID,source\nTools,{none},1,x\nOther,1{decimals},2,y\nOther,1{decimals},3,z\n")
    assert (links(tree), tree.labels) == ([("2", "1"), ("3", "1")], ("Tools", "Other", "Other"))


def test_a_reversed_file_is_reported_and_can_be_turned(read):
    content = "mammal,cat\nmammal,dog\nanimal,mammal\n"
    with pytest.warns(UserWarning, match="look reversed"):
        read(content)
    assert links(read(content, reverse=True)) == ANIMALS


def test_a_huge_file_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.csv", "wb") as stream:
        stream.truncate(600_000_000)
    with pytest.raises(rh.InputError, match="limit is 500 MB"):
        rh.read_hierarchy(tmp_path / "huge.csv")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Jersey\xa0\tIslands\nIslands\xa0\tEurope\n", {"Jersey\xa0", "Islands", "Europe"}),
        ("child\tparent\nJersey\xa0\tIslands\n", {"Jersey", "Islands"}),
        ("Jersey\xa0,Islands\n", {"Jersey", "Islands"}),
    ],
)
def test_only_bare_tab_separated_pairs_keep_a_no_break_space(text, names, tmp_path):
    (tmp_path / "links").write_text(text, "utf-8")
    assert set(rh.read_hierarchy(tmp_path / "links").names) == names
