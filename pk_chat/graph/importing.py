"""Importing files of triples into either store."""

import sqlite3
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from dialogue_kit.console import printable, say
from dialogue_kit.errors import InputError
from dialogue_kit.progress import progress
from pk_chat.graph import sqlite_file
from pk_chat.graph.names import name_key
from pk_chat.graph.readers import list_files, read_files
from pk_chat.graph.sqlite import SqliteStore
from pk_chat.graph.staging import Staging, fold_spelling, id_of_name
from pk_chat.graph.store import Store, is_server


def import_file(
    path: Path | Sequence[Path],
    location: str,
    *,
    language: str = "en",
    columns: str | Sequence[str] = (),
    replace: bool = False,
) -> dict[str, int]:
    """Add the triples of files and folders to the graph at `location`, which is made if need be.

    `language` chooses the name of an RDF node that has several labels. `columns` holds values of
    `--columns`. With `replace`, the graph loses what earlier imports gave it.
    Returns the files' triples `read`, `added` and `skipped`, and the graph's `triples` and
    `entities` afterwards.
    """
    paths = [path] if isinstance(path, Path) else path
    columns = [columns] if isinstance(columns, str) else columns
    load = partial(_load, paths, list_files(paths), language, columns, replace)
    if not is_server(location):
        with sqlite_file.transaction(Path(location)) as database:
            if replace:
                sqlite_file.clear(database)
            counts, _ = load(database, SqliteStore(database, location))
            counts["triples"], counts["entities"] = sqlite_file.totals(database)
            return counts
    from pk_chat.graph import bolt, neo4j, neo4j_import

    # By way of SQLite, so that every file is checked before the server is written to.
    with (
        bolt.connect(location) as server,
        tempfile.TemporaryDirectory() as folder,
        sqlite_file.transaction(Path(folder) / "graph") as database,
    ):
        is_added_to = not replace and neo4j_import.count_triples(server)
        counts, sources = load(database, neo4j.ImportedStore(server) if is_added_to else None)
        name = ", ".join(each.name for each in paths)
        counts["added"] = neo4j_import.copy_graph(database, server, name, sources, replace=replace)
        counts["triples"], counts["entities"] = neo4j_import.totals(server)
        return counts


def _load(
    paths: Sequence[Path],
    files: Sequence[Path],
    language: str,
    columns: Sequence[str],
    replace: bool,
    database: sqlite3.Connection,
    earlier: Store | None,
) -> tuple[dict[str, int], list[str]]:
    """Merge files into a SQLite store. Returns the counts of their triples, and their hashes."""
    find_named = partial(_find_named, earlier) if earlier and any(earlier.entities(1)) else None
    with progress("triples read") as report:
        staging = Staging(database, report, find_named)
        sources = read_files(files, staging, language=language, columns=columns)
        staging.flush()
    for reason, count in staging.skipped.items():
        say(printable(f"Skipped {count:,}: {reason}"))
    if staging.respelt:
        names = ", ".join(repr(name[:40]) for name in sorted(staging.respelt))
        say(f"Names that differ only in letter case or spacing are one entity, such as {names}")
    # A file of labels alone is welcome: RDF dumps often keep them apart.
    if not staging.triples and (replace or not staging.label_statements):
        holds = "the file holds" if len(files) == 1 else "the files hold"
        raise InputError(f"{', '.join(map(str, paths))}: {holds} no triples")
    say(f"Sorting and indexing {staging.triples:,} triples")
    added = sqlite_file.merge(database, sources)
    return {"read": staging.triples, "added": added, "skipped": staging.skipped.total()}, sources


def _find_named(store: Store, name: str) -> int | None:
    """The entity that is known by this name alone, spelt so if there is one."""
    ids = [
        id_of_name(node.name)
        for _, node in store.aliases([name_key(name)])
        if node.id == id_of_name(node.name) and fold_spelling(node.name) == fold_spelling(name)
    ]
    return id_of_name(name) if id_of_name(name) in ids else next(iter(ids), None)
