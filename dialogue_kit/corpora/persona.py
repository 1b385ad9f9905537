"""LIC 2021 persona chat: conversations between p1 and p2, and requests with the bot's persona."""

import re

from dialogue_kit.corpora.fields import Record, as_filled_text, as_profile, check_keys
from dialogue_kit.corpora.turns import request, response_of, utterances_of
from dialogue_kit.records import Background, Dialogue, Turn

_CONVERSATION_KEYS = ("p1_persona", "p2_persona", "conversation")
_REQUEST_KEYS = ("profile", "history", "response")
KEYS = (*_CONVERSATION_KEYS, *_REQUEST_KEYS)

_SPEAKER = re.compile(r"p\s*([12])\s*[:：]\s*", re.IGNORECASE)


def recognises(record: Record) -> bool:
    if "p1_persona" in record or "p2_persona" in record or record.get("subtrack") == "persona":
        return True
    profile = record.get("profile")
    return isinstance(profile, dict) and any(key.lower().startswith("persona_") for key in profile)


def read(record: Record) -> list[Dialogue]:
    # Each form must refuse the other's keys, or their personas would be lost.
    form_keys = _REQUEST_KEYS if "history" in record else _CONVERSATION_KEYS
    check_keys({key: record[key] for key in KEYS if key in record}, form_keys, "this record")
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
