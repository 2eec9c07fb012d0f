import pytest
import torch

import riemhbp as rh

NODES = "id,height,weight,label\n007,1.5,1200,cat\nNA,2.25,-3,dog\nb c,0,1e3,\n"
EDGES = "source,target\n007,NA\nNA,b c\n"


@pytest.fixture
def read(tmp_path):
    def run(nodes=NODES, edges=EDGES):
        (tmp_path / "Nodes.csv").write_bytes(nodes.encode())
        (tmp_path / "edges.csv").write_bytes(edges.encode())
        return rh.graph.read_graph(tmp_path)

    return run


@pytest.mark.parametrize(
    "files",
    [
        {},
        {
            "nodes": "\ufeffPets;;;\r\nLabel;ID;height;weight\r\ncat;007;1,5;1.200\r\n;;;\r\n"
            "dog;NA;2,25;-3\r\n;b c;0;1000"
        },
        {"nodes": ',id,height,weight,label\n0,007,1.5,"1,200",cat\n1,NA,2.25,-3,dog\n2,b c,0,"1,000",\n'},
        {"edges": "007\tNA\nb c\tNA\nNA\t007\nNA\tNA\n"},
        {"edges": "Links\n\nWeight,To,From\n1,007,NA\n2,NA,b c\n"},
        {"edges": "citing,cited\n007,NA\nNA,b c\n"},
    ],
    ids=range(6),
)
def test_files_as_people_save_them_give_one_graph(read, files):
    data = read(**files)
    assert (data.node_ids, data.feature_names) == (["007", "NA", "b c"], ["height", "weight"])
    assert (data.class_names, data.y.tolist()) == (["cat", "dog"], [0, 1, -1])
    assert data.x.tolist() == [[1.5, 1200], [2.25, -3], [0, 1000]]
    assert data.edge_index.tolist() == [[0, 1, 1, 2], [1, 0, 2, 1]]


def test_text_columns_and_totals_are_left_out_with_a_warning(read):
    with pytest.warns(UserWarning, match=r"line 5 is a row of totals|\['note'\] hold no numbers") as caught:
        data = read("id,note,x\n007,tall,1\nNA,,2\nb c,short,3\nTotal,,6\n")
    assert (data.x.tolist(), len(caught)) == ([[1], [2], [3]], 2)


def test_a_missing_part_of_the_split_comes_from_the_training_nodes(read):
    rows = "".join(f"{i},{i},{'ab'[i % 2]},{'Train' if i < 40 else 'TEST'}\n" for i in range(50))
    data = read(f"id,x,label,split\n{rows}50,0,,test\n", "0,1\n")
    assert [mask.sum() for mask in (data.train_mask, data.val_mask)] == [34, 6]
    assert torch.equal(data.test_mask.nonzero().flatten(), torch.arange(40, 50))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"nodes": ""}, "Nodes.csv is empty"),
        ({"nodes": "\0\1"}, "Nodes.csv is neither text nor a workbook"),
        ({"nodes": NODES[:-6]}, "Nodes.csv, line 4.*cut off"),
        ({"nodes": NODES + "NA,1,1,cat\n"}, "Nodes.csv, line 5: duplicate id 'NA', which line 3"),
        ({"nodes": NODES.replace("-3", "")}, "line 3, column 'weight': '' is not a number"),
        ({"nodes": NODES.replace("-3", "nan")}, "line 3, column 'weight': 'nan' is not a number"),
        ({"nodes": "id;x\n1;1,234\n2;7\n"}, "line 2.*decimal comma or a thousands separator"),
        ({"nodes": "id;x\n1;1,5\n2;2.5\n"}, "line 3.*other cells have a decimal comma"),
        ({"nodes": "id,x,split\n1,1,later\n"}, "line 2: unknown split 'later'"),
        ({"nodes": "1,2\n3,4\n"}, "a column called id"),
        ({"edges": EDGES + "007,7\n"}, "edges.csv, line 4: '7' is an unknown node"),
        ({"edges": "8,9\n007,NA\n"}, "edges.csv, line 1: '8' is an unknown node"),
    ],
    ids=range(12),
)
def test_bad_files_are_named_with_their_cause(read, files, message):
    with pytest.raises(rh.InputError, match=message):
        read(**files)
