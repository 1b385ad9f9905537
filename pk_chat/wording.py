"""The words that shape an utterance and name nothing. The lists are model-written."""

import re

from dialogue_kit.segmentation import has_han

# A full stop ends a clause only after a whole word, so initials and addresses stay whole.
_CLAUSE_END = re.compile(r"[，。！？；…～!?;]+|(?<=[a-z]{2})\.(?: |$)|,(?=[^\x00-\x7f])")
_ASKS = re.compile(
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
_CIRCUMSTANCE = re.compile(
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


def clauses(text: str) -> list[str]:
    return [clause.strip() for clause in _CLAUSE_END.split(text) if clause.strip()]


def asking_clauses(text: str) -> list[str]:
    """In "the tickets are cheap; where is it?", only the second."""
    ends = [*_CLAUSE_END.findall(text), ""]
    pairs = zip(_CLAUSE_END.split(text), ends, strict=True)
    return [clause for clause, end in pairs if asks(clause + end)]


def asks(text: str) -> bool:
    return bool(_ASKS.search(text))


def asks_same_again(text: str) -> bool:
    """Whether a text with nothing but a name in it puts the last question again: 那天坛呢?"""
    return bool(_SAME_AGAIN.search(text))


def refers_back(text: str) -> bool:
    return bool(_PRONOUN.search(text))


def is_filler(text: str) -> bool:
    return not _ANY_FILLER.sub("", text)


def content_of(text: str) -> str:
    """The text with spaces for its filler."""
    return " ".join(_ANY_FILLER.sub(" ", text).split())


def without_circumstances(text: str) -> str:
    """text: in lower case."""
    return _CIRCUMSTANCE.sub(" ", text)


def without_filler(text: str) -> str:
    """The text from the first thing in it that is not filler to the last."""
    start, end = 0, len(text)
    spans = [found.span() for found in _ANY_FILLER.finditer(text)]
    for first, last in spans:
        start = last if first == start else start
    for first, last in reversed(spans):
        end = first if last == end else end
    return text[start:end]


def in_chinese(utterance: str, name: str) -> bool:
    """Whether to answer in Chinese: as the user speaks or, if they gave only a name, as that is."""
    rest = utterance.replace(name, "") if name else utterance
    return has_han(rest if any(character.isalpha() for character in rest) else utterance)
