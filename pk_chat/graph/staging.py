"""Where readers put a file's nodes and edges: temporary tables, so that memory stays flat."""

import sqlite3
from collections import Counter
from collections.abc import Callable
from hashlib import blake2b

# A label's rank; the lowest names the node. Readers may rank real labels from 0 up to STAND_IN.
GIVEN = 0
# Made from an IRI, and used only until a real label turns up.
STAND_IN = 1_000
# Shown, but never linked.
PLACEHOLDER = 1_001

_BATCH = 20_000
_MAX_REMEMBERED_CHARACTERS = 200_000_000
# What a remembered label costs beyond its text.
_ENTRY_CHARACTERS = 150


def id_of(identity: str) -> int:
    """The same in every store, so that an import needs no look-ups. Part of the format."""
    return int.from_bytes(blake2b(identity.encode(), digest_size=8).digest(), signed=True)


def id_of_name(name: str) -> int:
    return id_of(f"name {name}")


class Staging:
    def __init__(self, database: sqlite3.Connection, report: Callable[[int], None]) -> None:
        database.execute("CREATE TEMP TABLE new_edges (subject, predicate, object)")
        database.execute("CREATE TEMP TABLE new_labels (node, label, rank)")
        self.triples = self.label_statements = 0
        # How many items of the file were left out, by reason.
        self.skipped = Counter[str]()
        self._database, self._report = database, report
        self._edges: list[tuple[int, int, int | str]] = []
        self._labels: list[tuple[int, str, int]] = []
        self._recent: dict[str | tuple[str, str, int], int] = {}
        self._remembered = 0

    def named(self, name: str) -> int:
        """The node that is known by its name alone."""
        return self._recent.get(name) or self._add_label(name, id_of_name(name), name, GIVEN)

    def node(self, identity: str, label: str, rank: int = GIVEN) -> int:
        """The node with this identity, which gains a label."""
        entry = (identity, label, rank)
        return self._recent.get(entry) or self._add_label(entry, id_of(identity), label, rank)

    def add(self, subject: int, predicate: str | int, value: int | str) -> None:
        """An edge to a node or to a text. A blank text says nothing, and is only counted."""
        if value == "":
            self.skipped["blank object"] += 1
            return
        if isinstance(predicate, str):
            predicate = self.named(predicate)
        self._edges.append((subject, predicate, value))
        # Long texts go at once, so that a batch of them cannot fill the memory.
        if len(self._edges) >= _BATCH or (isinstance(value, str) and len(value) > 10_000):
            self.flush()

    def flush(self) -> None:
        self._database.executemany("INSERT INTO new_edges VALUES (?, ?, ?)", self._edges)
        self._database.executemany("INSERT INTO new_labels VALUES (?, ?, ?)", self._labels)
        self.triples += len(self._edges)
        self._edges.clear()
        self._labels.clear()
        self._report(self.triples)

    def _add_label(
        self, entry: str | tuple[str, str, int], node: int, label: str, rank: int
    ) -> int:
        # Forgetting costs only repeated rows, which the merge drops.
        if self._remembered > _MAX_REMEMBERED_CHARACTERS:
            self._recent.clear()
            self._remembered = 0
        self._recent[entry] = node
        self._remembered += len(label) + _ENTRY_CHARACTERS
        self._labels.append((node, label, rank))
        if len(self._labels) >= _BATCH:
            self.flush()
        return node
