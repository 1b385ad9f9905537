"""Reading a graph from its SQLite file."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dialogue_kit.errors import InputError
from dialogue_kit.records import Fact
from pk_chat.graph.sqlite_file import connect, explaining_errors, holds_graph
from pk_chat.graph.store import (
    MAX_NAMESAKES,
    MAX_NODE_PREDICATES,
    Naming,
    Node,
    Store,
    assemble_facts,
)

_NAMED = """
SELECT label, id, name, nodes.degree FROM labels JOIN nodes ON id = node
WHERE key = ? ORDER BY labels.degree DESC, node LIMIT ?
"""
_FLOOR = "SELECT key FROM labels WHERE key <= ? ORDER BY key DESC LIMIT 1"
_MATCHING = """
SELECT DISTINCT {key} FROM labels
WHERE {key} >= ?1 AND {key} < ?1 || char(0x10ffff) AND length({key}) BETWEEN ?3 AND ?4
    AND substr({key}, length({key}) + 1 - length(?2)) = ?2
ORDER BY {key} LIMIT ?5
"""
# Hops from one predicate to the next, so that a hub's edges are not read through.
_NODE_PREDICATES = """
WITH RECURSIVE hops (id) AS (
    SELECT min(predicate) FROM edges WHERE subject = ?1
    UNION ALL
    SELECT (SELECT min(predicate) FROM edges WHERE subject = ?1 AND predicate > id)
    FROM hops WHERE id IS NOT NULL LIMIT ?2
)
SELECT id FROM hops WHERE id IS NOT NULL
"""
_EDGES = """
SELECT (SELECT name FROM nodes WHERE id = predicate),
    CASE typeof(object) WHEN 'text' THEN object ELSE (SELECT name FROM nodes WHERE id = object) END
FROM edges WHERE subject = ?
"""
_FIRST_EDGES = _EDGES + "AND predicate = ? ORDER BY object LIMIT ?"
_EDGES_TO = _EDGES + "AND object IN (SELECT value FROM json_each(?)) "
_EDGES_TO_BY = _EDGES_TO + "AND predicate IN (SELECT value FROM json_each(?))"
# Ids are hashes, so their order is a shuffle.
_ENTITIES = """
SELECT id, name, degree FROM nodes
WHERE degree > 0 AND EXISTS (SELECT 1 FROM labels WHERE node = id AND +key IS NOT NULL)
ORDER BY id LIMIT ?
"""


@contextmanager
def open_sqlite(path: Path) -> Iterator[Store]:
    if not path.exists():
        raise InputError(f"{path}: no such graph; `pk-chat graph import` makes one")
    with connect(path, create=False) as database:
        database.execute("PRAGMA query_only = ON")
        if not holds_graph(database, path):
            raise InputError(f"{path}: the graph is empty: no import into it has finished")
        if not database.execute("SELECT 1 FROM edges").fetchone():
            raise InputError(f"{path}: the graph is empty: it holds no facts")
        yield SqliteStore(database, path)


class _Reader:
    def __init__(self, database: sqlite3.Connection, where: object) -> None:
        self._database, self._where = database, where

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        with explaining_errors(self._where):
            return self._database.execute(query, parameters).fetchall()

    def _column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self._rows(query, *parameters)]


class SqliteNames(_Reader):
    def named(self, keys: Sequence[str]) -> dict[str, list[Naming]]:
        return {
            key: [Naming(label, Node(*node)) for label, *node in rows]
            for key in keys
            if (rows := self._rows(_NAMED, key, MAX_NAMESAKES))
        }

    def floors(self, probes: Sequence[str]) -> list[str]:
        return ["".join(self._column(_FLOOR, probe)) for probe in probes]

    def matching(
        self, start: str, end: str, *, lengths: range, limit: int, backwards: bool
    ) -> list[str]:
        query = _MATCHING.format(key="reversed_key" if backwards else "key")
        return self._column(query, start, end, lengths[0], lengths[-1], limit)


class SqliteStore(_Reader):
    @property
    def names(self) -> SqliteNames:
        return SqliteNames(self._database, self._where)

    def facts(self, node: Node, *, per_predicate: int, objects: Sequence[str] = ()) -> list[Fact]:
        predicates = self._column(_NODE_PREDICATES, node.id, MAX_NODE_PREDICATES)
        sampled = [
            edge
            for predicate in predicates
            for edge in self._rows(_FIRST_EDGES, node.id, predicate, per_predicate)
        ]
        asked_for = self._edges_to(node, predicates, objects) if objects else []
        return assemble_facts(node, sampled, asked_for, per_predicate)

    def entities(self, limit: int) -> Iterator[Node]:
        return map(Node._make, self._rows(_ENTITIES, limit))

    def fingerprint(self) -> str:
        return self._column("SELECT fingerprint FROM state")[0]

    def _edges_to(self, node: Node, predicates: list[int], objects: Sequence[str]) -> list[Any]:
        ids = [
            each
            for name in objects
            for each in self._column("SELECT id FROM nodes WHERE name = ?", name)
        ]
        targets = json.dumps([*objects, *ids], ensure_ascii=False)
        if len(predicates) == MAX_NODE_PREDICATES:
            # The list may be cut short, so every edge has to be read.
            return self._rows(_EDGES_TO, node.id, targets)
        return self._rows(_EDGES_TO_BY, node.id, targets, json.dumps(predicates))
