"""What a graph store offers, whichever database holds it."""

import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dialogue_kit.errors import InputError
from dialogue_kit.records import Fact
from pk_chat.graph.names import MAX_KEY_CHARACTERS, name_key, object_key
from pk_chat.graph.staging import id_of_name

FORMAT_VERSION = 2
MAX_NAMESAKES = 20
# No index finds the middle of a name, so only this many names are searched for one.
MAX_SCANNED_KEYS = 30_000
# Shown for a node that has no name, such as an RDF blank node.
UNNAMED = "(unnamed)"

# "out" where the node is the fact's subject, and "in" where it is the object.
Direction = Literal["out", "in"]
_DIRECTIONS: tuple[Direction, ...] = ("out", "in")
_TEXT_ID = "text "
_NO_LIMIT = 2**31 - 1


class Node(NamedTuple):
    """An entity, or something that is only an object. Compare two nodes by `id`."""

    id: int | str
    name: str
    # How many facts have it as their subject.
    degree: int

    @property
    def is_only_object(self) -> bool:
        """True of an actor who is only listed in casts, and also of 5元 and "yes"."""
        return self.degree == 0


class Alias(NamedTuple):
    """A node with one of its labels, which need not be the name that it is shown by."""

    label: str
    node: Node


class Edge(NamedTuple):
    """A fact as one of its nodes sees it. `node` is at the other end, and has edges in turn."""

    fact: Fact
    direction: Direction
    node: Node


@dataclass(frozen=True)
class Predicate:
    """How many edges of one name a node has in one direction."""

    name: str
    direction: Direction
    count: int


# The end of an edge as a database holds it: a node, or a text.
End = Node | str


class Store(ABC):
    """A graph, with an index of its nodes' labels, sorted by `name_key`.

    An object that is a text stands for the entity of that name, if there is just one. Otherwise it
    is a node of its own, together with the texts that have the same key.

        (actor,) = Linker(store).link("Ada Quill", objects=True)
        store.predicates(actor)     # [Predicate("starring", "in", 2)]
        for edge in store.edges(actor, predicate="starring", direction="in"):
            store.edges(edge.node, predicate="director", direction="out")
    """

    def predicates(self, node: Node) -> list[Predicate]:
        """Every predicate of a node with its exact count: outgoing first, then by name."""
        found = []
        for direction in _DIRECTIONS:
            counts = Counter[str]()
            for end in self._ends(node, direction):
                for name, count in self._count_edges(end, direction):
                    counts[name] += count
            found += [Predicate(name, direction, counts[name]) for name in sorted(counts)]
        return found

    def edges(
        self,
        node: Node,
        *,
        predicate: str | None = None,
        direction: Direction | None = None,
        per_predicate: int | None = 20,
    ) -> list[Edge]:
        """A node's edges: outgoing first, then by predicate and the name at the other end.

        `predicate`, as `predicates` spells it, and `direction` narrow them. Every predicate gives
        up to `per_predicate` edges in each direction, the same ones each time, or all for None.
        """
        limit = _NO_LIMIT if per_predicate is None else per_predicate
        found = []
        for way in (direction,) if direction else _DIRECTIONS:
            rows = [
                (name, other, end)
                for end in self._ends(node, way)
                for name, other in self._neighbours(end, way, predicate, limit)
            ]
            owners = self._resolve({other for _, other, _ in rows if isinstance(other, str)})
            counts = Counter[str]()
            for name, other, end in sorted(rows, key=lambda row: (row[0], _name_of(row[1]))):
                subject, value = (end, other) if way == "out" else (other, end)
                counts[name] += 1
                if counts[name] <= limit:
                    fact = Fact(_name_of(subject), name, _name_of(value))
                    found.append(
                        Edge(fact, way, owners[other] if isinstance(other, str) else other)
                    )
        return found

    def facts(self, node: Node, *, per_predicate: int, objects: Sequence[str] = ()) -> list[Fact]:
        """A node's outgoing facts, sorted by predicate and object.

        Each predicate gives at most `per_predicate` values. A fact whose object is spelt exactly
        as one of `objects` is added whatever that limit, which tells how two nodes are related.
        """
        if _is_text(node):
            return []
        kept = set(self._edges_to(node, objects)) if objects else set()
        rows, counts = self._neighbours(node, "out", None, per_predicate), Counter[str]()
        # Distinct predicates that share a name count as one.
        for predicate, value in sorted({(name, _name_of(other)) for name, other in rows}):
            counts[predicate] += 1
            if counts[predicate] <= per_predicate:
                kept.add((predicate, value))
        return [Fact(node.name, predicate, value) for predicate, value in sorted(kept)]

    def object_aliases(self, keys: Collection[str]) -> list[Alias]:
        """The nodes with these keys that are only objects. Each one's label is its key."""
        rows = sorted(self._objects(keys), key=lambda row: _name_of(row[1]))
        owners = self._resolve({end for _, end in rows if isinstance(end, str)})
        found: dict[tuple[str, int | str], Alias] = {}
        for key, end in rows:
            node = owners[end] if isinstance(end, str) else end
            if node.is_only_object:
                found.setdefault((key, node.id), Alias(key, node))
        return list(found.values())

    def _ends(self, node: Node, direction: Direction) -> list[End]:
        """What the database holds for a node: itself, and the texts that stand for it."""
        ends: list[End] = [] if _is_text(node) else [node]
        if direction == "out":
            return ends
        texts = {end for _, end in self._objects([name_key(node.name)]) if isinstance(end, str)}
        if not object_key(node.name):
            texts.add(node.name)
        owners = self._resolve(texts)
        return ends + sorted(text for text in texts if owners[text].id == node.id)

    def _resolve(self, texts: Collection[str]) -> dict[str, Node]:
        """The node that each text stands for."""
        keys = {text: name_key(text) for text in texts}
        entities = defaultdict(set)
        for _, node in self.aliases(set(keys.values())):
            entities[name_key(node.name)].add(node)
        return {text: _choose_owner(text, entities[key]) for text, key in keys.items()}

    @abstractmethod
    def _count_edges(self, end: End, direction: Direction) -> Iterable[tuple[str, int]]:
        """Each predicate's name and count. Distinct predicates may share a name."""

    @abstractmethod
    def _neighbours(
        self, end: End, direction: Direction, predicate: str | None, limit: int
    ) -> Iterable[tuple[str, End]]:
        """The first `limit` edges of one predicate or of each, as its name and the other end."""

    @abstractmethod
    def _edges_to(self, node: Node, objects: Sequence[str]) -> Iterable[tuple[str, str]]:
        """The predicate and object of each edge from a node to one of these names."""

    @abstractmethod
    def _objects(self, keys: Collection[str]) -> Iterable[tuple[str, End]]:
        """The objects with these keys that are texts, or nodes without facts."""

    @abstractmethod
    def entities(self, limit: int) -> Iterator[Node]:
        """Linkable nodes with facts, from all over the graph, the same ones each time."""

    @abstractmethod
    def fingerprint(self) -> str:
        """A text that changes when the graph does."""

    @abstractmethod
    def aliases(self, keys: Iterable[str]) -> list[Alias]:
        """For each key, its MAX_NAMESAKES best connected nodes that have facts."""

    @abstractmethod
    def floors(self, probes: Sequence[str], *, objects: bool = False) -> list[str]:
        """For each probe, the last key that does not sort after it, or "" if there is none.

        With `objects` the keys are those of objects, and other texts may count as keys too.
        """

    @abstractmethod
    def keys_containing(self, part: str, limit: int) -> list[str]:
        """Keys that hold `part`, among the first MAX_SCANNED_KEYS."""

    def search_keys(
        self, start: str, end: str, limit: int, lengths: range = range(MAX_KEY_CHARACTERS + 1)
    ) -> list[str]:
        """Keys with this start, end and length, found through the index of the longer part."""
        if len(start) >= len(end):
            return self._search("key", start, end, lengths, limit)
        found = self._search("reversed_key", end[::-1], start[::-1], lengths, limit)
        return [key[::-1] for key in found]

    @abstractmethod
    def _search(self, index: str, start: str, end: str, lengths: range, limit: int) -> list[str]:
        """The first such keys in an index. Only `start` narrows the search."""


def _name_of(end: End) -> str:
    return end if isinstance(end, str) else end.name


def _is_text(node: Node) -> bool:
    return isinstance(node.id, str) and node.id.startswith(_TEXT_ID)


def _choose_owner(text: str, namesakes: set[Node]) -> Node:
    spelt_alike = [node for node in namesakes if node.name == text]
    known_by_name = [node for node in spelt_alike if node.id == id_of_name(text)]
    for nodes in (known_by_name, spelt_alike, list(namesakes)):
        if len(nodes) == 1:
            return nodes[0]
    return Node(_TEXT_ID + (object_key(text) or text), text, 0)


def is_server(location: str) -> bool:
    if "://" not in location and re.match(r"[^/:]+:[^/]+@", location):
        raise InputError("give the server as bolt://HOST:PORT, and the password as NEO4J_PASSWORD")
    return "://" in location


def check_format(version: int, where: object) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{where}: the graph has format {version}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade the toolkit"
        )
