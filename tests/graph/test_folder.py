import pytest
import torch

import riemhbp as rh
from tests.io.test_table import workbook

NODES = "id,height,weight,label\n007,1.5,1200,cat\nNA,2.25,-3,dog\nb c,0,1e3,\n"
EDGES = "source,target\n007,NA\nNA,b c\n"


@pytest.fixture
def read(tmp_path):
    def run(nodes=NODES, edges=EDGES, **options):
        (tmp_path / "Nodes.csv").write_bytes(nodes.encode())
        (tmp_path / "edges.csv").write_bytes(edges.encode())
        return rh.graph.read_graph(tmp_path, **options)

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


NODE_ROWS = [["ID", "Größe", "Label"], [1, 1.5, "Käse"], [2, -3, 0], [3, 1e20, None]]
EDGE_ROWS = [["Source", "Target", "Weight"], [1, 2, 0.5], [3, 2, 4]]


def as_text(rows, separator=","):
    return "".join(separator.join("" if cell is None else str(cell) for cell in row) + "\r\n" for row in rows)


def assert_is_the_graph_of_the_rows(data):
    assert (data.node_ids, data.feature_names, data.class_names) == (["1", "2", "3"], ["Größe"], ["0", "Käse"])
    assert (data.y.tolist(), data.x.flatten().tolist()) == ([1, 0, -1], pytest.approx([1.5, -3, 1e20]))
    assert (data.edge_index.tolist(), data.edge_weight.tolist()) == ([[0, 1, 1, 2], [1, 0, 2, 1]], [0.5, 0.5, 4, 4])


def test_workbooks_give_the_same_graph_as_text(tmp_path):
    workbook(Notes=[["by me"]], Edges=EDGE_ROWS, Nodes=NODE_ROWS).save(tmp_path / "graph.xlsx")
    assert_is_the_graph_of_the_rows(rh.graph.read_graph(tmp_path / "graph.xlsx"))
    workbook(Notes=[["by me"]], Sheet1=NODE_ROWS).save(tmp_path / "Nodes.xlsx")
    workbook(Old=EDGE_ROWS[:2], Links=EDGE_ROWS).save(tmp_path / "edges.xlsx")
    with pytest.raises(rh.InputError, match=r"'Old', 'Links'\. Rename the right one to 'edges'"):
        rh.graph.read_graph(tmp_path)
    workbook(Old=EDGE_ROWS[:2], edges=EDGE_ROWS).save(tmp_path / "edges.xlsx")
    assert_is_the_graph_of_the_rows(rh.graph.read_graph(tmp_path))
    with pytest.raises(rh.InputError, match="encoding cannot be used here"):
        rh.graph.read_graph(tmp_path, encoding="cp1252")

    (tmp_path / "edges.tsv").write_text("1\t3\n")
    with pytest.raises(rh.InputError, match=r"but has edges\.tsv, edges\.xlsx"):
        rh.graph.read_graph(tmp_path)
    (tmp_path / "edges.csv").write_text("1,3\n")  # as before there were workbooks
    assert rh.graph.read_graph(tmp_path, encoding="cp1252").edge_index.tolist() == [[0, 2], [2, 0]]


@pytest.mark.parametrize(
    ("suffix", "separator", "encoding", "options"),
    [
        ("txt", "\t", "utf-16", {}),
        ("csv", ";", "cp1252", {}),
        ("csv", ",", "cp850", {"encoding": "cp850"}),
        ("tsv", "::", "utf-8", {"separator": "::"}),
    ],
)
def test_text_in_any_encoding_gives_the_same_graph(tmp_path, suffix, separator, encoding, options):
    (tmp_path / f"nodes.{suffix}").write_bytes(as_text(NODE_ROWS, separator).encode(encoding))
    (tmp_path / f"edges.{suffix}").write_bytes(as_text(EDGE_ROWS, separator).encode(encoding))
    assert_is_the_graph_of_the_rows(rh.graph.read_graph(tmp_path, **options))


def labelled(labels, titles="id,a,label"):
    return "\n".join([titles, *(f"{node},{node}.5,{label}" for node, label in enumerate(labels)), ""])


@pytest.mark.parametrize(
    ("cells", "classes", "labels"),
    [
        (["b", "NA", "a", "NULL", "#N/A", "nan", "?", "-"], ["a", "b"], [1, -1, 0, -1, -1, -1, -1, -1]),
        (
            ["0", "0.0", "1.0", "-1.00", "01", "1.10", "1.1"],
            ["-1", "0", "01", "1", "1.1", "1.10"],
            [1, 1, 3, 0, 2, 5, 4],
        ),
    ],
    ids=["markers", "numbers"],
)
def test_labels_that_are_read_otherwise_than_written_name_the_option_that_keeps_them(read, cells, classes, labels):
    with pytest.warns(UserWarning, match=r"--literal-labels \(in Python, literal_labels=True\)") as caught:
        data = read(labelled(cells), "0,1\n")
    assert (data.class_names, data.y.tolist(), caught[0].filename) == (classes, labels, __file__)
    literal = read(labelled(cells), "0,1\n", literal_labels=True)
    assert [literal.class_names[label] for label in literal.y] == cells


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("cells", "titles"),
    [
        (["0.0", "1.0"], "id,a,label"),
        (["+", "-", "Na"], "id,a,label"),
        (["0", "1"], "id,a,y"),
        (["cat", "dog"], "id,x,y"),
        (["no", "yes"], "id,x,y"),
    ],
)
def test_plain_labels_stay_as_they_are_without_a_warning(read, cells, titles):
    assert read(labelled(cells, titles), "0,1\n").class_names == cells


def test_y_beside_x_is_a_feature_unless_it_is_named_or_has_gaps(read):
    with pytest.warns(UserWarning, match=r"--label-column Y \(in Python, label_column='Y'\)"):
        data = read(labelled([7, 8], "id,X,Y"), "0,1\n")
    assert (data.x.tolist(), data.y.tolist()) == ([[0.5, 7], [1.5, 8]], [-1, -1])
    named = read(labelled([7, 8], "id,X,Y"), "0,1\n", label_column="y")
    assert (named.feature_names, named.class_names) == (["X"], ["7", "8"])
    with pytest.warns(UserWarning, match="line 4 has no number there, so it is read as the labels"):
        assert read(labelled([7, 8, ""], "id,x,y"), "0,1\n").y.tolist() == [0, 1, -1]


def test_a_marker_is_no_split_and_a_float_is_a_whole_id(read):
    data = read("id,a,label,split\n1,1,p,train\n2,2,q,NA\n3.0,3,q,test\n", "1.0,2.0\n2.0,3\n")
    assert (data.train_mask | data.test_mask).tolist() == [True, False, True]
    assert data.edge_index.tolist() == [[0, 1, 1, 2], [1, 0, 2, 1]]


def test_a_pair_keeps_its_largest_weight_with_a_warning_if_they_differ(read, recwarn):
    edges = "from;to;Weight\n007;NA;2,5\nNA;007;2,5\nNA;b c;0\nNA;NA;9\n"
    assert (read(edges=edges).edge_weight.tolist(), len(recwarn)) == ([2.5, 2.5, 0, 0], 0)
    with pytest.warns(UserWarning, match="edges.csv gives several weights to 1 of its pairs"):
        assert read(edges=edges + "007;NA;3\n").edge_weight.tolist() == [3, 3, 0, 0]


@pytest.mark.parametrize(
    ("edges", "advice", "followed", "options"),
    [
        (
            "source,target,calls\n007,NA,3\n",
            "--weight-column",
            "source,target,calls\n007,NA,3\n",
            {"weight_column": "Calls"},
        ),
        ("007,NA,3\n", "add the header source,target,weight", "source,target,weight\n007,NA,3\n", {}),
    ],
)
def test_other_numbers_are_not_guessed_to_be_weights(read, edges, advice, followed, options):
    with pytest.warns(UserWarning, match=advice):
        assert read(edges=edges).edge_weight is None
    assert read(edges=followed, **options).edge_weight.tolist() == [3, 3]


@pytest.mark.parametrize(
    ("cell", "problem"),
    [("-1", "is negative"), ("NA", "is not a number"), ("inf", "is not a number"), ("1e-60", "is too small")],
)
def test_a_bad_weight_is_named_with_the_option_that_reads_none(read, cell, problem):
    edges = f"source,target,weight\n007,NA,0e5\nNA,b c,{cell}\n"
    with pytest.raises(rh.InputError, match=f"line 3, column 'weight': '{cell}' {problem}.*weighted=False"):
        read(edges=edges)
    assert read(edges=edges, weighted=False).edge_weight is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label_column": "lable"}, "no column 'lable'. Did you mean 'label'"),
        ({"label_column": "id"}, "holds the ids"),
        ({"weight_column": "target"}, "holds nodes"),
        ({"weight_column": "calls", "weighted": False}, "weight_column cannot be used here"),
    ],
)
def test_bad_options_are_named(read, options, message):
    with pytest.raises(rh.InputError, match=message):
        read(**options)
