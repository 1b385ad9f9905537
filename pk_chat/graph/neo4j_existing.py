"""Reading a Neo4j graph that the user already has, without writing to it.

No index of Neo4j's finds a name whatever its case, width and spacing. So names and short property
values are read once into a temporary SQLite file, and facts are fetched as they are needed.
"""

import hashlib
import sqlite3
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from dialogue_kit.errors import InputError
from pk_chat.graph.bolt import Server
from pk_chat.graph.names import MAX_OBJECT_CHARACTERS, index_keys, object_key
from pk_chat.graph.neo4j_layout import IS_TEXT, end_of, id_of_end, read_state, scan
from pk_chat.graph.sqlite import SqliteStore
from pk_chat.graph.sqlite_file import LABEL_INDEXES, explain_errors, temporary_database
from pk_chat.graph.staging import PLACEHOLDER, STAND_IN, id_of
from pk_chat.graph.store import UNNAMED, Alias, Direction, End, Node, Store

# A longer list is an embedding or a series, whose items nobody names.
_MAX_INDEXED_ITEMS = 100
_INDEX = "the temporary index of names"

# Imported triples may lie beside the user's graph, and are read along with it.
# These three describe the node `o`. `[] + x` is a list whether or not x is one.
_ID = "CASE WHEN o:PkChatNode THEN o.id ELSE elementId(o) END"
_NAME = f"""coalesce(
    toStringOrNull(head([] + o[CASE WHEN o:PkChatNode THEN 'name' ELSE $property END])), '{UNNAMED}'
)"""
_DEGREE = """CASE WHEN o:PkChatNode THEN coalesce(o.degree, 0)
    ELSE COUNT { (o)-->() } + size([key IN keys(o) WHERE key <> $property]) END"""

_NAMES = f"""
UNWIND range($first, $last) AS number
MATCH (o) WHERE id(o) = number AND NOT o:PkChatLabel AND NOT o:PkChatState
RETURN {_ID}, {_NAME}, {_DEGREE}, {IS_TEXT}, EXISTS {{ (o)<--() }},
    CASE WHEN o:PkChatNode THEN [
        (o)-[:PK_CALLED]->(l)
        WHERE l.rank < {STAND_IN} OR l.rank < {PLACEHOLDER} AND l.label = o.name | l.label
    ] ELSE [name IN [] + coalesce(o[$property], []) | toStringOrNull(name)] END,
    [key IN keys(o) WHERE key <> $property AND NOT o:PkChatNode
        AND size([] + o[key]) <= {_MAX_INDEXED_ITEMS} | [key] + [
            value IN [] + o[key] WHERE size(toStringOrNull(value)) <= {MAX_OBJECT_CHARACTERS}
            | toStringOrNull(value)
    ]]
"""
_RELATIONSHIPS = f"""
    WITH n MATCH {{}} WHERE NOT r:PK_CALLED
    RETURN CASE WHEN r:PK_FACT THEN r.predicate ELSE type(r) END AS kind, o, {_NAME} AS value
"""
_PROPERTIES = """
    WITH n UNWIND [key IN keys(n) WHERE key <> $property AND NOT n:PkChatNode] AS kind
    UNWIND [] + n[kind] AS value
    RETURN kind, null AS o, toStringOrNull(value) AS value
"""
# A row for each predicate, with its edges' other ends: a node with its name, or only a text.
_EDGES = {
    direction: f"""
    CALL {{ {edges} }}
    WITH DISTINCT kind, o, value WHERE trim(value) <> ''
    WITH kind, o, value ORDER BY value, elementId(o)
    WITH kind, collect({{node: o, value: value}}) AS ends
    OPTIONAL MATCH (p:PkChatNode {{id: kind}})
    WITH coalesce(p.name, kind) AS predicate, ends
    """
    for direction, edges in (
        ("out", _RELATIONSHIPS.format("(n)-[r]->(o)") + "UNION ALL" + _PROPERTIES),
        ("in", _RELATIONSHIPS.format("(n)<-[r]-(o)")),
    )
}
_COUNT_EDGES = "RETURN predicate, size(ends)"
_NEIGHBOURS = f"""
WHERE $predicate IS NULL OR predicate = $predicate
UNWIND ends[..$limit] AS other
WITH predicate, other.node AS o, other.value AS value
RETURN predicate, {_ID}, value, CASE WHEN o IS NOT NULL THEN {_DEGREE} END,
    o IS NULL OR {IS_TEXT}
"""
_EDGES_TO = """
UNWIND [other IN ends WHERE other.value IN $objects] AS other RETURN predicate, other.value
"""
# An imported node goes by its own id, which outlasts an import that replaces it.
_IMPORTED_NODE = "MATCH (n:PkChatNode {id: $id})"
_OWN_NODE = "MATCH (n) WHERE elementId(n) = $id"
_CONTENT = """
UNWIND range($first, $last) AS number
MATCH (n) WHERE id(n) = number
RETURN number,
    [key IN keys(n) | [key] + [value IN [] + n[key] | toStringOrNull(value)]],
    COLLECT { MATCH (n)-[r]->(o) RETURN type(r) + ' ' + id(o) AS edge ORDER BY edge }
"""


_TABLES = {
    "nodes": "id PRIMARY KEY, name, degree, shuffled",
    "labels": "node, label, degree, key TEXT, reversed_key TEXT",
    # An object is a node, or else a text.
    "objects": "key TEXT, node, text TEXT, UNIQUE (key, node, text)",
    "properties": "text TEXT, name TEXT, node, UNIQUE (text, name, node)",
}
_OBJECTS = """
SELECT id, coalesce(name, text), degree, id IS NULL FROM objects LEFT JOIN nodes ON id = node
WHERE key = ?
"""
_COUNT_HOLDERS = "SELECT name, count(*) FROM properties WHERE text = ? GROUP BY name"
_HOLDERS = """
SELECT id, nodes.name, degree FROM properties JOIN nodes ON id = node
WHERE text = ? AND properties.name = ? ORDER BY node LIMIT ?
"""
_ENTITIES = "SELECT id, name, degree FROM nodes WHERE shuffled NOT NULL ORDER BY shuffled LIMIT ?"


@contextmanager
def open_existing(server: Server, name_property: str, *, is_imported: bool) -> Iterator[Store]:
    """`is_imported` says that the database holds imported triples alone."""
    with closing(temporary_database()) as index:
        store = ExistingStore(server, name_property, index, is_imported)
        if not index.execute("SELECT 1 FROM labels").fetchone():
            keys = server.column("CALL db.propertyKeys() YIELD propertyKey RETURN * LIMIT 20")
            raise InputError(
                f"{server.address}: no node has both a {name_property!r} property and a fact; "
                f"say which property holds the names (the graph has: {', '.join(keys) or 'none'})"
            )
        yield store


class ExistingStore(SqliteStore):
    """Names come from the temporary index, and edges from the server."""

    def __init__(
        self, server: Server, name_property: str, index: sqlite3.Connection, is_imported: bool
    ) -> None:
        super().__init__(index, _INDEX)
        self._server, self._property, self._is_imported = server, name_property, is_imported
        self._state, self._lock = read_state(server), threading.Lock()
        self._read_names()

    def aliases(self, keys: Iterable[str]) -> list[Alias]:
        self._follow_imports()
        return super().aliases(keys)

    def entities(self, limit: int) -> Iterator[Node]:
        return map(Node._make, self._rows(_ENTITIES, limit))

    def fingerprint(self) -> str:
        """Reads the whole graph, since Neo4j Community does not tell when it last changed."""
        if self._is_imported:
            return read_state(self._server).fingerprint()
        digest = hashlib.sha256(self._property.encode())
        for number, properties, edges in scan(self._server, _CONTENT):
            digest.update(repr((number, sorted(properties), edges)).encode())
        return digest.hexdigest()

    def floors(self, probes: Sequence[str], *, objects: bool = False) -> list[str]:
        self._follow_imports()
        if not objects:
            return super().floors(probes)
        query = "SELECT max(key) FROM objects WHERE key <= ?"
        return [self._column(query, probe)[0] or "" for probe in probes]

    def _count_edges(self, end: End, direction: Direction) -> Iterable[tuple[str, int]]:
        held = self._rows(_COUNT_HOLDERS, end) if isinstance(end, str) else []
        return held + self._read_edges(end, direction, _COUNT_EDGES)

    def _neighbours(
        self, end: End, direction: Direction, predicate: str | None, limit: int
    ) -> Iterable[tuple[str, End]]:
        rows = self._read_edges(end, direction, _NEIGHBOURS, predicate=predicate, limit=limit)
        found = [(name, end_of(*other)) for name, *other in rows]
        if isinstance(end, str):
            for name in [predicate] if predicate else self._column(_COUNT_HOLDERS, end):
                found += [(name, Node(*row)) for row in self._rows(_HOLDERS, end, name, limit)]
        return found

    def _edges_to(self, node: Node, objects: Sequence[str]) -> Iterable[tuple[str, str]]:
        rows = self._read_edges(node, "out", _EDGES_TO, objects=list(objects))
        return [(predicate, name) for predicate, name in rows]

    def _objects(self, keys: Collection[str]) -> Iterable[tuple[str, End]]:
        return [(key, end_of(*row)) for key in keys for row in self._rows(_OBJECTS, key)]

    def _read_edges(
        self, end: End, direction: Direction, ending: str, **parameters: Any
    ) -> list[Any]:
        node = id_of_end(end)
        query = (
            (_IMPORTED_NODE if isinstance(node, int) else _OWN_NODE) + _EDGES[direction] + ending
        )
        return self._server.read(query, id=node, property=self._property, **parameters)

    def _follow_imports(self) -> None:
        """Read the names again once an import has changed them."""
        with self._lock:
            state = read_state(self._server)
            if state != self._state and not state.unfinished:
                self._read_names()
                self._state = state

    def _read_names(self) -> None:
        # The connection's own context undoes a reading that fails half way.
        with explain_errors(_INDEX), self._database:
            _index_names(
                self._server, self._property, self._database, is_imported=self._is_imported
            )


def _index_names(
    server: Server, name_property: str, index: sqlite3.Connection, *, is_imported: bool
) -> None:
    def add_text(text: str) -> None:
        if key := object_key(text):
            index.execute("INSERT OR IGNORE INTO objects VALUES (?, '', ?)", (key, text))

    index.execute("BEGIN")
    for table, columns in _TABLES.items():
        index.execute(f"DROP TABLE IF EXISTS {table}")
        index.execute(f"CREATE TABLE {table} ({columns})")
    for row in scan(server, _NAMES, property=name_property):
        node, name, degree, is_text, is_object, labels, properties = row
        if is_text:
            if is_object:
                add_text(name)
            continue
        keys = {one.strip(): pair for one in labels if one and all(pair := index_keys(one))}
        shuffled = node if is_imported else id_of(str(node))
        index.execute(
            "INSERT INTO nodes VALUES (?, ?, ?, ?)",
            (node, name.strip(), degree, shuffled if degree and keys else None),
        )
        for label, pair in keys.items():
            if degree:
                index.execute(
                    "INSERT INTO labels VALUES (?, ?, ?, ?, ?)", (node, label, degree, *pair)
                )
            elif is_object:
                index.execute("INSERT OR IGNORE INTO objects VALUES (?, ?, '')", (pair[0], node))
        for key, *texts in properties:
            for text in texts:
                add_text(text)
                index.execute(
                    "INSERT OR IGNORE INTO properties VALUES (?, ?, ?)", (text, key, node)
                )
    for statement in LABEL_INDEXES:
        index.execute(statement)
