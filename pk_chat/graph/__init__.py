"""A knowledge graph in SQLite or Neo4j, and linking text to it. docs/graphs.md is the manual."""

from contextlib import AbstractContextManager
from pathlib import Path

from pk_chat.graph.linking import Linker, Mention
from pk_chat.graph.sqlite import open_sqlite
from pk_chat.graph.store import Direction, Edge, Node, Predicate, Store, is_server

__all__ = ["Direction", "Edge", "Linker", "Mention", "Node", "Predicate", "Store", "open_graph"]


def open_graph(location: str, *, name_property: str = "name") -> AbstractContextManager[Store]:
    """Read the graph in a file or at bolt://HOST:PORT.

    `name_property` holds the names in a Neo4j graph that was not made by `import_file`.
    """
    if is_server(location):
        from pk_chat.graph.neo4j import open_neo4j

        return open_neo4j(location, name_property)
    return open_sqlite(Path(location))
