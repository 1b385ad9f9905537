"""Importing a file of triples into either store."""

import sqlite3
import tempfile
from pathlib import Path
from typing import NamedTuple

from dialogue_kit.console import say
from dialogue_kit.errors import InputError
from dialogue_kit.files import sha256
from pk_chat.graph import sqlite_import
from pk_chat.graph.readers import read_graph
from pk_chat.graph.staging import Staging
from pk_chat.graph.store import is_server


class _Loaded(NamedTuple):
    read: int
    added: int
    skipped: int
    source_hash: str


def import_file(path: Path, location: str, *, language: str = "en") -> dict[str, int]:
    """Add a file's triples to the graph at `location`, which is made if need be.

    `language` chooses the name of an RDF node that has several labels.
    Returns the file's triples `read`, `added` and `skipped`, and the graph's `triples` and
    `entities` afterwards.
    """
    if not path.is_file():
        raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    if is_server(location):
        return _import_into_neo4j(path, location, language)
    with sqlite_import.transaction(Path(location)) as database:
        loaded = _load(path, database, language)
        return _counts(loaded, *sqlite_import.totals(database))


def _import_into_neo4j(path: Path, location: str, language: str) -> dict[str, int]:
    from pk_chat.graph import bolt, neo4j_import

    # By way of SQLite, so that the whole file is checked before the server is written to.
    with (
        bolt.connect(location) as server,
        tempfile.TemporaryDirectory() as folder,
        sqlite_import.transaction(Path(folder) / "graph") as database,
    ):
        loaded = _load(path, database, language)
        added = neo4j_import.copy(database, server, path.name, loaded.source_hash)
        return _counts(loaded._replace(added=added), *neo4j_import.totals(server))


def _load(path: Path, database: sqlite3.Connection, language: str) -> _Loaded:
    say(f"Reading {path}")
    staging, file_hash = Staging(database), sha256(path)
    read_graph(path, staging, language=language, file_hash=file_hash)
    staging.flush()
    for reason, count in staging.skipped.items():
        say(f"Skipped {count:,}: {reason}")
    # A file of labels alone is welcome: RDF dumps often keep them apart.
    if not staging.triples and not staging.label_statements:
        raise InputError(f"{path}: the file holds no triples")
    say(f"Sorting and indexing {staging.triples:,} triples")
    source_hash = f"{file_hash} {language}"
    added = sqlite_import.merge(database, source_hash)
    return _Loaded(staging.triples, added, staging.skipped.total(), source_hash)


def _counts(loaded: _Loaded, triples: int, entities: int) -> dict[str, int]:
    return {
        "read": loaded.read,
        "added": loaded.added,
        "skipped": loaded.skipped,
        "triples": triples,
        "entities": entities,
    }
