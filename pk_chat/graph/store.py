"""What a store of a graph offers, whichever database holds it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from dialogue_kit.errors import InputError
from dialogue_kit.records import Fact

FORMAT_VERSION = 1
MAX_NAMESAKES = 20
MAX_NODE_PREDICATES = 200
# Shown for a node that has no name, such as an RDF blank node.
UNNAMED = "(unnamed)"


class Node(NamedTuple):
    id: int | str
    name: str
    # How many facts have it as their subject.
    degree: int


class Naming(NamedTuple):
    """A node with one of its labels, which need not be the name that it is shown by."""

    label: str
    node: Node


class Names(Protocol):
    """The labels of the nodes that have facts, sorted by key (see `spelling.fold`)."""

    def named(self, keys: Sequence[str]) -> dict[str, list[Naming]]:
        """For each key that exists, up to MAX_NAMESAKES nodes, best connected first."""

    def floors(self, probes: Sequence[str]) -> list[str]:
        """For each probe, the last key that does not sort after it, or "" if there is none."""

    def matching(
        self, start: str, end: str, *, lengths: range, limit: int, backwards: bool
    ) -> list[str]:
        """Keys with this start, end and length. Only `start` narrows the search.

        With `backwards`, the arguments and the results are keys spelt from last to first.
        """


class Store(Protocol):
    @property
    def names(self) -> Names: ...

    def facts(self, node: Node, *, per_predicate: int, objects: Sequence[str] = ()) -> list[Fact]:
        """A node's outgoing edges, sorted by predicate and object.

        Each of up to MAX_NODE_PREDICATES predicates gives at most `per_predicate` values. An edge
        whose object is spelt exactly as one of `objects` is added whatever those limits.
        """

    def entities(self, limit: int) -> Iterator[Node]:
        """Linkable nodes from all over the graph, the same ones each time."""

    def fingerprint(self) -> str:
        """A text that changes when the graph does."""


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


def assemble_facts(
    node: Node,
    sampled: Iterable[Sequence[str]],
    asked_for: Iterable[Sequence[str]],
    per_predicate: int,
) -> list[Fact]:
    """Facts from (predicate, object) pairs. Distinct predicates that share a name count as one."""
    kept, counts = set(map(tuple, asked_for)), Counter[str]()
    for predicate, value in sorted(set(map(tuple, sampled))):
        counts[predicate] += 1
        if counts[predicate] <= per_predicate:
            kept.add((predicate, value))
    return [Fact(node.name, predicate, value) for predicate, value in sorted(kept)]
