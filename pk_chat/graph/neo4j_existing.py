"""Reading a Neo4j graph that the user already has, without writing to it.

No index of Neo4j's finds a name whatever its case, width and spacing. So the names are read once
into a temporary SQLite file, and facts are fetched from the server as they are needed.
"""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from dialogue_kit.errors import InputError
from dialogue_kit.progress import progress
from pk_chat.graph.bolt import Server
from pk_chat.graph.sqlite import LABEL_INDEXES, SqliteStore, explain_errors
from pk_chat.graph.staging import id_of
from pk_chat.graph.store import MAX_NODE_PREDICATES, UNNAMED, Edges, Node, Store, index_keys

_PAGE_NODES = 20_000
_INDEX = "the temporary index of names"

# Imported triples may lie beside the user's graph, and are read along with it.
# `[] + x` is a list whether or not x is one.
_NAMES = """
UNWIND range($first, $last) AS number
MATCH (n) WHERE id(n) = number AND NOT n:PkChatLabel AND NOT n:PkChatState
WITH n, CASE WHEN n:PkChatNode
    THEN [(n)-[:PK_CALLED]->(l:PkChatLinkable) | l.label]
    ELSE [name IN [] + n[$property] | toStringOrNull(name)] END AS names
WHERE size(names) > 0
RETURN elementId(n), CASE WHEN n:PkChatNode THEN n.name END, names,
    CASE WHEN n:PkChatNode THEN n.degree ELSE COUNT { (n)-->() } + size(keys(n)) - 1 END
"""
_FACTS = """
MATCH (n) WHERE elementId(n) = $id
CALL {
    WITH n MATCH (n)-[r]->(o) WHERE NOT r:PK_CALLED
    RETURN CASE WHEN r:PK_FACT THEN r.predicate ELSE type(r) END AS kind, coalesce(
        toStringOrNull(head([] + o[CASE WHEN o:PkChatNode THEN 'name' ELSE $property END])),
        $unnamed
    ) AS value
    UNION ALL
    WITH n UNWIND [key IN keys(n) WHERE key <> $property AND NOT n:PkChatNode] AS kind
    UNWIND [] + n[kind] AS value
    RETURN kind, toStringOrNull(value) AS value
}
WITH DISTINCT kind, value WHERE trim(value) <> '' WITH kind, value ORDER BY value
WITH kind, collect(value) AS values
OPTIONAL MATCH (p:PkChatNode {id: kind})
RETURN coalesce(p.name, kind) AS predicate, values[..$limit], [v IN values WHERE v IN $objects]
ORDER BY predicate
"""
_CONTENT = """
UNWIND range($first, $last) AS number
MATCH (n) WHERE id(n) = number
RETURN number,
    [key IN keys(n) | [key] + [value IN [] + n[key] | toStringOrNull(value)]],
    COLLECT { MATCH (n)-[r]->(o) RETURN type(r) + ' ' + id(o) AS edge ORDER BY edge }
"""


@contextmanager
def open_existing(server: Server, name_property: str) -> Iterator[Store]:
    # SQLite keeps a database without a name on disk, and removes it however the process ends.
    with closing(sqlite3.connect("", check_same_thread=False)) as index:
        with explain_errors(_INDEX):
            _index_names(server, name_property, index)
        if not index.execute("SELECT 1 FROM labels").fetchone():
            keys = server.column("CALL db.propertyKeys() YIELD propertyKey RETURN * LIMIT 20")
            raise InputError(
                f"{server.address}: no node has both a {name_property!r} property and a fact; "
                f"say which property holds the names (the graph has: {', '.join(keys) or 'none'})"
            )
        yield ExistingStore(server, name_property, index)


class ExistingStore(SqliteStore):
    """Names come from the temporary index, and edges from the server."""

    def __init__(self, server: Server, name_property: str, index: sqlite3.Connection) -> None:
        super().__init__(index, _INDEX)
        self._server, self._property = server, name_property

    def _edges(self, node: Node, limit: int, objects: Sequence[str]) -> tuple[Edges, Edges]:
        rows = self._server.read(
            _FACTS,
            id=node.id,
            property=self._property,
            unnamed=UNNAMED,
            limit=limit,
            objects=list(objects),
        )
        sampled = [(kind, each) for kind, first, _ in rows[:MAX_NODE_PREDICATES] for each in first]
        return sampled, [(kind, each) for kind, _, named in rows for each in named]

    def entities(self, limit: int) -> Iterator[Node]:
        query = "SELECT id, name, degree FROM nodes ORDER BY shuffled LIMIT ?"
        return map(Node._make, self._rows(query, limit))

    def fingerprint(self) -> str:
        """Reads the whole graph, since Neo4j Community does not tell when it last changed."""
        digest = hashlib.sha256(self._property.encode())
        for number, properties, edges in _scan(self._server, _CONTENT):
            digest.update(repr((number, sorted(properties), edges)).encode())
        return digest.hexdigest()


def _index_names(server: Server, name_property: str, index: sqlite3.Connection) -> None:
    index.execute("CREATE TABLE nodes (id TEXT PRIMARY KEY, name, degree, shuffled)")
    index.execute("CREATE TABLE labels (node TEXT, label, degree, key TEXT, reversed_key TEXT)")
    for node, name, labels, degree in _scan(server, _NAMES, property=name_property):
        keys = {one.strip(): pair for one in labels if one and all(pair := index_keys(one))}
        if degree and keys:
            name = name or next(iter(keys))
            index.execute(
                "INSERT INTO nodes VALUES (?, ?, ?, ?)", (node, name, degree, id_of(node))
            )
            index.executemany(
                "INSERT INTO labels VALUES (?, ?, ?, ?, ?)",
                [(node, label, degree, *pair) for label, pair in keys.items()],
            )
    for statement in LABEL_INDEXES:
        index.execute(statement)
    index.commit()


def _scan(server: Server, query: str, **parameters: object) -> Iterator[Any]:
    """A query's rows for every node: in pages, because py2neo holds a whole result in memory."""
    (highest,) = server.column("MATCH (n) RETURN coalesce(max(id(n)), 0)", bulk=True)
    with progress("nodes read", highest + 1) as report:
        for first in range(0, highest + 1, _PAGE_NODES):
            last = min(first + _PAGE_NODES - 1, highest)
            yield from server.read(query, bulk=True, first=first, last=last, **parameters)
            report(last + 1)
