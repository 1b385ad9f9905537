"""What the formats that are lines of text, not JSON, share."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from dialogue_kit.corpora.fields import MAX_TURNS, as_filled_text, as_list
from dialogue_kit.errors import InputError

NumberedLines = Iterable[tuple[int, str]]

END_OF_UTTERANCE = re.compile("__eou__", re.IGNORECASE)
# Joining files that Windows saved leaves one at the start of each.
_BYTE_ORDER_MARK = "\ufeff"


def is_blank(line: str) -> bool:
    return not line.replace(_BYTE_ORDER_MARK, "").strip()


def filled_lines(lines: NumberedLines) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. Tabs at either end stay, since they part empty columns."""
    for number, line in lines:
        if not is_blank(line):
            yield number, line.lstrip(_BYTE_ORDER_MARK)


@contextmanager
def located(path: Path, line: int) -> Iterator[None]:
    """Put the file and the line before the message of an `InputError` from the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}:{line}: {error}") from None


def split_utterances(text: str, name: str) -> list[str]:
    """The utterances that `__eou__` parts or ends. A blank one would swap the later roles."""
    parts = END_OF_UTTERANCE.split(text)
    if not parts[-1].strip():
        parts.pop()
    return [
        as_filled_text(part, f"utterance {number} of {name}")
        for number, part in enumerate(as_list(parts, name, MAX_TURNS), 1)
    ]
