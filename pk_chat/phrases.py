"""Model-written sentences about a graph's facts, in Chinese and English."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dialogue_kit.records import Fact
from pk_chat.overlap import spoken_predicate
from pk_chat.relations import is_description

# A longer value is prose, of which a reply gives the opening.
SHORT_VALUE = 80
_SENTENCE_END = re.compile(r"[。！？]|[.!?](?= [A-Z]|$)")
_COURTESIES = (
    r"谢|\b(thank|cheers)",
    r"再见|拜拜|\b(good)?bye\b",
    r"[你您]好|嗨|\b(hi|hello|hey)\b",
)
_VERB = re.compile(r"(is|was|has|had) ")
_PREPOSITION = re.compile(r".* (in|by|at|on|to|of|for|from)")


class Language(NamedTuple):
    """In each sentence, {name} is an entity and {predicate} what is asked of it."""

    pronoun: str
    named: tuple[str, ...]
    follow_ups: tuple[str, ...]
    same_again: tuple[str, ...]
    openings: tuple[str, ...]
    lead_ins: tuple[str, ...]
    # What the user may say that asks nothing, each with its answer.
    small_talk: tuple[tuple[str, str], ...]
    # To thanks, a farewell and a greeting.
    courtesies: tuple[str, str, str]
    no_fact: str
    no_entity: str
    no_topic: str
    invitation: str
    anything_else: str
    known: str
    and_more: str
    comma: str
    space: str


CHINESE = Language(
    pronoun="它",
    named=(
        "{name}的{predicate}是什么？",
        "{name}的{predicate}是多少？",
        "{name}的{predicate}",
        "{name}{predicate}是啥",
        "你知道{name}的{predicate}吗？",
        "我想知道{name}的{predicate}。",
        "能告诉我{name}的{predicate}吗？",
        "帮我查一下{name}的{predicate}",
        "说到{name}，它的{predicate}是什么？",
        "{name}有{predicate}吗？",
    ),
    follow_ups=(
        "{predicate}呢？",
        "那{predicate}呢",
        "它的{predicate}是什么？",
        "{predicate}是多少？",
        "你知道它的{predicate}吗？",
        "再说说{predicate}。",
        "那里的{predicate}是什么？",
    ),
    same_again=("那{name}呢？", "{name}呢", "换成{name}呢？"),
    openings=("你知道{name}吗？", "给我讲讲{name}。", "{name}是什么？", "{name}", "聊聊{name}吧"),
    lead_ins=("请问", "你好，", "对了，", "好的，", "嗯，", "谢谢，", "再问一下，"),
    small_talk=(
        ("谢谢", "不客气。"),
        ("好的，谢谢你！", "不客气。"),
        ("多谢了", "不客气。"),
        ("你好", "你好！"),
        ("嗨，在吗？", "你好！"),
        ("好的", "还想了解什么？"),
        ("知道了。", "还想了解什么？"),
        ("听起来不错", "还想了解什么？"),
        ("再见", "再见！"),
    ),
    courtesies=("不客气。", "再见！", "你好！"),
    no_fact="图谱里没有这项信息。",
    no_entity="图谱里没有“{name}”。",
    no_topic="我没有在图谱里找到你问的对象，请说出它的名字。",
    invitation="你好！想了解图谱里的什么？请说出它的名字。",
    anything_else="还想了解什么？",
    known="可以问它的{predicates}。",
    and_more="图谱里可能还有更多。",
    comma="、",
    space="",
)
ENGLISH = Language(
    pronoun="it",
    named=(
        "What is the {predicate} of {name}?",
        "What's {name}'s {predicate}?",
        "{name} {predicate}",
        "Do you know the {predicate} of {name}?",
        "Tell me the {predicate} of {name}.",
        "I would like to know the {predicate} for {name}.",
        "Can you give me the {predicate} of {name}?",
        "Which {predicate} does {name} have?",
        "Look up the {predicate} for {name}, please.",
    ),
    follow_ups=(
        "And its {predicate}?",
        "What about the {predicate}?",
        "What is its {predicate}?",
        "{predicate}?",
        "Do you know the {predicate}?",
        "Tell me its {predicate} too.",
    ),
    same_again=("And {name}?", "What about {name}?", "How about {name}?"),
    openings=("Do you know {name}?", "Tell me about {name}.", "What is {name}?", "{name}"),
    lead_ins=("Hi! ", "OK. ", "Thanks. ", "One more thing. ", "I see. "),
    small_talk=(
        ("Thanks", "You're welcome."),
        ("Thank you very much!", "You're welcome."),
        ("Great, thanks.", "You're welcome."),
        ("Hello", "Hello!"),
        ("Hi there!", "Hello!"),
        ("OK", "What else would you like to know?"),
        ("I see.", "What else would you like to know?"),
        ("That sounds good", "What else would you like to know?"),
        ("Bye", "Goodbye!"),
    ),
    courtesies=("You're welcome.", "Goodbye!", "Hello!"),
    no_fact="The graph does not have that fact.",
    no_entity='The graph has nothing on "{name}".',
    no_topic="I could not find what you are asking about in the graph. What is its name?",
    invitation="Hello! Name anything in the graph, and ask me about it.",
    anything_else="What else would you like to know?",
    known="You can ask about: {predicates}.",
    and_more="The graph may have more.",
    comma=", ",
    space=" ",
)


def courtesy(utterance: str, language: Language) -> str:
    """The answer to thanks, a farewell or a greeting; blank for anything else."""
    pairs = zip(_COURTESIES, language.courtesies, strict=True)
    return next((answer for cue, answer in pairs if re.search(cue, utterance.lower())), "")


def statement(facts: Sequence[Fact], language: Language, name: str = "") -> str:
    """A sentence that gives the values of one predicate. Without a name, it has a pronoun."""
    values = [opening(fact.object) for fact in facts]
    predicate = spoken_predicate(facts[0].predicate)
    if is_description(predicate):
        return values[0]
    if language is CHINESE:
        return f"{name or '它'}的{predicate}是{'、'.join(values).removesuffix('。')}。"
    value = ", ".join(values).removesuffix(".")
    if _VERB.match(predicate):
        return f"{name or 'It'} {predicate} {value}."
    if _PREPOSITION.fullmatch(predicate):
        return f"{name or 'It'} is {predicate} {value}."
    return f"The {predicate} of {name} is {value}." if name else f"Its {predicate} is {value}."


def opening(value: str) -> str:
    """A short value whole, and of a longer one its first sentence."""
    end = _SENTENCE_END.search(value, SHORT_VALUE // 4) if len(value) > SHORT_VALUE else None
    return value[: end.end()] if end else value
