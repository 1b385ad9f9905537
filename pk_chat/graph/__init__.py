"""A knowledge graph in SQLite or Neo4j, and linking text to it. docs/graphs.md is the manual."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pk_chat.graph.linking import Linker, Mention
from pk_chat.graph.sqlite_store import open_sqlite
from pk_chat.graph.store import Node, Store, is_server

__all__ = ["Linker", "Mention", "Node", "Store", "open_graph"]


@contextmanager
def open_graph(location: str, *, name_property: str = "name") -> Iterator[Store]:
    """Read the graph in a file or at bolt://HOST:PORT.

    `name_property` holds the names in a Neo4j graph that was not made by `import_file`.
    """
    if is_server(location):
        from pk_chat.graph.neo4j_opening import open_neo4j

        opening = open_neo4j(location, name_property)
    else:
        opening = open_sqlite(Path(location))
    with opening as store:
        yield store
