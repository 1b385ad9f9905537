"""PLATO's tab-separated form, and PK-Chat's with two more columns. Each line is a request."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dialogue_kit.corpora.fields import as_facts, request, split_utterances
from dialogue_kit.corpora.lines import END_OF_UTTERANCE, NumberedLines, located
from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Dialogue, Probe

_COLUMNS = {
    2: ("history", "reply"),
    3: ("knowledge", "history", "reply"),
    5: ("knowledge", "history", "reply", "stay", "switch"),
}
_HEADINGS = {
    **{name: name for name in _COLUMNS[5]},
    **dict.fromkeys(("persona", "facts", "知识"), "knowledge"),
    **dict.fromkeys(("context", "src", "source", "input", "question", "历史"), "history"),
    **dict.fromkeys(("response", "tgt", "target", "output", "answer", "回复"), "reply"),
}
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_NEEDS_QUOTES = re.compile('[",]|__eou__', re.IGNORECASE)


def opens(line: str, following: str) -> bool:
    return "\t" in line.rstrip()


def is_marked(line: str) -> bool:
    return "\t" in line and bool(END_OF_UTTERANCE.search(line) or _headings(_cells(line)))


def without_title(opening: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """A file's first lines, less any title. Only a header shows for sure where a title ends."""
    for index, (_, line) in enumerate(opening):
        cells = _cells(line.lstrip("\ufeff"))
        if _headings(cells):
            return opening[index:]
        if any(cells[1:]) or END_OF_UTTERANCE.search(line):
            break
    return opening


def read_text(path: Path, lines: NumberedLines) -> Iterator[Dialogue]:
    columns: tuple[str, ...] = ()
    for number, line in lines:
        cells = _cells(line)
        with located(path, number):
            columns = columns or _columns_of(cells)
            # Joined files repeat their header.
            if _is_header(cells, columns):
                continue
            dialogue = _request(_by_column(cells, columns))
        yield dialogue


def _cells(line: str) -> list[str]:
    """The corpora quote nothing, so only the quoting that a spreadsheet would add is undone."""
    cells = [cell.strip() for cell in line.split("\t")]
    quotes_all = all(_QUOTED.fullmatch(cell) for cell in cells if cell)
    return [
        cell[1:-1].replace('""', '"').strip()
        if _QUOTED.fullmatch(cell)
        # Tokenised speech has a space after its opening quotation mark.
        and (quotes_all or (cell[1] != " " and _NEEDS_QUOTES.search(cell[1:-1])))
        else cell
        for cell in cells
    ]


def _columns_of(cells: list[str]) -> tuple[str, ...]:
    headings = _headings(cells)
    if sorted(headings) in map(sorted, _COLUMNS.values()):
        return headings
    for width in sorted(_COLUMNS, reverse=True):
        if width <= len(cells) and not any(cells[width:]):
            return _COLUMNS[width]
    layouts = "; or ".join(", ".join(columns) for columns in _COLUMNS.values())
    raise InputError(f"the line has {len(cells)} columns, but PLATO's form has {layouts}")


def _headings(cells: list[str]) -> tuple[str, ...]:
    """The columns that a header names; none if the line is not one."""
    names = [re.sub(r"[ _-]utterances?$", "", cell.lower()) for cell in cells if cell]
    if sum(name in _HEADINGS for name in names) < 2:
        return ()
    return tuple(_HEADINGS.get(name, name[:40]) for name in names)


def _is_header(cells: list[str], columns: tuple[str, ...]) -> bool:
    headings = _headings(cells)
    if headings and headings != columns:
        raise InputError(
            f"the header names {', '.join(headings[:10])}, "
            f"but the columns must be {', '.join(columns)}"
        )
    return bool(headings)


def _by_column(cells: list[str], columns: tuple[str, ...]) -> dict[str, str]:
    if len(cells) < len(columns) or any(cells[len(columns) :]):
        raise InputError(
            f"expected {len(columns)} columns parted by tabs, as on the first line "
            f"({', '.join(columns)}), but found {len(cells)}"
        )
    return dict(zip(columns, cells, strict=False))


def _request(row: dict[str, str]) -> Dialogue:
    replies = split_utterances(row["reply"], "the reply")
    place = f"column {list(row).index('reply') + 1}, the reply,"
    if not replies:
        raise InputError(f"{place} is blank; a tab at the end of a line starts a column")
    if len(replies) > 1:
        raise InputError(f"{place} holds __eou__; the columns are {', '.join(row)}")
    sentences = END_OF_UTTERANCE.split(row.get("knowledge", ""))
    background = Background(knowledge=as_facts(sentences, "the knowledge"))
    history = split_utterances(row["history"], "the history")
    probes = tuple(
        Probe(text, switches=column == "switch")
        for column in ("stay", "switch")
        for text in split_utterances(row.get(column, ""), f"the {column} column")
    )
    return replace(request(background, history, replies[0]), probes=probes)
