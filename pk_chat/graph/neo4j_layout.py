"""What readers and the importer share about triples in Neo4j. docs/graphs.md shows the layout."""

import hashlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from dialogue_kit.progress import progress
from pk_chat.graph.bolt import Server
from pk_chat.graph.staging import id_of_name
from pk_chat.graph.store import FORMAT_VERSION, End, Node, check_format

# Whether the node `o` stands for a text.
IS_TEXT = "(o:PkChatNode AND o.id = o.name_id AND coalesce(o.degree, 0) = 0)"

_PAGE_NODES = 20_000


class State(NamedTuple):
    format: int
    # The hashes of the files that were imported, and the names of those that were only begun.
    sources: list[str]
    unfinished: list[str]

    def fingerprint(self) -> str:
        return hashlib.sha256(repr(sorted(self.sources)).encode()).hexdigest()


def read_state(server: Server) -> State:
    rows = server.read("MATCH (s:PkChatState) RETURN s.format, s.sources, s.unfinished")
    state = State(*rows[0]) if rows else State(FORMAT_VERSION, [], [])
    check_format(state.format, server.address)
    return state


def end_of(node: int | str, name: str, degree: int, is_text: bool) -> End:
    return name if is_text else Node(node, name, degree)


def id_of_end(end: End) -> int | str:
    return id_of_name(end) if isinstance(end, str) else end.id


def scan(server: Server, query: str, **parameters: object) -> Iterator[Any]:
    """A query's rows for every node: in pages, because py2neo holds a whole result in memory."""
    (highest,) = server.column("MATCH (n) RETURN coalesce(max(id(n)), 0)", bulk=True)
    with progress("nodes read", highest + 1) as report:
        for first in range(0, highest + 1, _PAGE_NODES):
            last = min(first + _PAGE_NODES - 1, highest)
            yield from server.read(query, bulk=True, first=first, last=last, **parameters)
            report(last + 1)
