"""Reading triples from tables, JSON and corpora. docs/graphs.md describes the formats."""

import csv
import json
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any

from dialogue_kit.console import say
from dialogue_kit.corpora import describe, read_dialogues
from dialogue_kit.corpora.fields import as_triple, as_value, wrong_type
from dialogue_kit.corpora.formats import FORMATS
from dialogue_kit.corpora.lines import Number, read_values
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines
from dialogue_kit.records import Fact
from dialogue_kit.text import has_han, is_unsegmented, unsegment
from pk_chat.graph.names import name_key
from pk_chat.graph.staging import Staging

_PARTS = ("subject", "predicate", "object")

_HEADINGS = {
    "subject": "subject subj s head h source from entity entity1 name "
    "主语 主体 实体 实体1 头实体 名称",
    "predicate": "predicate pred p relation relationship rel r property attribute attrname "
    "谓语 谓词 关系 属性",
    "object": "object obj o tail t target to value entity2 attrvalue "
    "宾语 客体 实体2 尾实体 属性值 值",
    "subject_id": "subjectid headid sourceid entityid",
    "object_id": "objectid tailid targetid",
}
_ROLES = {
    name_key(heading): role for role, headings in _HEADINGS.items() for heading in headings.split()
}
_EXPECTED = "subject, predicate and object, and optionally subject_id and object_id"


def _role_of(heading: str) -> str | None:
    return _ROLES.get(re.sub("[-_\ufeff]", "", name_key(heading)))


class _Columns:
    """Stages rows that have these headings. `kind` is what a message calls one."""

    def __init__(self, headings: Sequence[str], kind: str) -> None:
        places: dict[str, int] = {}
        self._unknown: dict[int, str] = {}
        for place, heading in enumerate(headings):
            role = _role_of(heading)
            if role in places:
                raise InputError(f"two {kind}s hold the {role}; the second is {heading!r}")
            if role:
                places[role] = place
            elif heading:
                self._unknown[place] = f"value of the unknown {kind} {heading[:40]!r}"
        if missing := [part for part in _PARTS if part not in places]:
            raise InputError(f"no {kind} holds the {missing[0]}; the {kind}s are {_EXPECTED}")
        self._subject, self._predicate, self._object = (places[part] for part in _PARTS)
        self._subject_id, self._object_id = places.get("subject_id"), places.get("object_id")
        self._used = frozenset(places.values())
        self._width = max(self._used) + 1
        self._has_gaps = len(self._used) < self._width

    def stage(self, cells: Sequence[str], staging: Staging) -> None:
        if len(cells) != self._width or self._has_gaps:
            self._check_other_cells(cells, staging)
        # A name pasted from a web page must be the same entity as that name typed.
        name = cells[self._subject].replace("\xa0", " ")
        predicate = cells[self._predicate].replace("\xa0", " ")
        if not name or not predicate:
            raise InputError(f"the {'predicate' if name else 'subject'} is blank")
        # The name is part of the identity, so that two files can each number their nodes from 1.
        if self._subject_id is not None and cells[self._subject_id]:
            subject = staging.node(f"id {cells[self._subject_id]!r} {name}", name)
        else:
            subject = staging.named(name)
        value = cells[self._object].replace("\xa0", " ")
        if self._object_id is None or not cells[self._object_id]:
            staging.add(subject, predicate, value)
        elif value:
            target = staging.node(f"id {cells[self._object_id]!r} {value}", value)
            staging.add(subject, predicate, target)
        else:
            raise InputError("the object has an id, but its name is blank")

    def _check_other_cells(self, cells: Sequence[str], staging: Staging) -> None:
        if len(cells) < self._width:
            raise InputError(f"expected {self._width} fields, but found {len(cells)}")
        for place, cell in enumerate(cells):
            if cell and place in self._unknown:
                staging.skipped[self._unknown[place]] += 1
            elif cell and place not in self._used:
                raise InputError(
                    f"field {place + 1}, {cell[:40]!r}, is no part of the triple; "
                    "remove it, or quote the value that it belongs to"
                )


# --- CSV and TSV, as spreadsheets save them and people type them

Row = tuple[int, list[str]]

# In order of preference: a value is least likely to hold the first.
_SEPARATORS = "\t,;|"
_SAMPLE_ROWS = 50
# PLATO's corpora can have three columns too.
_DIALOGUE_MARK = re.compile(r"__eou__|^\d+ your persona:")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_OPEN_CELL = re.compile(r'"(?:[^"]|"")*+')
_CELL = re.compile(r'("(?:[^"]|"")*+"(?=\t)|[^\t]*)\t')
_CELL_END = re.compile(r'\t|(?<!")"(?:"")*+$')
_MAX_CELL_LINES = 1000


def read_table(path: Path, staging: Staging) -> None:
    samples = {separator: _sample(path, separator) for separator in _SEPARATORS}
    separator = _choose_separator(path, samples)
    sample = samples[separator]
    header_line, headings = _find_header(sample) or (0, [])
    try:
        columns = _Columns(headings or _PARTS, "column")
    except InputError as error:
        raise InputError(f"{path}:{header_line}: {error}") from None
    if any(_DIALOGUE_MARK.search(cell) for _, cells in sample for cell in cells):
        raise InputError(f"{path}: these are dialogues as text, which hold no triples")
    if sample and not headings:
        _check_first_row(path, *sample[0])
    for number, cells in _rows(path, separator):
        if number < header_line:
            if sum(map(bool, cells)) >= len(_PARTS):
                raise InputError(
                    f"{path}:{number}: this could be a title or a triple; "
                    f"remove it, or move it below the header on line {header_line}"
                )
            staging.skipped["line above the header"] += 1
        # A header may come again where files were joined.
        elif cells != headings:
            try:
                columns.stage(cells, staging)
            except InputError as error:
                raise InputError(f"{path}:{number}: {error}") from None


def _rows(path: Path, separator: str) -> Iterator[Row]:
    """The rows that are not blank, each with the line that it starts on."""
    # Joining files that Windows saved leaves byte order marks at the start of lines.
    lines = (line.lstrip("\ufeff") + "\n" for _, line in read_lines(path))
    if separator == "\t":
        return _tab_rows(lines)
    return _quoted_rows(path, lines, separator)


def _tab_rows(lines: Iterator[str]) -> Iterator[Row]:
    # Dumps leave quotation marks bare ("Weird Al" Yankovic), which `csv` would misread.
    numbered = enumerate(lines, 1)
    ahead: deque[tuple[int, str]] = deque()
    while row := (ahead.popleft() if ahead else next(numbered, None)):
        number, line = row
        if '"' in line:
            while _OPEN_CELL.fullmatch(line.rpartition("\t")[2]):
                if not (rest := _rest_of_cell(numbered, ahead)):
                    break
                line += rest
            cells = line.split("\t")
            # A triple's own tabs are never taken for part of a value.
            if len(cells) > len(_PARTS):
                cells = _CELL.findall(line.rstrip("\n") + "\t")
            cells = [_unquote(cell.strip()) for cell in cells]
        else:
            cells = list(map(str.strip, line.split("\t")))
        if any(cells):
            yield number, cells


def _rest_of_cell(lines: Iterator[tuple[int, str]], ahead: deque[tuple[int, str]]) -> str:
    """The lines that close a spreadsheet's quoted cell. Others stay in `ahead`, to be rows."""
    # A row has a tab or is an error, so no triple is lost among lines that have none.
    while len(ahead) < _MAX_CELL_LINES and not (ahead and _CELL_END.search(ahead[-1][1])):
        if not (following := next(lines, None)):
            break
        ahead.append(following)
    rest = "".join(line for _, line in ahead)
    if not _QUOTED.fullmatch('"' + rest.partition("\t")[0].rstrip("\n")):
        return ""
    ahead.clear()
    return rest


def _unquote(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"').strip() if quoted else cell


def _quoted_rows(path: Path, lines: Iterator[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            if any(cells):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}:{number}: not valid CSV: {error}; check the row's quotation marks"
        ) from None


def _sample(path: Path, separator: str) -> list[Row]:
    rows: list[Row] = []
    # Under the wrong separator an error means nothing, and under the right one it comes again.
    with suppress(InputError):
        rows.extend(islice(_rows(path, separator), _SAMPLE_ROWS))
    return rows


def _choose_separator(path: Path, samples: dict[str, list[Row]]) -> str:
    for separator, sample in samples.items():
        if _find_header(sample):
            return separator
    triples = {
        separator: sum(len(cells) >= len(_PARTS) for _, cells in sample)
        for separator, sample in samples.items()
    }
    best, *rivals = (each for each in _SEPARATORS if triples[each] == max(triples.values()))
    if not triples[best]:
        return "\t" if path.suffix.lower() == ".tsv" else ","
    if rivals and best != "\t":
        raise InputError(
            f"{path}:{samples[best][0][0]}: the separator could be {best!r} or {rivals[0]!r}; "
            "add a header of subject, predicate and object"
        )
    return best


def _find_header(sample: list[Row]) -> Row | None:
    return next((row for row in sample if set(map(_role_of, row[1])).issuperset(_PARTS)), None)


def _check_first_row(path: Path, number: int, cells: list[str]) -> None:
    # One letter proves nothing, and nor does a predicate such as "name" on its own.
    are_headings = [len(cell) > 1 and _role_of(cell) is not None for cell in cells]
    if are_headings[0] or sum(are_headings) > 1:
        raise InputError(
            f"{path}:{number}: this looks like a header, but not of triples; give each fact "
            "its own row, under the headings subject, predicate and object"
        )
    say(f"No header found, so line {number} is read as a triple: {' | '.join(cells)[:200]}")


# --- JSON Lines, JSON arrays and KdConv's knowledge base

# Objects become tuples of pairs, so that a repeated key is seen.
_LINE_DECODER = json.JSONDecoder(object_pairs_hook=tuple, parse_int=Number, parse_float=Number)
_CORPUS_KEYS = {key for each in FORMATS for key in each.keys} - {"name"}


def read_json(path: Path, staging: Staging, opening: str) -> None:
    """`opening` is the file's first line that is not blank."""
    stage: Callable[[Any, Staging], None]
    if _is_one_triple(opening):
        values, stage = _line_values(path), _stage_triple
    else:
        first = next((value for _, value in _document_values(path)), None)
        record = first if isinstance(first, dict) else {}
        if _CORPUS_KEYS.intersection(key.strip().lower() for key in record):
            _read_corpus(path, staging)
            return
        is_knowledge_base = any(isinstance(member, list) for member in record.values())
        values = _document_values(path)
        stage = _stage_entities if is_knowledge_base else _stage_triple
    for number, value in values:
        try:
            stage(value, staging)
        except InputError as error:
            raise InputError(f"{path}:{number}: {error}") from None


def _is_one_triple(line: str) -> bool:
    try:
        value = _LINE_DECODER.decode(line)
    except (ValueError, RecursionError):
        return False
    if isinstance(value, tuple):
        return {_role_of(key) for key, _ in value}.issuperset(_PARTS)
    return isinstance(value, list) and bool(value) and not isinstance(value[0], list | tuple)


def _document_values(path: Path) -> Iterator[tuple[int, Any]]:
    return read_values(path, dropwhile(lambda line: not line[1].strip(), read_lines(path)))


def _line_values(path: Path) -> Iterator[tuple[int, Any]]:
    # `read_values` would take lines that are arrays for one document, and hold it whole.
    for number, line in read_lines(path):
        if text := line.lstrip("\ufeff").strip():
            try:
                yield number, _LINE_DECODER.decode(text)
            except json.JSONDecodeError as error:
                cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
                raise InputError(f"{path}:{number}: not valid JSON: {cause}") from None
            except RecursionError:
                raise InputError(f"{path}:{number}: the JSON is nested too deeply") from None


def _stage_triple(value: Any, staging: Staging) -> None:
    if isinstance(value, dict | tuple):
        pairs = value.items() if isinstance(value, dict) else value
    elif isinstance(value, list) and len(value) == len(_PARTS):
        pairs = tuple(zip(_PARTS, value, strict=True))
    else:
        raise InputError("a triple must be an object, or a list of three parts")
    columns = _columns(tuple(key for key, _ in pairs))
    columns.stage([_cell(key, part) for key, part in pairs], staging)


def _cell(key: str, part: Any) -> str:
    if isinstance(part, tuple):
        raise wrong_type({}, repr(key), "text")
    if isinstance(part, bool):
        return json.dumps(part)
    return "" if part is None else as_value(part, repr(key))


def _stage_entities(entities: Any, staging: Staging) -> None:
    if not isinstance(entities, dict):
        raise wrong_type(entities, "a knowledge base", "an object")
    for entity, triples in entities.items():
        if not isinstance(triples, list):
            raise wrong_type(triples, repr(entity[:40]), "a list of triples")
        for number, triple in enumerate(triples, 1):
            try:
                _columns(_PARTS).stage(as_triple(triple, "a triple"), staging)
            except InputError as error:
                raise InputError(f"item {number} of {entity[:40]!r}: {error}") from None


@lru_cache(maxsize=64)
def _columns(keys: tuple[str, ...]) -> _Columns:
    return _Columns(keys, "key")


# --- The knowledge that a corpus gives with its dialogues

_SAMPLE_DIALOGUES = 200


def _read_corpus(path: Path, staging: Staging) -> None:
    # GA-Dialogue heads scenarios about different things by one name, such as table1-1.png.
    has_namesakes = describe(path)["format"] == "ga_dialogue"
    is_segmented = _is_segmented(path)
    for dialogue in read_dialogues(path):
        facts = dialogue.background.knowledge
        if is_segmented:
            facts = tuple(Fact(*map(unsegment, fact)) for fact in facts)
        scenario = repr(sorted(map(tuple, facts))) if has_namesakes else ""
        for name, predicate, value in facts:
            if not name or not predicate:
                staging.skipped["knowledge without a subject or a predicate"] += 1
            elif has_namesakes:
                staging.add(staging.node(f"scenario {name!r} {scenario}", name), predicate, value)
            else:
                staging.add(staging.named(name), predicate, value)


def _is_segmented(path: Path) -> bool:
    dialogues = islice(read_dialogues(path), _SAMPLE_DIALOGUES)
    turns = [turn.text for dialogue in dialogues for turn in dialogue.known_turns]
    return any(map(has_han, turns)) and not is_unsegmented(turns)
