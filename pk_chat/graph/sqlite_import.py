"""Adding to a graph's SQLite file in one transaction, so that it gains all of a file or none."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pk_chat.graph.spelling import key_of
from pk_chat.graph.sqlite_file import APPLICATION_ID, INDEXES, TABLES, connect, holds_graph
from pk_chat.graph.staging import PLACEHOLDER, STAND_IN
from pk_chat.graph.store import FORMAT_VERSION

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
        with connect(path, create=True) as database:
            database.execute("PRAGMA cache_size = -200000")
            database.execute("BEGIN IMMEDIATE")
            if not holds_graph(database, path):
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
            fingerprint = next_fingerprint(earlier, source_hash)
            database.execute("UPDATE state SET fingerprint = ?", (fingerprint,))
        # Last, because an index is built several times faster than it is kept up.
        for index in INDEXES:
            database.execute(index)
    return added


def totals(database: sqlite3.Connection) -> tuple[int, int]:
    """The store's triples, and the nodes that they are about."""
    query = "SELECT coalesce(sum(degree), 0), count(*) FROM nodes WHERE degree > 0"
    return database.execute(query).fetchone()


def next_fingerprint(earlier: str, source_hash: str) -> str:
    return hashlib.sha256(f"{earlier} {source_hash}".encode()).hexdigest()


def _create_tables(database: sqlite3.Connection) -> None:
    for table in TABLES:
        database.execute(table)
    database.execute("INSERT INTO state VALUES ('')")
    database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _update_nodes(database: sqlite3.Connection) -> None:
    database.create_function("key_of", 1, key_of)
    database.create_function("reversed_key_of", 1, _reversed_key_of)
    database.execute("CREATE TEMP TABLE touched_nodes (touched INTEGER PRIMARY KEY)")
    database.execute("INSERT OR IGNORE INTO touched_nodes SELECT node FROM new_labels ORDER BY 1")
    database.execute(_UPDATE_NODES)
    database.execute(_UPDATE_KEYS, {"stand_in": STAND_IN, "placeholder": PLACEHOLDER})


def _reversed_key_of(label: str) -> str | None:
    key = key_of(label)
    return key and key[::-1]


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
