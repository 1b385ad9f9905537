"""Where readers put a file's nodes and edges: temporary tables, so that memory stays flat."""

import sqlite3
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from hashlib import blake2b
from itertools import chain

# A label's rank; the lowest names the node. Readers may rank real labels from 0 up to STAND_IN.
GIVEN = 0
_OTHER_SPELLING = 999
# Made from an IRI, and used only until a real label turns up.
STAND_IN = 1_000
# Shown, but never linked.
PLACEHOLDER = 1_001

_FORMULA_ERRORS = frozenset({"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"})
_MAX_RESPELT = 5
_BATCH = 20_000
_STATEMENT_ROWS = 250
_MAX_REMEMBERED_CHARACTERS = 300_000_000
# What a remembered label costs beyond its text.
_ENTRY_CHARACTERS = 150

# A name, a predicate, or an identity with a label and its rank.
_Entry = str | tuple[str] | tuple[str, str, int]


def id_of(identity: str) -> int:
    """The same in every store, so that an import needs no look-ups. Part of the format."""
    return int.from_bytes(blake2b(identity.encode(), digest_size=8).digest(), signed=True)


def id_of_name(name: str) -> int:
    return id_of(f"name {name}")


def fold_spelling(name: str) -> str:
    """Names that differ only in case, runs of spaces or how accents are encoded are one's."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


class Staging:
    """`find_named` gives the node that the store already knows by some spelling of a name."""

    def __init__(
        self,
        database: sqlite3.Connection,
        report: Callable[[int], None],
        find_named: Callable[[str], int | None] | None,
    ) -> None:
        database.execute("CREATE TEMP TABLE new_edges (subject, predicate, object)")
        database.execute("CREATE TEMP TABLE new_labels (node, label, rank)")
        database.execute("CREATE TEMP TABLE spellings (folded PRIMARY KEY, node) WITHOUT ROWID")
        self.triples = self.label_statements = 0
        # How many items of the files were left out, by reason.
        self.skipped = Counter[str]()
        # The first few names that were taken for another spelling of an earlier one.
        self.respelt: set[str] = set()
        self._database, self._report, self._find_named = database, report, find_named
        self._edges: list[tuple[int, int, int | str]] = []
        self._labels: list[tuple[int, str, int]] = []
        self._recent: dict[_Entry, int] = {}
        self._claims: dict[str, int | None] = {}
        self._spellings: dict[str, int] = {}
        self._remembered = self._names = 0
        self._has_forgotten = False

    def named(self, name: str) -> int:
        """The node that is known by its name alone, and shown by the first spelling of it."""
        if node := self._recent.get(name) or self._claims.get(name):
            return node
        own, folded = id_of_name(name), fold_spelling(name)
        node = self._spellings.get(folded) or self._recall(folded)
        # A store of format 1 may hold several spellings apart, and they stay so.
        node = (self._find_named and self._find_named(name)) or node or own
        self._spellings[folded] = node
        if node == own:
            return self._add_label(name, node, name, GIVEN)
        if len(self.respelt) < _MAX_RESPELT:
            self.respelt.add(name)
        return self._add_label(name, node, name, _OTHER_SPELLING)

    def numbered(self, key: str, name: str) -> int:
        """The name is part of the identity, so that two files can each number nodes from 1."""
        return self.node(f"id {key!r} {name}", name)

    def claim(self, name: str, node: int) -> None:
        """Let the bare name mean this node for the rest of the import, unless two claim it."""
        self._claims[name] = node if self._claims.get(name, node) == node else None

    def count(self) -> int:
        """Grows with everything that is staged."""
        return self.triples + len(self._edges) + self._names

    def node(self, identity: str, label: str, rank: int = GIVEN) -> int:
        """The node with this identity, which gains a label."""
        entry = (identity, label, rank)
        return self._recent.get(entry) or self._add_label(entry, id_of(identity), label, rank)

    def add(self, subject: int | str, predicate: str | int, value: int | str) -> None:
        """An edge to a node or to a text. A blank text says nothing, and is only counted."""
        if value == "":
            self.skipped["blank object"] += 1
            return
        if value in _FORMULA_ERRORS:
            self.skipped["spreadsheet error, such as #N/A"] += 1
            return
        if isinstance(subject, str):
            subject = self._recent.get(subject) or self.named(subject)
        if isinstance(predicate, str):
            entry = (predicate,)
            known = self._recent.get(entry)
            predicate = known or self._add_label(entry, id_of_name(predicate), predicate, GIVEN)
        self._edges.append((subject, predicate, value))
        # Long texts go at once, so that a batch of them cannot fill the memory.
        if len(self._edges) >= _BATCH or (isinstance(value, str) and len(value) > 10_000):
            self.flush()

    def flush(self) -> None:
        self._insert("new_edges", self._edges)
        self._insert("new_labels", self._labels)
        self.triples += len(self._edges)
        self._edges.clear()
        self._labels.clear()
        self._report(self.triples)

    def _insert(self, table: str, rows: Sequence[tuple[object, object, object]]) -> None:
        """Many rows to a statement, which takes half the time of `executemany`."""
        for start in range(0, len(rows), _STATEMENT_ROWS):
            part = rows[start : start + _STATEMENT_ROWS]
            query = f"INSERT INTO {table} VALUES {','.join(['(?,?,?)'] * len(part))}"
            self._database.execute(query, list(chain.from_iterable(part)))

    def _recall(self, folded: str) -> int | None:
        if not self._has_forgotten:
            return None
        query = "SELECT max(node) FROM spellings WHERE folded = ?"
        return self._database.execute(query, (folded,)).fetchone()[0]

    def _add_label(self, entry: _Entry, node: int, label: str, rank: int) -> int:
        # Forgetting costs only repeated rows, which the merge drops.
        if self._remembered > _MAX_REMEMBERED_CHARACTERS:
            spellings = sorted(self._spellings.items())
            self._database.executemany("INSERT OR IGNORE INTO spellings VALUES (?, ?)", spellings)
            self._spellings.clear()
            self._has_forgotten = True
            self._recent.clear()
            self._remembered = 0
        self._recent[entry] = node
        self._names += 1
        self._remembered += len(label) + _ENTRY_CHARACTERS
        self._labels.append((node, label, rank))
        if len(self._labels) >= _BATCH:
            self.flush()
        return node
