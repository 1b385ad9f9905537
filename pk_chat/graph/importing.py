"""Importing a file of triples into either store."""

import sqlite3
import tempfile
from pathlib import Path

from dialogue_kit.console import say
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines, sha256
from dialogue_kit.progress import progress
from pk_chat.graph import sqlite_file
from pk_chat.graph.readers import read_json, read_table
from pk_chat.graph.staging import Staging
from pk_chat.graph.store import is_server

_RDF_SUFFIXES = (".nt", ".ttl", ".nt.gz", ".ttl.gz")
_TABLE_SUFFIXES = (".csv", ".tsv")
_JSON_SUFFIXES = (".json", ".jsonl")
_ADVICE = {
    (".gz", ".bz2", ".xz", ".zip"): "unpack it first; only .nt.gz and .ttl.gz are read packed",
    (".xls", ".xlsx", ".ods"): "save the sheet as CSV in UTF-8",
    (".rdf", ".owl", ".xml", ".jsonld", ".nq", ".trig"): "convert it to N-Triples or Turtle",
}


def import_file(path: Path, location: str, *, language: str = "en") -> dict[str, int]:
    """Add a file's triples to the graph at `location`, which is made if need be.

    `language` chooses the name of an RDF node that has several labels.
    Returns the file's triples `read`, `added` and `skipped`, and the graph's `triples` and
    `entities` afterwards.
    """
    if not path.is_file():
        raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    if not is_server(location):
        with sqlite_file.transaction(Path(location)) as database:
            counts, _ = _load(path, database, language)
            counts["triples"], counts["entities"] = sqlite_file.totals(database)
            return counts
    from pk_chat.graph import bolt, neo4j_import

    # By way of SQLite, so that the whole file is checked before the server is written to.
    with (
        bolt.connect(location) as server,
        tempfile.TemporaryDirectory() as folder,
        sqlite_file.transaction(Path(folder) / "graph") as database,
    ):
        counts, source_hash = _load(path, database, language)
        counts["added"] = neo4j_import.copy_graph(database, server, path.name, source_hash)
        counts["triples"], counts["entities"] = neo4j_import.totals(server)
        return counts


def _load(path: Path, database: sqlite3.Connection, language: str) -> tuple[dict[str, int], str]:
    """Merge a file into a SQLite store. Returns the counts of its triples, and its hash."""
    say(f"Reading {path}")
    with progress("triples read") as report:
        staging, file_hash = Staging(database, report), sha256(path)
        _read_file(path, staging, language=language, file_hash=file_hash)
        staging.flush()
    for reason, count in staging.skipped.items():
        say(f"Skipped {count:,}: {reason}")
    # A file of labels alone is welcome: RDF dumps often keep them apart.
    if not staging.triples and not staging.label_statements:
        raise InputError(f"{path}: the file holds no triples")
    say(f"Sorting and indexing {staging.triples:,} triples")
    source_hash = f"{file_hash} {language}"
    added = sqlite_file.merge(database, source_hash)
    counts = {"read": staging.triples, "added": added, "skipped": staging.skipped.total()}
    return counts, source_hash


def _read_file(path: Path, staging: Staging, *, language: str, file_hash: str) -> None:
    name = path.name.lower()
    if name.endswith(_RDF_SUFFIXES):
        from pk_chat.graph.rdf import read_rdf

        read_rdf(path, staging, language=language, file_hash=file_hash)
        return
    for suffixes, advice in _ADVICE.items():
        if name.endswith(suffixes):
            raise InputError(f"{path}: not a known format: {advice}")
    opening = next((line.strip() for _, line in read_lines(path) if line.strip()), "")
    if not opening:
        raise InputError(f"{path}:1: the file holds no triples")
    looks_like_json = opening.startswith(("{", "[")) and not name.endswith(_TABLE_SUFFIXES)
    if looks_like_json or name.endswith(_JSON_SUFFIXES):
        read_json(path, staging, opening)
    else:
        read_table(path, staging)
