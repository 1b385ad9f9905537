"""How much of one text another says, in Chinese and in English."""

import itertools
import re
from collections.abc import Iterable
from functools import lru_cache

from dialogue_kit.metrics.terms import terms
from dialogue_kit.segmentation import HAN, has_han

_HAN = re.compile(f"[{HAN}]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_FUNCTION_WORDS = frozenset(
    {"a", "an", "the", "is", "are", "was", "has", "of", "in", "on", "by", "to", "it", "its", "s"}
)
# Enough of a word to make "published" meet "publish".
_STEM_LETTERS = 6


@lru_cache(maxsize=8192)
def grams(text: str) -> frozenset[str]:
    """Pairs of Chinese characters, the stems of other words, and numbers."""
    words = terms(text)
    pairs = (a + b for a, b in itertools.pairwise(words) if _HAN.match(a) and _HAN.match(b))
    others = (word for word in words if not _HAN.match(word) and word not in _FUNCTION_WORDS)
    stems = (word.removesuffix("s")[:_STEM_LETTERS] if word.isalpha() else word for word in others)
    return frozenset(itertools.chain(pairs, stems)) or frozenset(words)


def all_grams(texts: Iterable[str]) -> frozenset[str]:
    return frozenset().union(*map(grams, texts))


def share_said(text: str, said: frozenset[str]) -> float:
    """The share of the text's `grams` that are among `said`."""
    own = grams(text)
    return len(own & said) / max(len(own), 1)


@lru_cache(maxsize=8192)
def spoken_predicate(predicate: str) -> str:
    """A predicate as a person says it: `foaf/0.1/birthPlace` and BIRTH_PLACE are `birth place`."""
    if has_han(predicate):
        return predicate
    name = re.split("[/#]", predicate.rstrip("/#"))[-1]
    return _CAMEL_HUMP.sub(" ", name).replace("_", " ").lower()
