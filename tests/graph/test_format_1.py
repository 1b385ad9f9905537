"""Stores that the first release wrote."""

import hashlib
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from pk_chat.graph import Linker, sqlite_file
from pk_chat.graph.staging import id_of_name

# An edge in Neo4j, with a name whose key has since changed.
NEO4J = """
CREATE (:PkChatState {id: 1, format: 1, sources: ['abc en'], unfinished: []}),
    (s:PkChatNode {id: $s, name_id: $s, name: '燈塔', degree: 1, predicates: [$p]}),
    (p:PkChatNode {id: $p, name_id: $p, name: '门票', degree: 0, predicates: []}),
    (o:PkChatNode {id: $o, name_id: $o, name: '40元'}),
    (s)-[:PK_FACT {predicate: $p, id: $s + ' ' + $p + ' ' + $o}]->(o),
    (s)-[:PK_CALLED]->(:PkChatLabel:PkChatLinkable {
        label: '燈塔', rank: 0, name_id: $s, key: '燈塔', reversed_key: '塔燈'
    }),
    (p)-[:PK_CALLED]->(:PkChatLabel {
        label: '门票', rank: 0, name_id: $p, key: '门票', reversed_key: '票门'
    })
"""
RENAME = """
UPDATE nodes SET name = '燈塔' WHERE name = '老磨坊';
UPDATE labels SET label = '燈塔' WHERE label = '老磨坊';
UPDATE labels SET key = '燈塔', reversed_key = '塔燈' WHERE key = '老磨坊';
"""


@pytest.fixture
def old_file(sqlite_graph):
    script = Path(__file__).with_name("format_1.sql").read_text(encoding="utf-8")
    with closing(sqlite3.connect(sqlite_graph.location)) as database:
        database.executescript(script + RENAME)
    return Path(sqlite_graph.location)


def check_both_directions(store):
    (fee,) = Linker(store).link("40元", objects=True)
    (edge,) = store.edges(fee)
    assert edge == (("燈塔", "门票", "40元"), "in", Linker(store).link("灯塔")[0])


@pytest.mark.parametrize("is_writable", [True, False])
def test_a_file_is_upgraded_or_else_copied(sqlite_graph, old_file, monkeypatch, is_writable):
    content, connect = old_file.read_bytes(), sqlite3.connect
    if not is_writable:
        # What SQLite falls back to without permission to write, which root always has.
        monkeypatch.setattr(
            sqlite3, "connect", lambda path, **more: connect(path.replace("=rw", "=ro"), **more)
        )
    store = sqlite_graph.open()
    check_both_directions(store)
    assert store.fingerprint().startswith("412344ec11b1c1af")
    assert (old_file.read_bytes() != content) == is_writable


def test_an_interrupted_upgrade_changes_nothing(sqlite_graph, old_file, monkeypatch):
    content = old_file.read_bytes()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(sqlite_file, "object_key", lambda _: signal.raise_signal(signal.SIGINT))
        sqlite_graph.open()
    assert old_file.read_bytes() == content
    check_both_directions(sqlite_graph.open())


def test_neo4j_is_read_unchanged_and_upgraded_by_an_import(neo4j, neo4j_graph):
    neo4j.write(NEO4J, s=id_of_name("燈塔"), p=id_of_name("门票"), o=id_of_name("40元"))
    store = neo4j_graph.open()
    check_both_directions(store)
    assert store.fingerprint() == hashlib.sha256(b"['abc en']").hexdigest()
    assert neo4j.column("MATCH (s:PkChatState) RETURN s.format") == [1]
    neo4j_graph.add("s,p,o\na,b,c")
    assert neo4j.column("MATCH (s:PkChatState) RETURN s.format") == [2]
    check_both_directions(neo4j_graph.open())
