import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import riemhbp as rh
from tests.hierarchy.samples import SAMPLES
from tests.hierarchy.writers import SYNTAXES, files, forests

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

_INSERTED = [*(sign.encode() for sign in '",;|\t\n >/.-#[]{}:0\\'), b"\xff", b"null", b"parent", b"\n\n", b"  "]
_OPTIONS = [
    *[{}] * 4,
    *({"format": name} for name in ("edges", "paths", "levels", "codes", "outline", "nested")),
    *({"separator": sign} for sign in (",", "/", " > ")),
    *({"child": 1}, {"parent": 2}, {"child": "id", "label": "name"}, {"definition": 2}, {"levels": [2, 1]}),
    *({"levels": "path"}, {"merge_names": True}, {"reverse": True}),
]


@given(forest=forests(), syntaxes=st.sets(st.sampled_from(list(SYNTAXES)), min_size=2, max_size=2).map(sorted))
def test_a_hierarchy_comes_back_from_every_layout(read, forest, syntaxes):
    for description, content in files(forest, syntaxes):
        tree = read(content, "download")
        links = sorted((tree.labels[child], tree.labels[parent]) for child, parent in tree.edges)
        assert (links, len(tree)) == (forest.links(), len(forest.labels)), description


@given(forest=forests(), syntax=st.sampled_from(list(SYNTAXES)), random=st.randoms(use_true_random=True))
def test_a_damaged_file_gives_a_hierarchy_or_an_input_error(read, forest, syntax, random):
    published = [sample.text.encode() for sample in random.sample(list(SAMPLES.values()), 10)]
    for content in [content for _, content in files(forest, [syntax])] + published:
        for _ in range(random.randint(0, 3)):
            start = random.randint(0, len(content))
            end = random.choice([start, start + 1, start + 10, len(content)])
            content = content[:start] + random.choice([b"", *_INSERTED]) + content[end:]
        with contextlib.suppress(rh.InputError):
            assert len(read(content, "download", **random.choice(_OPTIONS)).edges) > 0


@pytest.mark.slow
@pytest.mark.parametrize("run", [" ", "1", "1.", "-", "- ", '"', '" ', "|", ",", "a", "[", "#", "\n", "a/", "│ ", "A-"])
@pytest.mark.parametrize("around", ["{}x\nb,a\n", "child,parent\nb{}x,a\n", "A > B\nA > C{}x\n", "1 Ab\n11{}x Bc\n"])
def test_a_long_run_of_one_sign_stalls_no_pattern(read, around, run):
    """A pattern that backtracks would take minutes or hours here."""
    with contextlib.suppress(rh.InputError):
        read(around.format(run * 100_000))
