"""Read the database files of WordNet 3.0, as Debian's ``wordnet-base`` installs them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_HYPERNYM_POINTERS = ("@", "@i")  # "is a kind of" and "is an instance of"
_FIELDS_PER_POINTER = 4  # its symbol, the target's offset, the target's part of speech, and the words that it joins


class Synset(NamedTuple):
    name: str  # its first word, its part of speech and that word's sense number, as in "dog.n.01"
    lemmas: list[str]
    hypernyms: list[str]  # their offsets
    gloss: str


def synsets(folder: Path, part: str) -> dict[str, Synset]:
    """The synsets of one part of speech, ``"noun"`` or ``"verb"``, by their offsets."""
    senses = _senses(folder / f"index.{part}")
    found = {}
    for fields, gloss in _records(folder / f"data.{part}"):
        offset, _, letter, word_count, *rest = fields
        words_end = 2 * int(word_count, 16)  # the count is hexadecimal, and a number follows each word
        lemmas = rest[:words_end:2]
        word = lemmas[0].lower()
        sense = senses[word].index(offset) + 1
        found[offset] = Synset(f"{word}.{letter}.{sense:02}", lemmas, _hypernyms(rest[words_end:]), gloss)
    return found


def licence(folder: Path) -> str:
    """The licence, which heads each file in indented and numbered lines."""
    text = ""
    for line in (folder / "data.noun").read_text("ascii").splitlines():
        if line.startswith(" "):
            text += line.strip().lstrip("0123456789").strip() + "\n"
    return text


def _records(path: Path) -> Iterator[tuple[list[str], str]]:
    """The fields and the gloss of each line below the licence."""
    for line in path.read_text("ascii").splitlines():
        if not line.startswith(" "):
            fields, _, gloss = line.partition("|")
            yield fields.split(), gloss.strip()


def _senses(index: Path) -> dict[str, list[str]]:
    """The offsets of each word's synsets, in the order of their sense numbers. They end the word's line."""
    senses = {}
    for fields, _ in _records(index):
        word, _, synset_count, *rest = fields
        senses[word] = rest[-int(synset_count) :]
    return senses


def _hypernyms(fields: list[str]) -> list[str]:
    """The offsets of a synset's hypernyms, from its count of pointers and the pointers that follow."""
    count, *pointers = fields
    offsets = []
    for start in range(0, _FIELDS_PER_POINTER * int(count), _FIELDS_PER_POINTER):
        symbol, offset = pointers[start : start + 2]
        if symbol in _HYPERNYM_POINTERS:
            offsets.append(offset)
    return offsets
