"""Triples as JSON Lines or a JSON array, and KdConv's knowledge base."""

import json
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import dropwhile
from pathlib import Path
from typing import Any

from dialogue_kit.corpora.fields import as_triple, as_value, wrong_type
from dialogue_kit.corpora.formats import FORMATS
from dialogue_kit.corpora.json_values import Number, read_values
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines
from pk_chat.graph.readers.columns import PARTS, Columns, role_of
from pk_chat.graph.readers.corpus import read_corpus
from pk_chat.graph.staging import Staging

# Objects become tuples of pairs, so that a repeated key is seen.
_LINE_DECODER = json.JSONDecoder(object_pairs_hook=tuple, parse_int=Number, parse_float=Number)
_CORPUS_KEYS = {key for each in FORMATS for key in each.keys} - {"name"}


def read_json_file(path: Path, staging: Staging, opening: str) -> None:
    """`opening` is the file's first line that is not blank."""
    stage: Callable[[Any, Staging], None]
    if _is_one_triple(opening):
        values, stage = _line_values(path), _stage_triple
    else:
        first = next((value for _, value in _document_values(path)), None)
        record = first if isinstance(first, dict) else {}
        if _CORPUS_KEYS.intersection(key.strip().lower() for key in record):
            read_corpus(path, staging)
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
        return {role_of(key) for key, _ in value}.issuperset(PARTS)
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
    elif isinstance(value, list) and len(value) == len(PARTS):
        pairs = tuple(zip(PARTS, value, strict=True))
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
                _columns(PARTS).stage(as_triple(triple, "a triple"), staging)
            except InputError as error:
                raise InputError(f"item {number} of {entity[:40]!r}: {error}") from None


@lru_cache(maxsize=64)
def _columns(keys: tuple[str, ...]) -> Columns:
    return Columns(keys, "key")
