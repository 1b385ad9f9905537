"""Choosing how to read a Neo4j database, by what it holds."""

from collections.abc import Iterator
from contextlib import contextmanager

from dialogue_kit.errors import InputError
from pk_chat.graph.bolt import connect
from pk_chat.graph.neo4j_existing import open_existing
from pk_chat.graph.neo4j_imported import ImportedStore
from pk_chat.graph.neo4j_state import read_state
from pk_chat.graph.store import Store

# Neo4j keeps each of these counts ready.
_COUNTS = """
CALL { MATCH (n) RETURN count(n) AS nodes }
CALL { MATCH (n:PkChatNode) RETURN count(n) AS imported }
CALL { MATCH (n:PkChatLabel) RETURN count(n) AS labels }
CALL { MATCH (n:PkChatState) RETURN count(n) AS states }
CALL { MATCH ()-[r:PK_FACT]->() RETURN count(r) AS facts }
RETURN nodes - imported - labels - states, facts
"""


@contextmanager
def open_neo4j(location: str, name_property: str) -> Iterator[Store]:
    with connect(location) as server:
        state = read_state(server)
        if state and state.unfinished:
            raise InputError(
                f"{server.address}: the graph is incomplete: the import of "
                f"{state.unfinished[0]} has not finished; run it again"
            )
        ((other_nodes, imported_facts),) = server.read(_COUNTS)
        if other_nodes:
            with open_existing(server, name_property) as store:
                yield store
        elif state and imported_facts:
            yield ImportedStore(server, state)
        else:
            raise InputError(f"{server.address}: the graph is empty: it holds no facts")
