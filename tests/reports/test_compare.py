import errno
import json
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from dialogue_kit.cli import main as kit
from dialogue_kit.reports import recording
from dialogue_kit.reports.rows import measured_row, paper_tables_for, read_entries
from dialogue_kit.settings import flatten
from dialogue_kit.synthetic import write_contest, write_corpus
from ernie_gen_rec.cli import main as ernie
from ernie_gen_rec.settings import load_recipe
from pk_chat.cli import main as pk_chat

TOY = ["model.layers=1", "model.width=16", "training.steps=2", "input.reply_tokens=5"]
TOY += ["training.evaluations=1", "training.processes=1"]


def call(command, *arguments):
    command([str(argument) for argument in arguments])


def train(command, recipe, data, out, *settings):
    files = ("--train", data / "train.txt", "--dev", data / "dev.txt", "--out", out)
    call(command, "train", "--recipe", recipe, *files, *TOY, *settings)


def retrieve(data, out, test="test.txt"):
    call(kit, "retrieve", "--train", data / "train.txt", "--test", data / test, "--out", out)
    return out


@pytest.fixture(scope="module")
def data(small_corpora):
    return small_corpora / "durecdial"


@pytest.fixture(scope="module")
def evaluated(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare") / "toy"
    train(ernie, "short", data, folder)
    call(ernie, "evaluate", folder, data / "test.txt")
    return folder


@pytest.fixture
def run(evaluated, tmp_path):
    return shutil.copytree(evaluated, tmp_path / "toy")


@pytest.fixture
def compare(capsys):
    def compared(*arguments):
        capsys.readouterr()
        call(kit, "compare", *arguments, "--json")
        result = json.loads(capsys.readouterr().out)
        rows = [row for section in result["sections"] for row in section["rows"]]
        return result, {row["name"]: row for row in rows if row["source"] == "measured"}

    return compared


def test_runs_stand_beside_the_paper_and_are_paired_on_the_same_file_only(
    run, data, tmp_path, compare
):
    others = retrieve(data, tmp_path / "same"), retrieve(data, tmp_path / "other", "dev.txt")
    result, rows = compare(run, *others)
    (section,) = result["sections"]
    (test,) = section["paired_tests"]
    assert (test["first"], test["second"]) == ("same", "toy")
    for measure in ("f1", "bleu1", "bleu2"):
        expected = rows["same"]["scores"][measure] - rows["toy"]["scores"][measure]
        assert test["tests"][measure]["difference"] == pytest.approx(expected)
    assert rows["toy"]["intervals"]["f1"] == rows["toy"]["scores"]["f1_interval"]
    assert {row["standing"] for row in rows.values()} == {"not a reproduction"}
    quoted = {row["name"]: row for row in section["rows"] if row["source"] == "quoted"}
    assert len(quoted) == 15 and quoted["Lin et al. (multi-task)"]["scores"]["f1"] == 0.488
    assert all(row[key] for row in section["rows"] for key in ("data", "backbone", "budget"))


def test_pk_chat_stands_beside_its_own_paper(small_corpora, tmp_path, compare):
    data, run = small_corpora / "geoscience", tmp_path / "chat"
    train(pk_chat, "demo", data, run, "keywords.tagger_steps=0", "objective.cue_judge_steps=0")
    call(pk_chat, "predict", run, data / "test.txt", "--out", tmp_path / "replies.txt")
    call(pk_chat, "evaluate", run, data / "test.txt", "--replies", tmp_path / "replies.txt")
    result, rows = compare(run)
    assert rows["chat"]["standing"] == "not a reproduction"
    assert result["sections"][0]["rows"][-1]["scores"]["bleu1"] == 0.636
    assert [part.name for part in paper_tables_for("duconv", ["plato"])] == ["GA-Dialogue (part 2)"]


def test_the_last_row_of_table_5_is_one_of_table_2():
    for corpus in ("duconv", "durecdial"):
        second, fifth = paper_tables_for(corpus, ["lin2021"])
        assert second.rows[-1].scores == fifth.rows[-1].scores


def test_other_settings_and_outside_replies_get_rows_of_their_own(run, data, tmp_path, compare):
    test, replies = data / "test.txt", tmp_path / "replies.txt"
    own = compare(run)[1]["toy"]["scores"]
    call(ernie, "predict", run, test, "--out", replies)
    call(ernie, "evaluate", run, test, "--replies", replies)
    call(ernie, "evaluate", run, test, "decoding.beams=2")
    replies.write_text("你好\n" * own["samples"])
    call(ernie, "evaluate", run, test, "--replies", replies)
    _, rows = compare(run)
    outside = rows.pop("replies.txt (outside replies, scored in toy)")
    assert outside["backbone"] == "unknown" and "perplexity" not in outside["scores"]
    assert set(rows) == {"toy", "toy (decoding.beams=2)"}
    assert rows["toy"]["scores"] == own and rows["toy"]["given_replies"]["matched"] > 0


def test_outside_replies_are_printed_without_the_runs_numbers(run, data, tmp_path, capsys):
    (kept,) = run.glob("evaluations/*.txt")
    (tmp_path / "edited.txt").write_text("改" + kept.read_text())
    for file in (kept, tmp_path / "edited.txt"):
        call(ernie, "evaluate", run, data / "test.txt", "--replies", file, "--json")
        assert ("perplexity" in json.loads(capsys.readouterr().out)) == (file == kept)


@pytest.mark.parametrize("command", [("predict",), ("selfplay", "--limit", 1)])
def test_a_corpus_is_replaced_only_on_request(run, data, tmp_path, command):
    corpus = shutil.copy(data / "train.txt", tmp_path / "train.txt")
    words = (*command, run, data / "test.txt", "--out", corpus)
    with pytest.raises(SystemExit, match="1"):
        call(ernie, *words)
    assert corpus.read_text() == (data / "train.txt").read_text()
    call(ernie, *words, "--overwrite")
    call(ernie, *words)
    assert corpus.read_text() != (data / "train.txt").read_text()


def test_scores_of_replaced_weights_are_never_shown(run, data, capsys, compare):
    (run / "scores.json").write_text(json.dumps(compare(run)[1]["toy"]["scores"]))
    assert list(compare(run)[1]) == ["toy"]
    train(ernie, "short", data, run, "seed=2", "--overwrite")
    with pytest.raises(SystemExit, match="1"):
        compare(run)
    assert f"ernie-gen-rec evaluate {run} TEST_FILE" in capsys.readouterr().err


def test_an_older_run_shows_what_is_known(run, compare):
    scores = compare(run)[1]["toy"]["scores"]
    shutil.rmtree(run / "evaluations")
    (run / "scores.json").write_text(json.dumps(scores))
    result, rows = compare(run)
    assert rows["toy"]["scores"] == scores and "not recorded" in rows["toy"]["data"]
    assert [section["corpus"] for section in result["sections"][1:]] == ["DuConv", "DuRecDial"]
    os.utime(run / "scores.json", (0, 0))
    with pytest.raises(SystemExit, match="1"):
        compare(run)


def test_a_read_only_run_still_evaluates(run, data, monkeypatch, capsys):
    def refuse(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    # Permissions would not stop root.
    monkeypatch.setattr(recording, "write_text", refuse)
    call(ernie, "evaluate", run, data / "dev.txt", "--json")
    printed = capsys.readouterr()
    assert json.loads(printed.out)["samples"] and "not recorded" in printed.err


def test_every_form_says_that_a_demo_is_one(tmp_path, capsys):
    write_corpus("duconv", tmp_path / "renamed", dialogues=3)
    run = retrieve(tmp_path / "renamed", tmp_path / "run")
    forms = {form: tmp_path / form for form in ("markdown", "latex", "html")}
    call(kit, "compare", run, *(f"--{form}={path}" for form, path in forms.items()))
    for text in (capsys.readouterr().out, *(path.read_text() for path in forms.values())):
        assert "measured: synthetic demo" in text and "45.72" in text
        assert "quoted: Lin et al. 2021, Table 5" in text.replace("\\", "")


def test_the_submission_demos_files_are_known_to_be_synthetic(tmp_path, compare):
    write_contest(tmp_path, dialogues=3)
    files = ("--train", tmp_path / "Dialog_train/duconv_train.txt")
    files += ("--test", tmp_path / "Dialog_testA/duconv_testA.txt")
    call(kit, "retrieve", *files, "--out", tmp_path / "run")
    assert compare(tmp_path / "run")[1]["run"]["standing"] == "synthetic demo"


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"dialogues": 945},
        {"training_dialogues": None},
        {"training_dialogues": 527},
        {"protocol": "lic"},
        {"synthetic": True},
        {"summary": {}},
        {"model.backbone": "google-bert/bert-base-chinese"},
        {"model.layers": 2},
        {"training.steps": 24},
        {"decoding.beams": 1},
        {"planning.enabled": True},
    ],
)
def test_any_departure_rules_out_the_papers_setup(evaluated, change):
    (entry,), _ = read_entries(evaluated, "toy")
    test = entry.record.test.model_copy(update={"dialogues": change.get("dialogues", 946)})
    facts = {"test": test, "training_dialogues": 6018, "settings": {}} | change
    settings = flatten(load_recipe("paper").model_dump()) | change
    summary = change.get("summary", entry.training.summary)
    training = replace(entry.training, settings=settings, summary=summary)
    row = measured_row(
        replace(entry, record=entry.record.model_copy(update=facts), training=training)
    )
    assert (row.standing == "paper's setup") == (not change)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), defaultdict(list), []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        for name, value in attributes:
            self.attributes[name].append(value)

    def handle_data(self, text):
        self.texts.append(text)


def test_names_and_replies_stay_text(run, tmp_path, capsys):
    name, reply = "<img src=x>|a_b&\\input{c}%\x1b[2J", "<script>alert(1)</script>"
    (path,) = run.glob("evaluations/*.json")
    record = json.loads(path.read_text())
    record["examples"][0]["reply"] = reply
    path.write_text(json.dumps(record))
    run = run.rename(tmp_path / name)
    html, markdown, latex = (tmp_path / form for form in ("html", "markdown", "latex"))
    call(kit, "compare", run, "--html", html, "--markdown", markdown, "--latex", latex)
    assert "\x1b" not in capsys.readouterr().out
    page = Page(html)
    assert reply in page.texts and name.replace("\x1b", " ") in page.texts
    assert "svg" in page.tags and "train" in page.attributes["id"]
    assert not {"img", "script", "link"} & page.tags
    assert all(target.startswith("#") for target in page.attributes["xlink:href"])
    assert not {"src", "href"} & page.attributes.keys() and "url(" not in html.read_text()
    lines = [re.sub(r"\\.", "", line) for line in markdown.read_text().splitlines()]
    grids = [block for block in "\n".join(lines).split("\n\n") if block.startswith("|")]
    assert {len({line.count("|") for line in grid.splitlines()}) for grid in grids} == {1}
    assert not any("<" in line for line in lines)
    assert r"a\_b\&\textbackslash{}input\{c\}\%" in latex.read_text()

    assert re.search("[一-鿿]", html.read_text())
    call(kit, "compare", run, "--html", html, "--samples", 0, "--json")
    texts = (html.read_text(), markdown.read_text(), capsys.readouterr().out)
    assert not re.search("[一-鿿]", "".join(texts))


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize(
    "name", [r"$\frac{a$ {{ 1 }}", "[bold]a :smile:", "基线", "long " * 15 + "x"]
)
def test_a_name_is_shown_as_it_is_in_the_terminal_and_the_plots(run, tmp_path, capsys, name):
    call(kit, "compare", run.rename(tmp_path / name), "--html", tmp_path / "page")
    assert re.search(rf"^{re.escape(name)} +\| measured", capsys.readouterr().out, re.MULTILINE)
    assert f">{name}</text>" in (tmp_path / "page").read_text()


@pytest.mark.parametrize(
    ("arguments", "record", "message"),
    [
        ("compare {data}", None, "not a run"),
        ("compare {run} --html {run}/run.json", None, "a file of their own"),
        ("compare {run} --samples 99", None, "from 0 to 12"),
        ("compare {run}", '{"format_version": 3}', "upgrade the package"),
        ("compare {run}", '{"format_version": 1}', "damaged at weights"),
        ("retrieve --train {data}/dev.txt --test {data}/test.txt --out {run}", None, "a run of"),
    ],
)
def test_bad_input_gets_one_message(run, data, capsys, arguments, record, message):
    manifest = (run / "run.json").read_text()
    if record:
        (run / "evaluations" / "new.json").write_text(record)
    with pytest.raises(SystemExit, match="1"):
        kit([word.format(run=run, data=data) for word in arguments.split()])
    printed = capsys.readouterr()
    assert message in printed.err and printed.err.count("\n") == 1 and not printed.out
    assert (run / "run.json").read_text() == manifest


def test_comparing_needs_no_paddle(evaluated, tmp_path):
    program = "import sys, dialogue_kit.cli as c; c.main(); sys.exit('paddle' in sys.modules)"
    command = [sys.executable, "-c", program, "compare", evaluated, "--html", tmp_path / "page"]
    subprocess.run(command, check=True, capture_output=True)
