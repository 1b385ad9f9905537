import json
import random
from unittest.mock import Mock

import pytest

from pk_chat.graph import Linker
from pk_chat.graph.importing import import_file
from pk_chat.graph.names import key_with_boundaries, name_key

TITLE = "Seasonal drift of gravel bars in braided rivers of the northern plateau: a field study"
NAMES = [
    *("故宫博物院", "首都博物馆", "中国国家博物馆", "北京动物园", "八达岭长城", "天坛", "天坛东门"),
    *("鸟巢（国家体育场）", "公园大道", "北京大学", "北京饭店", "北京西站", "第四中学"),
    *("金山长城", "银山长城", "铁山长城", "长城小站", "ＡＢＣ Mall", "Straße", "Café Noir"),
    *(
        "Eiffel Tower",
        "The Hague",
        "Ireland",
        "Sweden",
        "Apollo 11",
        "Henry VIII",
        "Mercury (planet)",
    ),
    *("Art", "West Virginia", "Carolina Hall", "Caroline Hall", TITLE),
]
LINKS = {
    "exact": {"abc mall": "ＡＢＣ Mall", "STRASSE": "Straße", "天 坛": "天坛", "art": "Art"},
    "partial": {
        "故宫": "故宫博物院",
        "鸟巢": "鸟巢（国家体育场）",
        "国家体育场": "鸟巢（国家体育场）",
        "国家博物馆": "中国国家博物馆",
        "mercury": "Mercury (planet)",
        "Eiffel": "Eiffel Tower",
        "seasonal drift of gravel": TITLE,
    },
    "misspelt": {
        "八达领长城": "八达岭长城",
        "中国家国博物馆": "中国国家博物馆",
        "Eifel Tower": "Eiffel Tower",
        "Riffel Tower": "Eiffel Tower",
        "Sweeden": "Sweden",
        "Irelnad": "Ireland",
    },
}
ABSENT = [
    *("上海博物馆", "南京动物园", "北京植物园", "北京大学城", "第五中学", "地坛", "40元"),
    *("博物馆", "公园", "北京", "长城", "the", "seasonal", "Eiff", "planet", "Virginia"),
    *("Iceland", "Apollo 12", "Henry VII", "Carolinx Hall", "Eifl Tower", "", " ", "?"),
]


def linker_of(graph, names):
    graph.add("".join(json.dumps([name, "门票", "40元"]) + "\n" for name in names), "names.jsonl")
    return Linker(graph.open())


def names_of(nodes):
    return [node.name for node in nodes]


def test_keywords_link_exactly_partly_or_through_a_typo_and_otherwise_not_at_all(graph):
    linker = linker_of(graph, NAMES)
    for method, cases in LINKS.items():
        for keyword, name in cases.items():
            assert names_of(getattr(linker, method)(keyword)) == [name], keyword
            assert names_of(linker.link(keyword)) == [name], keyword
            assert bool(linker.exact(keyword)) == (method == "exact"), keyword
    assert [keyword for keyword in ABSENT if linker.link(keyword)] == []


def test_mentions_are_whole_names_with_their_places(graph):
    linker = linker_of(graph, NAMES)
    text = "Start at天坛 东门，40元，then ART, cafe\u0301  noir, Arts, Apollo 111 or"
    text += f"《{TITLE.upper()}》"
    assert [(text[m.start : m.end], *names_of(m.nodes)) for m in linker.mentions(text)] == [
        ("天坛 东门", "天坛东门"),
        ("ART", "Art"),
        ("cafe\u0301  noir", "Café Noir"),
        (TITLE.upper(), TITLE),
    ]
    assert linker.mentions("") == []


def test_mentions_agree_with_brute_force(graph):
    rng = random.Random(0)

    def text(length):
        return "".join(rng.choices("山水𠀋ﬁaB ", k=length)).strip()

    names = {text(rng.randint(2, 5)) for _ in range(120)} - {""}
    linker, keys = linker_of(graph, sorted(names)), set(map(name_key, names))
    for _ in range(40):
        line = text(30)
        key, starts, ends = key_with_boundaries(line)
        spans = [(start, end) for start in starts for end in ends if key[start:end] in keys]
        kept = []
        for start, end in sorted(spans, key=lambda span: (span[0] - span[1], span[0])):
            if all(end <= other[0] or other[1] <= start for other in kept):
                kept.append((start, end))
        expected = sorted((starts[start], ends[end]) for start, end in kept)
        assert [mention[:2] for mention in linker.mentions(line)] == expected


def test_one_slip_anywhere_in_a_long_name_is_forgiven_and_two_are_not(sqlite_graph):
    rng = random.Random(0)
    names = ["".join(rng.sample("abcdefghjklmnopqrstu", length)) for length in range(8, 20)]
    linker = linker_of(sqlite_graph, names)
    for name in names:
        assert linker.link(f"z{name[1:-1]}z") == []
        for place in range(len(name)):
            start, end = name[:place], name[place:]
            slips = [start + "z" + end[1:], start + end[1:], start + "z" + end, name + "z"]
            for slip in {*slips, start + end[1::-1] + end[2:]} - {name}:
                assert names_of(linker.misspelt(slip)) == [name], slip


@pytest.mark.parametrize("file", ["kdconv/kb_travel.json", "ga_dialogue/test.txt"])
def test_every_entity_of_a_real_graph_is_found_in_a_question(corpora, sqlite_graph, file):
    counts = import_file(corpora / file, sqlite_graph.location)
    store = sqlite_graph.open()
    linker, nodes = Linker(store), list(store.entities(10_000))
    assert len(nodes) == counts["entities"] > 50
    for node in nodes:
        assert [node in each.nodes for each in linker.mentions(f"请问{node.name}呢？")] == [True]


def test_a_typo_is_linked_in_few_searches_and_fetches_only_the_close_name(
    sqlite_graph, monkeypatch
):
    names = ["Northern Tower of Aldwick", "Northern Tower of Mirefen", "Northern Tower of Oakfold"]
    sqlite_graph.add("subject,predicate,object\n" + "".join(f"{one},fee,4\n" for one in names))
    store = sqlite_graph.open()
    searches, fetched, aliases = Mock(wraps=store.search_keys), [], store.aliases
    monkeypatch.setattr(store, "search_keys", searches)
    monkeypatch.setattr(store, "aliases", lambda keys: aliases(fetched.extend(keys) or fetched))
    (node,) = Linker(store).link("Northern Tower of Aldqick")
    assert node.name == names[0] and searches.call_count <= 7
    assert fetched == ["northerntowerofaldqick", "northerntowerofaldwick"]
