"""The patterns that tell a format by its text. One that took quadratic time would run for hours here."""

import re

import pytest

from riemhbp._parts import READERS, load_part

FORMATS = ("rdf", "obo", "newick", "nexus", "ncbi")


@pytest.mark.parametrize("unit", ["# \n", "! \n", "(", ")", ")[", ")'", "[a] ", "<a> ", ".x", "1"])
def test_a_long_text_of_near_misses_is_no_format(unit):
    for start in ("", "(a)", "<a> <b> "):
        text = start + unit * 100_000 + ",x"
        assert [name for name in FORMATS if re.match(load_part("format", name, READERS).beginning, text)] == []


@pytest.mark.parametrize("text", ["(a),b\n(c),b;\n", "<a>\t<b>\t<c>\n", "BASE,top\n", "1|2|x\n", "#NEXUSES,b\n"])
def test_a_table_is_no_format(text):
    assert [name for name in FORMATS if re.match(load_part("format", name, READERS).beginning, text)] == []
