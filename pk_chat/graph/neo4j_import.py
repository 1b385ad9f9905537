"""Importing into Neo4j: a copy from SQLite, in batches. docs/graphs.md shows the layout."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any

from dialogue_kit.console import say
from dialogue_kit.progress import progress
from pk_chat.graph.bolt import Server
from pk_chat.graph.names import index_keys, object_key
from pk_chat.graph.neo4j_layout import read_state, scan
from pk_chat.graph.staging import PLACEHOLDER, STAND_IN, id_of_name
from pk_chat.graph.store import FORMAT_VERSION

_BATCH_ROWS = 5_000
_BATCH_CHARACTERS = 5_000_000

_SCHEMA = (
    "CREATE CONSTRAINT pk_chat_state IF NOT EXISTS FOR (s:PkChatState) REQUIRE s.id IS UNIQUE",
    "CREATE CONSTRAINT pk_chat_node IF NOT EXISTS FOR (n:PkChatNode) REQUIRE n.id IS UNIQUE",
    "CREATE INDEX pk_chat_name_id IF NOT EXISTS FOR (n:PkChatNode) ON (n.name_id)",
    "CREATE INDEX pk_chat_key IF NOT EXISTS FOR (l:PkChatLinkable) ON (l.key)",
    "CREATE INDEX pk_chat_reversed_key IF NOT EXISTS FOR (l:PkChatLinkable) ON (l.reversed_key)",
    "CREATE INDEX pk_chat_fact IF NOT EXISTS FOR ()-[r:PK_FACT]-() ON (r.id)",
    "CREATE INDEX pk_chat_reversed_fact IF NOT EXISTS FOR ()-[r:PK_FACT]-() ON (r.reversed_id)",
    "CREATE INDEX pk_chat_object IF NOT EXISTS FOR (l:PkChatObject) ON (l.key)",
    "CALL db.awaitIndexes(300)",
)
_RECORD_START = """
MERGE (s:PkChatState {id: 1}) ON CREATE SET s.format = $format, s.sources = [], s.unfinished = []
SET s.unfinished = [name IN s.unfinished WHERE name <> $name] + $name
"""
_RECORD_FINISH = """
MATCH (s:PkChatState)
SET s.format = $format, s.unfinished = [name IN s.unfinished WHERE name <> $name],
    s.sources = [hash IN s.sources WHERE NOT hash IN $hashes] + $hashes
"""
# Only the import that is replacing the rest stays recorded.
_CLEAR = (
    "MATCH ()-[r:PK_FACT]->() CALL { WITH r DELETE r } IN TRANSACTIONS",
    "MATCH (n:PkChatNode|PkChatLabel) CALL { WITH n DETACH DELETE n } IN TRANSACTIONS",
    "MATCH (s:PkChatState) SET s.sources = [], s.unfinished = [$name]",
)
_ADD_LABELS = """
UNWIND $rows AS row
MERGE (n:PkChatNode {id: row[0]})
MERGE (n)-[:PK_CALLED]->(l:PkChatLabel {label: row[1]})
SET l.rank = CASE WHEN l.rank < row[2] THEN l.rank ELSE row[2] END,
    l.name_id = row[3], l.key = row[4], l.reversed_key = row[5]
"""
# An edge's two ids begin with either end and its predicate,
# so that a hub's edges can be found by index.
_ADD_EDGES = """
UNWIND $rows AS row
MATCH (s:PkChatNode {id: row[0]})
MERGE (o:PkChatNode {id: row[2]}) ON CREATE SET o.name = row[3], o.name_id = row[2]
MERGE (s)-[r:PK_FACT {predicate: row[1]}]->(o)
ON CREATE SET r.id = row[0] + ' ' + row[1] + ' ' + row[2],
    r.reversed_id = row[2] + ' ' + row[1] + ' ' + row[0]
"""
# A row is a node's id and, if it is a text, its key.
_UPDATE_NODES = """
UNWIND $rows AS row
MATCH (n:PkChatNode {id: row[0]})
CALL {
    WITH n MATCH (n)-[r:PK_FACT]->() WITH r.predicate AS id, count(*) AS edges
    RETURN collect(id) AS out_predicates, collect(edges) AS out_counts, sum(edges) AS degree
}
CALL {
    WITH n MATCH (n)<-[r:PK_FACT]-() WITH r.predicate AS id, count(*) AS edges
    RETURN collect(id) AS in_predicates, collect(edges) AS in_counts
}
SET n.out_predicates = out_predicates, n.out_counts = out_counts, n.degree = degree,
    n.in_predicates = in_predicates, n.in_counts = in_counts, n.predicates = null
FOREACH (key IN [key IN [row[1]] WHERE key IS NOT NULL] | SET n:PkChatObject, n.key = key)
WITH n, COLLECT { MATCH (n)-[:PK_CALLED]->(l) RETURN l ORDER BY l.rank, l.label } AS labels
WHERE size(labels) > 0
SET n.name = labels[0].label, n.name_id = labels[0].name_id
FOREACH (l IN labels | REMOVE l:PkChatLinkable:PkChatObject)
WITH n, [
    l IN labels
    WHERE l.key IS NOT NULL AND (l.rank < $stand_in OR l.rank < $placeholder AND l = labels[0])
] AS linkable
FOREACH (l IN [l IN linkable WHERE n.degree > 0] | SET l:PkChatLinkable)
FOREACH (l IN [l IN linkable WHERE n.degree = 0 AND size(n.in_counts) > 0] | SET l:PkChatObject)
"""
_OLD_LABELS = """
UNWIND range($first, $last) AS number
MATCH (n:PkChatNode)-[:PK_CALLED]->(l) WHERE id(n) = number
RETURN n.id, l.label, l.rank
"""
_OLD_NODES = """
UNWIND range($first, $last) AS number
MATCH (n:PkChatNode) WHERE id(n) = number
RETURN n.id, CASE WHEN n.id = n.name_id AND EXISTS { (n)<-[:PK_FACT]-() } THEN n.name END
"""
_ADD_REVERSED_IDS = """
MATCH (s:PkChatNode)-[r:PK_FACT]->(o) WHERE r.reversed_id IS NULL
CALL { WITH s, r, o SET r.reversed_id = o.id + ' ' + r.predicate + ' ' + s.id } IN TRANSACTIONS
"""


def copy_graph(
    database: sqlite3.Connection,
    server: Server,
    name: str,
    sources: Sequence[str],
    *,
    replace: bool,
) -> int:
    """Returns how many edges are new. The graph cannot be read until this has finished."""
    state = read_state(server)
    say(f"Copying to {server.address}")
    for statement in _SCHEMA:
        server.write(statement)
    if replace:
        # So that a plain import of the same files cannot pass for the rest of this one.
        name += " with --replace"
    server.write(_RECORD_START, format=FORMAT_VERSION, name=name)
    if replace:
        for statement in _CLEAR:
            server.write(statement, name=name)
    elif state.format < FORMAT_VERSION:
        _upgrade(server)
    earlier = count_triples(server)
    labels = database.execute("SELECT node, label, rank FROM labels")
    _send(server, _ADD_LABELS, (_label_row(*row) for row in labels), "names sent")
    edges = database.execute("SELECT subject, predicate, object FROM edges")
    _send(server, _ADD_EDGES, (_edge_row(*row) for row in edges), "triples sent")
    _update_nodes(server, database.execute("SELECT id, NULL FROM nodes"))
    texts = database.execute("SELECT DISTINCT object FROM edges WHERE object >= ''")
    _update_nodes(server, ((id_of_name(text), text) for (text,) in texts))
    server.write(_RECORD_FINISH, format=FORMAT_VERSION, name=name, hashes=sorted(set(sources)))
    return count_triples(server) - earlier


def totals(server: Server) -> tuple[int, int]:
    """The imported triples, and the nodes that they are about."""
    query = "MATCH (n:PkChatNode) WHERE n.degree > 0 RETURN count(n)"
    return count_triples(server), server.column(query, bulk=True)[0]


def _upgrade(server: Server) -> None:
    """From format 1. The format is recorded with the import, so an interruption repeats this."""
    say(f"Upgrading {server.address} to format {FORMAT_VERSION}")
    labels = scan(server, _OLD_LABELS)
    _send(server, _ADD_LABELS, (_label_row(*row) for row in labels), "names sent")
    server.write(_ADD_REVERSED_IDS)
    _update_nodes(server, scan(server, _OLD_NODES))


def _update_nodes(server: Server, nodes: Iterable[tuple[int, str | None]]) -> None:
    """Each node comes with its text, if it is one."""
    rows = ((node, text and object_key(text)) for node, text in nodes)
    _send(server, _UPDATE_NODES, rows, "nodes indexed", stand_in=STAND_IN, placeholder=PLACEHOLDER)


def count_triples(server: Server) -> int:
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
