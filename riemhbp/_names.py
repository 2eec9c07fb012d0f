"""The names of the data sets, here so that the command line's help can list them without loading torch."""

GRAPHS = ("cora", "citeseer", "pubmed", "airport", "digits")
HIERARCHIES = ("wordnet-nouns", "wordnet-verbs", "wordnet-mammals", "acm", "eurovoc", "mesh")
