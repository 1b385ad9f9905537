"""Keywords by jieba's TF-IDF and TextRank, joined into phrases where they stand side by side."""

import itertools
import warnings
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

from dialogue_kit.segmentation import jieba_tokenizer
from pk_chat.wording import is_filler

_TOP_WORDS = 10
_PHRASE_WORDS = 12
_PHRASES = 40
# Nouns and names of every kind, places, abbreviations, idioms and English.
_NAMING = ("n", "nr", "nrt", "nrfg", "ns", "nt", "nz", "s", "vn", "j", "l", "i", "a", "b", "eng")


def tfidf_keywords(text: str) -> list[str]:
    tfidf, _ = _extractors()
    return _phrases(text, dict(tfidf.extract_tags(text, _TOP_WORDS, withWeight=True)))


def textrank_keywords(text: str) -> list[str]:
    _, textrank = _extractors()
    return _phrases(text, dict(textrank.textrank(text, _TOP_WORDS, True, _NAMING)))


def tagged_words(text: str) -> list[tuple[str, str]]:
    """Each word with its part of speech. Together they spell the text."""
    return [tuple(pair) for pair in _extractors()[1].tokenizer.cut(text)]


def _phrases(text: str, weights: dict[str, float]) -> list[str]:
    """Stretches from one keyword to another, heaviest first: a name is often several words."""
    weights = {word: weight for word, weight in weights.items() if not is_filler(word)}
    words = list(jieba_tokenizer().cut(text))
    places = [place for place, word in enumerate(words) if word in weights]
    phrases = {
        "".join(words[first : last + 1]): sum(weights.get(w, 0) for w in words[first : last + 1])
        for first, last in itertools.combinations_with_replacement(places, 2)
        if last - first < _PHRASE_WORDS
    }
    return sorted(phrases, key=lambda phrase: -phrases[phrase])[:_PHRASES]


@cache
def _extractors() -> tuple[Any, Any]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from jieba import analyse, posseg

        tfidf, textrank = analyse.TFIDF(), analyse.TextRank()
        tfidf.tokenizer = jieba_tokenizer()
        # Guessing the parts of speech of unknown words takes seconds for a line of rare characters.
        cut = partial(posseg.POSTokenizer(jieba_tokenizer()).cut, HMM=False)
        textrank.tokenizer = SimpleNamespace(cut=cut)
    return tfidf, textrank
