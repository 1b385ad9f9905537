"""Words that name something the graph lacks, which must not be taken for something that it has."""

import re
from collections.abc import Iterable, Sequence

from dialogue_kit.records import Fact
from dialogue_kit.segmentation import has_han
from pk_chat.graph.generic import telling_words
from pk_chat.keywords.weighted import tagged_words
from pk_chat.overlap import spoken_predicate
from pk_chat.relations import relations
from pk_chat.wording import clauses, content_of, without_circumstances

_TITLE_WORDS = 3
_PROPER_NOUNS = ("nr", "nrt", "nrfg", "ns", "nt", "nz")
_OWN_SUBJECT = re.compile(
    r"(\w{2,12}?)(?:在哪|怎么走|多少钱|几点|的(?:地址|门票|电话))"
    r"|where is the ([a-z]+)(?: (?:at|in|of))?$",
    re.IGNORECASE,
)
# After a name, these make it the name of something else. Model-written.
_INSTITUTION = re.compile(
    "医院|[小中大]学|学[校院]|幼儿园|酒店|宾馆|饭店|餐厅|商场|超市|大厦|小区"
    "|机场|[车铁]?站|地铁|银行|派出所"
)


def unexplained(text: str, facts: Sequence[Fact]) -> str:
    """What is left of a text without its filler, its circumstances and its words for a relation."""
    rest = without_circumstances(text.lower())
    for predicate in sorted({spoken_predicate(f.predicate) for f in facts}, key=len, reverse=True):
        for word in predicate.lower().split():
            rest = re.sub(rf"(?<![a-z]){re.escape(word)}(?![a-z])", " ", rest)
    for relation in relations():
        # Widened to whole words, as an English cue may be a stem.
        rest = re.sub(f"[a-z]*(?:{relation.cues.pattern})[a-z]*", " ", rest)
    return " ".join(word for word in content_of(rest).split() if len(word) > 1)


def is_foreign(words: str, facts: Sequence[Fact]) -> bool:
    """Whether words are about neither the entity, nor its facts, nor the asking itself."""
    rest = unexplained(words, facts)
    if has_han(words) and not _has_noun(words):
        return False
    known = " ".join(part for fact in facts for part in fact).lower()
    return bool(telling_words(rest)) and words.lower() not in known


def is_proper(words: str) -> bool:
    if not has_han(words):
        return bool(re.match("[A-Z][a-z]", words))
    return "·" in words or any(
        tag in _PROPER_NOUNS and len(word) > 1 for word, tag in tagged_words(words)
    )


def unknown_title(text: str, facts: Sequence[Fact]) -> str:
    """A run of English words too many to be part of the asking, as a title in lower case is."""
    known = " ".join(part for fact in facts for part in fact).lower()
    foreign = {word for word in telling_words(unexplained(text, facts)) if word not in known}
    run = re.search(r"\b(?:of|for|is|does|cite) (.+)", text, re.IGNORECASE)
    rest = run[1] if run else ""
    words = [found for found in re.finditer(r"[A-Za-z\d]+", rest) if found[0].lower() in foreign]
    return rest[words[0].start() : words[-1].end()] if len(words) >= _TITLE_WORDS else ""


def asks_of_something_else(question: str, facts: Sequence[Fact]) -> bool:
    """Whether a question has a subject of its own, as 厕所在哪 has: the address is no answer."""
    found = _OWN_SUBJECT.search(["", *clauses(question)][-1])
    if not found:
        return False
    subject = found[1] or found[2]
    word, tag = tagged_words(subject)[-1]
    is_noun = not has_han(word) or (len(word) > 1 and tag.startswith("n"))
    return is_noun and unexplained(subject, facts) == content_of(subject.lower()) != ""


def whole_name(text: str, start: int, end: int, facts: Iterable[Fact], *, exact: bool) -> str:
    """text[start:end], with any neighbour that makes it another name: 沈阳故宫, 天坛医院.

    A neighbour that the entity's own `facts` hold does not. A name that was matched only in part
    is not `exact`, and for that any noun will do.
    """
    before, name, after = text[:start], text[start:end], text[end:]
    if has_han(name):
        first = _last_word(before, ("ns",) if exact else ("ns", "n", "nz", "nr"))
        institution = _INSTITUTION.match(after)
        last = institution[0] if institution else "" if exact else _first_noun(after)
    else:
        word = "[A-Z][a-z]+" if exact else "[A-Za-z]+"
        first, last = (
            found[0] if found else ""
            for found in (re.search(f"(?<=[a-z] ){word} $", before), re.match(f" {word}", after))
        )
        first = first if exact or first[:1].isupper() else ""
    if not (first or last):
        return name
    own = list(facts)
    known = " ".join(part for fact in own for part in fact[:1] + fact[2:] * bool(first)).lower()
    first, last = (
        word if unexplained(word, own) and word.strip().lower() not in known else ""
        for word in (first, last)
    )
    return first * bool(telling_words(first)) + name + last


def _has_noun(words: str) -> bool:
    """A name that jieba does not know falls apart, but some character of it is a noun."""
    nouns = [word for word, tag in tagged_words(unexplained(words, ())) if tag[0] in "njlie"]
    return any(len(word) > 1 or len(words) > 2 for word in nouns)


def _last_word(text: str, tags: Sequence[str]) -> str:
    if not has_han(text[-1:]):
        return ""
    word, tag = tagged_words(text[-12:])[-1]
    return word if tag in tags and len(word) > 1 else ""


def _first_noun(text: str) -> str:
    if not has_han(text[:1]):
        return ""
    word, tag = tagged_words(text[:12])[0]
    return word if tag.startswith("n") else ""
