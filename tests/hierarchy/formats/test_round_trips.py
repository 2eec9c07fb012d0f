"""Random hierarchies with awkward names in every syntax: read back, cut off, and damaged."""

import warnings
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import riemhbp as rh
from tests.hierarchy.formats import writers
from tests.trees import links_by_label

WRITERS = {
    f"{write.__name__} {vocabulary}": partial(write, vocabulary=vocabulary)
    for write in (writers.n_triples, writers.turtle, writers.rdf_xml, writers.json_ld)
    for vocabulary in writers.VOCABULARIES
}
WRITERS |= {write.__name__: write for write in (writers.obo, writers.obo_graphs)}
PHYLOGENIES = {"newick": writers.newick, "nexus": writers.nexus}
WRITERS |= PHYLOGENIES | {"ncbi": writers.ncbi}

SAMPLE = [
    writers.Node(0, "it's (all)", "top", [], 0.0),
    writers.Node(1, "a, b", 'a "pair"', [0], 1.5),
    writers.Node(12, "c", "low", [1], 2e-9),
]
a_third_of_the_examples = settings(max_examples=settings().max_examples // 3)


def draw_nodes(data, syntax):
    return data.draw(writers.hierarchies(several_parents=syntax not in (*PHYLOGENIES, "ncbi")))


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("syntax", WRITERS)
@a_third_of_the_examples
@given(data=st.data())
def test_what_is_written_is_read_back(read, syntax, data):
    nodes = draw_nodes(data, syntax)
    name, text = WRITERS[syntax](nodes)
    tree = read(text, data.draw(st.sampled_from([name, "download"])))

    labels = [str(node.number) if syntax == "ncbi" else node.label for node in nodes]
    lengths = {(labels[node.number], labels[parent]): node.length for node in nodes for parent in node.parents}
    assert sorted(links_by_label(tree)) == sorted(lengths)
    if syntax in PHYLOGENIES:
        assert dict(zip(links_by_label(tree), tree.lengths, strict=True)) == lengths
        again = read(tree.to_newick(), "again.nwk")
        assert (again.names, again.edges.tolist()) == (tree.names, tree.edges.tolist())
        assert again.lengths.tolist() == tree.lengths.tolist()
    elif syntax != "ncbi":
        assert dict(zip(tree.labels, tree.definitions, strict=True)) == {n.label: n.definition for n in nodes}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("syntax", WRITERS)
@a_third_of_the_examples
@given(data=st.data())
def test_a_damaged_file_gives_a_hierarchy_or_an_input_error(read, syntax, data):
    name, text = WRITERS[syntax](SAMPLE)
    places = st.integers(0, len(text))
    for start, length, insertion in data.draw(st.lists(st.tuples(places, places, writers.awkward_texts), max_size=3)):
        text = text[:start] + insertion + text[start + length % 9 :]
    try:
        tree = read(text[: data.draw(places | st.none())], name)
    except rh.InputError as error:
        message = str(error)
    else:
        message = f"{name} has {len(tree.edges)} links"
    assert name in message


@pytest.mark.parametrize("stride", [17, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("syntax", WRITERS)
def test_a_cut_file_does_not_pass_in_silence(read, syntax, stride):
    """Turtle, N-Triples and OBO have no closing mark, so a cut between their statements cannot always be told."""
    name, text = WRITERS[syntax](SAMPLE)
    whole = sorted(read(text, name).edges.tolist())
    for end in range(1, len(text.rstrip()), stride):
        if name in ("a.ttl", "a.nt") and text[:end].rstrip().endswith(" ."):
            continue
        if name == "a.obo" and text[:end].endswith("\n"):
            continue
        with warnings.catch_warnings(action="error", category=UserWarning):
            try:
                tree = read(text[:end], name)
            except (rh.InputError, UserWarning):
                continue
        assert sorted(tree.edges.tolist()) == whole, text[:end]
        assert text[end:].strip() == ";", text[:end]  # only the one after Nexus's last END may be missing
