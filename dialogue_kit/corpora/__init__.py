"""Read any supported corpus into `Dialogue`s. docs/data.md describes the formats."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dialogue_kit.corpora.fields import as_record
from dialogue_kit.corpora.formats import Format, recognise
from dialogue_kit.corpora.json_values import read_values
from dialogue_kit.errors import InputError
from dialogue_kit.records import Dialogue

__all__ = ["describe", "read_dialogues"]


def read_dialogues(path: Path) -> Iterator[Dialogue]:
    """A file's dialogues in order. Bad input raises `InputError` when it is reached."""
    for _, dialogues in _read_records(path):
        yield from dialogues


def describe(path: Path) -> dict[str, Any]:
    """A file's format, and how many dialogues and samples it holds.

    A conversation that is read once for each speaker counts as one dialogue.
    """
    description: dict[str, Any] = {"format": "", "dialogues": 0, "samples": 0}
    for file_format, dialogues in _read_records(path):
        description["format"] = file_format.name
        description["dialogues"] += 1
        description["samples"] += sum(1 for dialogue in dialogues for _ in dialogue.samples())
    return description


def _read_records(path: Path) -> Iterator[tuple[Format, list[Dialogue]]]:
    file_format = None
    for line, value in read_values(path):
        try:
            record = as_record(value, "a record")
            file_format = recognise(record, file_format)
            dialogues = file_format.read(record)
        except InputError as error:
            raise InputError(f"{path}:{line}: {error}") from None
        yield file_format, dialogues
    if file_format is None:
        raise InputError(f"{path}:1: the file holds no dialogues")
