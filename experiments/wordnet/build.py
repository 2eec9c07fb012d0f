"""Build the bundled WordNet hierarchies from the database files of Debian's ``wordnet-base`` (WordNet 3.0)."""

import argparse
import lzma
from pathlib import Path

from experiments.shared import wordnet
from riemhbp._io.atomic import replacing

_BUNDLE = Path(__file__).parents[2] / "riemhbp" / "datasets" / "wordnet"


def links(folder: Path, part: str) -> list[tuple[str, str]]:
    """The distinct pairs of a synset's name and its hypernym's, sorted."""
    synsets = wordnet.synsets(folder, part)
    pairs = set()
    for synset in synsets.values():
        for offset in synset.hypernyms:
            pairs.add((synset.name, synsets[offset].name))
    return sorted(pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that holds data.noun and index.noun")
    folder = parser.parse_args().folder
    for part in ("noun", "verb"):
        text = "".join(f"{child}\t{parent}\n" for child, parent in links(folder, part))
        with replacing(_BUNDLE / f"{part}s.tsv.xz") as stream:
            stream.write(lzma.compress(text.encode()))
    (_BUNDLE / "LICENSE").write_text(wordnet.licence(folder))


if __name__ == "__main__":
    main()
