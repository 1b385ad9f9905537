"""Reading a request: its limits, its JSON, contest-style samples, and chat messages."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    StrictBool,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from dialogue_kit.corpora.fields import Record, as_record, as_text, as_value, wrong_type
from dialogue_kit.corpora.formats import recognise
from dialogue_kit.corpora.lines import Number, located, read_values
from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Dialogue, Sample, Turn
from dialogue_kit.serving.service import (
    Opening,
    RequestError,
    Service,
    find_scenario,
    fingerprint_scenario,
)
from dialogue_kit.text import MAX_UTTERANCE_CHARACTERS

MAX_BYTES = 4_000_000
MAX_NESTING = 32
MAX_SAMPLES = 256
MAX_MESSAGES = 1_000
MAX_USER_CHARACTERS = MAX_UTTERANCE_CHARACTERS
# A reply may quote a long value, and comes back in the next request.
MAX_BOT_CHARACTERS = 50_000
# The model cannot be interrupted within a sample, and its time grows with each of these.
MAX_HISTORY_CHARACTERS = 100_000
MAX_BACKGROUND_CHARACTERS = 50_000
MAX_BACKGROUND_ITEMS = 1_000

# Stands where a message would name a file.
REQUEST = Path("request")
# White space, and the bytes of a byte order mark.
PADDING = b" \t\r\n\xef\xbb\xbf"

# No byte of a longer UTF-8 character is one of these.
_MARK = re.compile(rb'["\\{}\[\]]')

_ENCODED_KEYS = ("goal", "profile", "user_profile", "knowledge", "knowlege")
# A written goal opens with a bracket too: `[1] 寒暄`.
_ENCODED = re.compile(r'\s*(\[\s*[\["\]]|[{"]|null$)')

# Neither model follows instructions.
_IGNORED_ROLES = ("system", "developer")
# By pydantic's type of error, what the value had to be.
_EXPECTED = {
    "string_type": "text",
    "bool_type": "true or false",
    "list_type": "a list",
    "model_type": "an object",
}
_ITEM_NAMES = {"'messages'": "message", "'content'": "part"}

# Any constraint makes pydantic refuse a lone surrogate, which no reply could be encoded with.
Text = Annotated[str, Field(min_length=0), AfterValidator(str.strip)]


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise RequestError(413, f"a request may have at most {MAX_BYTES:,} bytes")


class Nesting:
    """Follows the brackets of JSON that arrives in parts, reading each byte once."""

    def __init__(self) -> None:
        self.has_closed = False
        self._depth, self._in_text = 0, False
        # Where in the coming part the byte after a backslash is.
        self._escaped = -1

    def read(self, part: bytes) -> None:
        for found in _MARK.finditer(part):
            mark = found[0]
            if found.start() == self._escaped:
                continue
            if mark == b'"':
                self._in_text = not self._in_text
            elif mark == b"\\":
                self._escaped = found.end()
            elif not self._in_text:
                self._depth += 1 if mark in b"{[" else -1
                self.has_closed |= self._depth == 0
                if self._depth > MAX_NESTING:
                    raise RequestError(400, f"JSON may be nested at most {MAX_NESTING} deep")
        self._escaped -= len(part)


def read_json_values(body: bytes) -> Iterator[tuple[int, Any]]:
    """One value, the items of a list, or JSON Lines, each with the line it starts on."""
    Nesting().read(body)
    try:
        text = body.decode()
    except UnicodeDecodeError:
        raise RequestError(400, "a request must be UTF-8") from None
    return read_values(REQUEST, iter([(1, text)]))


def _read_object(body: bytes) -> Record:
    if body.lstrip(PADDING).startswith(b"{"):
        values = read_json_values(body)
        _, value = next(values)
        if next(values, None) is None:
            return as_record(value, "the request")
    raise InputError("the request must be one JSON object")


def parse_samples(body: bytes) -> list[Sample]:
    """What `predict` would answer if the body were a file."""
    samples = list(islice(_samples(body), MAX_SAMPLES + 1))
    if len(samples) > MAX_SAMPLES:
        raise RequestError(413, f"a request may have at most {MAX_SAMPLES} samples")
    if not samples:
        raise InputError("the request holds no sample")
    return samples


def _read_background(value: Any) -> Background:
    """That of a record, which needs no turns."""
    record = as_record(value, "'scenario'")
    has_turns = any(key in record for key in ("conversation", "turns", "messages"))
    background = _dialogues(record if has_turns else {"history": [], **record})[0].background
    _check_background(background)
    return background


def _check_history(history: Sequence[Turn]) -> None:
    if len(history) > MAX_MESSAGES:
        raise InputError(f"a conversation may have at most {MAX_MESSAGES:,} messages")
    for turn in history:
        most = MAX_BOT_CHARACTERS if turn.is_bot else MAX_USER_CHARACTERS
        if len(turn.text) > most:
            raise InputError(f"a message may have at most {most:,} characters")
    if sum(len(turn.text) for turn in history) > MAX_HISTORY_CHARACTERS:
        raise InputError(
            f"a conversation may have at most {MAX_HISTORY_CHARACTERS:,} characters in all"
        )


def _check_background(background: Background) -> None:
    items = [*background.knowledge, *background.profile]
    if len(items) > MAX_BACKGROUND_ITEMS:
        raise InputError(
            f"knowledge and profile may have at most {MAX_BACKGROUND_ITEMS:,} items in all"
        )
    goals = [(goal.type, goal.topic, *goal.entities) for goal in background.goals]
    size = len(background.situation) + sum(len(text) for item in (*items, *goals) for text in item)
    if size > MAX_BACKGROUND_CHARACTERS:
        raise InputError(
            "knowledge, profile, goals and situation may have at most"
            f" {MAX_BACKGROUND_CHARACTERS:,} characters in all"
        )


def _samples(body: bytes) -> Iterator[Sample]:
    for line, value in read_json_values(body):
        with located(REQUEST, line):
            for dialogue in _dialogues(as_record(value, "a sample")):
                _check_background(dialogue.background)
                _check_history(dialogue.turns)
                yield from dialogue.samples()


def _dialogues(record: Record) -> list[Dialogue]:
    if "history" in record:
        record = _normalize_live_record(record)
    return recognise(record, None).read(record)


def _normalize_live_record(sent: Record) -> Record:
    decoded = {key: _decode_field(key, value) for key, value in sent.items()}
    record = {key: value for key, value in decoded.items() if not _is_empty(value)}
    # The contest's own description of a request has this spelling.
    if "knowlege" in record and "knowledge" not in record:
        record["knowledge"] = record.pop("knowlege")
    # In a file, `user_profile` marks a DuRecDial record, which must have a goal.
    if "user_profile" in record and not {"goal", "profile"} & record.keys():
        record["profile"] = record.pop("user_profile")
    return {"history": [], **record}


def _decode_field(key: str, value: Any) -> Any:
    if not (key in _ENCODED_KEYS and isinstance(value, str) and _ENCODED.match(value)):
        return value
    text = as_text(value, repr(key))
    try:
        [(_, decoded)] = read_json_values(f"[{text}]".encode())
    except (InputError, ValueError):
        raise InputError(f"{key!r} is text that opens as JSON, but is not valid JSON") from None
    return decoded


def _is_empty(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_is_empty, value))
    return not value.strip() if isinstance(value, str) else value in (None, {})


class Payload(BaseModel):
    """A JSON object whose keys are read as a corpus's: in any case, and with null for absent."""

    @model_validator(mode="before")
    @classmethod
    def _normalize_keys(cls, value: Any) -> Any:
        return as_record(value, "an object") if isinstance(value, dict) else value

    @classmethod
    def read(cls, body: bytes) -> Self:
        try:
            return cls.model_validate(_read_object(body))
        except ValidationError as error:
            raise _explain(error) from None


class TextPart(Payload):
    type: Literal["text"]
    text: Text


class Message(Payload):
    role: Literal["user", "assistant", "system", "developer"]
    content: Annotated[Text, Field(default=None, validate_default=True)]

    @field_validator("role", mode="before")
    @classmethod
    def _lower_role(cls, role: Any) -> Any:
        return role.strip().lower() if isinstance(role, str) else role

    @field_validator("content", mode="before")
    @classmethod
    def _join_parts(cls, content: Any, info: ValidationInfo) -> Any:
        if info.data.get("role") in _IGNORED_ROLES:
            return ""
        if isinstance(content, list):
            return " ".join(part.text for part in _TEXT_PARTS.validate_python(content))
        return content

    @model_validator(mode="after")
    def _check_not_blank(self) -> Self:
        if self.role == "user" and not self.content:
            raise ValueError("is blank")
        return self


_TEXT_PARTS = TypeAdapter(Annotated[list[TextPart], Field(fail_fast=True)])


class ChatRequest(Payload):
    """A request for the next turn, which carries the whole conversation."""

    messages: list[Message] = Field(max_length=MAX_MESSAGES, fail_fast=True)
    # The number of one of the server's scenarios, or a record like a sample's.
    scenario: Any = "1"
    # That of the scenario when the conversation began.
    fingerprint: Text = ""

    def background(self, service: Service) -> Background:
        opening = self._opening(service.openings)
        if self.fingerprint and self.fingerprint != fingerprint_scenario(service, opening):
            raise RequestError(409, "this conversation began with another run or scenario")
        return opening.background

    def _opening(self, openings: Sequence[Opening]) -> Opening:
        if isinstance(self.scenario, dict):
            return Opening(_read_background(self.scenario))
        if not isinstance(self.scenario, Number | str):
            raise wrong_type(self.scenario, "'scenario'", "a number or an object")
        return find_scenario(openings, as_value(self.scenario, "'scenario'"))

    def history(self) -> list[Turn]:
        history = [
            Turn(message.content, is_bot=message.role == "assistant")
            for message in self.messages
            if message.role not in _IGNORED_ROLES
        ]
        if history and history[-1].is_bot:
            raise InputError("the last message must be the user's")
        _check_history(history)
        return history


class ResponseFormat(Payload):
    type: Literal["text"] = "text"


class StreamOptions(Payload):
    include_usage: StrictBool = False


class CompletionRequest(ChatRequest):
    """Options that only tune a reply are ignored. Those that ask for another shape are refused."""

    n: Any = "1"
    tool_choice: Any = "none"
    response_format: ResponseFormat = ResponseFormat()
    stream: StrictBool = False
    stream_options: StreamOptions = StreamOptions()

    @model_validator(mode="after")
    def _check_one_text_reply(self) -> Self:
        if as_value(self.n, "'n'") != "1":
            raise InputError("'n' must be 1: the same conversation always gets the same reply")
        if self.tool_choice not in ("none", "auto"):
            raise InputError("'tool_choice' must be none or auto: the model calls no tools")
        return self


def _explain(error: ValidationError) -> InputError:
    """The first fault, worded as a corpus's would be: 'role' of message 1 must be text."""
    fault = error.errors()[0]
    names: list[str] = []
    for key in fault["loc"]:
        names.append(f"{_ITEM_NAMES[names.pop()]} {key + 1}" if isinstance(key, int) else repr(key))
    place, details = " of ".join(reversed(names)) or "the request", fault.get("ctx", {})
    if expected := _EXPECTED.get(fault["type"]):
        return wrong_type(fault["input"], place, expected)
    causes = {
        "missing": "is null or missing",
        "literal_error": "must be {expected}",
        "too_long": "has {actual_length:,} items; the limit is {max_length:,}",
        "string_unicode": "holds half of a character (a lone \\ud800-\\udfff escape)",
        "value_error": "{error}",
    }
    cause = causes.get(fault["type"], "is not valid").format(**details)
    return InputError(f"{place} {cause}")
