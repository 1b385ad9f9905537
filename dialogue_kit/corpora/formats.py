"""Which format a JSON record is in. To add one, write a module like duconv.py and list it here."""

from collections.abc import Callable
from dataclasses import dataclass

from dialogue_kit.corpora import (
    chitchat,
    dailydialog,
    duconv,
    durecdial,
    durecdial2,
    ga_dialogue,
    kdconv,
    persona,
    plain,
)
from dialogue_kit.corpora.fields import Record, check_keys, unknown_keys
from dialogue_kit.errors import InputError
from dialogue_kit.records import Dialogue

# Bookkeeping that any record may carry, and that says nothing about the conversation.
_IGNORED_KEYS = ("id", "subtrack", "lurker")


@dataclass(frozen=True)
class Format:
    name: str
    keys: tuple[str, ...]
    recognises: Callable[[Record], bool]
    read: Callable[[Record], list[Dialogue]]


# The first to recognise a record has it, so the more particular come first.
_PLAIN = Format("plain", plain.KEYS, plain.recognises, plain.read)
FORMATS = (
    Format("durecdial2", durecdial2.KEYS, durecdial2.recognises, durecdial2.read),
    Format("duconv", duconv.KEYS, duconv.recognises, duconv.read),
    Format("durecdial", durecdial.KEYS, durecdial.recognises, durecdial.read),
    Format("persona", persona.KEYS, persona.recognises, persona.read),
    Format("kdconv", kdconv.KEYS, kdconv.recognises, kdconv.read),
    Format("chitchat", chitchat.KEYS, chitchat.recognises, chitchat.read),
    Format("ga_dialogue", ga_dialogue.KEYS, ga_dialogue.recognises, ga_dialogue.read),
    Format("dailydialog", dailydialog.KEYS, dailydialog.recognises, dailydialog.read),
    _PLAIN,
)


def recognise(record: Record, earlier: Format | None) -> Format:
    """A record's format, which must be that of the file's `earlier` records."""
    content = {key: value for key, value in record.items() if key not in _IGNORED_KEYS}
    if earlier and earlier.recognises(record) and not unknown_keys(content, earlier.keys):
        return earlier
    found = _first_to_recognise(record)
    if found is None:
        if earlier:
            check_keys(content, earlier.keys, f"a {earlier.name} record")
        keys = ", ".join(repr(key[:40]) for key in list(record)[:10]) or "none"
        raise InputError(
            f"not a known format: the record's keys are {keys}; "
            "your own dialogues go in 'turns' or 'history'"
        )
    check_keys(content, found.keys, f"a {found.name} record")
    if earlier and found is not earlier:
        raise InputError(
            f"this is a {found.name} record, but the file began as {earlier.name}; "
            "keep each format in its own file"
        )
    return found


def _first_to_recognise(record: Record) -> Format | None:
    # Only the plain form has `turns`, whatever a misspelt key makes the rest look like.
    if "turns" in record:
        return _PLAIN
    return next((candidate for candidate in FORMATS if candidate.recognises(record)), None)
