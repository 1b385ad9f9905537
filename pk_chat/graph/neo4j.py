"""The Neo4j store: opening a database, and reading and importing triples.

docs/graphs.md shows the layout.
"""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from dialogue_kit.console import say
from dialogue_kit.errors import InputError
from dialogue_kit.progress import progress
from pk_chat.graph.bolt import Server, connect
from pk_chat.graph.neo4j_existing import open_existing
from pk_chat.graph.staging import PLACEHOLDER, STAND_IN, id_of_name
from pk_chat.graph.store import (
    FORMAT_VERSION,
    MAX_NAMESAKES,
    MAX_NODE_PREDICATES,
    Alias,
    Edges,
    Node,
    Store,
    check_format,
    index_keys,
)

# Neo4j keeps each of these counts ready.
_COUNTS = """
CALL { MATCH (n) RETURN count(n) AS nodes }
CALL { MATCH (n:PkChatNode) RETURN count(n) AS imported }
CALL { MATCH (n:PkChatLabel) RETURN count(n) AS labels }
CALL { MATCH (n:PkChatState) RETURN count(n) AS states }
CALL { MATCH ()-[r:PK_FACT]->() RETURN count(r) AS facts }
RETURN nodes - imported - labels - states, facts
"""


@contextmanager
def open_neo4j(location: str, name_property: str) -> Iterator[Store]:
    with connect(location) as server:
        sources, unfinished = _read_state(server)
        if unfinished:
            raise InputError(
                f"{server.address}: the graph is incomplete: the import of "
                f"{unfinished[0]} has not finished; run it again"
            )
        ((other_nodes, imported_facts),) = server.read(_COUNTS)
        if other_nodes:
            with open_existing(server, name_property) as store:
                yield store
        elif sources and imported_facts:
            yield ImportedStore(server, sources)
        else:
            raise InputError(f"{server.address}: the graph is empty: it holds no facts")


def _read_state(server: Server) -> tuple[list[str], list[str]]:
    """The hashes of the files that were imported, and the names of those that were only begun."""
    rows = server.read("MATCH (s:PkChatState) RETURN s.format, s.sources, s.unfinished")
    if not rows:
        return [], []
    version, sources, unfinished = rows[0]
    check_format(version, server.address)
    return sources, unfinished


# --- Reading a database that holds only imported triples, by its indexes

# The hints matter: a plan made while the database was nearly empty is kept as it grows.
_ALIASES = """
UNWIND $keys AS key
CALL {
    WITH key MATCH (l:PkChatLinkable {key: key})<-[:PK_CALLED]-(n) USING INDEX l:PkChatLinkable(key)
    RETURN l, n ORDER BY n.degree DESC, n.id LIMIT $limit
}
RETURN l.label, n.id, n.name, n.degree
"""
_FLOORS = """
UNWIND $probes AS probe
CALL {
    WITH probe MATCH (l:PkChatLinkable) USING INDEX l:PkChatLinkable(key) WHERE l.key <= probe
    RETURN l.key AS floor ORDER BY l.key DESC LIMIT 1
}
RETURN probe, floor
"""
_SEARCH_KEYS = """
MATCH (l:PkChatLinkable) USING INDEX l:PkChatLinkable({key}) WHERE l.{key} STARTS WITH $start
WITH l.{key} AS key WHERE key ENDS WITH $end AND $shortest <= size(key) <= $longest
RETURN DISTINCT key ORDER BY key LIMIT $limit
"""
_FIRST_EDGES = """
MATCH (n:PkChatNode {id: $id})
UNWIND n.predicates AS predicate
MATCH (p:PkChatNode {id: predicate})
WITH p, $id + ' ' + predicate + ' ' AS prefix
CALL {
    WITH prefix MATCH ()-[r:PK_FACT]->(o) USING INDEX r:PK_FACT(id) WHERE r.id STARTS WITH prefix
    RETURN o ORDER BY r.id LIMIT $limit
}
RETURN p.name, o.name
"""
_EDGES_TO = """
MATCH (n:PkChatNode {id: $id}), (o:PkChatNode) USING INDEX o:PkChatNode(name_id)
WHERE o.name_id IN $name_ids
CALL { WITH n, o MATCH (n)-[r:PK_FACT]->(o) RETURN r.predicate AS predicate }
MATCH (p:PkChatNode {id: predicate})
RETURN p.name, o.name
"""
# Ids are hashes, so their order is a shuffle.
_ENTITIES = """
MATCH (n:PkChatNode) USING INDEX n:PkChatNode(id)
WHERE n.id IS NOT NULL AND n.degree > 0 AND EXISTS { (n)-[:PK_CALLED]->(:PkChatLinkable) }
RETURN n.id, n.name, n.degree ORDER BY n.id LIMIT $limit
"""


class ImportedStore(Store):
    def __init__(self, server: Server, sources: list[str]) -> None:
        self._server, self._sources = server, sources

    def entities(self, limit: int) -> Iterator[Node]:
        return map(Node._make, self._server.read(_ENTITIES, bulk=True, limit=limit))

    def fingerprint(self) -> str:
        return hashlib.sha256(repr(sorted(self._sources)).encode()).hexdigest()

    def aliases(self, keys: Iterable[str]) -> list[Alias]:
        keys = list(keys)
        rows = self._server.read(_ALIASES, keys=keys, limit=MAX_NAMESAKES) if keys else []
        return [Alias(label, Node(*node)) for label, *node in rows]

    def floors(self, probes: Sequence[str]) -> list[str]:
        found = dict(self._server.read(_FLOORS, probes=list(probes)))
        return [found.get(probe, "") for probe in probes]

    def _search(self, index: str, start: str, end: str, lengths: range, limit: int) -> list[str]:
        query = _SEARCH_KEYS.format(key=index)
        return self._server.column(
            query, start=start, end=end, shortest=lengths[0], longest=lengths[-1], limit=limit
        )

    def _edges(self, node: Node, limit: int, objects: Sequence[str]) -> tuple[Edges, Edges]:
        sampled = self._server.read(_FIRST_EDGES, id=node.id, limit=limit)
        ids = list(map(id_of_name, objects))
        return sampled, self._server.read(_EDGES_TO, id=node.id, name_ids=ids) if ids else []


# --- Importing: a copy from SQLite, in batches

_BATCH_ROWS = 5_000
_BATCH_CHARACTERS = 5_000_000

_SCHEMA = (
    "CREATE CONSTRAINT pk_chat_state IF NOT EXISTS FOR (s:PkChatState) REQUIRE s.id IS UNIQUE",
    "CREATE CONSTRAINT pk_chat_node IF NOT EXISTS FOR (n:PkChatNode) REQUIRE n.id IS UNIQUE",
    "CREATE INDEX pk_chat_name_id IF NOT EXISTS FOR (n:PkChatNode) ON (n.name_id)",
    "CREATE INDEX pk_chat_key IF NOT EXISTS FOR (l:PkChatLinkable) ON (l.key)",
    "CREATE INDEX pk_chat_reversed_key IF NOT EXISTS FOR (l:PkChatLinkable) ON (l.reversed_key)",
    "CREATE INDEX pk_chat_fact IF NOT EXISTS FOR ()-[r:PK_FACT]-() ON (r.id)",
    "CALL db.awaitIndexes(300)",
)
_RECORD_START = """
MERGE (s:PkChatState {id: 1}) ON CREATE SET s.format = $format, s.sources = [], s.unfinished = []
SET s.unfinished = [name IN s.unfinished WHERE name <> $name] + $name
"""
_RECORD_FINISH = """
MATCH (s:PkChatState)
SET s.unfinished = [name IN s.unfinished WHERE name <> $name],
    s.sources = [hash IN s.sources WHERE hash <> $hash] + $hash
"""
_ADD_LABELS = """
UNWIND $rows AS row
MERGE (n:PkChatNode {id: row[0]})
MERGE (n)-[:PK_CALLED]->(l:PkChatLabel {label: row[1]})
SET l.rank = CASE WHEN l.rank < row[2] THEN l.rank ELSE row[2] END,
    l.name_id = row[3], l.key = row[4], l.reversed_key = row[5]
"""
# An edge's id begins with its subject and predicate, so that a hub's edges can be found by index.
_ADD_EDGES = """
UNWIND $rows AS row
MATCH (s:PkChatNode {id: row[0]})
MERGE (o:PkChatNode {id: row[2]}) ON CREATE SET o.name = row[3], o.name_id = row[2]
MERGE (s)-[r:PK_FACT {predicate: row[1]}]->(o)
ON CREATE SET r.id = row[0] + ' ' + row[1] + ' ' + row[2]
"""
_UPDATE_NODES = """
UNWIND $rows AS row
MATCH (n:PkChatNode {id: row[0]})
WITH n,
    COLLECT { MATCH (n)-[:PK_CALLED]->(l) RETURN l ORDER BY l.rank, l.label } AS labels,
    COLLECT {
        MATCH (n)-[r:PK_FACT]->() RETURN DISTINCT r.predicate AS id ORDER BY id LIMIT $predicates
    } AS predicates
SET n.name = labels[0].label, n.name_id = labels[0].name_id, n.predicates = predicates,
    n.degree = COUNT { (n)-[:PK_FACT]->() }
FOREACH (l IN labels | REMOVE l:PkChatLinkable)
FOREACH (l IN [
    l IN labels WHERE n.degree > 0 AND l.key IS NOT NULL
        AND (l.rank < $stand_in OR l.rank < $placeholder AND l = labels[0])
] | SET l:PkChatLinkable)
"""


def copy_graph(
    database: sqlite3.Connection, server: Server, file_name: str, source_hash: str
) -> int:
    """Returns how many edges are new. The graph cannot be read until this has finished."""
    _read_state(server)  # Refuses a newer format.
    say(f"Copying to {server.address}")
    for statement in _SCHEMA:
        server.write(statement)
    earlier = _count_triples(server)
    server.write(_RECORD_START, format=FORMAT_VERSION, name=file_name)
    labels = database.execute("SELECT node, label, rank FROM labels")
    _send(server, _ADD_LABELS, (_label_row(*row) for row in labels), "names sent")
    edges = database.execute("SELECT subject, predicate, object FROM edges")
    _send(server, _ADD_EDGES, (_edge_row(*row) for row in edges), "triples sent")
    _send(
        server,
        _UPDATE_NODES,
        database.execute("SELECT id FROM nodes"),
        "nodes indexed",
        predicates=MAX_NODE_PREDICATES,
        stand_in=STAND_IN,
        placeholder=PLACEHOLDER,
    )
    server.write(_RECORD_FINISH, name=file_name, hash=source_hash)
    return _count_triples(server) - earlier


def totals(server: Server) -> tuple[int, int]:
    """The imported triples, and the nodes that they are about."""
    query = "MATCH (n:PkChatNode) WHERE n.degree > 0 RETURN count(n)"
    return _count_triples(server), server.column(query, bulk=True)[0]


def _count_triples(server: Server) -> int:
    return server.column("MATCH ()-[r:PK_FACT]->() RETURN count(r)")[0]


def _label_row(node: int, label: str, rank: int) -> tuple[Any, ...]:
    return node, label, rank, id_of_name(label), *index_keys(label)


def _edge_row(subject: int, predicate: int, value: int | str) -> tuple[Any, ...]:
    if isinstance(value, str):
        return subject, predicate, id_of_name(value), value
    return subject, predicate, value, None


def _send(
    server: Server, query: str, rows: Iterable[tuple[Any, ...]], unit: str, **parameters: object
) -> None:
    batch, characters = [], 0
    with progress(unit) as report:
        for count, row in enumerate(rows, 1):
            batch.append(row)
            characters += sum(len(part) for part in row if isinstance(part, str))
            if len(batch) == _BATCH_ROWS or characters > _BATCH_CHARACTERS:
                server.write(query, rows=batch, **parameters)
                report(count)
                batch, characters = [], 0
        server.write(query, rows=batch, **parameters)
