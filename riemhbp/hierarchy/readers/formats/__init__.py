"""The readers of formats that have a syntax of their own. docs/formats.md describes each."""
