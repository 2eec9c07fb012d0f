"""The words that are known as titles of columns, and as keys of records. ``as_word`` spells them."""

import re

from riemhbp._io.table import as_word

NODE_WORDS = ("node", "code", "term", "concept", "category", "class", "item")
NODE_TITLES = ("id", *(f"{word}id" for word in NODE_WORDS), "code", "name", *NODE_WORDS)  # the best first
KEY_TITLES = ("id", *(f"{word}id" for word in NODE_WORDS), "uniqueid", "identifier", "uid", "uuid", "uri", "code")

LABEL_WORDS = ("name", "label", "title")
LABEL_TITLE = re.compile(rf"({'|'.join(NODE_WORDS)}|child|pref|preferred|display)?({'|'.join(LABEL_WORDS)})")
OTHER_LABEL_TITLES = ("canonicalname", "scientificname", "text", "term", "caption", "heading", "lbl")

DEFINITION_TITLES = (  # the best first
    *("definition", "definitions", "def", "gloss", "scopenote", "explanatorynote"),
    *("description", "descriptions", "desc", "comment"),
)
LENGTH_TITLES = ("branchlength", "edgelength", "length")
DEPTH_TITLES = ("level", "depth", "lvl", "indent", "indentlevel", "outlinelevel")

NUMBERED_LEVEL = re.compile(r"(?:\w*(?:level|category)|lvl|l|tier|cat|rank|depth)(\d{1,4})(name|label|title)?")

PARENT_WORDS = ("parent", "parents", "broader", "hypernym", "hypernyms")  # any one word of a title
OTHER_PARENT_TITLES = (
    *("subtypeof", "subclassof", "rdfssubclassof", "subpropertyof", "subcategoryof", "childof", "isa", "belongsto"),
    *("pid", "ppid", "reportsto", "manager", "managerid", "target", "to", "dst"),
)
CHILD_LIST_TITLES = (
    *("children", "childrenids", "childs", "childids", "childnodes", "kids", "subcategories", "subclasses"),
    *("subtypes", "narrower", "hyponyms"),
)

# These mark a row as a header, but say nothing of the layout.
_OTHER_WORDS = (
    *("type", "kind", "group", "product", "sku", "value", "count", "size", "price", "weight", "date", "notes", "row"),
    *("region", "country", "city", "path", "key", "number", "status", "subcategory", "rank", "url", "index"),
    *("kingdom", "phylum", "family", "genus", "species", "department", "child", "children", "parent", "parentid"),
)
_EVERY_WORD = frozenset(
    (*NODE_TITLES, *KEY_TITLES, *LABEL_WORDS, *DEFINITION_TITLES, *LENGTH_TITLES, *DEPTH_TITLES, *_OTHER_WORDS)
)


def parts_of(title: str) -> list[str]:
    """A title's words in lower case: ``parentNameUsageID`` and ``parent_name_usage_id`` have the same four."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title)
    return re.findall(r"[^\W_]+", spaced.lower())


def is_known(title: str) -> bool:
    word = as_word(title)
    return word in _EVERY_WORD or any(title.fullmatch(word) for title in (LABEL_TITLE, NUMBERED_LEVEL))


def names_parents(title: str) -> bool:
    """Whether the title may be that of parents. Only the rows below it can settle that."""
    return as_word(title) in OTHER_PARENT_TITLES or not set(PARENT_WORDS).isdisjoint(parts_of(title))


def first_of(titles: tuple[str, ...], words: list[str], taken: tuple[int | None, ...] = ()) -> int | None:
    """The column of the first of ``titles`` that is among a header's words, and is not taken."""
    for title in titles:
        for column, word in enumerate(words):
            if word == title and column not in taken:
                return column
    return None
