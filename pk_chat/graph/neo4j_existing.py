"""Reading a Neo4j graph that the user already has, without writing to it.

No index of Neo4j's finds a name whatever its case, width and spacing. So names and short property
values are read once into a temporary SQLite file, and facts are fetched as they are needed.
"""

import hashlib
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from dialogue_kit.errors import InputError
from dialogue_kit.progress import progress
from pk_chat.graph.bolt import Server
from pk_chat.graph.names import MAX_OBJECT_CHARACTERS, index_keys, object_key
from pk_chat.graph.sqlite import SqliteStore
from pk_chat.graph.sqlite_file import LABEL_INDEXES, explain_errors, temporary_database
from pk_chat.graph.staging import PLACEHOLDER, STAND_IN, id_of, id_of_name
from pk_chat.graph.store import UNNAMED, Direction, End, Node, Store

_PAGE_NODES = 20_000
# A longer list is an embedding or a series, whose items nobody names.
_MAX_INDEXED_ITEMS = 100
_INDEX = "the temporary index of names"

# Imported triples may lie beside the user's graph, and are read along with it.
# These three describe the node `o`. `[] + x` is a list whether or not x is one.
IS_TEXT = "(o:PkChatNode AND o.id = o.name_id AND coalesce(o.degree, 0) = 0)"
_NAME = f"""coalesce(
    toStringOrNull(head([] + o[CASE WHEN o:PkChatNode THEN 'name' ELSE $property END])), '{UNNAMED}'
)"""
_DEGREE = """CASE WHEN o:PkChatNode THEN coalesce(o.degree, 0)
    ELSE COUNT { (o)-->() } + size([key IN keys(o) WHERE key <> $property]) END"""

_NAMES = f"""
UNWIND range($first, $last) AS number
MATCH (o) WHERE id(o) = number AND NOT o:PkChatLabel AND NOT o:PkChatState
RETURN elementId(o), {_NAME}, {_DEGREE}, {IS_TEXT}, EXISTS {{ (o)<--() }},
    CASE WHEN o:PkChatNode THEN o.id END,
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
    MATCH (n) WHERE elementId(n) = $id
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
RETURN predicate, elementId(o), value, CASE WHEN o IS NOT NULL THEN {_DEGREE} END,
    o IS NULL OR {IS_TEXT}
"""
_EDGES_TO = """
UNWIND [other IN ends WHERE other.value IN $objects] AS other RETURN predicate, other.value
"""
_TEXT_NODE = "MATCH (n:PkChatNode {id: $id}) RETURN elementId(n)"
_CONTENT = """
UNWIND range($first, $last) AS number
MATCH (n) WHERE id(n) = number
RETURN number,
    [key IN keys(n) | [key] + [value IN [] + n[key] | toStringOrNull(value)]],
    COLLECT { MATCH (n)-[r]->(o) RETURN type(r) + ' ' + id(o) AS edge ORDER BY edge }
"""


_TABLES = (
    "CREATE TABLE nodes (id TEXT PRIMARY KEY, name, degree, shuffled)",
    "CREATE TABLE labels (node TEXT, label, degree, key TEXT, reversed_key TEXT)",
    # An object is a node, or else a text.
    "CREATE TABLE objects (key TEXT, node TEXT, text TEXT, UNIQUE (key, node, text))",
    "CREATE TABLE properties (text TEXT, name TEXT, node TEXT, UNIQUE (text, name, node))",
)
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
def open_existing(server: Server, name_property: str, imported: Store | None) -> Iterator[Store]:
    """`imported` gives the fingerprint, where the database holds imported triples alone."""
    with closing(temporary_database()) as index:
        with explain_errors(_INDEX):
            _index_names(server, name_property, index, is_imported=imported is not None)
        if not index.execute("SELECT 1 FROM labels").fetchone():
            keys = server.column("CALL db.propertyKeys() YIELD propertyKey RETURN * LIMIT 20")
            raise InputError(
                f"{server.address}: no node has both a {name_property!r} property and a fact; "
                f"say which property holds the names (the graph has: {', '.join(keys) or 'none'})"
            )
        yield ExistingStore(server, name_property, index, imported)


class ExistingStore(SqliteStore):
    """Names come from the temporary index, and edges from the server."""

    def __init__(
        self, server: Server, name_property: str, index: sqlite3.Connection, imported: Store | None
    ) -> None:
        super().__init__(index, _INDEX)
        self._server, self._property, self._imported = server, name_property, imported

    def entities(self, limit: int) -> Iterator[Node]:
        return map(Node._make, self._rows(_ENTITIES, limit))

    def fingerprint(self) -> str:
        """Reads the whole graph, since Neo4j Community does not tell when it last changed."""
        if self._imported:
            return self._imported.fingerprint()
        digest = hashlib.sha256(self._property.encode())
        for number, properties, edges in scan(self._server, _CONTENT):
            digest.update(repr((number, sorted(properties), edges)).encode())
        return digest.hexdigest()

    def floors(self, probes: Sequence[str], *, objects: bool = False) -> list[str]:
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
        self, end: End, direction: Direction, ending: str, **parameters: object
    ) -> list[Any]:
        ids = (
            self._server.column(_TEXT_NODE, id=id_of_name(end))
            if isinstance(end, str)
            else [end.id]
        )
        query = _EDGES[direction] + ending
        return [
            row
            for each in ids
            for row in self._server.read(query, id=each, property=self._property, **parameters)
        ]


def end_of(node: int | str, name: str, degree: int, is_text: bool) -> End:
    return name if is_text else Node(node, name, degree)


def _index_names(
    server: Server, name_property: str, index: sqlite3.Connection, *, is_imported: bool
) -> None:
    def add_text(text: str) -> None:
        if key := object_key(text):
            index.execute("INSERT OR IGNORE INTO objects VALUES (?, '', ?)", (key, text))

    index.execute("BEGIN")
    for table in _TABLES:
        index.execute(table)
    for row in scan(server, _NAMES, property=name_property):
        node, name, degree, is_text, is_object, imported_id, labels, properties = row
        if is_text:
            if is_object:
                add_text(name)
            continue
        keys = {one.strip(): pair for one in labels if one and all(pair := index_keys(one))}
        shuffled = imported_id if is_imported else id_of(node)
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
    index.execute("COMMIT")


def scan(server: Server, query: str, **parameters: object) -> Iterator[Any]:
    """A query's rows for every node: in pages, because py2neo holds a whole result in memory."""
    (highest,) = server.column("MATCH (n) RETURN coalesce(max(id(n)), 0)", bulk=True)
    with progress("nodes read", highest + 1) as report:
        for first in range(0, highest + 1, _PAGE_NODES):
            last = min(first + _PAGE_NODES - 1, highest)
            yield from server.read(query, bulk=True, first=first, last=last, **parameters)
            report(last + 1)
