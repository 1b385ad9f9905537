import json
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from dialogue_kit.errors import InputError
from dialogue_kit.reports.rows import paper_tables
from dialogue_kit.retrieval import ConstantReply
from dialogue_kit.synthetic import write_corpus
from ernie_gen_rec import cli
from ernie_gen_rec.ablation.table import BASELINES, Table2
from ernie_gen_rec.scripts import program
from ernie_gen_rec.settings import load_recipe

ROOT = Path(__file__).parents[2]
TOY = ["training.minutes=null", "training.steps=2", "model.width=16", "input.reply_tokens=4"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for corpus in ("durecdial", "duconv"):
        write_corpus(corpus, folder / corpus, dialogues=6)
        for name in ("dev.txt", "test.txt"):
            path = folder / corpus / name
            path.write_text("".join(path.read_text().splitlines(True)[:2]))
    return folder


@pytest.mark.parametrize("size", ["cpu", "paper"])
def test_every_row_of_the_papers_table_has_a_twin(size):
    for table in paper_tables():
        if table.rows[0].citation == "Lin et al. 2021, Table 2":
            variants = Table2(size, []).variants(table.corpora[0], external=True).values()
            titles = [row.name for row in table.rows] + ["ours, vote", "ours, beam"]
            assert [one.title for one in variants] == titles
            budgets = {
                (one.recipe.training.minutes, one.recipe.training.epochs) for one in variants
            }
            assert size == "paper" or budgets == {(20, None)}


def test_one_command_trains_and_scores_the_baselines_and_a_second_does_nothing(
    data, tmp_path, capsys
):
    command = ["table2", "--out", str(tmp_path), *TOY, "--only", "constant", *BASELINES]
    command += ["--durecdial", str(data / "durecdial"), "--duconv", str(data / "duconv")]
    program.run(command)
    report = (tmp_path / "table2.json").read_text()
    for section in json.loads(report)["sections"]:
        rows = {row["name"]: row for row in section["rows"]}
        assert len(rows) == 7 and len({row["weights"] for row in rows.values()}) == 7
        assert [test["second"] for test in section["paired_tests"]] == ["constant reply"] * 6
        retrieved = {"constant reply", "norm retrieval", "MGCG_R"}
        assert all(("perplexity" in rows[name]["scores"]) != (name in retrieved) for name in rows)
    capsys.readouterr()
    program.run(command)
    assert "reading the corpora" not in capsys.readouterr().err
    assert (tmp_path / "table2.json").read_text() == report


@pytest.mark.parametrize("has_external", [False, True])
def test_a_goal_row_says_when_it_lacks_the_first_stage(data, tmp_path, has_external):
    command = ["table2", "--out", str(tmp_path), *TOY, "training.steps=4", "--only", "multi-task"]
    external = ["--external", str(data / "duconv" / "train.txt")] if has_external else []
    program.run([*command, "--durecdial", str(data / "durecdial"), *external])
    notes = json.loads((tmp_path / "table2.json").read_text())["notes"]
    log = (tmp_path / "durecdial" / "multi-task" / "log.jsonl").read_text()
    assert ('"external"' in log) == has_external
    assert any("lacks the paper's first stage" in note for note in notes) != has_external


def test_the_selection_stage_trains_the_bag_of_words_alone(data, tmp_path):
    files = [f"--{split}={data / 'duconv' / split}.txt" for split in ("train", "dev")]
    settings = [*TOY, "baseline.selection_stage=true"]
    cli.main(["train", "--recipe=gokc_cpu", *files, f"--out={tmp_path}", *settings])
    log = map(json.loads, (tmp_path / "log.jsonl").read_text().splitlines())
    assert {one["stage"]: set(one["losses"]) for one in log if one["split"] == "train"} == {
        "selection": {"bag_of_words"},
        "target": {"word", "bag_of_words", "divergence"},
    }


@pytest.mark.parametrize(
    ("recipe", "setting", "message"),
    [
        ("gokc", "planning.enabled=true", "needs planning.enabled=false"),
        ("gokc", "model.width=33", "an even width"),
        ("gpt2", "input.layout=packed", "needs input.layout=turn"),
        ("seq2seq", "objective.noise=0.1", "would do nothing"),
        ("mgcg_r", "decoding.beams=3", "would do nothing"),
        ("cpu", "baseline.candidates=5", "would do nothing"),
    ],
)
def test_a_setting_that_a_network_cannot_honour_is_refused(recipe, setting, message):
    with pytest.raises(InputError, match=message):
        load_recipe(recipe, [setting])


def test_the_constant_reply_has_the_best_f1_against_the_others():
    replies = ["好的再见", "好的", "今天天气很好", "这部电影很好看", "这部电影好的", "电影"]

    def f1(one, other):
        return 2 * (Counter(one) & Counter(other)).total() / (len(one) + len(other))

    best = max(replies, key=lambda one: sum(f1(one, other) for other in replies))
    assert ConstantReply(("", reply) for reply in replies).reply == best


def test_the_scripts_help_and_the_manual_name_every_row():
    script = ["bash", ROOT / "run_scripts" / "table2.sh", "--help"]
    usage = subprocess.run(script, capture_output=True, text=True, check=True).stdout
    manual = (ROOT / "docs" / "baselines.md").read_text()
    assert all(name in usage and f"`{name}`" in manual for name in Table2.names)


def test_a_setting_changes_the_rows_that_use_it():
    rows = Table2("cpu", ["decoding.beams=2"]).variants("duconv", external=False)
    assert [name for name, one in rows.items() if one.recipe.decoding.beams != 2] == [
        "norm_retrieval"
    ]
