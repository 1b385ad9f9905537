"""What every store must do alike."""

import random

import pytest

from dialogue_kit.errors import InputError
from dialogue_kit.records import Fact
from pk_chat.graph import Linker, staging
from pk_chat.graph.store import MAX_NAMESAKES

PREFIXES = (
    "@prefix : <http://example.org/> . @prefix r: <http://www.w3.org/2000/01/rdf-schema#> .\n"
)
IDS = "subject_id,subject,predicate,object,object_id\n"


def table(triples):
    return "subject,predicate,object\n" + "".join(",".join(each) + "\n" for each in triples)


def test_facts_agree_with_brute_force(graph):
    rng = random.Random(0)
    names = [f"n{number}" for number in range(12)]
    rows = [(rng.choice(names[:8]), rng.choice("pqr"), rng.choice(names)) for _ in range(150)]
    graph.add(table(rows[:90]))
    counts = graph.add(table(rows[60:]))
    triples = set(rows)
    assert counts == {
        "read": 90,
        "added": len(triples - set(rows[:90])),
        "skipped": 0,
        "triples": len(triples),
        "entities": 8,
    }
    store = graph.open()
    nodes = list(store.entities(100))
    assert sorted(node.name for node in nodes) == names[:8]
    assert list(graph.open().entities(3)) == nodes[:3]
    for node in nodes:
        own = sorted(each for each in triples if each[0] == node.name)
        assert node.degree == len(own)
        assert store.facts(node, per_predicate=100) == own
        few = store.facts(node, per_predicate=2)
        assert set(few) <= set(own)
        for predicate in "pqr":
            available = sum(each[1] == predicate for each in own)
            assert sum(fact.predicate == predicate for fact in few) == min(2, available)
        objects = rng.sample(names, 3)
        expected = {*few, *(each for each in own if each[2] in objects)}
        assert store.facts(node, per_predicate=2, objects=objects) == sorted(expected)


def test_no_limit_hides_a_predicate(graph):
    count = 205
    graph.add(table(("hub", f"p{number}", str(number)) for number in range(count)))
    store = graph.open()
    (hub,) = store.entities(5)
    assert len(store.facts(hub, per_predicate=1)) == len(store.predicates(hub)) == count
    assert len(store.facts(hub, per_predicate=0, objects=list(map(str, range(count))))) == count


def test_importing_twice_changes_nothing_and_a_new_fact_changes_the_fingerprint(graph):
    turtle = PREFIXES + ':a r:label "Abbey"; :fee 4; :site [ :town "Ely" ] .'
    assert graph.add(turtle, "a.ttl")["added"] == 3
    before = graph.open().fingerprint()
    assert graph.add(turtle, "a.ttl")["added"] == 0
    assert graph.open().fingerprint() == before
    assert graph.triples() == [("Abbey", "fee", "4"), ("Abbey", "site", "(unnamed)")]
    graph.add(PREFIXES + ":a :fee 5 .", "b.ttl")
    assert graph.open().fingerprint() != before


def test_namesakes_stay_apart_best_connected_first(graph):
    rows = "".join(f"{number},Paris,state,S{number},\n" for number in range(MAX_NAMESAKES + 3))
    graph.add(IDS + rows + "7,Paris,twin,Rome,r\n7,Paris,twin,Oslo,o\n9,Paris,twin,Rome,r\n")
    store = graph.open()
    nodes = Linker(store).link("paris")
    assert [node.degree for node in nodes] == [3, 2] + [1] * (MAX_NAMESAKES - 2)
    assert store.facts(nodes[0], per_predicate=0, objects=["Rome"]) == [
        Fact("Paris", "twin", "Rome")
    ]
    assert store.facts(nodes[1], per_predicate=5) == [
        Fact("Paris", "state", "S9"),
        Fact("Paris", "twin", "Rome"),
    ]


def test_labels_may_come_in_a_later_file_and_each_one_links(graph):
    graph.add(PREFIXES + ":Q90 :P17 :Q142 .", "edges.ttl")
    assert graph.triples() == [("Q90", "P17", "Q142")]
    labels = ':Q90 r:label "Paris"@en, "巴黎"@zh-CN . :Q142 r:label "法国" . :P17 r:label "国家" .'
    graph.add(PREFIXES + labels, "labels.ttl", language="zh")
    assert graph.triples() == [("巴黎", "国家", "法国")]
    linker = Linker(graph.open())
    assert [node.name for node in linker.link("paris")] == ["巴黎"]
    assert linker.link("Q90") == linker.link("法国") == []


def test_query_syntax_in_names_is_only_text(graph):
    triple = ("O'Hara\"}) DETACH DELETE n //", "a`b'; DROP TABLE edges; --", "100% $x \\ 😀")
    graph.add("\t".join(triple), "odd.tsv")
    store = graph.open()
    (node,) = Linker(store).link(triple[0])
    assert store.facts(node, per_predicate=0, objects=[triple[2]]) == [triple]


def test_a_very_long_name_is_kept_as_a_value_but_not_linked(graph):
    long = "长" * 9000
    graph.add(table([("a", "p", long), (long, "p", "a")]))
    assert graph.triples() == [("a", "p", long)]


def test_a_bad_file_leaves_the_graph_as_it_was(graph):
    graph.add(table([("a", "p", "1")]))
    with pytest.raises(InputError, match=r"triples\.csv:3: expected 3 fields"):
        graph.add(table([("b", "p", "2"), ("c", "p")]))
    assert graph.triples() == [("a", "p", "1")]


def test_a_graph_without_facts_is_refused(graph):
    graph.add(PREFIXES + ':a r:label "Abbey" .', "labels.ttl")
    with pytest.raises(InputError, match=r"is empty|no node has"):
        graph.open()


def test_a_replacement_is_seen_by_an_open_store(graph):
    graph.add(table([("Mill", "fee", "4"), ("Weir", "near", "Mill")]))
    store = graph.open()
    linker, before = Linker(store), store.fingerprint()
    (mill,) = linker.link("mill")
    with pytest.raises(InputError, match="holds no triples"):
        graph.add(PREFIXES + ':a r:label "Abbey" .', "labels.ttl", replace=True)
    assert store.facts(mill, per_predicate=5) == [("Mill", "fee", "4")]
    counts = graph.add(table([("Tower", "fee", "6"), ("Mill", "fee", "5")]), replace=True)
    assert (counts["added"], counts["triples"]) == (2, 2)
    assert [edge.fact for edge in store.edges(mill)] == [("Mill", "fee", "5")]
    assert [bool(linker.link(name, objects=True)) for name in ("tower", "weir", "4")] == [1, 0, 0]
    assert store.fingerprint() != before


def test_spellings_of_a_name_are_one_entity_across_imports_and_batches(graph, monkeypatch):
    monkeypatch.setattr(staging, "_MAX_REMEMBERED_CHARACTERS", 0)
    graph.add(table([("Old Mill", "a", "1"), ("Weir", "a", "1"), ("old mill", "b", "2")]))
    assert graph.add(table([("OLD  MILL", "c", "3"), ("old mill", "b", "2")]))["added"] == 1
    assert [node[1:] for node in Linker(graph.open()).link("old mill")] == [("Old Mill", 3)]
