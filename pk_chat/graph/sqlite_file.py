"""The SQLite store's file: its layout, importing into it, and upgrading it."""

import fcntl
import hashlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from dialogue_kit.console import say
from dialogue_kit.errors import InputError
from pk_chat.graph.names import MAX_OBJECT_CHARACTERS, index_keys, object_key
from pk_chat.graph.staging import PLACEHOLDER, STAND_IN
from pk_chat.graph.store import FORMAT_VERSION, check_format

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
_TABLES_SINCE_2 = (
    # The keys of nodes without facts, and of texts. A text that is its own key, as numbers and
    # most Chinese are, is left out: the index of edges finds it.
    "CREATE TABLE objects (key TEXT, object, PRIMARY KEY (key, object)) WITHOUT ROWID",
    # Counts for the nodes and texts whose edges are too many to count when asked.
    """CREATE TABLE hubs (
        hub, direction TEXT, predicate INTEGER, count INTEGER,
        PRIMARY KEY (hub, direction, predicate)
    ) WITHOUT ROWID""",
)
_HUB_EDGES = 1_000
OBJECT_INDEX = "CREATE INDEX IF NOT EXISTS by_object ON edges (object, predicate)"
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


@contextmanager
def open_file(path: Path) -> Iterator[sqlite3.Connection]:
    """A store to read. One of an older format is upgraded, or copied if it cannot be written."""
    if not path.exists():
        raise InputError(f"{path}: no such graph; `pk-chat graph import` makes one")
    with _connect(path, create=False) as database, closing(temporary_database()) as copy:
        if not _holds_graph(database, path):
            raise InputError(f"{path}: the graph is empty: no import into it has finished")
        if not database.execute("SELECT 1 FROM edges").fetchone():
            raise InputError(f"{path}: the graph is empty: it holds no facts")
        if _format_of(database) < FORMAT_VERSION:
            try:
                with _writing(database, path):
                    pass
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
                    raise
                say(f"{path} is read-only, so it is left as it is and a temporary copy is read")
                database.rollback()
                database.backup(copy)
                with _writing(copy, path):
                    database = copy
        database.execute("PRAGMA query_only = ON")
        yield database


def temporary_database() -> sqlite3.Connection:
    """SQLite keeps a database without a name on disk, and removes it however the process ends."""
    return sqlite3.connect("", isolation_level=None, check_same_thread=False)


def _format_of(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def _holds_graph(database: sqlite3.Connection, path: Path) -> bool:
    """False for a blank database. One that holds anything else is refused."""
    if database.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION_ID:
        check_format(_format_of(database), path)
        return True
    if database.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise InputError(f"{path}: not a graph store, but another program's SQLite database")
    return False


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
_IS_LINKABLE = f"(rank < {STAND_IN} OR rank < {PLACEHOLDER} AND label = name)"
_UPDATE_KEYS = f"""
UPDATE labels SET (degree, key, reversed_key) = (
    SELECT degree, key_of(label), reversed_key_of(label) FROM nodes
    WHERE id = node AND degree > 0 AND {_IS_LINKABLE}
)
WHERE node IN touched_nodes
"""
# Numbers sort before texts, so `object < ''` picks the nodes.
_DROP_OBJECT_NODES = "DELETE FROM objects WHERE object < '' AND object IN touched_nodes"
_ADD_OBJECT_NODES = f"""
INSERT OR IGNORE INTO objects
SELECT key_of(label), id FROM nodes CROSS JOIN labels ON node = id
WHERE id IN touched_nodes AND nodes.degree = 0 AND {_IS_LINKABLE}
    AND EXISTS (SELECT 1 FROM edges WHERE object = +id)
ORDER BY 1
"""
# The pattern spares numbers a call to Python. A row without a key is ignored.
_ADD_OBJECT_TEXTS = f"""
INSERT OR IGNORE INTO objects
SELECT nullif(object_key_of(object), object), object FROM (
    SELECT DISTINCT object FROM {{edges}}
    WHERE object >= '' AND object GLOB '*[^0-9.]*' AND length(object) <= {MAX_OBJECT_CHARACTERS}
)
ORDER BY 1
"""
_COUNT_HUBS = f"""
INSERT OR REPLACE INTO hubs
SELECT subject, 'out', predicate, count(*) FROM edges
WHERE subject IN (SELECT id FROM nodes WHERE degree > {_HUB_EDGES}) GROUP BY subject, predicate
UNION ALL
SELECT object, 'in', predicate, count(*) FROM edges
WHERE object IN (SELECT object FROM edges GROUP BY object HAVING count(*) > {_HUB_EDGES})
GROUP BY object, predicate
"""


@contextmanager
def _writing(database: sqlite3.Connection, path: Path) -> Iterator[None]:
    """One transaction on a store of the current format. Closing the database undoes it."""
    database.execute("PRAGMA cache_size = -200000")
    # Most of a large import is sorting, which helper threads share.
    database.execute("PRAGMA threads = 2")
    database.execute("BEGIN IMMEDIATE")
    keys_of = lru_cache(maxsize=1)(index_keys)
    database.create_function("key_of", 1, lambda label: keys_of(label)[0])
    database.create_function("reversed_key_of", 1, lambda label: keys_of(label)[1])
    database.create_function("object_key_of", 1, object_key)
    if not _holds_graph(database, path):
        _create_tables(database)
    elif _format_of(database) < FORMAT_VERSION:
        _upgrade(database, path)
    yield
    database.execute("COMMIT")


@contextmanager
def transaction(path: Path) -> Iterator[sqlite3.Connection]:
    """A store to write to, made if need be. It changes only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        _removing_if_unused(path),
        _connect(path, create=True) as database,
        _writing(database, path),
    ):
        yield database


@contextmanager
def _removing_if_unused(path: Path) -> Iterator[None]:
    """Remove the empty file that a failed first import leaves, unless another import has it open.

    Every import holds a shared lock on the folder. One on the file would disturb SQLite's own.
    """
    folder = os.open(path.resolve().parent, os.O_RDONLY)
    # A file system without locks keeps the empty file, which does no harm.
    with suppress(OSError):
        fcntl.flock(folder, fcntl.LOCK_SH)
    is_new = not path.exists()
    try:
        yield
    finally:
        with suppress(OSError):
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if is_new and not path.stat().st_size:
                path.unlink()
        os.close(folder)


def clear(database: sqlite3.Connection) -> None:
    """Empty a store in place, so that a reader that has it open sees what comes next."""
    for table in ("edges", "nodes", "labels", "state", "objects", "hubs"):
        database.execute(f"DROP TABLE {table}")
    _create_tables(database)


def merge(database: sqlite3.Connection, sources: Sequence[str]) -> int:
    """Move what is staged into the store. Returns how many edges are new."""
    with _interruptible(database):
        was_empty = not database.execute("SELECT 1 FROM edges").fetchone()
        added = database.execute(_ADD_EDGES).rowcount
        if database.execute(_ADD_LABELS).rowcount + added:
            _touch(database, "new_labels")
            database.execute(_UPDATE_NODES)
            # Once indexed, the store's edges give their distinct objects without a sort.
            _index(database, "edges" if was_empty else "new_edges")
            (fingerprint,) = database.execute("SELECT fingerprint FROM state").fetchone()
            for source in sources:
                fingerprint = hashlib.sha256(f"{fingerprint} {source}".encode()).hexdigest()
            database.execute("UPDATE state SET fingerprint = ?", (fingerprint,))
    return added


def totals(database: sqlite3.Connection) -> tuple[int, int]:
    """The store's triples, and the nodes that they are about."""
    query = "SELECT coalesce(sum(degree), 0), count(*) FROM nodes WHERE degree > 0"
    return database.execute(query).fetchone()


def _create_tables(database: sqlite3.Connection) -> None:
    for table in (*_TABLES, *_TABLES_SINCE_2):
        database.execute(table)
    database.execute("INSERT INTO state VALUES ('')")
    database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _upgrade(database: sqlite3.Connection, path: Path) -> None:
    """From format 1, which had other keys and no way from an object to its edges."""
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    say(f"Upgrading {path} to format {FORMAT_VERSION}")
    with _interruptible(database):
        for table in _TABLES_SINCE_2:
            database.execute(table)
        database.execute("DROP INDEX by_key")
        database.execute("DROP INDEX by_reversed_key")
        _touch(database, "labels")
        _index(database, "edges")


def _touch(database: sqlite3.Connection, labels: str) -> None:
    """Mark the nodes in a table of labels as those to bring up to date."""
    database.execute("DROP TABLE IF EXISTS touched_nodes")
    database.execute("CREATE TEMP TABLE touched_nodes (touched INTEGER PRIMARY KEY)")
    database.execute(f"INSERT OR IGNORE INTO touched_nodes SELECT node FROM {labels} ORDER BY 1")


def _index(database: sqlite3.Connection, edges: str) -> None:
    """Index the touched nodes, and the objects in a table of edges."""
    # An index is built several times faster than it is kept up, so each comes after its rows.
    for statement in (
        _UPDATE_KEYS,
        *_INDEXES,
        OBJECT_INDEX,
        _DROP_OBJECT_NODES,
        _ADD_OBJECT_NODES,
        _ADD_OBJECT_TEXTS.format(edges=edges),
        _COUNT_HUBS,
    ):
        database.execute(statement)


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
