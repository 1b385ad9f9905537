"""Read any supported corpus into `Dialogue`s. docs/data.md describes the formats."""

from collections.abc import Iterator
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any

from dialogue_kit.corpora.fields import note_unread
from dialogue_kit.corpora.formats import ARRAY_RECORD, recognise, to_record, unread_keys
from dialogue_kit.corpora.lines import filled_lines, is_blank, located, read_values
from dialogue_kit.corpora.tables import without_title
from dialogue_kit.corpora.text_formats import OPENING_LINES, opens_json, recognise_text
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines
from dialogue_kit.records import Dialogue

__all__ = ["describe", "read_dialogues", "read_records"]


def read_dialogues(path: Path) -> Iterator[Dialogue]:
    """A file's dialogues in order. Bad input raises `InputError` when it is reached."""
    for _, dialogues in read_records(path):
        yield from dialogues


def describe(path: Path) -> dict[str, Any]:
    """A file's format, and how many dialogues and samples it holds.

    A conversation that is read once for each speaker counts as one dialogue.
    """
    description: dict[str, Any] = {"format": "", "dialogues": 0, "samples": 0}
    for format_name, dialogues in read_records(path):
        description["format"] = format_name
        description["dialogues"] += 1
        description["samples"] += sum(1 for dialogue in dialogues for _ in dialogue.samples())
    return description


def read_records(path: Path) -> Iterator[tuple[str, list[Dialogue]]]:
    """Each record's format and dialogues: one, or a persona conversation from both sides."""
    is_empty = True
    for record in _read_text_or_json(path):
        is_empty = False
        yield record
    if is_empty:
        raise InputError(f"{path}:1: the file holds no dialogues")


def _read_text_or_json(path: Path) -> Iterator[tuple[str, list[Dialogue]]]:
    # The file is opened once, so that it may be a pipe.
    lines = dropwhile(lambda numbered: is_blank(numbered[1]), read_lines(path))
    opening = list(islice(lines, 1))
    if not opening:
        return
    if not opens_json(opening[0][1]):
        opening = without_title([*opening, *islice(lines, OPENING_LINES - 1)])
    text_format = recognise_text(path, list(filled_lines(opening)))
    if text_format is None:
        yield from _read_json(path, chain(opening, lines))
        return
    for dialogue in text_format.read(path, filled_lines(chain(opening, lines))):
        yield text_format.name, [dialogue]


def _read_json(
    path: Path, lines: Iterator[tuple[int, str]]
) -> Iterator[tuple[str, list[Dialogue]]]:
    file_format = None
    for line, value in read_values(path, lines, array_record=ARRAY_RECORD):
        with located(path, line):
            record = to_record(value)
            file_format = recognise(record, file_format)
            dialogues = file_format.read(record)
        for key in unread_keys(record, file_format):
            note_unread(path, f"the key {key[:40]!r}")
        yield file_format.name, dialogues
