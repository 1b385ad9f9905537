"""Reading the SQLite store, by its indexes alone."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pk_chat.graph.sqlite_file import explain_errors, open_file
from pk_chat.graph.store import (
    MAX_NAMESAKES,
    MAX_SCANNED_KEYS,
    Alias,
    Direction,
    End,
    Node,
    Store,
)

_ALIASES = """
SELECT label, id, name, nodes.degree FROM labels JOIN nodes ON id = node
WHERE key = ? ORDER BY labels.degree DESC, node LIMIT ?
"""
_FLOOR = "SELECT key FROM labels WHERE key <= ? ORDER BY key DESC LIMIT 1"
_SEARCH_KEYS = """
SELECT DISTINCT {key} FROM labels
WHERE {key} >= ?1 AND {key} < ?1 || char(0x10ffff) AND length({key}) BETWEEN ?3 AND ?4
    AND substr({key}, length({key}) + 1 - length(?2)) = ?2
ORDER BY {key} LIMIT ?5
"""
_OBJECT_FLOOR = """
SELECT max(
    coalesce((SELECT max(key) FROM objects WHERE key <= ?1), ''),
    coalesce((SELECT max(object) FROM edges WHERE object BETWEEN '' AND ?1), '')
)
"""
_KEYS_CONTAINING = """
SELECT DISTINCT key FROM (SELECT key FROM labels WHERE key IS NOT NULL ORDER BY key LIMIT ?)
WHERE instr(key, ?) LIMIT ?
"""
_OBJECTS = """
SELECT object, name, degree FROM (
    SELECT object FROM objects WHERE key = ?1
    UNION ALL SELECT ?1 WHERE EXISTS (SELECT 1 FROM edges WHERE object = ?1)
) LEFT JOIN nodes ON id = object AND object < ''
"""
# The column that holds a node, and the one that holds the other end.
_COLUMNS = {"out": ("subject", "object"), "in": ("object", "subject")}
_HUB_COUNTS = """
SELECT predicate, name, count FROM hubs JOIN nodes ON id = predicate WHERE hub = ? AND direction = ?
"""
_COUNTS = """
SELECT predicate, (SELECT name FROM nodes WHERE id = predicate), count(*) FROM edges
WHERE {0} = ? GROUP BY predicate
"""
# The test of type keeps a text of digits from being taken for an id.
_NEIGHBOURS = """
SELECT {1}, name, degree FROM edges LEFT JOIN nodes ON id = {1} AND typeof({1}) = 'integer'
WHERE {0} = ? AND predicate = ? ORDER BY {1} LIMIT ?
"""
_PREDICATES_BETWEEN = """
SELECT name FROM edges CROSS JOIN nodes ON id = predicate
WHERE subject = ? AND predicate IN (SELECT value FROM json_each(?)) AND object = ?
"""
# Ids are hashes, so their order is a shuffle.
_ENTITIES = """
SELECT id, name, degree FROM nodes
WHERE degree > 0 AND EXISTS (SELECT 1 FROM labels WHERE node = id AND +key IS NOT NULL)
ORDER BY id LIMIT ?
"""


@contextmanager
def open_sqlite(path: Path) -> Iterator[Store]:
    with open_file(path) as database:
        yield SqliteStore(database, path)


class SqliteStore(Store):
    def __init__(self, database: sqlite3.Connection, where: object) -> None:
        self._database, self._where = database, where

    def entities(self, limit: int) -> Iterator[Node]:
        return map(Node._make, self._rows(_ENTITIES, limit))

    def fingerprint(self) -> str:
        return self._column("SELECT fingerprint FROM state")[0]

    def aliases(self, keys: Iterable[str]) -> list[Alias]:
        rows = (row for key in keys for row in self._rows(_ALIASES, key, MAX_NAMESAKES))
        return [Alias(label, Node(*node)) for label, *node in rows]

    def floors(self, probes: Sequence[str], *, objects: bool = False) -> list[str]:
        query = _OBJECT_FLOOR if objects else _FLOOR
        return ["".join(self._column(query, probe)) for probe in probes]

    def keys_containing(self, part: str, limit: int) -> list[str]:
        return self._column(_KEYS_CONTAINING, MAX_SCANNED_KEYS, part, limit)

    def _search(self, index: str, start: str, end: str, lengths: range, limit: int) -> list[str]:
        query = _SEARCH_KEYS.format(key=index)
        return self._column(query, start, end, lengths[0], lengths[-1], limit)

    def _count_edges(self, end: End, direction: Direction) -> Iterable[tuple[str, int]]:
        return [(name, count) for _, name, count in self._predicates(end, direction)]

    def _neighbours(
        self, end: End, direction: Direction, predicate: str | None, limit: int
    ) -> Iterable[tuple[str, End]]:
        query = _NEIGHBOURS.format(*_COLUMNS[direction])
        return [
            (name, _end_of(*row))
            for number, name, _ in self._predicates(end, direction)
            if predicate in (None, name)
            for row in self._rows(query, _stored(end), number, limit)
        ]

    def _edges_to(self, node: Node, objects: Sequence[str]) -> Iterable[tuple[str, str]]:
        predicates = json.dumps([number for number, *_ in self._predicates(node, "out")])
        return [
            (predicate, name)
            for name in objects
            for target in (name, *self._column("SELECT id FROM nodes WHERE name = ?", name))
            for predicate in self._column(_PREDICATES_BETWEEN, node.id, predicates, target)
        ]

    def _objects(self, keys: Collection[str]) -> Iterable[tuple[str, End]]:
        return [(key, _end_of(*row)) for key in keys for row in self._rows(_OBJECTS, key)]

    def _predicates(self, end: End, direction: Direction) -> list[Any]:
        """Each predicate's id, name and count."""
        counted = self._rows(_HUB_COUNTS, _stored(end), direction)
        return counted or self._rows(_COUNTS.format(*_COLUMNS[direction]), _stored(end))

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        with explain_errors(self._where):
            return self._database.execute(query, parameters).fetchall()

    def _column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self._rows(query, *parameters)]


def _stored(end: End) -> int | str:
    return end if isinstance(end, str) else end.id


def _end_of(stored: Any, name: str | None, degree: int) -> End:
    return stored if name is None else Node(stored, name, degree)
