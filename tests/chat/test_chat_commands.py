import io
import json
import math
import shutil
import sys
from pathlib import Path

import pytest
from safetensors.numpy import load_file

from dialogue_kit.corpora import describe
from dialogue_kit.synthetic import write_corpus
from dialogue_kit.training import trainer
from pk_chat.chat.templates import is_held_out
from pk_chat.cli import main
from pk_chat.corpora import Corpora
from pk_chat.settings import load_recipe

LANDMARKS = Path(__file__).parents[2] / "data/examples/landmarks.csv"
SMALL = [
    "model.width=32",
    "training.processes=1",
    "training.evaluations=1",
    "input.reply_tokens=40",
]
BRIEF = [
    *SMALL,
    "objective.cue_judge_steps=2",
    "training.steps=4",
    "keywords.tagger_steps=2",
    "mixing.graph_dialogues=40",
]


def run(*arguments):
    main([str(argument) for argument in arguments])


def printed(capsys, *arguments):
    capsys.readouterr()
    run(*arguments)
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def refusal(capsys, *arguments):
    capsys.readouterr()
    with pytest.raises(SystemExit) as stop:
        run(*arguments)
    assert stop.value.code == 1
    return capsys.readouterr().err


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    run("demo", "--out", folder, *SMALL, "training.steps=120", "keywords.tagger_steps=0")
    return folder


@pytest.fixture(scope="module")
def landmarks(tmp_path_factory):
    path = tmp_path_factory.mktemp("graph") / "landmarks.db"
    run("graph", "import", LANDMARKS, "--graph", path)
    return path


def test_the_demo_learns_and_evaluate_repeats_its_scores(demo, capsys):
    saved = json.loads((demo / "scores.json").read_text())
    assert saved.pop("data") == "synthetic" and saved["f1"] > 0.5
    (found,) = printed(capsys, "evaluate", demo, demo / "synthetic/test.txt", "--json")
    assert found == saved and math.isfinite(found["perplexity"])


def test_knowledge_overlap_counts_a_persona_and_leaves_out_stop_words(demo, tmp_path, capsys):
    (tmp_path / "chat.txt").write_text("1 your persona: I keep two bees.\n2 hello\thi there\n")
    (tmp_path / "replies.txt").write_text("I like Bees.\n")
    (tmp_path / "stop.txt").write_text("\ufeffI\r\n.\r\n")
    options = "--replies", tmp_path / "replies.txt", "--stop-words", tmp_path / "stop.txt"
    (found,) = printed(capsys, "evaluate", demo, tmp_path / "chat.txt", *options, "--json")
    overlap = [found[f"plato_knowledge_{name}"] for name in ("recall", "precision", "f1")]
    assert overlap == pytest.approx([1 / 3, 1 / 2, 2 / 5])


def test_predict_keeps_placeholders_for_scoring_and_fills_them_for_people(
    demo, tmp_path, capsys, monkeypatch
):
    record = {
        "knowledge": [["x", "abstract", "We sample Basalt."]],
        "context": ["摘要？", "[ABSTRACT]"],
    }
    (tmp_path / "in.txt").write_text(json.dumps(record))
    monkeypatch.setattr("pk_chat.responder.Responder.choose", lambda *_: "看：[ABSTRACT]")
    for flags, expected in (((), "看：[ABSTRACT]\n"), (("--fill",), "看：We sample Basalt.\n")):
        run(
            "predict", demo, tmp_path / "in.txt", "--out", tmp_path / "out.txt", "--show", 1, *flags
        )
        assert (tmp_path / "out.txt").read_text() == expected
        shown = capsys.readouterr().err
        assert "ABSTRACT" not in shown and shown.count("We sample Basalt.") == 2


@pytest.mark.parametrize("recipe", ["plato", "plato_unidirectional"])
def test_a_baseline_trains_on_dialogues_without_knowledge(recipe, tmp_path):
    corpus = tmp_path / "daily.txt"
    corpus.write_text("Hi . __eou__ Hello . __eou__ Tea ? __eou__ Yes , please . __eou__\n" * 3)
    scratch = "model.backbone=scratch", "model.layers=1", "model.heads=2", "model.latent_values=2"
    files = "--train", corpus, "--dev", corpus, "--out", tmp_path / "run"
    run("train", "--recipe", recipe, *files, *scratch, *BRIEF)
    run("predict", tmp_path / "run", corpus, "--out", tmp_path / "out.txt")
    assert len((tmp_path / "out.txt").read_text().splitlines()) == describe(corpus)["samples"]


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, landmarks, monkeypatch):
    write_corpus("geoscience", tmp_path, dialogues=20)
    data = "--train", tmp_path / "train.txt", "--dev", tmp_path / "dev.txt", "--graph", landmarks
    command = "train", "--recipe", "demo", *data, *BRIEF, "training.save_seconds=0", "--out"
    run(*command, tmp_path / "whole")
    update = trainer.Updater.__call__

    def failing(self, rows, rate, number):
        if number == 3:
            raise KeyboardInterrupt
        return update(self, rows, rate, number)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(trainer.Updater, "__call__", failing)
        run(*command, tmp_path / "broken")
    run(*command, tmp_path / "broken")
    for name in ("model.safetensors", "tagger/model.safetensors", "judge/model.safetensors"):
        whole, resumed = (load_file(tmp_path / one / name) for one in ("whole", "broken"))
        assert all((whole[key] == resumed[key]).all() for key in whole)


def test_a_graph_alone_gives_a_bot_that_answers_each_line(tmp_path, landmarks, capsys, monkeypatch):
    run("train", "--recipe", "demo", "--graph", landmarks, "--out", tmp_path / "run", *BRIEF)
    moved = shutil.move(tmp_path / "run", tmp_path / "moved")
    lines = ["How tall is heron point lighthouse?", "", "x" * 2001, "And the architect?"]
    monkeypatch.setattr(sys, "stdin", io.StringIO("\r\n".join(lines)))
    capsys.readouterr()
    with pytest.raises(SystemExit, match="1"):
        run("chat", moved, "--graph", landmarks, "--json")
    first, _, long, last = map(json.loads, capsys.readouterr().out.splitlines())
    assert "41 metres" in first["reply"] and first["switched"]
    assert "2,000 characters" in long["error"]
    assert last["triples"] == [["Heron Point Lighthouse", "architect", "Edith Marlowe"]]
    assert (last["entity"], last["switched"]) == ("Heron Point Lighthouse", False)


def test_the_terminal_shows_entity_and_triples_and_no_control_codes(
    demo, tmp_path, capsys, monkeypatch
):
    (tmp_path / "g.tsv").write_text("Old Mill\tfee\t4\x1b[2J pounds\n")
    run("graph", "import", tmp_path / "g.tsv", "--graph", tmp_path / "g.db")
    monkeypatch.setattr(sys, "stdin", io.StringIO("What is the fee of Old Mill?\n"))
    capsys.readouterr()
    run("chat", demo, "--graph", tmp_path / "g.db")
    out = capsys.readouterr().out
    assert "[switched to Old Mill]" in out and "(Old Mill | fee | 4 [2J pounds)" in out
    assert "\x1b" not in out


def test_a_changed_graph_is_another_run(tmp_path, capsys):
    graph = tmp_path / "g.db"
    run("graph", "import", LANDMARKS, "--graph", graph)
    command = "train", "--recipe", "demo", "--graph", graph, "--out", tmp_path / "run", *BRIEF
    run(*command)
    (tmp_path / "more.csv").write_text("New Pier,length,90 metres\n")
    run("graph", "import", tmp_path / "more.csv", "--graph", graph)
    assert "its graph data differs" in refusal(capsys, *command)


def test_held_out_entities_are_in_dev_and_not_in_training(tmp_path):
    (tmp_path / "g.csv").write_text("".join(f"site {n},fee,{n} pounds\n" for n in range(60)))
    run("graph", "import", tmp_path / "g.csv", "--graph", tmp_path / "g.db")
    corpora = Corpora(graph=str(tmp_path / "g.db"))
    recipe = load_recipe("demo", ["mixing.graph_dialogues=300"])
    for (material,), expected in (
        (corpora.training_corpora(recipe), False),
        (corpora.dev_corpora(), True),
    ):
        names = {
            ask.knowledge[0].subject.lower() for one in material.examples for ask in one.targets
        }
        assert {is_held_out(name) for name in names if name[-1].isdigit()} == {expected}


def test_lookup_ranks_the_facts_or_finds_nothing(landmarks, capsys):
    command = "graph", "lookup", "--graph", landmarks, "--json"
    (found,) = printed(capsys, *command, "How much is the Tidewater Aqarium?")
    assert found["entity"] == "Tidewater Aquarium"
    assert found["triples"][0] == ["Tidewater Aquarium", "ticket price", "14 pounds"]
    assert printed(capsys, *command, "the Louvre") == [{"entity": None, "triples": []}]


def test_what_cannot_work_is_refused_in_one_line(demo, tmp_path, capsys):
    assert "--train and --dev, or --graph" in refusal(capsys, "train", "--out", tmp_path / "run")
    assert "none.db" in refusal(capsys, "chat", demo, "--graph", tmp_path / "none.db")
    test = demo / "synthetic/test.txt"
    assert "selection_weight" in refusal(capsys, "evaluate", demo, test, "decoding.rank=selection")
    (tmp_path / "mine.yaml").write_text("seed: 2\nextends: gpu\n")
    assert "mine.yaml:2: extends" in refusal(capsys, "train", "--recipe", tmp_path / "mine.yaml")


def test_a_recipe_changes_only_what_it_names_in_the_one_it_extends():
    paper, baseline = (load_recipe(name).model_dump() for name in ("paper", "plato_unidirectional"))
    paper["model"] |= {"pointer": "none", "attention": "unidirectional"}
    paper["objective"] |= {"switch_weight": 0, "selection_weight": 1}
    paper["decoding"]["rank"] = "selection"
    assert baseline == paper
