"""Tables of runs and of outside replies. Scripted responders stand in for trained models."""

import json
import re
from statistics import fmean, stdev

import pytest
import yaml

from dialogue_kit.cli import main as kit
from dialogue_kit.files import write_json
from dialogue_kit.metrics import evaluate_replies
from dialogue_kit.prediction import predict, read_test, replies_to_score
from dialogue_kit.records import Goal
from dialogue_kit.reports.recording import Recorder
from dialogue_kit.runs import Run, fingerprint
from ernie_gen_rec.planning.planner import goal_accuracy
from ernie_gen_rec.settings import load_recipe


class Scripted:
    """Gives the reference's first characters, and the right goal after an even number of turns."""

    def __init__(self, length):
        self.length, self.calls = length, 0

    def replies(self, samples):
        for sample in samples:
            self.calls += 1
            yield sample.reference.text.replace(" ", "")[: self.length]

    def goals(self, samples):
        return (Goal("?") if len(one.history) % 4 > 1 else one.reference.goal for one in samples)


@pytest.fixture
def data(small_corpora, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return small_corpora / "durecdial"


@pytest.fixture
def test(data, tmp_path):
    path = tmp_path / "test.txt"
    path.write_text((data / "train.txt").read_text() + "\n")
    return path


@pytest.fixture
def evaluate(data, test, tmp_path):
    def evaluate(name, responder, *settings, file=test, replies=None, finished=True):
        run, recipe = Run(tmp_path / name), load_recipe("short", settings)
        files = fingerprint({"train": [data / "train.txt"], "dev": [data / "dev.txt"]})
        run.begin("ernie_gen_rec", recipe, {"data": files})
        run.weights.write_text(name)
        if finished:
            write_json(run.summary, {"steps": 1, "seconds": 60})
        texts, samples = replies_to_score(responder, file, replies)
        scores = evaluate_replies(texts, samples) | {"perplexity": 100 / responder.length}
        scores |= goal_accuracy(responder.goals(samples), samples)
        given = {"replies": texts, "samples": samples, "scores": scores, "replies_file": replies}
        return Recorder(run.folder).keep(responder, recipe, file, protocol="lin2021", **given)

    return evaluate


@pytest.fixture
def compare(capsys):
    def compare(*words):
        capsys.readouterr()
        kit(["compare", "--json", *map(str, words)])
        (section,) = json.loads(capsys.readouterr().out)["sections"]
        rows = {row["name"]: row for row in section["rows"] if row["source"] == "measured"}
        return rows, {(one["first"], one["second"]): one for one in section["paired_tests"]}

    return compare


def write_replies(test, name, length):
    predict(Scripted(length), test, test.with_name(name))
    return test.with_name(name)


def test_files_of_replies_need_no_run(test, compare):
    short, whole = write_replies(test, "a.txt", 3), write_replies(test, "b.txt", 999)
    rows, tests = compare(f"Short={short}", f"Whole={whole}", "--test", test)
    assert rows["Whole"]["scores"]["f1"] == rows["Whole"]["scores"]["target_success"] == 1
    assert rows["Short"]["standing"] == "outside replies"
    measures = tests["Whole", "Short"]["tests"]
    assert set(measures) == {"f1", "bleu1", "bleu2", "knowledge_f1", "target_success"}
    for measure, found in measures.items():
        gain = rows["Whole"]["scores"][measure] - rows["Short"]["scores"][measure]
        assert found["difference"] == pytest.approx(gain) and found["p"] < 0.01


def test_files_stand_beside_runs_and_borrow_nothing(test, data, evaluate, compare):
    evaluate("run", Scripted(5))
    evaluate("run", Scripted(5), file=data / "test.txt")
    rows, tests = compare("Ours=run", write_replies(test, "theirs.txt", 5), "--test", test)
    assert list(rows) == ["Ours", "theirs.txt"]
    only_ours = rows["Ours"]["scores"].keys() - rows["theirs.txt"]["scores"].keys()
    assert {"perplexity", "goal_type_accuracy", "goal_topic_accuracy"} <= only_ours
    assert tests["theirs.txt", "Ours"]["tests"]["f1"]["p"] == 1


def test_no_edited_line_passes_for_the_runs_own(test, evaluate, compare):
    own, replies = evaluate("run", Scripted(5)), write_replies(test, "edited.txt", 5)
    lines = replies.read_text().splitlines(keepends=True)
    for at in (0, len(lines) - 1):
        replies.write_text("".join([*lines[:at], "改过\n", *lines[at + 1 :]]))
        scores = evaluate("run", Scripted(5), replies=replies)
        assert not [name for name in scores if re.match("perplexity|goal", name)]
    rows, _ = compare("run")
    assert rows.pop("run")["scores"] == own and len(rows) == 2
    assert not any(row["training"] or "perplexity" in row["scores"] for row in rows.values())


def test_predicts_own_file_is_known_without_decoding(test, evaluate, tmp_path):
    own, out, responder = evaluate("run", Scripted(5)), tmp_path / "out.txt", Scripted(5)
    origin = Recorder(tmp_path / "run").origin(load_recipe("short"), test)
    predict(Scripted(5), test, out, origin=origin)
    assert evaluate("run", responder, replies=out) == own and responder.calls == 0
    (kept,) = tmp_path.glob("run/evaluations/*.txt")
    assert kept.read_text() == out.read_text()
    assert "perplexity" not in evaluate("run", Scripted(6), "decoding.beams=3", replies=out)


def test_seeds_give_a_mean_and_a_deviation(evaluate, compare, tmp_path, capsys):
    seeds = [evaluate(f"cpu-seed{n}", Scripted(6 + n), f"seed={n}") for n in (1, 2, 3)]
    other = evaluate("wide", Scripted(2), "model.width=128")
    runs = "wide", "cpu-seed1", "cpu-seed2", "cpu-seed3"
    rows, tests = compare(*runs)
    mean = rows["cpu (3 seeds)"]
    assert list(rows) == [*runs, "cpu (3 seeds)"] and list(tests) == [("cpu (3 seeds)", "wide")]
    found = tests["cpu (3 seeds)", "wide"]["tests"]
    assert {"goal_type_accuracy", "goal_topic_accuracy"} <= found.keys()
    for measure in found:
        values = [scores[measure] for scores in seeds]
        assert mean["scores"][measure] == pytest.approx(fmean(values))
        assert mean["deviations"][measure] == pytest.approx(stdev(values))
        assert found[measure]["difference"] == pytest.approx(fmean(values) - other[measure])
        low, high = mean["intervals"][measure]
        assert low - 1e-9 <= fmean(values) <= high + 1e-9
    kit(["compare", *runs, "--latex", "t.tex"])
    assert f"± {100 * mean['deviations']['f1']:.2f}" in capsys.readouterr().out
    body = [line for line in (tmp_path / "t.tex").read_text().splitlines() if " & " in line]
    assert [line.split(" & ")[0] for line in body[1:3]] == ["wide", "cpu (3 seeds)"]


@pytest.mark.parametrize(
    ("section", "key", "default", "other"),
    [("baseline", "temperature", 1.0, 5.0), ("model", "network", "ernie_gen", "gpt2")],
)
def test_a_run_from_before_a_setting_is_a_seed_of_its_default(
    evaluate, compare, tmp_path, section, key, default, other
):
    for seed, stored in (1, {}), (2, {key: default}), (3, {key: other}):
        evaluate(f"s-{seed}", Scripted(seed), f"seed={seed}")
        path = tmp_path / f"s-{seed}" / "recipe.yaml"
        recipe = yaml.safe_load(path.read_text())
        del recipe[section][key]
        recipe[section] |= stored
        path.write_text(yaml.safe_dump(recipe))
    rows, _ = compare("s-1", "s-2", "s-3")
    assert [name[-9:] for name in rows] == ["s-1", "s-2", "(2 seeds)", "s-3"]


def test_a_copy_is_no_seed_and_files_of_one_name_are(test, evaluate, compare):
    evaluate("a", Scripted(5))
    evaluate("copy", Scripted(5))
    files = [f"Mine={write_replies(test, f'{n}.txt', n)}" for n in (3, 4)]
    rows, _ = compare("a", "copy", *files, "--test", test)
    assert list(rows) == ["a", "copy", "Mine", "Mine #2", "Mine (2 seeds)"]


def test_goal_types_share_out_the_turns(test, evaluate, compare, capsys):
    evaluate("short", Scripted(2))
    evaluate("long", Scripted(9), "model.width=128")
    rows, tests = compare("short", "long", "--by-goal")
    samples = read_test(test)
    assert sum(one["turns"] for one in rows["long"]["by_goal"].values()) == len(samples)
    for goal, found in rows["long"]["by_goal"].items():
        some = [one for one in samples if one.reference.goal.type == goal]
        assert found["f1"] == evaluate_replies(list(Scripted(9).replies(some)), some)["f1"]
    tested = tests["long", "short"]["tests_by_goal"]
    assert set() < tested.keys() < rows["long"]["by_goal"].keys(), "rare types are not tested"
    for goal, found in tested.items():
        gain = rows["long"]["by_goal"][goal]["f1"] - rows["short"]["by_goal"][goal]["f1"]
        assert found["difference"] == pytest.approx(gain)
    kit(["compare", "short", "long", "--by-goal"])
    assert re.search(r"^再见 .*\d\*$", capsys.readouterr().out, re.MULTILINE)


def test_latex_has_the_chosen_rows_and_columns_with_bold_and_marks(test, evaluate, tmp_path):
    for name, length in (("low", 2), ("base", 4), ("best", 999), ("unshown", 3)):
        evaluate(name, Scripted(length), f"training.batch_size={length}")
    view = "--rows low base best GOKC --columns perplexity f1 --against base --latex t.tex"
    kit(["compare", "best", "base", "low", "unshown", *view.split()])
    text = (tmp_path / "t.tex").read_text()
    rows = [line.removesuffix(r" \\").split(" & ") for line in text.splitlines() if " & " in line]
    assert [row[0] for row in rows] == ["Model", "low", "base", "best", "GOKC"]
    assert rows[0][1:] == ["PPL", "F1"] and rows[4][1:] == ["11.38", "47.28"]
    assert rows[3][1:] == [r"\textbf{0.10}", r"\textbf{100.00}$^\ddagger$"]
    assert "\\" not in "".join(rows[1] + rows[2]) and "Better than base" in text
    assert r"\toprule" in text and r"\hline" not in text


@pytest.mark.parametrize(
    ("file", "finished", "caution"),
    [
        ("train.txt", True, "tested on its training file"),
        ("dev.txt", True, "tested on its dev file"),
        ("test.txt", False, "unfinished"),
    ],
)
def test_a_misleading_evaluation_is_said_and_marked(
    data, evaluate, tmp_path, capsys, file, finished, caution
):
    evaluate("run", Scripted(5), file=data / file, finished=finished)
    assert f"run is {caution}" in capsys.readouterr().err
    kit(["compare", "run", "--markdown", "md", "--latex", "tex", "--html", "html"])
    reports = [(tmp_path / name).read_text() for name in ("md", "tex", "html")]
    for text in (capsys.readouterr().out, *reports):
        assert f"run [{caution}]" in re.sub(r"[\\{}]", "", text)


def test_format_1_opens_and_lends_outside_replies_nothing(test, evaluate, compare, tmp_path):
    scores = evaluate("old", Scripted(5))
    evaluate("new", Scripted(7), "model.width=128")
    (path,) = tmp_path.glob("old/evaluations/*.json")
    record = json.loads(path.read_text()) | {"format_version": 1}
    del record["goal_type_counts"]
    record["counts"] = {name: record["counts"][name] for name in ("f1", "bleu1", "bleu2")}
    write_json(path, record)
    given = {"name": "x.txt", "checked": 16, "matched": 3}
    write_json(path.with_name("outside.json"), record | {"given_replies": given})
    rows, tests = compare("old", "new", "--by-goal")
    assert rows["old"]["scores"] == scores
    assert set(tests["new", "old"]["tests"]) == {"f1", "bleu1", "bleu2"}
    assert "goal_type_accuracy" not in rows["x.txt (outside replies, scored in old)"]["scores"]


def test_f1_on_words_is_not_paired_with_f1_on_letters(data, tmp_path, compare):
    (tmp_path / "en.txt").write_text("hi __eou__ good day __eou__\ntea ? __eou__ no tea __eou__\n")
    for protocol in ("lic", "plato"):
        files = ["--train", "en.txt", "--test", "en.txt", "--out", protocol]
        kit(["retrieve", *files, "--protocol", protocol])
    rows, tests = compare("lic", "plato")
    assert rows["plato"]["protocol"] == "plato, F1 on words"
    assert not tests["plato", "lic"]["tests"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("A=a.txt", "give its corpus as --test"),
        ("A=absent.txt --test test.txt", "does not exist"),
        ("A=a.txt B=a.txt --test test.txt", "given twice"),
        ("A=a.txt --test test.txt --rows B", "no row 'B'; choose from 'A'"),
        ("A=a.txt --test test.txt --against GOKC", "no row 'GOKC'"),
        ("A=a.txt --test test.txt --html test.txt --overwrite", "a file of their own"),
        ("A=a.txt --test test.txt --html x --latex x", "a file of its own"),
        ("A=a.txt --test test.txt --markdown x --html notes.txt", "pass --overwrite"),
    ],
)
def test_bad_input_writes_nothing(test, tmp_path, capsys, words, message):
    write_replies(test, "a.txt", 3)
    (tmp_path / "notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(SystemExit, match="1"):
        kit(["compare", *words.split()])
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
