"""The Neo4j store: opening a database, and reading imported triples by their indexes."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

from dialogue_kit.errors import InputError
from pk_chat.graph.bolt import Server, connect
from pk_chat.graph.neo4j_existing import open_existing
from pk_chat.graph.neo4j_layout import IS_TEXT, end_of, id_of_end, read_state
from pk_chat.graph.staging import id_of_name
from pk_chat.graph.store import (
    FORMAT_VERSION,
    MAX_NAMESAKES,
    MAX_SCANNED_KEYS,
    Alias,
    Direction,
    End,
    Node,
    Store,
)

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
        if state.unfinished:
            raise InputError(
                f"{server.address}: the graph is incomplete: the import of "
                f"{state.unfinished[0]} has not finished; run it again"
            )
        ((other_nodes, imported_facts),) = server.read(_COUNTS)
        if not other_nodes and not (state.sources and imported_facts):
            raise InputError(f"{server.address}: the graph is empty: it holds no facts")
        if not other_nodes and state.format == FORMAT_VERSION:
            yield ImportedStore(server)
            return
        # Format 1 lacks the indexes, so it is read as a user's graph is, without a write.
        with open_existing(server, name_property, is_imported=not other_nodes) as store:
            yield store


# --- Reading a database that holds only imported triples, by its indexes

# The hints matter: a plan made while the database was nearly empty is kept as it grows.
_ALIASES = """
UNWIND $keys AS key
CALL {
    WITH key MATCH (l:PkChatLinkable {key: key})<-[:PK_CALLED]-(n) USING INDEX l:PkChatLinkable(key)
    RETURN l, n ORDER BY n.degree DESC, n.id LIMIT $limit
}
RETURN l.label, n.id, n.name, n.degree
"""
_FLOORS = """
UNWIND $probes AS probe
CALL {{
    WITH probe MATCH (l:{kind}) USING INDEX l:{kind}(key) WHERE l.key <= probe
    RETURN l.key AS floor ORDER BY l.key DESC LIMIT 1
}}
RETURN probe, floor
"""
_KEYS_CONTAINING = """
MATCH (l:PkChatLinkable) USING INDEX l:PkChatLinkable(key) WHERE l.key >= ''
WITH l.key AS key ORDER BY key LIMIT $scanned WHERE key CONTAINS $part
RETURN DISTINCT key LIMIT $limit
"""
_OBJECTS = f"""
UNWIND $keys AS key
MATCH (l:PkChatObject {{key: key}}) USING INDEX l:PkChatObject(key)
WITH key, coalesce(head([(n)-[:PK_CALLED]->(l) | n]), l) AS o WHERE o.degree = 0
RETURN key, o.id, o.name, o.degree, {IS_TEXT}
"""
_SEARCH_KEYS = """
MATCH (l:PkChatLinkable) USING INDEX l:PkChatLinkable({key}) WHERE l.{key} STARTS WITH $start
WITH l.{key} AS key WHERE key ENDS WITH $end AND $shortest <= size(key) <= $longest
RETURN DISTINCT key ORDER BY key LIMIT $limit
"""
_COUNT_EDGES = """
MATCH (n:PkChatNode {id: $id})
WITH n[$direction + '_predicates'] AS predicates, n[$direction + '_counts'] AS counts
UNWIND range(0, size(predicates) - 1) AS place
MATCH (p:PkChatNode {id: predicates[place]})
RETURN p.name, counts[place]
"""
_NEIGHBOURS = {
    direction: f"""
    MATCH (n:PkChatNode {{id: $id}})
    UNWIND n.{direction}_predicates AS predicate
    MATCH (p:PkChatNode {{id: predicate}}) WHERE $predicate IS NULL OR p.name = $predicate
    WITH p, $id + ' ' + predicate + ' ' AS prefix
    CALL {{
        WITH prefix MATCH {pattern} USING INDEX r:PK_FACT({key}) WHERE r.{key} STARTS WITH prefix
        RETURN o ORDER BY r.{key} LIMIT $limit
    }}
    RETURN p.name, o.id, o.name, o.degree, {IS_TEXT}
    """
    for direction, pattern, key in (
        ("out", "()-[r:PK_FACT]->(o)", "id"),
        ("in", "(o)-[r:PK_FACT]->()", "reversed_id"),
    )
}
_EDGES_TO = """
MATCH (n:PkChatNode {id: $id}), (o:PkChatNode) USING INDEX o:PkChatNode(name_id)
WHERE o.name_id IN $name_ids
CALL { WITH n, o MATCH (n)-[r:PK_FACT]->(o) RETURN r.predicate AS predicate }
MATCH (p:PkChatNode {id: predicate})
RETURN p.name, o.name
"""
# Ids are hashes, so their order is a shuffle.
_ENTITIES = """
MATCH (n:PkChatNode) USING INDEX n:PkChatNode(id)
WHERE n.id IS NOT NULL AND n.degree > 0 AND EXISTS { (n)-[:PK_CALLED]->(:PkChatLinkable) }
RETURN n.id, n.name, n.degree ORDER BY n.id LIMIT $limit
"""


class ImportedStore(Store):
    def __init__(self, server: Server) -> None:
        self._server = server

    def entities(self, limit: int) -> Iterator[Node]:
        return map(Node._make, self._server.read(_ENTITIES, bulk=True, limit=limit))

    def fingerprint(self) -> str:
        return read_state(self._server).fingerprint()

    def aliases(self, keys: Iterable[str]) -> list[Alias]:
        keys = list(keys)
        rows = self._server.read(_ALIASES, keys=keys, limit=MAX_NAMESAKES) if keys else []
        return [Alias(label, Node(*node)) for label, *node in rows]

    def floors(self, probes: Sequence[str], *, objects: bool = False) -> list[str]:
        query = _FLOORS.format(kind="PkChatObject" if objects else "PkChatLinkable")
        found = dict(self._server.read(query, probes=list(probes)))
        return [found.get(probe, "") for probe in probes]

    def keys_containing(self, part: str, limit: int) -> list[str]:
        return self._server.column(
            _KEYS_CONTAINING, scanned=MAX_SCANNED_KEYS, part=part, limit=limit
        )

    def _search(self, index: str, start: str, end: str, lengths: range, limit: int) -> list[str]:
        query = _SEARCH_KEYS.format(key=index)
        return self._server.column(
            query, start=start, end=end, shortest=lengths[0], longest=lengths[-1], limit=limit
        )

    def _count_edges(self, end: End, direction: Direction) -> Iterable[tuple[str, int]]:
        return self._server.read(_COUNT_EDGES, id=id_of_end(end), direction=direction)

    def _neighbours(
        self, end: End, direction: Direction, predicate: str | None, limit: int
    ) -> Iterable[tuple[str, End]]:
        query = _NEIGHBOURS[direction]
        rows = self._server.read(query, id=id_of_end(end), predicate=predicate, limit=limit)
        return [(name, end_of(*other)) for name, *other in rows]

    def _edges_to(self, node: Node, objects: Sequence[str]) -> Iterable[tuple[str, str]]:
        rows = self._server.read(_EDGES_TO, id=node.id, name_ids=list(map(id_of_name, objects)))
        return [(predicate, name) for predicate, name in rows]

    def _objects(self, keys: Collection[str]) -> Iterable[tuple[str, End]]:
        rows = self._server.read(_OBJECTS, keys=list(keys)) if keys else []
        return [(key, end_of(*end)) for key, *end in rows]
