"""The SQLite store: the layout of its file, reading it, and importing into it."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from dialogue_kit.errors import InputError
from pk_chat.graph.staging import PLACEHOLDER, STAND_IN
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

_APPLICATION_ID = int.from_bytes(b"PKCG")

_TABLES = (
    # A predicate is a node too, since RDF can label it. `object` is a node's id or a text.
    """CREATE TABLE edges (
        subject INTEGER, predicate INTEGER, object, PRIMARY KEY (subject, predicate, object)
    ) WITHOUT ROWID""",
    "CREATE TABLE nodes (id INTEGER PRIMARY KEY, name TEXT NOT NULL, degree INTEGER NOT NULL)",
    # The label of lowest rank is the node's name. Only a linkable label has keys.
    """CREATE TABLE labels (
        node INTEGER, label TEXT, rank INTEGER, degree INTEGER, key TEXT, reversed_key TEXT,
        PRIMARY KEY (node, label)
    ) WITHOUT ROWID""",
    "CREATE TABLE state (fingerprint TEXT NOT NULL)",
)
LABEL_INDEXES = (
    "CREATE INDEX IF NOT EXISTS by_key ON labels (key, degree DESC, node) WHERE key IS NOT NULL",
    """CREATE INDEX IF NOT EXISTS by_reversed_key ON labels (reversed_key)
    WHERE reversed_key IS NOT NULL""",
)
_INDEXES = (*LABEL_INDEXES, "CREATE INDEX IF NOT EXISTS by_name ON nodes (name)")

_CAUSES = {
    "SQLITE_NOTADB": "not a graph store; `pk-chat graph import` makes one from a file of triples",
    "SQLITE_BUSY": "the graph is locked by an import; try again when that has finished",
    "SQLITE_CORRUPT": "the graph is damaged or cut short; import it again into a new file",
    "SQLITE_FULL": "no room left, here or in the temporary folder (TMPDIR)",
}


@contextmanager
def _connect(path: Path, *, create: bool) -> Iterator[sqlite3.Connection]:
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: not a regular file")
    # Even a reader asks to write: it may have to undo an import that was killed.
    address = f"{path.resolve().as_uri()}?mode={'rwc' if create else 'rw'}"
    with (
        explain_errors(path),
        closing(
            sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
        ) as database,
    ):
        yield database


@contextmanager
def explain_errors(where: object) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        cause = _CAUSES.get(getattr(error, "sqlite_errorname", ""), error)
        raise InputError(f"{where}: {cause}") from None


def _holds_graph(database: sqlite3.Connection, path: Path) -> bool:
    """False for a blank database. One that holds anything else is refused."""
    if database.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION_ID:
        check_format(database.execute("PRAGMA user_version").fetchone()[0], path)
        return True
    if database.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise InputError(f"{path}: not a graph store, but another program's SQLite database")
    return False


# --- Reading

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
    with _connect(path, create=False) as database:
        database.execute("PRAGMA query_only = ON")
        if not _holds_graph(database, path):
            raise InputError(f"{path}: the graph is empty: no import into it has finished")
        if not database.execute("SELECT 1 FROM edges").fetchone():
            raise InputError(f"{path}: the graph is empty: it holds no facts")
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

    def floors(self, probes: Sequence[str]) -> list[str]:
        return ["".join(self._column(_FLOOR, probe)) for probe in probes]

    def _search(self, index: str, start: str, end: str, lengths: range, limit: int) -> list[str]:
        query = _SEARCH_KEYS.format(key=index)
        return self._column(query, start, end, lengths[0], lengths[-1], limit)

    def _edges(self, node: Node, limit: int, objects: Sequence[str]) -> tuple[Edges, Edges]:
        predicates = self._column(_NODE_PREDICATES, node.id, MAX_NODE_PREDICATES)
        sampled = [
            edge for each in predicates for edge in self._rows(_FIRST_EDGES, node.id, each, limit)
        ]
        return sampled, self._edges_to(node, predicates, objects) if objects else []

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

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        with explain_errors(self._where):
            return self._database.execute(query, parameters).fetchall()

    def _column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self._rows(query, *parameters)]


# --- Importing, in one transaction, so that the store gains all of a file or none

# Sorted rows are appended to their table, where unsorted ones would be scattered over the disk.
_ADD_EDGES = "INSERT OR IGNORE INTO edges SELECT * FROM new_edges ORDER BY 1, 2, 3"
_ADD_LABELS = """
INSERT INTO labels (node, label, rank) SELECT * FROM new_labels WHERE true ORDER BY 1, 2, 3
ON CONFLICT (node, label) DO UPDATE SET rank = excluded.rank WHERE excluded.rank < rank
"""
_UPDATE_NODES = """
INSERT OR REPLACE INTO nodes
SELECT touched,
    (SELECT label FROM labels WHERE node = touched ORDER BY rank, label LIMIT 1),
    (SELECT count(*) FROM edges WHERE subject = touched)
FROM touched_nodes
"""
_UPDATE_KEYS = """
UPDATE labels SET (degree, key, reversed_key) = (
    SELECT degree, key_of(label), reversed_key_of(label) FROM nodes
    WHERE id = node AND degree > 0 AND (rank < :stand_in OR rank < :placeholder AND label = name)
)
WHERE node IN touched_nodes
"""


@contextmanager
def transaction(path: Path) -> Iterator[sqlite3.Connection]:
    """A store to write to, made if need be. It changes only if the block finishes."""
    is_new = not path.exists()
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with _connect(path, create=True) as database:
            database.execute("PRAGMA cache_size = -200000")
            database.execute("BEGIN IMMEDIATE")
            if not _holds_graph(database, path):
                _create_tables(database)
            yield database
            database.execute("COMMIT")
    finally:
        if is_new and path.is_file() and not path.stat().st_size:
            path.unlink()


def merge(database: sqlite3.Connection, source_hash: str) -> int:
    """Move what is staged into the store. Returns how many edges are new."""
    with _interruptible(database):
        added = database.execute(_ADD_EDGES).rowcount
        if database.execute(_ADD_LABELS).rowcount + added:
            _update_nodes(database)
            (earlier,) = database.execute("SELECT fingerprint FROM state").fetchone()
            fingerprint = hashlib.sha256(f"{earlier} {source_hash}".encode()).hexdigest()
            database.execute("UPDATE state SET fingerprint = ?", (fingerprint,))
        # Last, because an index is built several times faster than it is kept up.
        for index in _INDEXES:
            database.execute(index)
    return added


def totals(database: sqlite3.Connection) -> tuple[int, int]:
    """The store's triples, and the nodes that they are about."""
    query = "SELECT coalesce(sum(degree), 0), count(*) FROM nodes WHERE degree > 0"
    return database.execute(query).fetchone()


def _create_tables(database: sqlite3.Connection) -> None:
    for table in _TABLES:
        database.execute(table)
    database.execute("INSERT INTO state VALUES ('')")
    database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _update_nodes(database: sqlite3.Connection) -> None:
    database.create_function("key_of", 1, lambda label: index_keys(label)[0])
    database.create_function("reversed_key_of", 1, lambda label: index_keys(label)[1])
    database.execute("CREATE TEMP TABLE touched_nodes (touched INTEGER PRIMARY KEY)")
    database.execute("INSERT OR IGNORE INTO touched_nodes SELECT node FROM new_labels ORDER BY 1")
    database.execute(_UPDATE_NODES)
    database.execute(_UPDATE_KEYS, {"stand_in": STAND_IN, "placeholder": PLACEHOLDER})


@contextmanager
def _interruptible(database: sqlite3.Connection) -> Iterator[None]:
    """Let Ctrl-C stop a long statement. Python sees a signal only while it runs code."""
    database.set_progress_handler(lambda: 0, 1_000_000)
    try:
        yield
    except sqlite3.OperationalError as error:
        # sqlite3 swallows what a callback raises, and ours raise nothing of their own.
        if error.sqlite_errorname == "SQLITE_INTERRUPT" or "user-defined" in str(error):
            raise KeyboardInterrupt from None
        raise
    finally:
        database.set_progress_handler(None, 0)
