"""The node in which a Neo4j database records what has been imported into it."""

from typing import NamedTuple

from pk_chat.graph.bolt import Server
from pk_chat.graph.store import FORMAT_VERSION, check_format


class State(NamedTuple):
    # The hashes of the files that were imported, and the names of those that were only begun.
    sources: list[str]
    unfinished: list[str]


def read_state(server: Server) -> State | None:
    rows = server.read("MATCH (s:PkChatState) RETURN s.format, s.sources, s.unfinished")
    if not rows:
        return None
    version, *state = rows[0]
    check_format(version, server.address)
    return State(*state)


def record_start(server: Server, file_name: str) -> None:
    server.write(
        """
        MERGE (s:PkChatState {id: 1})
        ON CREATE SET s.format = $format, s.sources = [], s.unfinished = []
        SET s.unfinished = [name IN s.unfinished WHERE name <> $name] + $name
        """,
        format=FORMAT_VERSION,
        name=file_name,
    )


def record_finish(server: Server, file_name: str, source_hash: str) -> None:
    server.write(
        """
        MATCH (s:PkChatState)
        SET s.unfinished = [name IN s.unfinished WHERE name <> $name],
            s.sources = [hash IN s.sources WHERE hash <> $hash] + $hash
        """,
        name=file_name,
        hash=source_hash,
    )
