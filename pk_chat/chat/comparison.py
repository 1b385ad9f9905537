"""Which of two values a question asks for: the greater, smaller, earlier or later."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dialogue_kit.questions.language import Wording, phrases
from dialogue_kit.questions.overlap import label_of, relations_of

_QUANTITY = re.compile(r"(\D*)(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?)(\D*)")
# The year comes first, so the order of month and day is beyond doubt.
_DATE = re.compile(r"(\d{3,4})(?:[-/年](\d\d?)(?:[-/月](\d\d?)日?|月)?|年)?")
_SPAN = re.compile(r"\d{3}年")
_DATE_RELATIONS = {"date", "birth_date", "death", "founding", "construction", "completion"}
_OPPOSITES = {"greater": "smaller", "smaller": "greater", "earlier": "later", "later": "earlier"}


class Verdict(NamedTuple):
    """The value at `place` is the greater, smaller, earlier or later, as `degree` says."""

    place: int
    degree: str


def compare_values(question: str, predicate: str, values: Sequence[str]) -> Verdict | None:
    """None unless the question says which way to compare, and the two values can be."""
    degrees, relations = _find_degrees(question), set(relations_of(predicate))
    in_time, in_size = degrees & {"earlier", "later"}, degrees & {"greater", "smaller"}
    if not in_time:
        return _judge(_read_quantities(values), in_size)
    if "".join(label_of(predicate).units[-1:]) in phrases("ages"):
        # The older has the greater.
        in_size = {"greater" if one == "earlier" else "smaller" for one in in_time}
        return _judge(_read_quantities(values), in_size)
    dates, dated = _read_dates(values), relations & _DATE_RELATIONS
    if dates and len(dates[0]) > 1:
        return _judge(dates, in_time)
    if dated:
        # 时间 names lengths of time too, and 300年 may be one.
        may_be_span = dated == {"date"} and any(map(_SPAN.fullmatch, values))
        return None if may_be_span else _judge(dates, in_time)
    # 大 and 久 ask for a size or a date, and nothing tells which 1200年 is.
    if any("年" in value for value in values):
        return None
    return _judge(_read_quantities(values), in_size)


def _find_degrees(question: str) -> set[str]:
    """What the last word of degree asks for: in "more recent", that is "recent"."""
    wording = Wording.of(question)
    # jieba joins some to the word that compares, as in 更早.
    words = [word.removeprefix(m) for word in wording.words for m in phrases("comparing")]
    found = [{kind for kind in _OPPOSITES if word in phrases(kind)} for word in words]
    degrees = next(filter(None, reversed(found)), set())
    if wording.places("inverting"):
        return {_OPPOSITES[one] for one in degrees or {"greater"}}
    return degrees


def _judge(keys: Sequence[tuple[float, ...]], degrees: set[str]) -> Verdict | None:
    if not keys or keys[0] == keys[1] or not degrees:
        return None
    (degree,) = degrees
    choose = max if degree in ("greater", "later") else min
    return Verdict(keys.index(choose(keys)), degree)


def _read_dates(values: Sequence[str]) -> list[tuple[float, ...]]:
    """Both as year, month and day, as far as both give them."""
    first, second = map(_DATE.fullmatch, values)
    if not (first and second):
        return []
    pairs = zip(first.groups(), second.groups(), strict=True)
    shared = [(float(one), float(other)) for one, other in pairs if one and other]
    return list(zip(*shared, strict=True))


def _read_quantities(values: Sequence[str]) -> list[tuple[float, ...]]:
    """Both as numbers, if they are of one unit."""
    first, second = map(_QUANTITY.fullmatch, values)
    if not (first and second) or first.group(1, 3) != second.group(1, 3) or "-" in first[1]:
        return []
    return [(float(match[2].replace(",", "")),) for match in (first, second)]
