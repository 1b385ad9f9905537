import gzip
import json
import select
import socket
from pathlib import Path

import pytest

from dialogue_kit.errors import InputError
from pk_chat.graph import Linker
from pk_chat.graph.importing import import_file

EXAMPLES = Path(__file__).parents[2] / "data/examples"
TRIPLES = [("Old Mill", "address", "1 Weir Lane, Ely"), ("Old Mill", "fee", "4.50")]
CSV = 'Old Mill,address,"1 Weir Lane, Ely"\nOld Mill,fee,4.50\n'
TSV = "Old Mill\taddress\t1 Weir Lane, Ely\nOld Mill\tfee\t4.50\n"
HEADER = "subject,predicate,object\n"
OBJECTS = [dict(zip(("head", "Relation", "tail"), each, strict=True)) for each in TRIPLES]
N_TRIPLES = """<http://example.org/m> <http://example.org/address> "1 Weir Lane, Ely" .
<http://example.org/m> <http://example.org/terms#fee> "4.50" .
<http://example.org/m> <http://www.w3.org/2000/01/rdf-schema#label> "Old Mill"@en .
"""
TURTLE = '@prefix : <http://example.org/> .\n<Old_Mill> :address "1 Weir Lane, Ely"; :fee 4.50 .'
RDF_XML = """<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://example.org/">
<r:Description r:about="http://example.org/Old Mill">
<address>1 Weir Lane, Ely</address><fee>4.50</fee></r:Description></r:RDF>"""
GRAPHML = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="n" for="node" attr.name="name" attr.type="string"/>
<key id="f" for="node" attr.name="fee"/><key id="l" for="edge" attr.name="label"/>
<graph edgedefault="directed">
<node id="0"><data key="n">Old Mill</data><data key="f">4.50</data></node>
<node id="1"><data key="n">1 Weir Lane, Ely</data></node>
<edge source="0" target="1"><data key="l">address</data></edge>
</graph> <!-- the end --> </graphml>"""
ENTITIES = '<!ENTITY e0 "text">' + "".join(
    f'<!ENTITY e{n + 1} "' + f"&e{n};" * 10 + '">' for n in range(7)
)
FACTS = {predicate: value for _, predicate, value in TRIPLES}
JSON_LD = {"@context": {"@vocab": "http://example.org/"}, "@id": "Old_Mill", **FACTS}
NODE_LINK = {
    "nodes": [{"name": "Old Mill", "fee": "4.50"}, {"name": FACTS["address"]}],
    "links": [{"source": 0, "target": 1, "type": "address", "value": 3}],
}

SAME_TRIPLES = {
    "bare.csv": CSV,
    "header.csv": HEADER + CSV,
    "windows.csv": "\ufeff" + (HEADER + "\n,,\n" + CSV).replace("\n", "\r\n"),
    "title.csv": "Mills, 2020\n\n" + HEADER.upper() + CSV,
    "joined.csv": HEADER + CSV + "\ufeff" + HEADER + CSV,
    "spaces.csv": 'Old Mill, address, "1 Weir Lane, Ely",\nOld Mill , fee, 4.50 ,\n',
    "semicolons.csv": TSV.replace("\t", ";"),
    "reordered.csv": ",值,实体,属性\n" + "".join(f',"{o}",{s},{p}\n' for s, p, o in TRIPLES),
    "tabs.txt": TSV,
    "quoted.tsv": TSV.replace("4.50", '"4.50"'),
    "pasted.csv": CSV.replace(" ", "\xa0", 2),
    "lists.jsonl": '["Old Mill", "address", "1 Weir Lane, Ely"]\n\n["Old Mill", "fee", 4.50]',
    "objects.jsonl": "\n".join(map(json.dumps, OBJECTS)),
    "lists.json": json.dumps(TRIPLES),
    "objects.json": json.dumps(OBJECTS, indent=1),
    "kb.json": json.dumps({"Old Mill": TRIPLES, "Weir": []}, indent=1),
    "corpus.jsonl": json.dumps({"turns": ["Hi", "Hello"], "knowledge": [*TRIPLES, "It is old."]}),
    "bars.txt": TSV.replace("\t", " ||| "),
    "hashes.txt": TSV.replace("\t", "###"),
    "utf16.tsv": TSV.encode("utf-16"),
    "gbk.csv": ("实体,属性,属性值\n" + CSV).encode("gbk"),
    "traditional.csv": "主語,謂語,賓語\n" + CSV,
    "own_header.csv": "site,relation,detail\n" + CSV,
    "attribute.csv": "Entity,AttributeName,Attribute\n" + CSV + "Old Mill,,wet\n",
    "labelled.csv": "Source,Label,Target\n" + CSV,
    "two_headers.csv": 's,p,o\nOld Mill,fee,4.50\ns,o,p\nOld Mill,"1 Weir Lane, Ely",address\n',
    "spellings.csv": HEADER + CSV.replace("Old Mill,fee", "old  mill,fee"),
    "wide.csv": 'Mills\nid,name,address,fee,shut,,\n7,Old Mill,"1 Weir Lane, Ely",4.50,\\N,,\n',
    "wide.tsv": "address\tmill_name\tshut\tfee\n1 Weir Lane, Ely\tOld Mill\t\t4.50\n",
    "records.json": json.dumps({"_id": {"$oid": "1"}, "name": "Old Mill", "notes": [], **FACTS}),
    "wrapped.json": json.dumps({"count": 1, "mills": [{"title": "Old Mill", **FACTS}]}),
    "by_name.json": json.dumps({"Old Mill": FACTS}, indent=1),
    "wrapped_by_name.json": json.dumps({"data": {"Old Mill": FACTS}}),
    "node_link.json": json.dumps(NODE_LINK),
    "graph.graphml": GRAPHML,
    "graphml.xml": GRAPHML,
    "graph.rdf": RDF_XML,
    "graph.jsonld": json.dumps(JSON_LD),
    "linked.json": json.dumps([JSON_LD]),
    "bad_iri.nt": N_TRIPLES.replace("org/m>", "org/a mill|%>"),
    "utf16.ttl": TURTLE.encode("utf-16"),
    "graph.nt": N_TRIPLES,
    "graph.nt.gz": gzip.compress(N_TRIPLES.encode()),
    "GRAPH.TTL": "\ufeff" + TURTLE,
    "graph.ttl.gz": gzip.compress(TURTLE.encode()),
}
REFUSED = {
    "empty.csv": ("\n", ":1: the file holds no triples"),
    "header.csv": (HEADER, ": the file holds no triples"),
    "short.csv": (CSV + "a,b\n", ":3: expected 3 fields, but found 2"),
    "comma.csv": (CSV + "a,b,1,200\n", ":3: field 4, '200', is no part of the triple"),
    "blank.csv": (CSV + ",b,c\n", ":3: the subject is blank"),
    "quote.csv": (CSV + 'a,b,"c\nd,e,f\n', ":3: not valid CSV"),
    "title.csv": ("Mills, Ely, 2020\n" + HEADER + CSV, ":1: this could be a title or a triple"),
    "comment.jsonl": ('// mills\n["a", "b", "c"]', ":1: not valid JSON"),
    "twice.csv": ("subject,head,predicate,object\n", ":1: two columns hold the subject"),
    "wide.csv": ("name,address,fee\nOld Mill,Ely,4\n", ":1: the rows could be entities or triples"),
    "either.csv": ("a;b;1,2,3\n", ":1: the separator could be ',' or ';'"),
    "id.csv": ("s,p,o,object_id\na,b,,7\n", ":2: the object has an id, but its name is blank"),
    "plato.txt": ("I ski .\tHi __eou__ Hello\tBye\n", ": these are dialogues as text"),
    "damaged.csv": ("故宫,门票,60\n".encode() + b"a,b,\xff\n", ":2: not UTF-8"),
    "cut.jsonl": ('["a", "b", "c"]\n["a", "b"', ":2: not valid JSON"),
    "pair.jsonl": ('["a", "b"]', ":1: a triple must be"),
    "nested.jsonl": ('{"s": "a", "p": "b", "o": {"x": 1}}', ":1: 'o' must be text"),
    "half.jsonl": ('["a", "b", "\\ud800"]', ":1: 'object' holds half of a character"),
    "missing.jsonl": ('{"subject": "a", "object": "c"}', ":1: no key holds the predicate"),
    "kb.json": ('{"a": [["a", "b"]]}', ":1: item 1 of 'a': a triple must have three parts"),
    "chat.jsonl": ('{"turns": ["Hi", "Hello"]}', ": the file holds no triples"),
    "bad.nt": (N_TRIPLES + "<a> b .\n", ":4: not valid RDF"),
    "cut.nt.gz": (gzip.compress(N_TRIPLES.encode())[:-9], ": damaged or not gzipped"),
    "sheet.xlsx": ("PK", ": damaged, or not an xlsx workbook"),
    "deep.jsonld": ('{"@id": "a", ' + '"b": {' * 200 + "}" * 201, ":1: the JSON is nested too"),
    "swelling.rdf": (f"<!DOCTYPE r [{ENTITIES}]><r>&e7;</r>", ":1: not valid XML: limit on input"),
    "two_wide.csv": (
        "id,name,fee\n1,Mill,4\nid,name,age\n2,Ada,9\n",
        ":3: this looks like another",
    ),
    "two_own.csv": (
        "site,relation,detail\n" + CSV + "site,detail,relation\n",
        ":4: this looks like",
    ),
    "sheet.xls": ("PK", ": not a known format: save it as xlsx or CSV"),
    "cut.graphml": (GRAPHML[:-20], ":8: not valid XML"),
    "edges.csv": (":START_ID,:END_ID,:TYPE\n1,2,near\n", ":1: ':START_ID' holds ids, and no table"),
    "wider.csv": ("id,name,fee\n1,Mill,4\n2,Weir,1,200\n", ":3: expected 3 fields, but found 4"),
    "same_id.csv": ("id,name,fee\n1,Mill,4\n1,Weir,5\n", ":3: the id '1' already belongs"),
    "deep.json": ('{"name": "a", "b": ' + "[" * 30 + "]" * 30 + "}", ":1: the JSON is nested too"),
}


@pytest.mark.parametrize("name", SAME_TRIPLES)
def test_every_form_gives_the_same_triples(sqlite_graph, name):
    sqlite_graph.add(SAME_TRIPLES[name], name)
    assert sqlite_graph.triples() == TRIPLES


@pytest.mark.parametrize("name", REFUSED)
def test_bad_input_is_refused_with_its_place_and_leaves_no_store(sqlite_graph, tmp_path, name):
    content, message = REFUSED[name]
    with pytest.raises(InputError) as error:
        sqlite_graph.add(content, name)
    assert str(error.value).startswith(f"{tmp_path / name}{message}")
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_what_is_left_out_is_counted_and_reported(sqlite_graph, capsys):
    counts = sqlite_graph.add("Mills\nsubject,predicate,object,note\n" + CSV + "a,b,,ask\n")
    assert (counts["read"], counts["skipped"]) == (2, 3)
    output = capsys.readouterr()
    assert "Skipped 1: blank object" in output.err
    assert "Skipped 1: value of the unknown column 'note'" in output.err
    assert not output.out


def test_bare_quotation_marks_in_a_tsv_are_kept(sqlite_graph):
    sqlite_graph.add('"Red" Adair\tsaid\t"go\nAl\theight\t6\'2"\n', "a.tsv")
    assert sqlite_graph.triples() == [('"Red" Adair', "said", '"go'), ("Al", "height", "6'2\"")]


def test_a_spreadsheets_tsv_may_quote_tabs_and_line_breaks(sqlite_graph):
    rows = 'a\tb\t"one\n\n""two"""\n"c\nd"\te\t"f\tg"\nh\ti\t"open\nj\tk\t"l\nm"\n'
    sqlite_graph.add(rows, "a.tsv")
    assert sorted(sqlite_graph.triples()) == [
        ("a", "b", 'one\n\n"two"'),
        ("c\nd", "e", "f\tg"),
        ("h", "i", '"open'),
        ("j", "k", "l\nm"),
    ]


def test_a_homepage_keeps_its_whole_address(sqlite_graph):
    sqlite_graph.add("<Mill> <homepage> <http://example.org/mill/index.html> .", "a.ttl")
    assert sqlite_graph.triples() == [("Mill", "homepage", "http://example.org/mill/index.html")]


def test_a_segmented_corpus_is_joined_and_another_is_left_alone(sqlite_graph):
    import_file(EXAMPLES / "duconv.txt", sqlite_graph.location)
    plain = {
        "turns": ["要玩多久？", "不用很久。"],
        "knowledge": [["老磨坊", "时长", "1小时 - 2小时"]],
    }
    sqlite_graph.add(json.dumps(plain), "plain.jsonl")
    expected = {("纸船渡口", "评分", "8.4"), ("老磨坊", "时长", "1小时 - 2小时")}
    assert expected <= set(sqlite_graph.triples())


def test_scenarios_with_one_name_and_different_facts_are_different_nodes(sqlite_graph):
    scenarios = [
        {"knowledge": [["table1-1.png", "dpi", dpi]], "context": ["Hi", "Hello"]}
        for dpi in ("150", "300", "150")
    ]
    sqlite_graph.add("\n".join(map(json.dumps, scenarios)), "scenarios.txt")
    assert [node.degree for node in Linker(sqlite_graph.open()).link("table1-1.png")] == [1, 1]


def test_the_example_graph_imports_whole(sqlite_graph):
    counts = import_file(EXAMPLES / "landmarks.csv", sqlite_graph.location)
    assert (counts["entities"], counts["skipped"], counts["added"]) == (12, 0, counts["read"])


def test_a_remote_context_is_refused_and_not_fetched(sqlite_graph):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        context = f"http://127.0.0.1:{listener.getsockname()[1]}/context"
        with pytest.raises(InputError, match="never fetched"):
            sqlite_graph.add(json.dumps({**JSON_LD, "@context": context}), "a.jsonld")
        assert select.select([listener], [], [], 0)[0] == []


def test_a_records_lists_and_nested_objects_are_facts(sqlite_graph):
    mill = {"name": "Mill", "history": "old", "tags": ["a", 1], "owner": {"name": "Ada", "age": 9}}
    counts = sqlite_graph.add(json.dumps([mill, {"tags": ["b"]}]), "a.json")
    assert counts["skipped"] == 1
    assert [fact[1:] for fact in sqlite_graph.triples()] == [
        ("history", "old"),
        ("owner", "Ada"),
        ("owner age", "9"),
        ("tags", "1"),
        ("tags", "a"),
    ]


def test_a_value_that_swallows_rows_is_reported_and_one_that_spans_lines_is_not(
    sqlite_graph, capsys
):
    sqlite_graph.add(HEADER + 'a,poem,"one\ntwo"\na,size,"12 inch\na,fee,4\nb,gauge,3"\n')
    warnings = [line for line in capsys.readouterr().err.splitlines() if "quoted value" in line]
    assert len(warnings) == 1 and ":4: a quoted value runs to line 6" in warnings[0]


def test_underscores_link_as_spaces(sqlite_graph):
    sqlite_graph.add("Ada_Quill_of_Marrow\tspouse\tTobias_Fenn\n", "a.tsv")
    (mention,) = Linker(sqlite_graph.open()).mentions("who is ada quill of marrow?")
    assert mention.nodes[0].name == "Ada_Quill_of_Marrow"


def test_an_iri_with_a_stray_backslash_costs_only_its_line(sqlite_graph, capsys):
    bad = "<http://example.org/AC\\DC> <http://example.org/p> <http://example.org/o> .\n"
    assert sqlite_graph.add(bad + N_TRIPLES + bad, "a.nt")["skipped"] == 2
    assert sqlite_graph.triples() == TRIPLES
    assert "first on line 1" in capsys.readouterr().err
