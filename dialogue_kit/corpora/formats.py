"""Which format a JSON record is in, and the readers of the simpler ones."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dialogue_kit.corpora import chat_logs, durecdial, plain
from dialogue_kit.corpora.fields import (
    TURN_KEYS,
    Record,
    alternate,
    as_facts,
    as_filled_text,
    as_list,
    as_profile,
    as_record,
    as_text,
    as_triple,
    as_value,
    check_keys,
    dialogue_of,
    distinct_facts,
    knowledge_of,
    pooled_facts,
    request,
    response_of,
    turn_items,
    unknown_keys,
    utterances_of,
)
from dialogue_kit.corpora.lines import Number
from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Dialogue, Fact, Goal, Turn
from dialogue_kit.text import unsegment

_DUCONV_GOAL = "话题"
_PERSONA_CONVERSATION_KEYS = ("p1_persona", "p2_persona", "conversation")
_PERSONA_REQUEST_KEYS = ("profile", "history", "response")
_PERSONA_KEYS = (*_PERSONA_CONVERSATION_KEYS, *_PERSONA_REQUEST_KEYS)
_SPEAKER = re.compile(r"p\s*([12])\s*[:：]\s*", re.IGNORECASE)
_KDCONV_FACT_KEYS = ("name", "attrname", "attrvalue")

# How an array begins that is one dialogue: with an utterance or a message.
ARRAY_RECORD = re.compile(r'\[\s*(?:"|\{\s*"(?:role|content|from|value)")', re.IGNORECASE)

# Bookkeeping that any record may carry, and that says nothing about the conversation.
_IGNORED_KEYS = ("id", "subtrack", "lurker")


def _is_duconv(record: Record) -> bool:
    match record.get("goal"):
        # DuRecDial's listed goals are triples too, with a blank in the middle.
        case [[_, second, *_], *_]:
            return second != "" and not record.get("user_profile")
    return False


def _read_duconv(record: Record) -> list[Dialogue]:
    """The bot leads from one topic to another along a path in a knowledge graph."""
    path, *links = (
        as_triple(item, f"'goal' item {number}")
        for number, item in enumerate(as_list(record["goal"], "'goal'"), 1)
    )
    if path.subject.upper() != "START":
        raise InputError("'goal' must begin with [\"START\", first topic, second topic]")
    topics = map(unsegment, path[1:])
    background = Background(
        goals=tuple(Goal(_DUCONV_GOAL, topic, (topic,) if topic else ()) for topic in topics),
        knowledge=distinct_facts([*knowledge_of(record), *links]),
    )
    return [dialogue_of(record, background, bot_opens=True)]


def _is_persona(record: Record) -> bool:
    if "p1_persona" in record or "p2_persona" in record or record.get("subtrack") == "persona":
        return True
    profile = record.get("profile")
    return isinstance(profile, dict) and any(key.lower().startswith("persona_") for key in profile)


def _read_persona(record: Record) -> list[Dialogue]:
    """LIC 2021's conversations between p1 and p2, and its requests with the bot's persona."""
    # Each form must refuse the other's keys, or their personas would be lost.
    form_keys = _PERSONA_REQUEST_KEYS if "history" in record else _PERSONA_CONVERSATION_KEYS
    check_keys(
        {key: record[key] for key in _PERSONA_KEYS if key in record}, form_keys, "this record"
    )
    spoken = _split_speakers(utterances_of(record))
    if "history" in record:
        response = response_of(record)
        if prefix := _SPEAKER.match(response):
            response = response[prefix.end() :]
        return [request(_persona(record, "profile"), [text for _, text in spoken], response)]
    return [
        Dialogue(
            _persona(record, f"p{bot}_persona"),
            tuple(Turn(text, is_bot=speaker == bot) for speaker, text in spoken),
        )
        for bot in (1, 2)
    ]


def _persona(record: Record, key: str) -> Background:
    # persona_9 comes before persona_10, however the file orders its keys.
    pairs = sorted(as_profile(record.get(key), repr(key)), key=lambda pair: (len(pair[0]), pair[0]))
    return Background(profile=tuple(("", sentence) for _, sentence in pairs))


def _split_speakers(utterances: list[str]) -> list[tuple[int, str]]:
    """Each utterance's speaker and text. Without a prefix, the other speaker has the turn."""
    spoken, speaker = [], 2
    for number, utterance in enumerate(utterances, 1):
        prefix = _SPEAKER.match(utterance)
        speaker = int(prefix[1]) if prefix else 3 - speaker
        text = utterance[prefix.end() :] if prefix else utterance
        spoken.append((speaker, as_filled_text(text, f"turn {number}")))
    return spoken


def _is_kdconv(record: Record) -> bool:
    if "messages" in record:
        return not chat_logs.recognises(record)
    # LCCC has the same keys and an empty `goal`, but never any knowledge.
    has_knowledge = record.get("knowledge") or ("knowledge" in record and "goal" not in record)
    return "conversation" in record and bool(has_knowledge) and not record.get("goal")


def _read_kdconv(record: Record) -> list[Dialogue]:
    """As its makers released it, or as LIC 2021 flattened it. The second speaker is the bot."""
    knowledge = knowledge_of(record)
    if "messages" not in record:
        return [dialogue_of(record, Background(knowledge=knowledge), bot_opens=False)]
    if record.get("conversation"):
        raise InputError("a record has either 'messages' or 'conversation', but this has both")
    messages = turn_items(record, "messages")
    turns = tuple(_kdconv_turn(message, number) for number, message in enumerate(messages, 1))
    background = Background(knowledge=distinct_facts([*knowledge, *pooled_facts(turns)]))
    return [Dialogue(background, turns)]


def _kdconv_turn(value: Any, number: int) -> Turn:
    name = f"turn {number}"
    message = as_record(value, name)
    check_keys(message, ("message", "attrs"), name)
    attributes = as_list(message.get("attrs", []), f"'attrs' of {name}")
    return Turn(
        as_filled_text(message.get("message"), f"'message' of {name}"),
        is_bot=number % 2 == 0,
        facts=distinct_facts(
            _kdconv_fact(item, f"an item of {name}'s 'attrs'") for item in attributes
        ),
    )


def _kdconv_fact(value: Any, name: str) -> Fact:
    attribute = as_record(value, name)
    check_keys(attribute, _KDCONV_FACT_KEYS, name)
    return Fact(*(as_value(attribute.get(key), f"{key!r} in {name}") for key in _KDCONV_FACT_KEYS))


def _is_chitchat(record: Record) -> bool:
    if "conversation" in record:
        return not record.get("knowledge") and not record.get("goal")
    match record:
        case {"history": str()} | {"history": list(), "knowledge": [Number() | "", *_]}:
            return True
    return False


def _read_chitchat(record: Record) -> list[Dialogue]:
    """LIC 2021's Weibo, Douban, Tencent and Emotional as requests, and LCCC as conversations."""
    if isinstance(history := record.get("history"), str):
        record = {**record, "history": [turn for turn in history.split("\t") if turn.strip()]}
    items = as_list(record.get("knowledge", []), "'knowledge'")
    sentences = [item for item in items if not _is_emotion_class(item)]
    background = Background(knowledge=as_facts(sentences, "'knowledge'"))
    # A conversation ends with the reply to learn.
    return [dialogue_of(record, background, bot_opens=len(turn_items(record)) % 2 == 1)]


def _is_emotion_class(item: Any) -> bool:
    """Emotional keeps the classes of the post and of the reply in `knowledge`."""
    return isinstance(item, Number) or item in ("0", "1", "2", "3", "4", "5")


def _is_ga_dialogue(record: Record) -> bool:
    return isinstance(record.get("context"), list) and "history" not in record


def _read_ga_dialogue(record: Record) -> list[Dialogue]:
    """The user asks about one entity of a geoscience graph, and speaks first."""
    # The release has blank utterances. Each keeps its place, or the later roles would swap.
    items = turn_items(record, "context")
    texts = [as_text(item, f"turn {number}") for number, item in enumerate(items, 1)]
    if not any(texts):
        raise InputError("every turn of 'context' is blank")
    background = Background(knowledge=knowledge_of(record))
    return [Dialogue(background, alternate(texts, bot_opens=False))]


def _is_dailydialog(record: Record) -> bool:
    match record.get("dialogue"):
        case [dict(), *_]:
            return "history" not in record
    return False


def _read_dailydialog(record: Record) -> list[Dialogue]:
    """ParlAI's JSON. The second speaker is the bot."""
    items = turn_items(record, "dialogue")
    texts = [_dailydialog_text(item, f"turn {number}") for number, item in enumerate(items, 1)]
    return [Dialogue(Background(), alternate(texts, bot_opens=False))]


def _dailydialog_text(value: Any, name: str) -> str:
    turn = as_record(value, name)
    check_keys(turn, ("text", "act", "emotion"), name)
    return as_filled_text(turn.get("text"), f"'text' of {name}")


@dataclass(frozen=True)
class Format:
    name: str
    keys: tuple[str, ...]
    recognises: Callable[[Record], bool]
    read: Callable[[Record], list[Dialogue]]
    # Where every publisher adds keys of their own, an unknown one is reported and not refused.
    allows_other_keys: bool = False


# The first to recognise a record has it, so the more particular come first.
_PLAIN = Format("plain", plain.KEYS, plain.recognises, plain.read)
FORMATS = (
    Format("messages", chat_logs.KEYS, chat_logs.recognises, chat_logs.read, True),
    Format("durecdial2", durecdial.V2_KEYS, durecdial.is_v2, durecdial.read_v2),
    Format("duconv", ("goal", "knowledge", *TURN_KEYS), _is_duconv, _read_duconv),
    Format("durecdial", durecdial.V1_KEYS, durecdial.is_v1, durecdial.read_v1),
    Format("persona", _PERSONA_KEYS, _is_persona, _read_persona),
    Format("kdconv", ("messages", "name", "conversation", "knowledge"), _is_kdconv, _read_kdconv),
    Format("chitchat", ("knowledge", *TURN_KEYS), _is_chitchat, _read_chitchat),
    Format("ga_dialogue", ("knowledge", "context"), _is_ga_dialogue, _read_ga_dialogue),
    Format("dailydialog", ("dialogue", "fold", "topic"), _is_dailydialog, _read_dailydialog),
    _PLAIN,
)


def to_record(value: Any) -> Record:
    """LCCC gives a dialogue as a bare list of utterances, and some logs as one of messages."""
    return {"conversation": value} if isinstance(value, list) else as_record(value, "a record")


def unread_keys(record: Record, file_format: Format) -> list[str]:
    if not file_format.allows_other_keys:
        return []
    return unknown_keys(record, (*file_format.keys, *_IGNORED_KEYS))


def recognise(record: Record, earlier: Format | None) -> Format:
    """A record's format, which must be that of the file's `earlier` records."""
    content = {key: value for key, value in record.items() if key not in _IGNORED_KEYS}
    if earlier and earlier.recognises(record) and not unknown_keys(content, earlier.keys):
        return earlier
    # Only the plain form has `turns`, whatever a misspelt key makes the rest look like.
    candidates = [_PLAIN] if "turns" in record else FORMATS
    found = next((one for one in candidates if one.recognises(record)), None)
    if found is None:
        if earlier:
            check_keys(content, earlier.keys, f"a {earlier.name} record")
        if isinstance(record.get("train"), list):
            raise InputError("the file holds several splits; save each one's list in its own file")
        keys = ", ".join(repr(key[:40]) for key in list(record)[:10]) or "none"
        raise InputError(
            f"not a known format: the record's keys are {keys}; "
            "your own dialogues go in 'turns' or 'history'"
        )
    if not found.allows_other_keys:
        check_keys(content, found.keys, f"a {found.name} record")
    if earlier and found is not earlier:
        raise InputError(
            f"this is a {found.name} record, but the file began as {earlier.name}; "
            "keep each format in its own file"
        )
    return found
