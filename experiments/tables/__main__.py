"""Rewrite the tables in the docs from the results."""

from experiments.tables import DOCS, filled
from riemhbp._io.atomic import replacing


def main() -> None:
    for page in DOCS.glob("**/*.md"):
        text = filled(page)
        with replacing(page) as stream:
            stream.write(text.encode())


if __name__ == "__main__":
    main()
