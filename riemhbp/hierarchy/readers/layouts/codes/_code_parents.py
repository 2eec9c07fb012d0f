"""The parent that a code implies: the longest other code that begins it, or else a range that holds it."""

import itertools
import re
from collections import defaultdict
from typing import NamedTuple

from riemhbp.hierarchy.readers._table import NEARLY_ALL, share

_SIGNS = re.compile(r"[.\-_/:]")  # between the parts of a code
_RANGE = re.compile(r"([A-Z]?\d[0-9A-Z]*)[-–]([A-Z]?\d[0-9A-Z]*)")  # NAICS's 31-33, and ICD's A00-A09
_SECTION = re.compile(r"[A-Z]|[IVX]+")  # ISIC's A, and the Harmonized System's XVI
_PADDED = re.compile(
    r"(?P<digits>\d{3,})(-\d)?|(?P<major>\d\d)-(?P<minor>\d{4})"
)  # CPV has a check digit; SOC is 11-1011
_LAST_NUMBER = re.compile(r"(.*?)(?<!\d)(\d{1,18})")
_AFTER_ALL = "\U0010ffff"  # sorts after any character of a code

_DENSE = 1 / 2  # numbers that fill this much of their span were counted off, and begin one another by chance
_WELL_NESTED = 0.6  # of the codes below the top, at least so many must have a parent on the next level
_RARELY = 0.05  # the share of stems that may hold a zero by exception
_LONG_CODE = 6  # digits. The top level of a padded code this long has two, and that of a shorter one has one.


class Parents(NamedTuple):
    of: dict[str, str]  # for each code that has one
    rule: str  # for `riemhbp info`
    is_shown: bool  # the codes themselves are evidence for the rule
    are_counted_off: bool  # they are a database's keys
    is_guess: bool  # the rule is the likeliest of several


def code_parents(codes: list[str]) -> Parents:
    """``codes`` are distinct, and in the order of the file."""
    ranges = _ranges(codes)
    plain = [code for code in codes if code not in ranges]
    stems = _padded_stems(plain)
    has_signs = any(_SIGNS.search(code.rstrip(".")) for code in plain)
    is_padded = stems is not None
    if stems is not None:
        rule = "the code with the last digits as zeros"
    elif has_signs and _parts_are_counted(plain):
        stems = {code: _SIGNS.sub(".", code.rstrip(".")) + "." for code in plain}
        rule = "the code without its last part"
    else:
        stems = {code: code.rstrip(".") for code in plain}
        rule = "the longest code that begins it"

    # A code spans all that begin with it, so one sweep nests codes and ranges alike.
    parents = _nested({code: (stem, stem + _AFTER_ALL) for code, stem in stems.items()} | ranges)
    sections = _add_sections(codes, parents)
    ranked = [code for code in plain if code not in sections]

    if is_padded or has_signs:
        size = {code: len(stems[code] if is_padded else _SIGNS.split(stems[code])) for code in ranked}
        top_size = min(size.values(), default=0)
        is_nested = share(code in parents for code in ranked if size[code] > top_size) >= _WELL_NESTED
    else:
        is_nested = _follow_levels(ranked, parents, ranges)
    is_counted_off = not has_signs and _are_counted_off(ranked)
    is_standard = all(len(code) >= _LONG_CODE for code in ranked)
    return Parents(
        parents, rule, is_nested and not is_counted_off, is_counted_off, is_guess=is_padded and not is_standard
    )


def _ranges(codes: list[str]) -> dict[str, tuple[str, str]]:
    """The span of each range. There are none if any other code has a hyphen, since that then stands between parts."""
    ranges = {}
    for code in codes:
        ends = _RANGE.fullmatch(code)
        if ends and len(ends[1]) == len(ends[2]) and ends[1][0] <= ends[2][0]:
            ranges[code] = (ends[1], max(ends[1], ends[2]) + _AFTER_ALL * 2)
        elif "-" in code:
            return {}
    return ranges if len(ranges) <= len(codes) / 2 else {}


def _padded_stems(codes: list[str]) -> dict[str, str] | None:
    """Codes of one length cannot begin one another, so they are padded with zeros. This takes the zeros off."""
    matches = [_PADDED.fullmatch(code) for code in codes]
    if not codes or len(set(map(len, codes))) > 1 or not all(matches):
        return None
    digits = {match[0]: match["digits"] or match["major"] + match["minor"] for match in matches if match}
    width = len(digits[codes[0]])
    top_width = 2 if width >= _LONG_CODE else 1
    stems = {code: number.rstrip("0").ljust(top_width, "0") for code, number in digits.items()}

    # A zero inside a stem shows that each level has two digits, as in UNSPSC's 10 10 15 01.
    has_pairs = width % 2 == 0 and "-" not in codes[0] and share("0" in stem[2:] for stem in stems.values()) > _RARELY
    if has_pairs and width >= _LONG_CODE:
        return {code: _in_whole_pairs(stem) for code, stem in stems.items()}
    return stems


def _in_whole_pairs(stem: str) -> str:
    """The stem with the zero that ends its last pair of digits put back, as 1010 from 101."""
    if len(stem) % 2 == 1:
        return stem + "0"
    return stem


def _parts_are_counted(codes: list[str]) -> bool:
    """Whether 1.10 follows 1.9, as in a book, and does not lie under 1.1, as NACE's 01.11 lies under 01.1."""
    stems = [code.rstrip(".") for code in codes]
    known = set(stems)
    follows_another = []
    for stem in stems:
        last = _LAST_NUMBER.fullmatch(stem)
        if last and len(last[2]) > 1 and stem[:-1] in known:
            earlier = (f"{last[1]}{number}" for number in range(max(int(last[2]) - 2, 0), int(last[2])))
            follows_another.append(not last[2].startswith("0") and all(code in known for code in earlier))
    if not follows_another:
        return not any(stem[:-1] in known for stem in stems)

    def by_value(stem: str) -> list[tuple[int, str]]:
        return [(len(part), part) for part in _SIGNS.split(stem)]

    is_sorted_by_value = stems == sorted(stems, key=by_value) and stems != sorted(stems)
    return is_sorted_by_value or share(follows_another) >= NEARLY_ALL


def _nested(spans: dict[str, tuple[str, str]]) -> dict[str, str]:
    """For each code, the narrowest other span that holds its own."""
    widest_first = sorted(spans, key=lambda code: spans[code][1], reverse=True)
    parents = {}
    around: list[str] = []
    for code in sorted(widest_first, key=lambda code: spans[code][0]):
        while around and (spans[around[-1]][1] < spans[code][1] or spans[around[-1]] == spans[code]):
            around.pop()
        if around:
            parents[code] = around[-1]
        around.append(code)
    return parents


def _add_sections(codes: list[str], parents: dict[str, str]) -> set[str]:
    """A letter that begins no code heads the numbers below it in the file. Returns those letters."""
    have_children = set(parents.values())
    tops = [code for code in codes if code not in parents]
    sections = {code for code in tops if _SECTION.fullmatch(code) and code not in have_children}
    if not tops or tops[0] not in sections or tops[-1] in sections:
        return set()
    if any(first in sections and second in sections for first, second in itertools.pairwise(tops)):
        return set()
    section = tops[0]
    for code in tops:
        if code in sections:
            section = code
        else:
            parents[code] = section
    return sections


def _follow_levels(codes: list[str], parents: dict[str, str], ranges: dict[str, tuple[str, str]]) -> bool:
    """Whether most codes have a parent of the next shorter length. Arbitrary ids have one only here and there."""
    lengths = sorted(set(map(len, codes)))
    shorter = dict(zip(lengths[1:], lengths, strict=False))
    lower = [code for code in codes if len(code) in shorter] or codes
    are_nested = []
    for code in lower:
        parent = parents.get(code, "")
        are_nested.append(parent in ranges or (code.startswith(parent) and len(parent) == shorter.get(len(code))))
    return share(are_nested) >= _WELL_NESTED


def _are_counted_off(codes: list[str]) -> bool:
    """Whether the codes are a database's keys, such as 1 to 500 or P1 to P500, perhaps with gaps."""
    numbers_after = defaultdict(list)
    for code in codes:
        last = _LAST_NUMBER.fullmatch(code)
        if last:
            numbers_after[last[1]].append(last[2])
    numbers = [number for group in numbers_after.values() for number in group]
    has_leading_zeros = any(number.startswith("0") and len(number) > 1 for number in numbers)
    if len(numbers) < len(codes) or (has_leading_zeros and len(set(map(len, numbers))) > 1):
        return False
    span = sum(max(map(int, group)) - min(map(int, group)) + 1 for group in numbers_after.values())
    return len(numbers) >= _DENSE * span
