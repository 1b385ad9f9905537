"""Keyword extraction that needs no training: rules, TF-IDF and TextRank."""

import itertools
import re
import warnings
from functools import cache
from types import SimpleNamespace
from typing import Any

from dialogue_kit.chinese import simplify
from dialogue_kit.questions.language import is_filler, split_clauses, strip_filler
from dialogue_kit.text import jieba_tokenizer, tag_words

# Rules, from the shape of a question. The patterns are model-written.
_QUOTED = re.compile(r"[《“「『\"]([^《》“”「」『』\"]+)[》”」』\"]")
_CHINESE = [
    re.compile(pattern)
    for pattern in (
        r"(.+)的[^的]+",
        r".*?想(?:.{0,4}去|看)(.+)",
        r".*?(?:知道|了解|听说过?|去过|看过|听过|介绍一?下?|讲讲|说说|聊聊|关于|说到|换成|联系)(.+)",
        r"(.+?)(?:在哪|在什么|位于|怎么|什么时候|啥时候|几点|多少|多久|有多|要|需要|能|可以|有没有|是|有"
        r"|附近|周边|门票|票价|电话|地址|开放|收费|贵|好玩|不错).*",
        r"(.+?)(?:呢|怎么样|如何)",
    )
]
_ENGLISH = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?:.*?\b(?:is|are|was|me|know) )?(.+?)['’]s\b.*",
        r".*?\b(?:of|for|about|near|at|to|on|in) (.+)",
        r".*?\b(?:does|did|do|is|was|are|can i \w+) (.+?) "
        r"(?:have|cost|open|close|work|take|located|built|born|from|\w+ed)\b.*",
        r".*?\b(?:is|are|was|know|describe|cite|visit|find|wrote|made|designed|and) (.+)",
    )
]
_CAPITALISED = re.compile(
    r"(?:(?<=[\w,] )|^(?=\w+ [A-Z][a-z]))"
    r"[A-Z][\w'’.-]+(?: (?:(?:of|the|and|de) )*[A-Z0-9][\w'’.-]*)*"
)


def rule_keywords(text: str) -> list[str]:
    found = _QUOTED.findall(text)
    # The question comes last, after any thanks or remark.
    for clause in reversed(split_clauses(text)):
        found += _CAPITALISED.findall(clause)
        patterns = _ENGLISH if clause.isascii() or "’" in clause else _CHINESE
        matches = (pattern.fullmatch(simplify(clause)) for pattern in patterns)
        found += [clause[match.start(1) : match.end(1)] for match in matches if match]
    keywords = (strip_filler(re.sub("['’]s$", "", keyword)) for keyword in found)
    return list(dict.fromkeys(keyword for keyword in keywords if len(keyword) > 1))


# --- jieba's TF-IDF and TextRank, with neighbouring keywords joined into phrases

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
    textrank.tokenizer = SimpleNamespace(
        cut=lambda text: itertools.starmap(posseg.pair, tag_words(text))
    )
    return tfidf, textrank
