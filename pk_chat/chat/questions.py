"""Question analysis: clauses, filler words, and the predicates that a question asks for.

The word lists are model-written.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import yaml

from dialogue_kit.records import Fact
from dialogue_kit.text import has_han
from pk_chat.knowledge import Knowledge, interleave
from pk_chat.matching import grams, share_said, spoken_predicate

# A full stop ends a clause only after a whole word, so initials and addresses stay whole.
_CLAUSE_END = re.compile(r"[，。！？；…～!?;]+|(?<=[a-z]{2})\.(?: |$)|,(?=[^\x00-\x7f])")
_QUESTION = re.compile(
    r"[?？吗]|呢[。！!]?$|什么|多[少久长大高]|哪|几[点个分号天]|谁|怎[么样]|如何|啥|咋|有没有|是不是|(.)不\1"
    r"|想(知道|了解|问)|告诉|查一?下|请问|介绍|讲讲|说说"
    r"|\b(what|where|when|who|which|why|how|tell me|give me|look up|like to know|i need)\b"
    r"|^(is|are|does|do|did|can|could|has|was) ",
    re.IGNORECASE,
)
_CHINESE_FILLER = (
    "请问|麻烦|你好|您好|谢谢|对了|好的|另外|还有|不过|但是|再问|顺便|那么|然后|帮我|给我|告诉我?|能不能|有没有|可以|知不知道"
    "|知道|了解|听说过?|去过|介绍|讲讲|讲|说说|聊聊|关于|说到|换成|查查?|问问?|一下|打算|准备|我们|咱们"
    "|这个|那个|这里|那里|这儿|那儿|这边|那边|此处|此地|景点|地方|是什么|什么|是谁|是啥|怎么样|如何|的话"
    "|[它他她这那该你您我想去在到能请的是吗呢呀啊吧嘛哦嗯哈啦了么]"
)
_ENGLISH_FILLER = (
    "a|an|the|it|its|it's|this|that|they|their|them|he|his|him|she|her|there|you|i|me|we|my|please"
    "|what|what's|who|where|when|which|how|is|are|was|do|does|did|can|could|would|like|to|of|and"
    "|about|know|tell|heard|have|more|something|anything|ok|okay|so|then|now|also|too|hi|hello"
    "|thanks|place|one|much|many|for|at|in|on"
)
_FILLER = rf"(?:{_CHINESE_FILLER}|\b(?:{_ENGLISH_FILLER})(?![\w'])|[\W_])"
_ANY_FILLER = re.compile(_FILLER, re.IGNORECASE)
# When, for whom and how exactly: they qualify a question and are never its subject.
_MODIFIER = re.compile(
    "[今明后每当]天|周[末一二三四五六日]|星期.|工作日|平[时日]|节?假日|[春夏秋冬][天季]|[淡旺]季|[早晚]上|[上中下]午"
    "|现在|目前|最近|学生|儿童|小孩|孩子|老人|成人|大人|游客|[一每]个?[人张趟次]|大[概约致]|一般|通常|具体|详细"
    "|到底|需要|应该|官方|客服|景区|公园|信息|情况"
    r"|\b((mon|tues|wednes|thurs|fri|satur|sun|week|holi|to)days?|weekends?|tomorrow|tonight|christmas"
    r"|january|february|march|april|june|july|august|september|october|november|december|summer"
    r"|winter|adults?|child(ren)?|kids?|students?|seniors?|roughly|exactly|usually|euros?|dollars?"
    r"|pounds?|number|time)\b"
)
_PRONOUN = re.compile(
    r"[它她]|(?<!其)他|[这那][里儿边个]|此[处地]|该|\b(its?|he|his|she|her|they|their|there)\b",
    re.IGNORECASE,
)
_SAME_AGAIN = re.compile(r"呢\W*$|换成|\b(what|how) about\b|^\W*and\b", re.IGNORECASE)


def split_clauses(text: str) -> list[str]:
    return [clause.strip() for clause in _CLAUSE_END.split(text) if clause.strip()]


def question_clauses(text: str) -> list[str]:
    """In "the tickets are cheap; where is it?", only the second."""
    ends = [*_CLAUSE_END.findall(text), ""]
    pairs = zip(_CLAUSE_END.split(text), ends, strict=True)
    return [clause for clause, end in pairs if is_question(clause + end)]


def is_question(text: str) -> bool:
    return bool(_QUESTION.search(text))


def repeats_question(text: str) -> bool:
    """Whether a text with nothing but a name in it puts the last question again: 那天坛呢?"""
    return bool(_SAME_AGAIN.search(text))


def has_pronoun(text: str) -> bool:
    return bool(_PRONOUN.search(text))


def is_filler(text: str) -> bool:
    return not _ANY_FILLER.sub("", text)


def remove_filler(text: str) -> str:
    """The text with spaces for its filler."""
    return " ".join(_ANY_FILLER.sub(" ", text).split())


def remove_modifiers(text: str) -> str:
    """text: in lower case."""
    return _MODIFIER.sub(" ", text)


def strip_filler(text: str) -> str:
    """The text from the first thing in it that is not filler to the last."""
    start, end = 0, len(text)
    spans = [found.span() for found in _ANY_FILLER.finditer(text)]
    for first, last in spans:
        start = last if first == start else start
    for first, last in reversed(spans):
        end = first if last == end else end
    return text[start:end]


def prefers_chinese(utterance: str, name: str) -> bool:
    """Whether to answer in Chinese: as the user speaks or, if they gave only a name, as that is."""
    rest = utterance.replace(name, "") if name else utterance
    return has_han(rest if any(character.isalpha() for character in rest) else utterance)


# --- Common relations, for questions that ask for a predicate without using its name


_RELATIONS_FILE = Path(__file__).with_name("relations.yaml")


class Relation(NamedTuple):
    name: str
    predicates: re.Pattern[str]
    cues: re.Pattern[str]
    questions: tuple[str, ...]


@cache
def load_relations() -> list[Relation]:
    entries = yaml.safe_load(_RELATIONS_FILE.read_text(encoding="utf-8"))
    return [
        Relation(name, re.compile(one["predicates"]), re.compile(one["cues"]), (*one["questions"],))
        for name, one in entries.items()
    ]


@lru_cache(maxsize=8192)
def relation_of(predicate: str) -> Relation | None:
    name = spoken_predicate(predicate).lower()
    return next((one for one in load_relations() if one.predicates.fullmatch(name)), None)


def relation_name(predicate: str) -> str:
    """The name of a predicate's relation, or blank."""
    relation = relation_of(predicate)
    return relation.name if relation else ""


def is_description(predicate: str) -> bool:
    return relation_name(predicate) == "description"


# --- Ranking an entity's facts against a question (Deng et al., section 2.3)

# A longer value is prose, of which a reply gives one sentence.
SHORT_VALUE = 80
_AND = re.compile(r"[和跟、]|以及|还有|\band\b")
_SENTENCE = re.compile(r".+?(?:[。！？]|[.!?](?= )|$)", re.DOTALL)
# Latitude and longitude answer one question together; more than that is a guess.
_TIED_PREDICATES = 2


def match_predicates(question: str, predicates: Sequence[str]) -> list[str]:
    """The predicates that a question asks for, in its order. It must not hold the entity's name."""
    found: list[str] = []
    for some in (question_clauses(question.lower()), split_clauses(question.lower())):
        for part in (part for clause in some for part in _AND.split(clause)):
            scores = {predicate: _score(part, predicate) for predicate in predicates}
            best = max(scores.values(), default=0)
            found += [one for one in scores if scores[one] == best > 0][:_TIED_PREDICATES]
        if found:
            break
    return list(dict.fromkeys(found))


def rank_facts(question: str, facts: Sequence[Fact], recent: str = "") -> Knowledge:
    """Those asked for, those whose object was said in the `recent` turns, and then the rest."""
    asked = match_predicates(question, list(dict.fromkeys(fact.predicate for fact in facts)))
    return tuple(
        sorted(
            interleave(facts),
            key=lambda fact: (fact.predicate not in asked, fact.object not in recent),
        )
    )


def find_quotation(question: str, facts: Sequence[Fact]) -> Fact | None:
    """The sentence of a long value that holds most of what a question is about, if any does."""
    wanted = grams(remove_filler(question))
    best, most = None, max(1, len(wanted) // 2)
    for fact in facts:
        for sentence in _SENTENCE.findall(fact.object) if len(fact.object) > SHORT_VALUE else ():
            if (shared := len(wanted & grams(sentence))) > most:
                best, most = fact._replace(object=sentence.strip()), shared
    return best


def _score(question: str, predicate: str) -> float:
    """A predicate's own name counts for more than a cue, and a longer match than a shorter."""
    name = spoken_predicate(predicate).lower()
    share = share_said(name, grams(question))
    if share == 1 or (len(name) == 1 and not name.isascii() and name in question):
        return 100 + len(name)
    relation = relation_of(predicate)
    cued = sum(len(cue[0]) for cue in relation.cues.finditer(question)) if relation else 0
    # Half of a name will do if it ends it: "price" for "ticket price", not "last" for "last page".
    partly = share > 0.5 or (share == 0.5 and grams(name.split()[-1]) <= grams(question))
    return cued + share if cued or partly else 0
