"""JSON and JSON Lines: triples, records of entities, and knowledge bases that hold either."""

import json
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import dropwhile
from pathlib import Path
from typing import Any

from dialogue_kit.corpora.fields import as_triple
from dialogue_kit.corpora.lines import Number, located, read_values
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines
from pk_chat.graph.readers.corpus import is_dialogue, read_corpus
from pk_chat.graph.readers.entities import name_key_of, stage_members, stage_record, text_of
from pk_chat.graph.readers.headings import PARTS, is_triple_header, role_of, triple_roles
from pk_chat.graph.readers.layouts import AmbiguityError, holds_entities, parse_columns
from pk_chat.graph.readers.networks import is_node_link, stage_node_link
from pk_chat.graph.readers.rows import Row, Table
from pk_chat.graph.readers.tables import TripleColumns
from pk_chat.graph.staging import Staging

_LINE_DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number)


def first_value(path: Path, opening: str) -> Any:
    """The first line's value, or an array's first item. `opening` is the first filled line."""
    return next((value for _, value in _values(path, opening)), None)


def read_lists(path: Path, opening: str) -> Table:
    """Triples as lists, whose order needs the same checks as a table's."""
    return Table(str(path), path.stem, partial(_list_rows, path, opening))


def read_objects(
    path: Path, opening: str, staging: Staging, columns: str | None, prefix: str
) -> None:
    """`columns` gives the roles of the first object's keys, in their order."""
    reader = None
    for number, value in _values(path, opening):
        if not reader and isinstance(value, dict) and is_dialogue(value) and not columns:
            read_corpus(path, staging)
            return
        reader = reader or _Objects(path, staging, columns)
        with located(path, number):
            try:
                reader.stage(value)
            except AmbiguityError as error:
                raise InputError(error.explain(prefix)) from None


class _Objects:
    def __init__(self, path: Path, staging: Staging, columns: str | None) -> None:
        self._path, self._staging = path, staging
        self._given = parse_columns(columns)[0] if columns else []
        self._roles: dict[str, str] = {}
        # Once a record has shown it, a record without it is not taken for something else.
        self._name_key: str | None = None

    def stage(self, value: Any) -> None:
        if is_node_link(value):
            stage_node_link(value, self._path, self._staging)
        elif isinstance(value, dict) and not self._name_key and _is_collection(value):
            self._stage_collection(value)
        else:
            self._stage_item(value)

    def _stage_collection(self, collection: dict[str, Any]) -> None:
        """Entities by name, or lists of triples or records under any key."""
        for key, member in collection.items():
            if isinstance(member, list):
                for number, item in enumerate(member, 1):
                    try:
                        self._stage_item(item)
                    except AmbiguityError:
                        raise
                    except InputError as error:
                        raise InputError(f"item {number} of {key[:40]!r}: {error}") from None
            elif not isinstance(member, dict):
                self._staging.skipped[f"value of the key {key[:40]!r}, beside the lists"] += 1
            elif is_node_link(member) or (len(collection) == 1 and _is_wrapped(member)):
                self.stage(member)
            elif name := text_of(key, "a name"):
                stage_members(self._staging.named(name), member, self._staging)
            else:
                self._staging.skipped["record without a name"] += 1

    def _stage_item(self, item: Any) -> None:
        if isinstance(item, list):
            _columns(PARTS, tuple(self._given) or PARTS).stage(_cells(item), self._staging)
            return
        if not isinstance(item, dict):
            raise InputError("a triple must be an object, or a list of three parts")
        keys = tuple(item)
        if self._given:
            self._roles = self._roles or dict(zip(keys, self._given, strict=False))
            if holds_entities(self._given):
                self._stage_given_record(item)
            else:
                self._stage_triple(item, tuple(self._roles.get(key, "") for key in keys))
        elif not self._name_key and (roles := _triple_roles(keys)):
            self._stage_triple(item, roles)
        elif name_key := self._name_key or name_key_of(item):
            self._name_key = name_key
            stage_record(item, name_key, self._staging)
        else:
            readings = {"subject": f"if it is {next(iter(keys), '')[:40]!r}"}
            if len(keys) == len(PARTS):
                readings[",".join(PARTS)] = "if each object is a triple"
            raise AmbiguityError(0, "no key says which value is the name", readings)

    def _stage_given_record(self, record: dict[str, Any]) -> None:
        keys = {role: key for key, role in self._roles.items()}
        if "subject" not in keys:
            raise InputError(
                f"--columns names {len(self._given)} keys, but there are {len(record)}"
            )
        members = {}
        for key, member in record.items():
            if self._roles.get(key) == "skip":
                self._staging.skipped[f"value of the key {key[:40]!r}"] += 1
            else:
                members["id" if key == keys.get("id") else key] = member
        stage_record(members, keys["subject"], self._staging)

    def _stage_triple(self, item: dict[str, Any], roles: tuple[str, ...]) -> None:
        # Only its presence counts where a key has no part in the triple.
        cells = [
            text_of(value, key) if role else str(value or "")
            for (key, value), role in zip(item.items(), roles, strict=True)
        ]
        _columns(tuple(item), roles).stage(cells, self._staging)


def _is_collection(value: dict[str, Any]) -> bool:
    if _triple_roles(tuple(value)) or name_key_of(value):
        return False
    if all(isinstance(member, list | dict) for member in value.values()):
        return True
    lists = [member for member in value.values() if isinstance(member, list)]
    return any(lists) and all(isinstance(item, list | dict) for each in lists for item in each)


def _is_wrapped(member: dict[str, Any]) -> bool:
    """As in {"data": {"Old Mill": {...}}}, where "data" is no entity."""
    return all(isinstance(each, dict) for each in member.values())


@lru_cache(maxsize=64)
def _triple_roles(keys: tuple[str, ...]) -> tuple[str, ...]:
    """Empty for a record. An object that has only some parts of a triple is a faulty triple."""
    is_partial = len(keys) > 1 and all(map(role_of, keys)) and not name_key_of(dict.fromkeys(keys))
    return tuple(triple_roles(keys)) if is_partial or is_triple_header(keys) else ()


@lru_cache(maxsize=64)
def _columns(keys: tuple[str, ...], roles: tuple[str, ...]) -> TripleColumns:
    return TripleColumns(roles, keys, "key")


def _cells(triple: Any) -> list[str]:
    if not isinstance(triple, list) or len(triple) != len(PARTS):
        as_triple(triple, "a triple")
    return [text_of(value, part) for value, part in zip(triple, PARTS, strict=True)]


def _list_rows(path: Path, opening: str, report: bool = False) -> Iterator[Row]:
    for number, value in _values(path, opening):
        try:
            if not isinstance(value, list) or len(value) != len(PARTS):
                raise InputError("a triple must be a list of three parts")
            yield number, _cells(value)
        except InputError as error:
            raise InputError(f"{path}:{number}: {error}") from None


def _values(path: Path, opening: str) -> Iterator[tuple[int, Any]]:
    if _is_flat_list(opening):
        return _line_values(path)
    return read_values(path, dropwhile(lambda line: not line[1].strip(), read_lines(path)))


def _is_flat_list(line: str) -> bool:
    try:
        value = _LINE_DECODER.decode(line) if line.startswith("[") else []
    except (ValueError, RecursionError):
        return False
    return bool(value) and not isinstance(value[0], list | dict)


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
