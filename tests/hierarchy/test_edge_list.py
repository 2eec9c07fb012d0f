import pytest

import riemhbp as rh
from tests.trees import ANIMALS


@pytest.fixture
def read(tmp_path):
    def run(content):
        file = tmp_path / "tree.csv"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return rh.read_hierarchy(file)

    return run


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
        ("", "at least one link"),
        (b"\x89PNG\r\n\x1a\n\0", "not UTF-8"),
        ("a,b\n".encode("utf-16"), "not UTF-8"),
        ("Saws,Tools\nAxes,Tools\nTools,Saws\n", r"line 3: 'Tools' is its own ancestor \(Tools -> Saws -> Tools\)"),
        ("a,b\nFood, Beverages,shop\n", "line 2: expected a child and a parent"),
        ('a,b\n"c,b\nd,b\n', "line 2.*quotation mark"),
        ("a,b;c\nd,e;c\n", "both commas and semicolons"),
    ],
    ids=range(7),
)
def test_bad_files_are_named_with_their_cause(read, content, message):
    with pytest.raises(rh.InputError, match=f"tree.csv.*{message}"):
        read(content)


def test_an_unknown_header_is_reported(read):
    with pytest.warns(UserWarning, match="line 1.*If it is a header"):
        read("Kind,Elternteil\ncat,mammal\ndog,mammal\n")
