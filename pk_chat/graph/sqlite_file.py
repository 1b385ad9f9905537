"""The layout of a graph's SQLite file, and opening one."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from dialogue_kit.errors import InputError
from pk_chat.graph.store import check_format

APPLICATION_ID = int.from_bytes(b"PKCG")

TABLES = (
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
INDEXES = (*LABEL_INDEXES, "CREATE INDEX IF NOT EXISTS by_name ON nodes (name)")

_CAUSES = {
    "SQLITE_NOTADB": "not a graph store; `pk-chat graph import` makes one from a file of triples",
    "SQLITE_BUSY": "the graph is locked by an import; try again when that has finished",
    "SQLITE_CORRUPT": "the graph is damaged or cut short; import it again into a new file",
    "SQLITE_FULL": "no room left, here or in the temporary folder (TMPDIR)",
}


@contextmanager
def connect(path: Path, *, create: bool) -> Iterator[sqlite3.Connection]:
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: not a regular file")
    # Even a reader asks to write: it may have to undo an import that was killed.
    address = f"{path.resolve().as_uri()}?mode={'rwc' if create else 'rw'}"
    with (
        explaining_errors(path),
        closing(
            sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
        ) as database,
    ):
        yield database


@contextmanager
def explaining_errors(where: object) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        cause = _CAUSES.get(getattr(error, "sqlite_errorname", ""), error)
        raise InputError(f"{where}: {cause}") from None


def holds_graph(database: sqlite3.Connection, path: Path) -> bool:
    """False for a blank database. One that holds anything else is refused."""
    if database.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID:
        check_format(database.execute("PRAGMA user_version").fetchone()[0], path)
        return True
    if database.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise InputError(f"{path}: not a graph store, but another program's SQLite database")
    return False
