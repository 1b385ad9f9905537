"""Tables whose layout has to be told or worked out, and imports of several files."""

import json
import re
import shlex
from datetime import datetime

import pytest
from openpyxl import Workbook

from dialogue_kit.errors import InputError
from pk_chat.cli import main
from pk_chat.graph import Linker
from pk_chat.graph.importing import import_file

FAMILY = "柳大川,柳小舟,父亲\n柳小舟,柳大川,儿子\n何清,柳小舟,母亲\n"
FATHER = ("柳大川", "父亲", "柳小舟")
# Each with a fact of the reading that the refusal offers first, and how many facts that gives.
AMBIGUOUS = {
    "third.txt": (FAMILY, FATHER, 3),
    "extra.txt": (FAMILY.replace("\n", ",柳家,柳家\n"), FATHER, 3),
    "third.json": (json.dumps([row.split(",") for row in FAMILY.split()]), FATHER, 3),
    "strangers.csv": ("".join(f"a{n},b{n},knows\n" for n in range(5)), ("a0", "knows", "b0"), 5),
    "header.csv": ("who,what,which\n青溪,气候,温和\n青溪,人口,很多\n", ("青溪", "气候", "温和"), 2),
    "towns.csv": ("town,county,people\nEly,Fen,20\nRye,Weald,4\n", ("Ely", "people", "20"), 4),
    "long.csv": ("name,field,text\nEly,size,small\nEly,age,old\n", ("Ely", "age", "old"), 2),
    "wide.csv": ("name,county,size\nEly,Fen,small\nMarch,Fen,big\n", ("Ely", "size", "small"), 4),
    "kin.csv": ("source,target,how\nAda,Tom,aunt\n", ("Ada", "aunt", "Tom"), 1),
    "admin.csv": ("n:ID,firm,staff:int\n1,Acme,4\n", ("Acme", "staff", "4"), 1),
    "drugs.json": ('{"drug": "Balm", "eases": ["itch", "ache"]}', ("Balm", "eases", "itch"), 2),
}
FILMS = {"actor.csv": "id,name\n1,Ada\n2,Tom\n", "films.csv": "id,name\n1,Fog\n2,Kite\n"}
FOLDERS = {
    "tables": {**FILMS, "acts_in.csv": "actor_id,film_id\n1,2\n9,1\n"},
    "short ids": {
        "person.csv": "pid,name\n1,Ada\n",
        "movie.csv": "mid,title\n1,Fog\n2,Kite\n",
        "acts_in.csv": "pid,mid\n1,2\n",
    },
    "gephi": {
        "nodes.csv": "Id,Label\n1,Ada\n2,Kite\n",
        "acts_in.csv": "Source,Target,Type,Weight\n1,2,Directed,3\n",
    },
    "admin": {
        "deeper/a.csv": ":START_ID(A),role,:END_ID(F),:TYPE\n1,maid,1,acts_in\n",
        "b.csv": ":ID(A),name,:LABEL\n1,Ada,Actor\n",
        "c.csv": "film:ID(F),title:string\n1,Kite\n",
        "README.txt": "Films",
        ".hidden.csv": "?",
    },
    "names as ids": {
        "a.csv": ":START_ID,:END_ID,:TYPE\nAda,Kite,acts_in\n",
        "b.csv": "name:ID\nAda\nKite\n",
    },
}


def import_folder(graph, files, **options):
    for name, content in files.items():
        path = graph.folder / "files" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
    return import_file(graph.folder / "files", graph.location, **options)


def first_offer(error):
    return shlex.split(re.search(r"Pass --columns (\S+)", str(error.value))[1])


@pytest.mark.parametrize("name", AMBIGUOUS)
def test_an_ambiguous_file_is_refused_with_the_value_that_reads_it(sqlite_graph, name):
    content, fact, count = AMBIGUOUS[name]
    with pytest.raises(InputError, match=f"{name}:1: ") as error:
        sqlite_graph.add(content, name)
    assert sqlite_graph.add(content, name, columns=first_offer(error))["read"] == count
    assert fact in sqlite_graph.triples()


@pytest.mark.parametrize(
    "content, fact",
    [
        (
            "code,name,sector\n9001,青溪水务,公用\n9002,白石陶瓷,建材\n",
            ("青溪水务", "sector", "公用"),
        ),
        ("名称,别名,花期\n雪绒草,白头草,五月\n岩铃花,山铃,五月\n", ("雪绒草", "花期", "五月")),
        ("雪绒草,别名,白头草\n岩铃花,花期,五月\n石竹,产地,北坡\n", ("雪绒草", "别名", "白头草")),
        ("m1,name,Mill\nm1,fee,4\nm2,owner,Ada\n", ("m1", "name", "Mill")),
        ("Ada,relation,Tom\nEve,relation,Sam\n", ("Ada", "relation", "Tom")),
        ("n:ID,name,tags:string[]\n1,Mill,old;wet\n", ("Mill", "tags", "wet")),
    ],
)
def test_the_first_row_is_told_from_a_header(sqlite_graph, content, fact):
    sqlite_graph.add(content)
    assert fact in sqlite_graph.triples()


@pytest.mark.parametrize(
    "columns, message",
    [
        ("subject,verb,object", "there is no 'verb'"),
        ("subject,predicate", "give a subject and an object"),
        ("subject,subject,object", "two columns hold the subject"),
        ("skip,subject,predicate,object", "names 4 columns, but there are 3"),
        ("other.csv=subject,predicate,object", "no table is named 'other.csv'"),
    ],
)
def test_bad_columns_are_refused(sqlite_graph, columns, message):
    with pytest.raises(InputError, match=message):
        sqlite_graph.add("a,b,c\n", columns=columns)


@pytest.mark.parametrize("name", FOLDERS)
def test_edges_between_ids_take_their_names_from_tables_of_nodes(sqlite_graph, name):
    import_folder(sqlite_graph, FOLDERS[name])
    assert sqlite_graph.triples() == [("Ada", "acts_in", "Kite")]


def test_an_id_that_two_tables_have_is_refused_and_one_that_none_has_is_counted(sqlite_graph):
    with pytest.raises(InputError, match=r"acts_in\.csv:2: the id '1' .* is in several tables"):
        import_folder(sqlite_graph, {**FILMS, "acts_in.csv": "source,target\n1,2\n"})
    assert import_folder(sqlite_graph, FOLDERS["tables"])["skipped"] == 1


def test_triples_about_a_name_join_its_row_and_numbers_stay_values(sqlite_graph):
    files = {"a.csv": "s,p,o\nKite,awards,1\n", "b.csv": "id,name,year\n1,Kite,1999\n"}
    assert import_folder(sqlite_graph, files)["entities"] == 1
    assert sqlite_graph.triples() == [("Kite", "awards", "1"), ("Kite", "year", "1999")]


def test_columns_can_be_given_for_one_file_of_several(sqlite_graph, capsys):
    with pytest.raises(InputError) as error:
        import_folder(sqlite_graph, {"a.csv": "何清,职业,船工\n", "b.csv": FAMILY})
    paths = map(str, sorted((sqlite_graph.folder / "files").iterdir()))
    options = ["--graph", sqlite_graph.location, "--columns", *first_offer(error)]
    main(["graph", "import", *paths, *options, "--replace", "--json"])
    assert json.loads(capsys.readouterr().out)["triples"] == 4
    assert {FATHER, ("何清", "职业", "船工")} < set(sqlite_graph.triples())


def test_a_workbooks_sheets_are_tables_and_values_read_as_shown(sqlite_graph):
    book, path = Workbook(), sqlite_graph.folder / "book.xlsx"
    firms, pairs = book.create_sheet("firm"), book.create_sheet("owns")
    firms.append(["id", "name", "code", "founded", "share", "price", "size"])
    firms.append([1, "Acme", 42, datetime(1980, 3, 2), 0.07, 4.5, 0.1 + 0.2])
    firms.append([2, "Bolt"])
    for place, shown in {"C2": "000000", "E2": "0%", "F2": "0.00"}.items():
        firms[place].number_format = shown
    pairs.append(["owner_id", "firm_id"])
    pairs.append([1, 2])
    book.save(path)
    import_file(path, sqlite_graph.location)
    store = sqlite_graph.open()
    facts = store.facts(Linker(store).link("acme")[0], per_predicate=1)
    assert [fact.object for fact in facts] == ["000042", "1980-03-02", "Bolt", "4.50", "7%", "0.3"]
    firms["C3"] = "=C2+1"
    book.save(path)
    with pytest.raises(InputError, match=r"\[firm\]:3: the formula in C3 has no saved result"):
        import_file(path, sqlite_graph.location)


@pytest.mark.parametrize(
    ("table", "triples", "skipped"),
    [
        ("name,staff,sites\nAcme,4,\nBolt,5,\nTotal,9,\n", "Acme 4|Bolt 5", 1),
        ("name,staff,sites\nAcme,4,\nTotal,,\n", "Acme 4", 1),
        ("name,staff,sites\nAcme,4,\nBolt,5,\nTotal,7,\n", "Acme 4|Bolt 5|Total 7", 0),
        ("name,kind,year\nAda,,4\nCatch-22,Total,\n", "Ada 4|Catch-22 Total", 0),
        ("name,staff,sites\nTotal,9,\nAcme,4,\n", "Acme 4|Total 9", 0),
        ("name,staff,seat\nAcme,4,\nTotal,,Paris\n", "Acme 4|Total Paris", 0),
        ("name,staff,sites\nAcme,4,#N/A\nBolt,#DIV/0!,2\n", "Acme 4|Bolt 2", 2),
        ("id:ID（Firm）,name,staff:int\nf1,Acme,4\n", "Acme 4", 0),
        ("subject,predicate,object\nJos\u00e9,age,4\nJose\u0301,rank,5\n", "José 4|José 5", 0),
    ],
)
def test_what_a_spreadsheet_adds_is_no_fact(sqlite_graph, table, triples, skipped):
    assert sqlite_graph.add(table)["skipped"] == skipped
    assert "|".join(f"{name} {value}" for name, _, value in sqlite_graph.triples()) == triples


def test_a_row_of_totals_is_reported_with_its_line(sqlite_graph, capsys):
    sqlite_graph.add('name,staff,sales\nAcme,,$900.10\nBolt,,$200.20\nTotal,,"$1,100.30"\n')
    assert ".csv:4" in "".join("".join(capsys.readouterr()).split())


def test_a_sheet_of_notes_is_passed_over_with_a_word(sqlite_graph, capsys):
    book, path = Workbook(), sqlite_graph.folder / "book.xlsx"
    book.active.append(["Figures are from the annual report"])
    book.create_sheet("facts").append(["Acme", "staff", 4])
    book.save(path)
    import_file(path, sqlite_graph.location)
    assert sqlite_graph.triples() == [("Acme", "staff", "4")]
    assert "Passed over" in capsys.readouterr().err
