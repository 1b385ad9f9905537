"""Tables with a request in each row: the forms of PLATO, PK-Chat and Knover, and FAQs."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from dialogue_kit.corpora.fields import (
    as_facts,
    as_filled_text,
    note_unread,
    request,
    split_utterances,
)
from dialogue_kit.corpora.lines import END_OF_UTTERANCE, NumberedLines, located
from dialogue_kit.corpora.tables import (
    column_roles,
    header_delimiter,
    is_header,
    is_heading,
    read_rows,
    split_cells,
)
from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Dialogue, Probe, Turn

# The columns of a file that has no header, by their number.
_COLUMNS = {
    2: ["history", "reply"],
    3: ["knowledge", "history", "reply"],
    5: ["knowledge", "history", "reply", "stay", "switch"],
}
_NAME_THE_COLUMNS = "name the columns in a header, such as question and answer"
_ROWS_CHECKED = 10

# Knover parts items with [SEP], may end a turn with its speaker's number, of which the bot's is 0,
# and puts a persona before the turns.
_KNOVER_SEPARATOR = "[SEP]"
_KNOVER_SPEAKER = re.compile(r"\x01(\d+)\s*$")
_KNOVER_PERSONA = re.compile(r"your persona\s*:", re.IGNORECASE)


def opens(line: str, following: str) -> bool:
    return "\t" in line.rstrip() or is_header([line.strip()])


def opens_table(line: str, following: str) -> bool:
    """Whether the line is a header other than PLATO's or Knover's."""
    delimiter = header_delimiter(line)
    if delimiter == "\t":
        return "question" in column_roles(split_cells(line, delimiter))
    return delimiter is not None


def is_marked(line: str) -> bool:
    has_separator = END_OF_UTTERANCE.search(line) or _KNOVER_SEPARATOR in line
    return bool(("\t" in line and has_separator) or header_delimiter(line))


def read_text(path: Path, lines: NumberedLines) -> Iterator[Dialogue]:
    lines = iter(lines)
    first = next(lines)
    delimiter = header_delimiter(first[1])
    columns: list[str] = []
    for index, (number, cells) in enumerate(
        read_rows(path, chain([first], lines), delimiter or "\t")
    ):
        with located(path, number):
            if not columns:
                columns = _named_columns(path, cells) if delimiter else _unnamed_columns(cells)
            # Joined files repeat their header.
            if _repeats_header(cells, columns):
                continue
            row = _by_column(cells, columns)
            if not delimiter and index < _ROWS_CHECKED:
                _check_order(row)
            dialogue = _request(row, columns)
        yield dialogue


def _named_columns(path: Path, cells: list[str]) -> list[str]:
    cells = _trim(cells)
    roles = column_roles(cells)
    for kind in (("question", "history"), ("reply",), ("knowledge",), ("stay",), ("switch",)):
        named = [cell for cell, role in zip(cells, roles, strict=True) if role in kind]
        if len(named) > 1:
            raise InputError(f"{named[0]!r} and {named[1]!r} both name the {kind[0]}; rename one")
    if "question" not in roles and "history" not in roles:
        raise InputError(f"the header has no question column; {_NAME_THE_COLUMNS}")
    # Without replies the rows are requests to answer, unless another column may hold them.
    if "reply" not in roles and not all(roles):
        raise InputError(f"the header has no reply column; {_NAME_THE_COLUMNS}")
    for place, (cell, role) in enumerate(zip(cells, roles, strict=True), 1):
        if not role:
            note_unread(path, f"column {cell[:40]!r}" if cell else f"column {place}")
    return roles


def _unnamed_columns(cells: list[str]) -> list[str]:
    if heading := next(filter(is_heading, cells), None):
        raise InputError(
            f"{heading!r} looks like a heading, but no other cell does; {_NAME_THE_COLUMNS}"
        )
    for width in sorted(_COLUMNS, reverse=True):
        if width <= len(cells) and not any(cells[width:]):
            return _COLUMNS[width]
    layouts = "; or ".join(", ".join(columns) for columns in _COLUMNS.values())
    raise InputError(
        f"the line has {len(cells)} columns, but PLATO's form has {layouts}; "
        f"otherwise, {_NAME_THE_COLUMNS}"
    )


def _repeats_header(cells: list[str], columns: list[str]) -> bool:
    if not is_header(cells):
        return False
    roles = column_roles(_trim(cells))
    if roles != columns:
        raise InputError(
            f"the header names {_list_columns(roles)}, "
            f"but the columns must be {_list_columns(columns)}"
        )
    return True


def _check_order(row: dict[str, str]) -> None:
    """A question, its answer and a category have as many columns as PLATO's form."""
    first = row.get("knowledge", "")
    if first.endswith(("?", "？")) and not END_OF_UTTERANCE.search(first + row["history"]):
        raise InputError(
            "the first column holds a question, but without a header the columns are "
            f"{', '.join(row)}; {_NAME_THE_COLUMNS}"
        )


def _by_column(cells: list[str], columns: list[str]) -> dict[str, str]:
    if len(cells) < len(_trim(columns)) or any(cells[len(columns) :]):
        raise InputError(
            f"expected {len(columns)} columns, as on the first line ({_list_columns(columns)}), "
            f"but found {len(cells)}"
        )
    return {
        column: cell.replace(_KNOVER_SEPARATOR, END_OF_UTTERANCE.pattern)
        for column, cell in zip(columns, cells, strict=False)
        if column
    }


def _trim(cells: list[str]) -> list[str]:
    """Without the blanks at the end."""
    return cells[: max((place for place, cell in enumerate(cells, 1) if cell), default=0)]


def _list_columns(columns: list[str]) -> str:
    return ", ".join(column or "other" for column in columns[:10])


def _request(row: dict[str, str], columns: list[str]) -> Dialogue:
    reply = _reply(row["reply"], columns) if "reply" in row else ""
    if row.get("question") == "":
        raise InputError(f"column {columns.index('question') + 1}, the question, is blank")
    sentences = END_OF_UTTERANCE.split(row.get("knowledge", ""))
    history = split_utterances(row.get("question") or row["history"], "the history")
    while history and (persona := _KNOVER_PERSONA.match(history[0])):
        sentences.append(history.pop(0)[persona.end() :])
    background = Background(knowledge=as_facts(sentences, "the knowledge"))
    dialogue = request(background, history, reply)
    probes = tuple(
        Probe(text, switches=column == "switch")
        for column in ("stay", "switch")
        for text in split_utterances(row.get(column, ""), f"the {column} column")
    )
    return replace(dialogue, turns=tuple(map(_with_speaker, dialogue.turns)), probes=probes)


def _reply(cell: str, columns: list[str]) -> str:
    replies = split_utterances(_KNOVER_SPEAKER.sub("", cell), "the reply")
    place = f"column {columns.index('reply') + 1}, the reply,"
    if not replies:
        raise InputError(f"{place} is blank; a delimiter at the end of a line starts a column")
    if len(replies) > 1:
        raise InputError(
            f"{place} holds __eou__ or [SEP]; the columns are {_list_columns(columns)}"
        )
    return replies[0]


def _with_speaker(turn: Turn) -> Turn:
    speaker = _KNOVER_SPEAKER.search(turn.text)
    if not speaker:
        return turn
    return Turn(as_filled_text(turn.text[: speaker.start()], "a turn"), is_bot=speaker[1] == "0")
