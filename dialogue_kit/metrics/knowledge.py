"""Which facts a turn uses, and how much of them a reply says."""

from collections.abc import Sequence
from functools import lru_cache

from dialogue_kit.metrics.ngrams import ngrams
from dialogue_kit.metrics.terms import terms
from dialogue_kit.records import Fact, Turn

_Pieces = frozenset[tuple[str, ...]]

# This many shared bigrams are a quotation, however long the object is.
_QUOTATION = 8
# Its object only says what kind of thing the subject is: 电影, 明星.
_DOMAIN = "领域"


def facts_used(text: str, knowledge: Sequence[Fact]) -> list[Fact]:
    """The facts whose object the text says, in the order of `knowledge`.

    An object is said if the text holds over half of its bigrams, or eight of them. The best
    match claims its bigrams first, so a fact that merely resembles it is left out.
    """
    words = terms(text)
    said = {*ngrams(words, 1), *ngrams(words, 2)}
    candidates = []
    for index, fact in enumerate(knowledge):
        pieces = _pieces(fact.object)
        shared = pieces & said
        if _is_enough(shared, pieces) and not _is_chance(fact, words):
            named = len(_pieces(fact.subject) & said) + len(_pieces(fact.predicate) & said)
            candidates.append((-len(shared), len(pieces), -named, index))
    used = []
    for *_, index in sorted(candidates):
        pieces = _pieces(knowledge[index].object)
        if _is_enough(pieces & said, pieces):
            used.append(index)
            said -= pieces
    return [knowledge[index] for index in sorted(used)]


def knowledge_said(turn: Turn, knowledge: Sequence[Fact]) -> str:
    """The objects of the facts that a turn uses: by its labels, or else by `facts_used`."""
    facts = turn.facts or facts_used(turn.text, knowledge)
    return " ".join(dict.fromkeys(fact.object for fact in facts)).strip()


def _is_enough(shared: _Pieces, pieces: _Pieces) -> bool:
    return 2 * len(shared) > len(pieces) or len(shared) >= _QUOTATION


def _is_chance(fact: Fact, words: list[str]) -> bool:
    """Whether the object is one that turns up in talk without the fact being used."""
    if fact.predicate == _DOMAIN:
        return True
    # A lone character (蛇) counts only beside the start of its predicate (属).
    value, predicate = fact.object.strip(), terms(fact.predicate)
    return len(value) == 1 and value.isalpha() and bool(predicate) and predicate[0] not in words


# Every turn of a dialogue asks about the same facts.
@lru_cache(maxsize=4096)
def _pieces(text: str) -> _Pieces:
    words = terms(text)
    return frozenset(ngrams(words, 1 if len(words) == 1 else 2))
