"""Copying a graph from SQLite into Neo4j, in batches. docs/graphs.md shows the layout."""

import sqlite3
from collections.abc import Iterable
from typing import Any

from dialogue_kit.console import say
from pk_chat.graph.bolt import Server
from pk_chat.graph.neo4j_state import read_state, record_finish, record_start
from pk_chat.graph.progress import Progress
from pk_chat.graph.spelling import key_of
from pk_chat.graph.staging import PLACEHOLDER, STAND_IN, id_of_name
from pk_chat.graph.store import MAX_NODE_PREDICATES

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


def copy(database: sqlite3.Connection, server: Server, file_name: str, source_hash: str) -> int:
    """Returns how many edges are new. The graph cannot be read until this has finished."""
    read_state(server)  # Refuses a newer format.
    say(f"Copying to {server.address}")
    for statement in _SCHEMA:
        server.write(statement)
    earlier = _count_triples(server)
    record_start(server, file_name)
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
    record_finish(server, file_name, source_hash)
    return _count_triples(server) - earlier


def totals(server: Server) -> tuple[int, int]:
    """The imported triples, and the nodes that they are about."""
    query = "MATCH (n:PkChatNode) WHERE n.degree > 0 RETURN count(n)"
    return _count_triples(server), server.column(query, bulk=True)[0]


def _count_triples(server: Server) -> int:
    return server.column("MATCH ()-[r:PK_FACT]->() RETURN count(r)")[0]


def _label_row(node: int, label: str, rank: int) -> tuple[Any, ...]:
    key = key_of(label)
    return node, label, rank, id_of_name(label), key, key and key[::-1]


def _edge_row(subject: int, predicate: int, value: int | str) -> tuple[Any, ...]:
    if isinstance(value, str):
        return subject, predicate, id_of_name(value), value
    return subject, predicate, value, None


def _send(
    server: Server, query: str, rows: Iterable[tuple[Any, ...]], unit: str, **parameters: object
) -> None:
    progress = Progress(unit)
    batch, characters = [], 0
    for count, row in enumerate(rows, 1):
        batch.append(row)
        characters += sum(len(part) for part in row if isinstance(part, str))
        if len(batch) == _BATCH_ROWS or characters > _BATCH_CHARACTERS:
            server.write(query, rows=batch, **parameters)
            progress.update(count)
            batch, characters = [], 0
    server.write(query, rows=batch, **parameters)
