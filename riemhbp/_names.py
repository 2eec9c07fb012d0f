"""The names of data sets and formats, here so that the command line's help can list them without loading torch."""

FORMATS = ("edges", "paths", "levels", "skos", "obo", "newick")
GRAPHS = ("cora", "citeseer", "pubmed", "airport", "ogbn-arxiv", "ogbn-products", "digits")
HIERARCHIES = ("wordnet-nouns", "wordnet-verbs", "wordnet-mammals", "acm", "eurovoc", "mesh")
