"""Which facts a reply uses, and which titles and numbers it invents, found by matching terms."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from dialogue_kit.metrics.protocols import ngrams
from dialogue_kit.records import Fact, Sample, Turn
from dialogue_kit.text import HAN, fold

# How segmenters break a number: `20 18`, `7 . 5`, `1 9 7 4`. Any other space parts two numbers.
_SPACE_IN_NUMBER = re.compile(
    r"(?<=(?<![\d.:-])(?:19|20)) (?=\d\d(?!\d))|(?<=\d) \. (?=\d)|(?<=(?<!\d)\d) (?=\d(?!\d))"
)
_THOUSANDS = re.compile(r"(?<![\d,])\d{1,3}(?:,\d{3})+(?!\d)")
_TERM = re.compile(rf"(\d+(?:\.\d+)*)(?: ?[年月日号])?|([{HAN}]|[^\W\d_{HAN}]+)")

_Ngrams = frozenset[tuple[str, ...]]

# This many shared bigrams are a quotation, however long the object is.
_QUOTATION = 8
# Its object only says what kind of thing the subject is: 电影, 明星.
_DOMAIN = "领域"

_TITLE = re.compile(r"《[^《》]*》|『[^『』]*』")


def terms(text: str) -> list[str]:
    """Chinese characters, lower-case words and whole numbers, without punctuation.

    The unit of a date goes with its number, so `1974-8-26` and `1974年08月26日` are the same.
    """
    # NFKC would turn a Chinese comma between two numbers into a thousands separator.
    text = fold(text.replace("，", "、"))
    text = _SPACE_IN_NUMBER.sub(lambda match: match[0].strip(), text)
    text = _THOUSANDS.sub(lambda match: match[0].replace(",", ""), text)
    found: list[str] = []
    for number, word in _TERM.findall(text):
        found += _normalize_number(number) if number else [word]
    return found


def is_number(term: str) -> bool:
    return term[0].isdecimal()


def _normalize_number(digits: str) -> list[str]:
    """Drop zeros that say nothing. With two dots or more, it is a date and not a decimal."""
    if digits.count(".") != 1:
        return [part.lstrip("0") or "0" for part in digits.split(".")]
    whole, fraction = digits.split(".")
    return [f"{whole.lstrip('0') or '0'}.{fraction}".rstrip("0").rstrip(".")]


def facts_used(text: str, knowledge: Sequence[Fact]) -> list[Fact]:
    """The facts whose object the text says, in the order of `knowledge`.

    An object is said if the text holds over half of its bigrams, or eight of them. The best
    match claims its bigrams first, so a fact that merely resembles it is left out.
    """
    words = terms(text)
    said = {*ngrams(words, 1), *ngrams(words, 2)}
    holders, candidates = _holders(tuple(knowledge)), []
    for index in {index for bigram in said for index in holders.get(bigram, ())}:
        fact = knowledge[index]
        bigrams = _bigrams(fact.object)
        shared = bigrams & said
        if _is_enough(shared, bigrams) and not _is_chance(fact, words):
            named = len(_bigrams(fact.subject) & said) + len(_bigrams(fact.predicate) & said)
            candidates.append((-len(shared), len(bigrams), -named, index))
    used = []
    for *_, index in sorted(candidates):
        bigrams = _bigrams(knowledge[index].object)
        if _is_enough(bigrams & said, bigrams):
            used.append(index)
            said -= bigrams
    return [knowledge[index] for index in sorted(used)]


def gold_knowledge(turn: Turn, knowledge: Sequence[Fact]) -> str:
    """The objects of the facts that a turn uses: by its labels, or else by `facts_used`."""
    facts = turn.facts or facts_used(turn.text, knowledge)
    return " ".join(dict.fromkeys(fact.object for fact in facts)).strip()


def _is_enough(shared: _Ngrams, bigrams: _Ngrams) -> bool:
    return 2 * len(shared) > len(bigrams) or len(shared) >= _QUOTATION


def _is_chance(fact: Fact, words: list[str]) -> bool:
    """Whether the object is one that turns up in talk without the fact being used."""
    if fact.predicate == _DOMAIN:
        return True
    # A lone character (蛇) counts only beside the start of its predicate (属).
    value, predicate = fact.object.strip(), terms(fact.predicate)
    return len(value) == 1 and value.isalpha() and bool(predicate) and predicate[0] not in words


# Every turn of a dialogue, and every candidate for a reply, asks about the same facts.
@lru_cache(maxsize=64)
def _holders(knowledge: tuple[Fact, ...]) -> dict[tuple[str, ...], list[int]]:
    """The facts whose object holds each bigram."""
    holders: dict[tuple[str, ...], list[int]] = {}
    for index, fact in enumerate(knowledge):
        for bigram in _bigrams(fact.object):
            holders.setdefault(bigram, []).append(index)
    return holders


@lru_cache(maxsize=4096)
def _bigrams(text: str) -> _Ngrams:
    words = terms(text)
    return frozenset(ngrams(words, 1 if len(words) == 1 else 2))


class Evidence:
    """An input, prepared once to check many candidate replies."""

    def __init__(self, texts: Iterable[str]) -> None:
        # A line each, so that no title is pieced together from two texts.
        self._lines = "\n".join(map(_join_terms, texts))

    def invented_items(self, reply: str) -> list[str]:
        """The reply's titles, then its other numbers, that the input does not hold."""
        titles = ((title[1:-1].strip(), terms(title)) for title in _TITLE.findall(reply))
        numbers = ((term, [term]) for term in terms(_TITLE.sub("、", reply)) if is_number(term))
        missing = (
            item
            for item, parts in (*titles, *numbers)
            if parts and f" {' '.join(parts)} " not in self._lines
        )
        return list(dict.fromkeys(missing))


def input_texts(sample: Sample) -> list[str]:
    """Every text of the background and the history. The labels of turns are not input."""
    background = sample.background
    return [
        *(text for goal in background.goals for text in (goal.topic, *goal.entities)),
        background.situation,
        *(text for entry in (*background.profile, *background.knowledge) for text in entry),
        *(turn.text for turn in sample.history),
    ]


# Every turn of a dialogue brings the same background.
@lru_cache(maxsize=4096)
def _join_terms(text: str) -> str:
    return f" {' '.join(terms(text))} "
