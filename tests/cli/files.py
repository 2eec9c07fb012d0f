"""A user's files, for the commands to read."""

import csv

from tests.graphs import communities

CLASSES = ["=cat", "dog", "Käse"]


def write_graph(folder, prefix, labelled):
    """Write a graph's folder, and return each node's true label as a CSV of predictions spells it."""
    data = communities()
    truth = {f"{prefix}{node}": CLASSES[y] for node, y in enumerate(data.y)}
    folder.mkdir()
    with open(folder / "nodes.csv", "w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream)
        writer.writerow(["id", *"abcdefgh", "label"])
        for (name, label), features in zip(truth.items(), 1000 * data.x + 5000, strict=True):
            writer.writerow([name, *features.tolist(), label if labelled else ""])
    (folder / "edges.csv").write_text("".join(f"{prefix}{a},{prefix}{b}\n" for a, b in data.edge_index.T.tolist()))
    return {name: label.replace("=", "'=") for name, label in truth.items()}
