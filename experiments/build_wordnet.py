"""Build the bundled WordNet hierarchies from the database files of Debian's ``wordnet-base`` (WordNet 3.0)."""

import argparse
import lzma
from pathlib import Path

from riemhbp._atomic import replacing

_BUNDLE = Path(__file__).parents[1] / "riemhbp" / "datasets" / "wordnet"
_HYPERNYM_POINTERS = ("@", "@i")


def records(path: Path) -> list[list[str]]:
    """The fields of each line below the licence, which is indented."""
    return [line.partition("|")[0].split() for line in path.read_text("ascii").splitlines() if line[0] != " "]


def links(folder: Path, part: str) -> list[tuple[str, str]]:
    """(synset, hypernym) names. A name is the first word, the part of speech and that word's sense number."""
    senses = {fields[0]: fields[-int(fields[2]) :] for fields in records(folder / f"index.{part}")}
    names, pointers = {}, []
    for offset, _, letter, word_count, *rest in records(folder / f"data.{part}"):
        word = rest[0].lower()
        names[offset] = f"{word}.{letter}.{senses[word].index(offset) + 1:02}"
        count, *fields = rest[2 * int(word_count, 16) :]
        pointers += [(offset, fields[i + 1]) for i in range(0, 4 * int(count), 4) if fields[i] in _HYPERNYM_POINTERS]
    return sorted({(names[child], names[parent]) for child, parent in pointers})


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
