"""What a graph store offers, whichever database holds it, and the keys of its names."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dialogue_kit.errors import InputError
from dialogue_kit.records import Fact
from dialogue_kit.text import HAN, without_spaces

FORMAT_VERSION = 1
MAX_NAMESAKES = 20
MAX_NODE_PREDICATES = 200
# Keeps a key within what Neo4j can index. A longer name is shown, but cannot be linked.
MAX_KEY_CHARACTERS = 1_000
# Shown for a node that has no name, such as an RDF blank node.
UNNAMED = "(unnamed)"


class Node(NamedTuple):
    id: int | str
    name: str
    # How many facts have it as their subject.
    degree: int


class Alias(NamedTuple):
    """A node with one of its labels, which need not be the name that it is shown by."""

    label: str
    node: Node


# (predicate, object) pairs.
Edges = Iterable[Sequence[str]]


class Store(ABC):
    """A graph, with an index of the labels of the nodes that have facts, sorted by `name_key`."""

    def facts(self, node: Node, *, per_predicate: int, objects: Sequence[str] = ()) -> list[Fact]:
        """A node's outgoing edges, sorted by predicate and object.

        Each of up to MAX_NODE_PREDICATES predicates gives at most `per_predicate` values. An edge
        whose object is spelt exactly as one of `objects` is added whatever those limits.
        """
        sampled, asked_for = self._edges(node, per_predicate, objects)
        kept, counts = set(map(tuple, asked_for)), Counter[str]()
        # Distinct predicates that share a name count as one.
        for predicate, value in sorted(set(map(tuple, sampled))):
            counts[predicate] += 1
            if counts[predicate] <= per_predicate:
                kept.add((predicate, value))
        return [Fact(node.name, predicate, value) for predicate, value in sorted(kept)]

    @abstractmethod
    def _edges(self, node: Node, limit: int, objects: Sequence[str]) -> tuple[Edges, Edges]:
        """The first `limit` edges of each predicate, and the edges to `objects`."""

    @abstractmethod
    def entities(self, limit: int) -> Iterator[Node]:
        """Linkable nodes from all over the graph, the same ones each time."""

    @abstractmethod
    def fingerprint(self) -> str:
        """A text that changes when the graph does."""

    @abstractmethod
    def aliases(self, keys: Iterable[str]) -> list[Alias]:
        """For each key, its MAX_NAMESAKES best connected nodes."""

    @abstractmethod
    def floors(self, probes: Sequence[str]) -> list[str]:
        """For each probe, the last key that does not sort after it, or "" if there is none."""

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


# --- Name keys


# Han, kana and Thai put no spaces between words, and Korean joins particles to them.
_UNSPACED = re.compile(f"[{HAN}\u3040-\u30ff\u0e00-\u0e7f\u1100-\u11ff]")
_PLAIN_PUNCTUATION = str.maketrans("‘’“”–—【】", "''\"\"--[]")


class BoundedKey(NamedTuple):
    """A text's key. The maps take a place in it where a name may start or end to the text's."""

    key: str
    starts: dict[int, int]
    ends: dict[int, int]


def normalize(text: str) -> str:
    """Text in one letter case and width. Stores hold its results, so a change is a new format."""
    if text.isascii():
        return text.lower()
    # Decomposed, so that a text folds to the same whether taken whole or by character.
    lowered = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFKD", lowered).translate(_PLAIN_PUNCTUATION)


def name_key(text: str) -> str:
    return without_spaces(normalize(text))


def index_keys(label: str) -> tuple[str, str] | tuple[None, None]:
    """The key and the reversed key to index a label by, if it can have them."""
    key = name_key(label)
    return (key, key[::-1]) if 0 < len(key) <= MAX_KEY_CHARACTERS else (None, None)


def key_with_boundaries(text: str) -> BoundedKey:
    pieces = [name_key(character) for character in text]
    starts, ends, place = {}, {}, 0
    for index, piece in enumerate(pieces):
        if not piece:
            continue
        if index == 0 or not _is_joined(pieces[index - 1], piece):
            starts[place] = index
        place += len(piece)
        if index + 1 == len(pieces) or not _is_joined(piece, pieces[index + 1]):
            ends[place] = index + 1
    return BoundedKey("".join(pieces), starts, ends)


def _is_joined(left: str, right: str) -> bool:
    if not left or not right:
        return False
    return _is_mark(right[0]) or (_is_in_word(left[-1]) and _is_in_word(right[0]))


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


def _is_in_word(character: str) -> bool:
    return (character.isalnum() or _is_mark(character)) and not _UNSPACED.match(character)
