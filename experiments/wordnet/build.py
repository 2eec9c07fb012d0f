"""Build the bundled WordNet hierarchies from the database files of Debian's ``wordnet-base`` (WordNet 3.0)."""

import argparse
import lzma
from pathlib import Path
from typing import NamedTuple

from riemhbp._io.atomic import replacing

_BUNDLE = Path(__file__).parents[2] / "riemhbp" / "datasets" / "wordnet"
_HYPERNYM_POINTERS = ("@", "@i")


class Synset(NamedTuple):
    name: str  # its first word, its part of speech and that word's sense number
    lemmas: list[str]
    hypernyms: list[str]  # offsets
    gloss: str


def records(path: Path) -> list[tuple[list[str], str]]:
    """The fields and the gloss of each line below the licence, which is indented."""
    lines = (line.partition("|") for line in path.read_text("ascii").splitlines() if line[0] != " ")
    return [(fields.split(), gloss.strip()) for fields, _, gloss in lines]


def synsets(folder: Path, part: str) -> dict[str, Synset]:
    """By their offsets."""
    senses, found = {fields[0]: fields[-int(fields[2]) :] for fields, _ in records(folder / f"index.{part}")}, {}
    for (offset, _, letter, word_count, *rest), gloss in records(folder / f"data.{part}"):
        word, end = rest[0].lower(), 2 * int(word_count, 16)
        count, *fields = rest[end:]
        hypernyms = [fields[i + 1] for i in range(0, 4 * int(count), 4) if fields[i] in _HYPERNYM_POINTERS]
        found[offset] = Synset(f"{word}.{letter}.{senses[word].index(offset) + 1:02}", rest[:end:2], hypernyms, gloss)
    return found


def links(folder: Path, part: str) -> list[tuple[str, str]]:
    found = synsets(folder, part)
    return sorted({(synset.name, found[offset].name) for synset in found.values() for offset in synset.hypernyms})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that holds data.noun and index.noun")
    folder = parser.parse_args().folder
    for part in ("noun", "verb"):
        text = "".join(f"{child}\t{parent}\n" for child, parent in links(folder, part))
        with replacing(_BUNDLE / f"{part}s.tsv.xz") as stream:
            stream.write(lzma.compress(text.encode()))
    header = [line for line in (folder / "data.noun").read_text("ascii").splitlines() if line[0] == " "]
    (_BUNDLE / "LICENSE").write_text("".join(line.strip().lstrip("0123456789").strip() + "\n" for line in header))


if __name__ == "__main__":
    main()
