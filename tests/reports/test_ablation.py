import json
import re
import subprocess
from pathlib import Path

import pytest

from dialogue_kit import pipeline
from dialogue_kit.errors import InputError
from dialogue_kit.reports.rows import PAPER_SPLITS
from ernie_gen_rec.ablation.splits import find_splits
from ernie_gen_rec.ablation.variants import Ablation, plan_variants
from ernie_gen_rec.scripts import program

ROOT = Path(__file__).parents[2]
TOY = ["model.layers=1", "model.width=16", "training.steps=2", "input.reply_tokens=4"]
TOY += ["input.bucket_capacity=48"]


@pytest.mark.parametrize("recipe", ["short", "paper"])
@pytest.mark.parametrize("external", [False, True])
def test_each_variant_changes_only_what_it_names(recipe, external):
    short, variants = recipe == "short", plan_variants(recipe, [], external=external)
    tricks = {
        "deduplication": {"decoding.deduplicate": True},
        "buckets": {"input.max_buckets": None, "input.knowledge_order": "shortest"},
        "vocabulary": {"vocabulary.min_count": 5} if short else {"vocabulary.new_tokens": 36},
    }
    expected = tricks | {
        "all": tricks["deduplication"] | tricks["buckets"] | tricks["vocabulary"],
        "multi-task": {
            "objective.goal_type_weight": 0.1 if short else 1,
            "objective.goal_topic_weight": 0.02 if short else 1,
        },
        "full-goal": {"input.goals": "full"},
        "span-flow": {"objective.word_weight": 1},
        "packing": {"input.layout": "turn" if short else "packed"},
        "pointer": {"model.pointer": "none" if short else "sentinel"},
        **({"external": {}} if external else {}),
    }
    children = {name: one for name, one in variants.items() if one.parent}
    assert {
        name: one.changes_from(variants[one.parent]) for name, one in children.items()
    } == expected
    for name, one in children.items():
        assert (one.external != variants[one.parent].external) == (name == "external")
        assert not one.recipe.planning.enabled and one.recipe.decoding.bucket_capacity is None
    assert variants["pointer"].title == ("pointer off" if short else "pointer on")


def ablate(out, *arguments):
    program.run(["ablate", *map(str, arguments), "--out", str(out), *TOY])
    result = json.loads((out / "ablation.json").read_text())
    return result, {
        section["corpus"]: {row["name"]: row for row in section["rows"]}
        for section in result["sections"]
    }


def test_a_whole_study_shares_runs_resumes_and_really_varies(
    small_corpora, tmp_path, monkeypatch, capsys
):
    data = ["--durecdial", small_corpora / "durecdial"]
    data += ["--external", small_corpora / "duconv" / "train.txt"]
    evaluate, calls = pipeline.evaluate, []

    def interrupted_once(*arguments, **options):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return evaluate(*arguments, **options)

    monkeypatch.setattr(pipeline, "evaluate", interrupted_once)
    with pytest.raises(SystemExit, match="130"):
        ablate(tmp_path, *data)
    result, sections = ablate(tmp_path, *data)
    rows, progress = sections["DuRecDial"], capsys.readouterr().err
    assert (
        len(rows) == len(Ablation.names)
        and len(result["sections"][0]["paired_tests"]) == len(Ablation.names) - 1
    )
    # Ten trainings, each with weights of its own; one more decoding; and the interruption.
    assert progress.count("reading the corpora") == 10 and len(calls) == 12
    assert len({row["weights"] for row in rows.values()}) == 11
    assert rows["+ deduplication"]["overrides"] == {"decoding.deduplicate": True}
    assert rows["+ deduplication"]["weights"] == rows["base"]["weights"]
    sizes = re.findall(r"(\d+) rows, (\d+) tokens", progress)
    base, buckets, vocabulary = ([*map(int, pair)] for pair in sizes[:3])
    assert buckets[0] > base[0] == vocabulary[0] and vocabulary[1] > base[1] == buckets[1] > 5
    assert {row["standing"] for row in rows.values()} == {"not a reproduction"}
    published = (tmp_path / "ablation.json").read_text() + (tmp_path / "ablation.md").read_text()
    assert not re.search("[一-鿿]", published) and str(tmp_path.parent) not in published

    assert ablate(tmp_path, *data, "--only", "base")[0] == result and len(calls) == 12
    with pytest.raises(SystemExit, match="1"):
        ablate(tmp_path, *data, "seed=2")
    assert "seed was 1" in capsys.readouterr().err

    kept = (tmp_path / "durecdial/buckets/model.safetensors").read_bytes()
    changed = ["--only", "base", "--overwrite", "training.learning_rate=0.0123"]
    result, sections = ablate(tmp_path, *data, *changed)
    assert list(sections["DuRecDial"]) == ["retrieval", "base"]
    assert any("buckets is left out" in note for note in result["notes"])
    assert (tmp_path / "durecdial/buckets/model.safetensors").read_bytes() == kept


def test_external_data_is_the_other_corpus_or_else_skipped(small_corpora, tmp_path):
    duconv = ["--duconv", small_corpora / "duconv", "--only", "retrieval", "external"]
    result, sections = ablate(tmp_path / "alone", *duconv)
    assert list(sections["DuConv"]) == ["retrieval"] and "skipped" in result["notes"][-1]
    _, sections = ablate(tmp_path / "both", "--durecdial", small_corpora / "durecdial", *duconv)
    first, second = (rows["w/ external"]["files"] for rows in sections.values())
    assert first["external"] == second["train"] and second["external"] == first["train"]


def test_paper_tests_on_dev_and_says_that_the_files_are_not_official(small_corpora, tmp_path):
    data = ["--duconv", small_corpora / "duconv", "--only", "base", "model.backbone=scratch"]
    result, sections = ablate(tmp_path, "paper", *data, "model.heads=2")
    row = sections["DuConv"]["base"]
    assert (row["test"]["name"], row["training_dialogues"]) == ("dev.txt", 11)
    assert any("19,858 and 2,000" in note for note in result["notes"])


def test_the_papers_dev_set_is_cut_from_train_by_a_seed(small_corpora, tmp_path, monkeypatch):
    monkeypatch.setitem(PAPER_SPLITS, "duconv", (9, 3, 2))
    folder = small_corpora / "duconv"
    first, second = (
        find_splits("duconv", folder, tmp_path / name, as_in_paper=True) for name in "ab"
    )
    train, dev = (path.read_text().splitlines() for path in (*first.train, first.dev))
    assert sorted(train + dev) == sorted((folder / "train.txt").read_text().splitlines())
    assert len(dev) == 3 and dev == second.dev.read_text().splitlines()
    assert first.test == folder / "dev.txt" and "not the official" not in str(first.notes)
    with pytest.raises(InputError, match="duconv, not durecdial"):
        find_splits("durecdial", folder, tmp_path, as_in_paper=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("paper --checkout {out}", "needs a corpus"),
        ("--duconv {data} planning.enabled=true", "must be false"),
        ("--duconv {data} --only bucket", "choose from"),
        ("--duconv {data} --external {data}/test.txt", "already in use"),
        ("--duconv {data} --out {data}", "not a study"),
        ("--duconv {data} --only deduplication decoding.deduplicate=false", "the same as base"),
    ],
)
def test_bad_input_trains_nothing(small_corpora, tmp_path, capsys, arguments, message):
    words = f"ablate --out {{out}} {arguments}".split()
    with pytest.raises(SystemExit):
        program.run([word.format(data=small_corpora / "duconv", out=tmp_path) for word in words])
    assert message in capsys.readouterr().err and not list(tmp_path.rglob("run.json"))


def test_the_scripts_help_and_the_manual_name_every_variant():
    script = ["bash", ROOT / "run_scripts" / "ablate.sh", "--help"]
    usage = subprocess.run(script, capture_output=True, text=True, check=True).stdout
    manual = (ROOT / "docs" / "compare.md").read_text()
    assert all(name in usage and f"`{name}`" in manual for name in Ablation.names)
