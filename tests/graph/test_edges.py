"""Edges in both directions, and nodes that are only objects, in every store."""

import random
from collections import Counter

from pk_chat.graph import Linker, Predicate

FILMS = """subject,predicate,object
Michael,director,Nora Fenn
Paper Ferry,director,Michael Bay
Paper Ferry,tag,michael bay
Paper Ferry,sequel,night  ferry
Night Ferry,director,Michael Bay
Night Ferry,in colour,yes
Night Ferry,fee,5元
Night Ferry,kind,Ferry
"""


def test_edges_and_counts_agree_with_brute_force(graph):
    rng = random.Random(0)
    names = ["a", "B b", "灯塔", "霧港", "7", "1.5", "Ünal", "c_d", "x" * 300]
    rows = [(rng.choice(names[:4]), rng.choice("pqr"), rng.choice(names)) for _ in range(90)]
    for part in (rows[:5], rows[5:]):
        graph.add("s,p,o\n" + "".join(",".join(row) + "\n" for row in part))
    store = graph.open()
    nodes = {edge.node for node in store.entities(9) for edge in store.edges(node)}
    assert sorted(node.name for node in nodes) == sorted(names)
    for node in nodes:
        assert node.is_only_object == (node.name in names[4:])
        if len(node.name) < 300:
            assert Linker(store).link(node.name, objects=True) == [node]
        expected = [(row, "out", row[2]) for row in set(rows) if row[0] == node.name]
        expected += [(row, "in", row[0]) for row in set(rows) if row[2] == node.name]
        edges = store.edges(node, per_predicate=None)
        assert sorted((*edge[:2], edge.node.name) for edge in edges) == sorted(expected)
        counts = Counter((row[1], direction) for row, direction, _ in expected)
        assert {(p.name, p.direction): p.count for p in store.predicates(node)} == counts
        assert len(store.edges(node, per_predicate=1)) == len(counts)
        assert store.edges(node, predicate="q", direction="in") == [
            edge for edge in edges if (edge.fact.predicate, edge.direction) == ("q", "in")
        ]


def test_a_text_stands_for_the_entity_or_the_other_texts_with_its_key(graph):
    graph.add(FILMS)
    store = graph.open()
    (bay,) = Linker(store).link("MICHAEL BAY", objects=True)
    assert store.predicates(bay) == [Predicate("director", "in", 2), Predicate("tag", "in", 1)]
    assert store.facts(bay, per_predicate=5) == []
    night, paper = (edge.node for edge in store.edges(bay, predicate="director"))
    (sequel,) = store.edges(paper, predicate="sequel")
    assert (sequel.fact.object, sequel.node) == ("night  ferry", night)
    assert [edge.node for edge in store.edges(night, direction="in")] == [paper]


def test_objects_are_mentioned_on_request_and_displace_no_entity(graph):
    graph.add(FILMS)
    linker, text = Linker(graph.open()), "Yes, 5元: is Paper Ferry by Michael Bay?"
    assert [text[m.start : m.end] for m in linker.mentions(text)] == ["Paper Ferry", "Michael"]
    found = linker.mentions(text, objects=True)
    assert [(text[m.start : m.end], m.is_only_object) for m in found] == [
        ("Yes", True),
        ("5元", True),
        ("Paper Ferry", False),
        ("Michael", False),
        ("Michael Bay", True),
    ]
    assert linker.link("director", objects=True) == []


def test_an_rdf_object_is_named_by_its_latest_labels(graph):
    graph.add("<Paris> <country> <Q142> .", "a.ttl")
    graph.add('<Q142> <http://schema.org/name> "France"@en, "法国"@zh .', "b.ttl")
    store = graph.open()
    assert Linker(store).link("Q142", objects=True) == []
    (france,) = Linker(store).link("法國", objects=True)
    assert [edge.fact for edge in store.edges(france)] == [("Paris", "country", "France")]
    graph.add("<Q142> <code> 33 .", "c.ttl")
    assert [node.degree for node in Linker(graph.open()).link("France", objects=True)] == [1]


def test_a_hubs_counts_follow_later_imports(sqlite_graph):
    for count in (1100, 1200):
        rows = (f"Hub,has,n{number}\nn{number},in,Set\n" for number in range(count))
        sqlite_graph.add("s,p,o\nHub,rare,Set\n" + "".join(rows))
        store = sqlite_graph.open()
        hub, group = (Linker(store).link(name, objects=True)[0] for name in ("hub", "set"))
        assert [each.count for each in store.predicates(hub)] == [count, 1]
        assert [each.count for each in store.predicates(group)] == [count, 1]


def test_scripts_match_each_other_and_near_names_are_offered(graph):
    names = ["八达岭长城", "金山长城景区", "霧港燈塔", "Eiffel Tower", "Stuttgart"]
    graph.add("s,p,o\n" + "".join(f"{name},门票,40元\n" for name in names))
    linker = Linker(graph.open())
    found = linker.mentions("八達嶺長城和雾港灯塔")
    assert [each.nodes[0].name for each in found] == ["八达岭长城", "霧港燈塔"]
    near = {
        "長城": names[:2],
        "tower": names[3:4],
        "Eifle Towers": names[3:4],
        "art": [],
        "故宫": [],
    }
    for keyword, expected in near.items():
        assert [node.name for node in linker.near(keyword)] == expected
