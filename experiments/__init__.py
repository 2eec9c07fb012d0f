"""One script for each table or figure. Run them from the repository's root: ``python -m experiments.STUDY.NAME``."""
