import csv
import io
import json
import random
import re
from pathlib import Path
from statistics import mean

import pytest
from sklearn.metrics import cohen_kappa_score

from dialogue_kit.cli import main
from dialogue_kit.ratings.export import blind
from dialogue_kit.ratings.totals import agreement

SYSTEMS = ("--replies", "alpha=a.txt", "beta=b.txt")
WIDE_DIGITS = str.maketrans("012", "０１２")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Twelve dialogues of two samples, and two systems' replies, which name their line."""
    monkeypatch.chdir(tmp_path)
    records = (
        {
            "turns": [f"问 {n} 甲", f"答 {2 * n + 1} 号", f"问 {n} 乙", f"答 {2 * n + 2} 号"],
            "knowledge": [["纸船", "年份", n]],
        }
        for n in range(12)
    )
    Path("corpus.txt").write_text("\n".join(map(json.dumps, records)))
    Path("a.txt").write_text("".join(f"这 是 {n} 号 ，对\n" for n in range(1, 25)))
    Path("b.txt").write_text("".join(f"那是{n}号,对\n" for n in range(1, 25)))


def export(*options, out="out", criteria="lin2021"):
    main(["ratings", "export", *options, "--criteria", criteria, "--out", out])
    sheets = sorted(Path(out).glob("sheets/*.csv"))
    return json.loads(Path(out, "key.json").read_text()), list(map(rows_of, sheets))


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def saved(rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding, "replace")


def filled(rows, seed=0):
    generator = random.Random(seed)
    return [rows[0], *(row[:-4] + generator.choices(["0", "1", "2", ""], k=4) for row in rows[1:])]


@pytest.fixture
def total(capsys):
    def run(*contents):
        names = [f"sheet{number}.csv" for number in range(len(contents))]
        for name, content in zip(names, contents, strict=True):
            Path(name).write_bytes(content)
        main(["ratings", "total", *names, "--key", "out/key.json", "--json"])
        return json.loads(capsys.readouterr().out)

    return run


def test_the_key_alone_says_who_wrote_each_row():
    key, sheets = export("corpus.txt", *SYSTEMS, "--reference", "--raters", "2")
    assert Path("out/sheets/rater_1.csv").read_bytes().startswith(b"\xef\xbb\xbfid,knowledge,")
    assert not re.search(
        "alpha|beta|reference", "".join(map(Path.read_text, Path().glob("*/s*/*")))
    )
    assert sheets[0] != sheets[1]
    assert sorted(sheets[0]) == sorted(sheets[1])
    rows = sheets[0][1:]
    forms = {"alpha": "bot: 这是{}号，对", "beta": "bot: 那是{}号，对", "reference": "bot: 答{}号"}
    for row_id, knowledge, _, reply, *_ in rows:
        entry = key["rows"][row_id]
        assert reply == forms[entry["system"]].format(entry["number"])
        assert knowledge == f"• 纸船 | 年份 | {(entry['number'] - 1) // 2}"
        assert not any(reply in row[2] for row in rows), "a history gives the reference away"
    assert len(rows) == 12 * 3
    assert {key["rows"][row[0]]["system"] for row in rows[::3]} == set(forms)


def test_the_seed_repeats_an_export_and_the_paper_sets_the_scale():
    options = ("corpus.txt", *SYSTEMS, "--samples", "5")
    key, sheets = export(*options, criteria="deng2023")
    assert (len(sheets), len(sheets[0]), sheets[0][0][-1]) == (20, 11, "naturalness (0-3)")
    assert export(*options, criteria="deng2023", out="same") == (key, sheets)
    other, _ = export(*options, "--seed", "1", out="other")
    assert len({frozenset(row["number"] for row in k["rows"].values()) for k in (key, other)}) == 2


@pytest.mark.parametrize(
    "spellings",
    [
        ["它是2018年的，评分8.5！", "它 是 20 18 年 的 , 评分 8 . 5 !"],
        ["看过iron man吗？", "看 过 Iron  Man 吗 ?"],
        ["i'm fine, it isn't $3.50. ok?", "I ’ m fine , it is n't $ 3 . 50 . OK ?"],
        ['he said "no" (twice).', "He said “ No ” ( twice ) ."],
    ],
)
def test_spacing_and_case_give_nothing_away(spellings):
    assert {blind(text) for text in spellings} == {spellings[0]}


@pytest.mark.parametrize("separator", [",", ";"])
def test_no_cell_can_become_a_formula(separator):
    attacks = ["=1+1", "+1", "-1", "@SUM(1)", 'a;=1;"=2', "a\t=1", "a\r\n=1", "＝1"]
    records = ({"turns": [a, a], "knowledge": [a], "situation": a, "goals": [a]} for a in attacks)
    Path("corpus.txt").write_text("\n".join(map(json.dumps, records)))
    Path("a.txt").write_text("".join(" ".join(attack.split()) + "\n" for attack in attacks))
    export("corpus.txt", "--replies", "a=a.txt", "--raters", "1")
    with Path("out/sheets/rater_1.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
    assert any("SUM" in cell for cell in cells)
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))]


def test_a_cell_fits_in_a_spreadsheet(capsys):
    Path("corpus.txt").write_text(json.dumps({"history": ["😀" * 20_000 + "the end"]}))
    Path("a.txt").write_text("yes")
    _, ((_, row),) = export("corpus.txt", "--replies", "a=a.txt", "--raters", "1")
    assert len(row[1].encode("utf-16-le")) // 2 <= 32_767
    assert row[1].endswith("the end")
    assert "too long" in capsys.readouterr().err


def test_transcripts_are_paired_by_scenario_and_show_only_common_goals():
    for name, scenarios, extra in (("a", [1, 2, 3], [["寒暄", ""]]), ("b", [3, 2], [])):
        records = (
            {
                "scenario": n,
                "goals": [*extra, ["电影 推荐", f"片{n}"]],
                "turns": [{"speaker": "user", "text": "你 好"}, {"speaker": "bot", "text": name}],
                "target_success": True,
            }
            for n in scenarios
        )
        Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    key, ((header, *rows),) = export("--transcripts", "a=a.jsonl", "b=b.jsonl", "--raters", "1")
    assert header[1:] == ["goals", "dialogue", "coherence (0-2)", "recommendation_success (0-2)"]
    assert sorted((key["rows"][row[0]]["system"], *row[1:3]) for row in rows) == [
        (name, f"• 电影推荐 | 片{n}", f"user: 你好\nbot: {name}") for name in "ab" for n in (2, 3)
    ]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["corpus.txt", "--replies", "a=a.txt", "a=b.txt"], "two systems"),
        (["corpus.txt", "--replies", "a=corpus.txt"], "12 replies"),
        (["--replies", "a=a.txt"], "needs the CORPUS"),
        (["--transcripts", "a=corpus.txt"], "corpus.txt:1: a transcript needs 'scenario'"),
    ],
)
def test_a_bad_export_writes_nothing(capsys, options, words):
    with pytest.raises(SystemExit, match="1"):
        export(*options)
    assert words in capsys.readouterr().err
    assert not Path("out").exists()


def test_a_sheet_is_never_replaced():
    export("corpus.txt", *SYSTEMS)
    Path("out/sheets/rater_1.csv").write_text("a day's work")
    with pytest.raises(SystemExit, match="1"):
        export("corpus.txt", *SYSTEMS)
    assert Path("out/sheets/rater_1.csv").read_text() == "a day's work"


def test_totals_agree_with_plain_means_and_with_scikit_learn(total):
    key, sheets = export("corpus.txt", *SYSTEMS, "--raters", "2")
    sheets = [filled(sheet, seed) for seed, sheet in enumerate(sheets)]
    result = total(*map(saved, sheets))
    for column, name in enumerate(key["criteria"], -4):
        first, second = ({r[0]: int(r[column]) for r in s[1:] if r[column]} for s in sheets)
        for system, means in result["systems"].items():
            pairs = [*first.items(), *second.items()]
            given = [rating for row, rating in pairs if key["rows"][row]["system"] == system]
            assert means[name]["mean"] == pytest.approx(mean(given))
            assert means[name]["ratings"] == len(given)
            assert means[name]["interval"][0] < mean(given) < means[name]["interval"][1]
        # For two raters, Fleiss' kappa is Cohen's over each pair taken in both orders.
        a, b = ([rater[row] for row in first if row in second] for rater in (first, second))
        expected = cohen_kappa_score(a + b, b + a)
        assert result["agreement"][name]["fleiss_kappa"] == pytest.approx(expected)


@pytest.mark.parametrize("separator", [",", ";"])
def test_a_copy_of_a_sheet_is_not_a_second_rater(total, capsys, separator):
    rows = filled(export("corpus.txt", *SYSTEMS, "--raters", "1")[1][0])
    with pytest.raises(SystemExit, match="1"):
        total(saved(rows), saved(rows, delimiter=separator))
    assert "sheet1.csv has the ratings of sheet0.csv" in capsys.readouterr().err
    Path("sheet1.csv").write_bytes(saved([rows[0], *rows[:0:-1]]))
    main(["ratings", "total", "sheet0.csv", "sheet1.csv", "--key", "out/key.json"])
    assert "check that it is not a copy" in capsys.readouterr().err


def test_kappa_of_the_textbook_table_and_where_it_is_undefined():
    table = "0000e 02642 00356 03920 22811 77000 32630 25322 65210 02237"
    items = [[k for k, n in enumerate(row) for _ in range(int(n, 16))] for row in table.split()]
    assert agreement(items)["fleiss_kappa"] == pytest.approx(0.210, abs=5e-4)
    assert agreement([[1, 1], [1, 1, 1], [2]]) == {"fleiss_kappa": None, "observed": 1, "items": 2}


def respelt(rows, spell):
    return [rows[0], *(row[:-4] + [cell and spell(cell) for cell in row[-4:]] for row in rows[1:])]


SAVED_AS = {
    "semicolons": lambda rows: saved(respelt(rows, "{},0".format), delimiter=";"),
    "tabs": lambda rows: saved(rows, "utf-8-sig", delimiter="\t"),
    "sorted": lambda rows: saved([rows[0], *sorted(rows[1:])]),
    "titled": lambda rows: saved([["Ratings, by Li"], [], *rows[:5], [""] * 8, *rows[5:], []]),
    "decimals": lambda rows: saved(respelt(rows, " {}.0 ".format)),
    "scientific": lambda rows: saved(respelt(rows, "{}.00E+00".format)),
    "full width": lambda rows: saved(respelt(rows, lambda cell: cell.translate(WIDE_DIGITS))),
    "Chinese Excel": lambda rows: saved(rows, "gbk"),
    "Chinese Excel, full width": lambda rows: saved(
        respelt(rows, lambda cell: cell.translate(WIDE_DIGITS)), "gbk"
    ),
    "Western Excel": lambda rows: saved(rows, "cp1252"),
    "Unicode text": lambda rows: saved(rows, "utf-16", delimiter="\t"),
    "columns moved": lambda rows: saved([["note", *map(str.upper, row[::-1])] for row in rows]),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_sheets_as_people_save_them(total, way):
    rows = filled(export("corpus.txt", *SYSTEMS, "--raters", "1")[1][0])
    assert total(SAVED_AS[way](rows)) == total(saved(rows))


@pytest.mark.parametrize(
    ("last_row", "words"),
    [
        ("{1},3,,,", "informativeness is '3'"),
        ("{1},,1.5,,", "coherence is '1.5'"),
        ("{1},NaN,,,", "is 'NaN'"),
        ("{1},,-1,,", "from 0 to 2"),
        ("{1},1,0,1,1,1", "more cells"),
        ("{0},1,1,1,1", "also on line 2"),
        ("stranger,1,1,1,1", "'stranger' is not in the key"),
        (",1,1,1,1", "no id"),
    ],
)
def test_a_bad_row_is_named(total, capsys, last_row, words):
    key, _ = export("corpus.txt", *SYSTEMS, "--raters", "1")
    lines = [",".join(["id", *key["criteria"]]), "{0},1,1,1,1", last_row]
    with pytest.raises(SystemExit, match="1"):
        total("\n".join(lines).format(*key["rows"]).encode())
    message = capsys.readouterr().err.splitlines()[-1]
    assert message.startswith("error: sheet0.csv:3: ")
    assert words in message
