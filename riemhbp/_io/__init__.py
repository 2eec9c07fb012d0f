"""Files: atomic writing, saved archives, checkpoints and tables. Any package may import any module here."""
