"""Reading a Neo4j database that holds imported triples and nothing else, by its indexes."""

import hashlib
from collections.abc import Iterator, Sequence

from dialogue_kit.records import Fact
from pk_chat.graph.bolt import Server
from pk_chat.graph.neo4j_state import State
from pk_chat.graph.staging import id_of_name
from pk_chat.graph.store import MAX_NAMESAKES, Naming, Node, assemble_facts

# The hints matter: a plan made while the database was nearly empty is kept as it grows.
_NAMED = """
UNWIND $keys AS key
CALL {
    WITH key MATCH (l:PkChatLinkable {key: key})<-[:PK_CALLED]-(n) USING INDEX l:PkChatLinkable(key)
    RETURN l, n ORDER BY n.degree DESC, n.id LIMIT $limit
}
RETURN key, l.label, n.id, n.name, n.degree
"""
_FLOORS = """
UNWIND $probes AS probe
CALL {
    WITH probe MATCH (l:PkChatLinkable) USING INDEX l:PkChatLinkable(key) WHERE l.key <= probe
    RETURN l.key AS floor ORDER BY l.key DESC LIMIT 1
}
RETURN probe, floor
"""
_MATCHING = """
MATCH (l:PkChatLinkable) USING INDEX l:PkChatLinkable({key}) WHERE l.{key} STARTS WITH $start
WITH l.{key} AS key WHERE key ENDS WITH $end AND $shortest <= size(key) <= $longest
RETURN DISTINCT key ORDER BY key LIMIT $limit
"""
_FIRST_EDGES = """
MATCH (n:PkChatNode {id: $id})
UNWIND n.predicates AS predicate
MATCH (p:PkChatNode {id: predicate})
WITH p, $id + ' ' + predicate + ' ' AS prefix
CALL {
    WITH prefix MATCH ()-[r:PK_FACT]->(o) USING INDEX r:PK_FACT(id) WHERE r.id STARTS WITH prefix
    RETURN o ORDER BY r.id LIMIT $limit
}
RETURN p.name, o.name
"""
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


class ImportedNames:
    def __init__(self, server: Server) -> None:
        self._server = server

    def named(self, keys: Sequence[str]) -> dict[str, list[Naming]]:
        found: dict[str, list[Naming]] = {}
        rows = self._server.read(_NAMED, keys=list(keys), limit=MAX_NAMESAKES) if keys else []
        for key, label, *node in rows:
            found.setdefault(key, []).append(Naming(label, Node(*node)))
        return found

    def floors(self, probes: Sequence[str]) -> list[str]:
        found = dict(self._server.read(_FLOORS, probes=list(probes)))
        return [found.get(probe, "") for probe in probes]

    def matching(
        self, start: str, end: str, *, lengths: range, limit: int, backwards: bool
    ) -> list[str]:
        query = _MATCHING.format(key="reversed_key" if backwards else "key")
        return self._server.column(
            query, start=start, end=end, shortest=lengths[0], longest=lengths[-1], limit=limit
        )


class ImportedStore:
    def __init__(self, server: Server, state: State) -> None:
        self._server, self._state = server, state
        self.names = ImportedNames(server)

    def facts(self, node: Node, *, per_predicate: int, objects: Sequence[str] = ()) -> list[Fact]:
        sampled = self._server.read(_FIRST_EDGES, id=node.id, limit=per_predicate)
        name_ids = list(map(id_of_name, objects))
        asked_for = self._server.read(_EDGES_TO, id=node.id, name_ids=name_ids) if objects else []
        return assemble_facts(node, sampled, asked_for, per_predicate)

    def entities(self, limit: int) -> Iterator[Node]:
        return map(Node._make, self._server.read(_ENTITIES, bulk=True, limit=limit))

    def fingerprint(self) -> str:
        return hashlib.sha256(repr(sorted(self._state.sources)).encode()).hexdigest()
