"""Contest-style samples in a request: a corpus's records, and what live clients made of them."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from dialogue_kit.corpora.fields import Record, as_record, as_text
from dialogue_kit.corpora.formats import recognise
from dialogue_kit.corpora.text_lines import located
from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Dialogue, Sample, Turn
from dialogue_kit.serving import limits
from dialogue_kit.serving.payloads import REQUEST, values_of

_ENCODED_KEYS = ("goal", "profile", "user_profile", "knowledge", "knowlege")
# A written goal opens with a bracket too: `[1] 寒暄`.
_ENCODED = re.compile(r'\s*(\[\s*[\["\]]|[{"]|null$)')


def samples_of(body: bytes) -> list[Sample]:
    """What `predict` would answer if the body were a file."""
    samples = list(islice(_samples(body), limits.MAX_SAMPLES + 1))
    if len(samples) > limits.MAX_SAMPLES:
        raise limits.Refusal(413, f"a request may have at most {limits.MAX_SAMPLES} samples")
    if not samples:
        raise InputError("the request holds no sample")
    return samples


def background_of(value: Any) -> Background:
    """That of a record, which needs no turns."""
    record = as_record(value, "'scenario'")
    has_turns = any(key in record for key in ("conversation", "turns", "messages"))
    background = _dialogues(record if has_turns else {"history": [], **record})[0].background
    _check_background(background)
    return background


def check_history(history: Sequence[Turn]) -> None:
    if len(history) > limits.MAX_MESSAGES:
        raise InputError(f"a conversation may have at most {limits.MAX_MESSAGES:,} messages")
    for turn in history:
        most = limits.MAX_BOT_CHARACTERS if turn.is_bot else limits.MAX_USER_CHARACTERS
        if len(turn.text) > most:
            raise InputError(f"a message may have at most {most:,} characters")
    if sum(len(turn.text) for turn in history) > limits.MAX_HISTORY_CHARACTERS:
        raise InputError(
            f"a conversation may have at most {limits.MAX_HISTORY_CHARACTERS:,} characters in all"
        )


def _check_background(background: Background) -> None:
    items = [*background.knowledge, *background.profile]
    if len(items) > limits.MAX_BACKGROUND_ITEMS:
        raise InputError(
            f"knowledge and profile may have at most {limits.MAX_BACKGROUND_ITEMS:,} items in all"
        )
    goals = [(goal.type, goal.topic, *goal.entities) for goal in background.goals]
    size = len(background.situation) + sum(len(text) for item in (*items, *goals) for text in item)
    if size > limits.MAX_BACKGROUND_CHARACTERS:
        raise InputError(
            "knowledge, profile, goals and situation may have at most"
            f" {limits.MAX_BACKGROUND_CHARACTERS:,} characters in all"
        )


def _samples(body: bytes) -> Iterator[Sample]:
    for line, value in values_of(body):
        with located(REQUEST, line):
            for dialogue in _dialogues(as_record(value, "a sample")):
                _check_background(dialogue.background)
                check_history(dialogue.turns)
                yield from dialogue.samples()


def _dialogues(record: Record) -> list[Dialogue]:
    if "history" in record:
        record = _as_in_a_file(record)
    return recognise(record, None).read(record)


def _as_in_a_file(sent: Record) -> Record:
    decoded = {key: _decoded(key, value) for key, value in sent.items()}
    record = {key: value for key, value in decoded.items() if not _is_empty(value)}
    # The contest's own description of a request has this spelling.
    if "knowlege" in record and "knowledge" not in record:
        record["knowledge"] = record.pop("knowlege")
    # In a file, `user_profile` marks a DuRecDial record, which must have a goal.
    if "user_profile" in record and not {"goal", "profile"} & record.keys():
        record["profile"] = record.pop("user_profile")
    return {"history": [], **record}


def _decoded(key: str, value: Any) -> Any:
    if not (key in _ENCODED_KEYS and isinstance(value, str) and _ENCODED.match(value)):
        return value
    text = as_text(value, repr(key))
    try:
        [(_, decoded)] = values_of(f"[{text}]".encode())
    except (InputError, ValueError):
        raise InputError(f"{key!r} is text that opens as JSON, but is not valid JSON") from None
    return decoded


def _is_empty(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_is_empty, value))
    return not value.strip() if isinstance(value, str) else value in (None, {})
