"""The scripts behind every measured figure in the manual, with a folder for each study.

Run one from the repository's root, as in ``python -m experiments.hierarchies.retrieval``.
"""
