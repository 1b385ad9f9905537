"""The run scripts, in a copy of the checkout, with fakes for pip and our commands."""

import json
from pathlib import Path

import pytest
from script_tools import Checkout, values

from dialogue_kit.synthetic import write_corpus


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


@pytest.mark.parametrize("corpus", ["durecdial", "duconv"])
def test_without_data_the_demo_runs_and_says_so(checkout, corpus):
    result = checkout.run(f"train_{corpus}.sh")
    out = str(checkout.root / f"runs/{corpus}-demo")
    assert checkout.calls("demo", "train") == [["demo", "--corpus", corpus, "--out", out]]
    assert "synthetic" in result.stderr
    assert f"train_{corpus}.sh --data DIR" in result.stderr


def test_with_data_it_trains_predicts_and_scores_once(checkout):
    checkout.corpus("train.txt", "train_histories.txt", "train.zip", "dev.txt", "test.txt")
    result = checkout.run("train_duconv.sh", "--data", "my data")
    train, predict, evaluate = checkout.calls("train", "predict", "evaluate")
    run = checkout.root / "runs/duconv-cpu"
    assert values(train, "--recipe") == ["cpu"]
    assert values(train, "--train") == ["my data/train.txt", "my data/train_histories.txt"]
    assert values(train, "--dev") == ["my data/dev.txt"]
    assert "--overwrite" not in train
    assert checkout.programs == {"ernie-gen-rec"}
    assert predict[1:3] == evaluate[1:3] == [str(run), "my data/test.txt"]
    assert values(evaluate, "--replies") == values(predict, "--out")
    assert json.loads((run / "scores.json").read_text()) == json.loads(result.stdout) == {"f1": 0.5}


@pytest.mark.parametrize(("gpu", "recipe"), [(True, "paper"), (False, "cpu")])
def test_a_visible_gpu_trains_the_paper_recipe_on_the_default_folder(checkout, gpu, recipe):
    folder = checkout.corpus(folder=checkout.root / "data/duconv")
    said = checkout.run("train_duconv.sh", CUDA="12.6", gpu=gpu).stderr
    assert ("--recipe pretrained" in said) == gpu
    (train,) = checkout.calls("train")
    assert values(train, "--recipe") == [recipe]
    assert values(train, "--train") == [str(folder / "train.txt")]


def test_options_are_passed_on(checkout):
    checkout.corpus()
    (checkout.cwd / "my recipe.yaml").touch()
    options = ["--data=my data", "--recipe", "my recipe.yaml", "--external", "my data/dev.txt"]
    checkout.run("train_duconv.sh", *options, "--out", "my run", "--overwrite", "a.b=c d")
    (train,) = checkout.calls("train")
    assert values(train, "--recipe") == ["my recipe.yaml"]
    assert values(train, "--external") == ["my data/dev.txt"]
    assert train[-2:] == ["--overwrite", "a.b=c d"]
    assert (checkout.cwd / "my run/scores.json").exists()


@pytest.mark.parametrize(
    ("corpus", "names"),
    [
        ("durecdial", ["DuRecDial_train.txt", "DuRecDial_dev.txt", "DuRecDial_test.txt"]),
        ("duconv", ["duconv_train.txt", "duconv_dev.txt", "test_1.txt"]),
    ],
)
def test_official_names_are_found_among_other_corpora(checkout, corpus, names):
    checkout.corpus(*names, "weibo_train.txt", "weibo_dev.txt", "test_2.txt")
    checkout.run(f"train_{corpus}.sh", "--data", "my data/")
    train, evaluate = checkout.calls("train", "evaluate")
    used = [*values(train, "--train"), *values(train, "--dev"), evaluate[2]]
    assert used == [f"my data/{name}" for name in names]


def test_without_a_test_file_dev_is_scored(checkout):
    checkout.corpus("train.txt", "dev.txt")
    assert "no test file" in checkout.run("train_duconv.sh", "--data", "my data").stderr
    assert [call[2] for call in checkout.calls("evaluate")] == ["my data/dev.txt"]


@pytest.mark.parametrize("reference", [{}, {"response": ""}])
def test_a_test_file_without_references_is_answered_and_dev_is_scored(checkout, reference):
    test_file = checkout.corpus() / "test.txt"
    record = json.loads(test_file.read_bytes())
    record["history"] = record.pop("conversation")[:2]
    test_file.write_text(json.dumps(record | reference))
    assert "lacks reference" in checkout.run("train_duconv.sh", "--data", "my data").stderr
    assert (checkout.root / "runs/duconv-cpu/test_replies.txt").exists()
    assert [call[2] for call in checkout.calls("evaluate")] == ["my data/dev.txt"]


def test_a_failed_step_stops_the_script_and_spares_earlier_scores(checkout):
    checkout.corpus()
    command = ("train_duconv.sh", "--data", "my data", "--out", "run")
    checkout.run(*command)
    checkout.run(*command, succeeds=False, FAIL_ON="--recipe cpu")
    assert not checkout.calls("predict")
    checkout.run(*command, succeeds=False, FAIL_ON="--replies")
    assert json.loads((checkout.cwd / "run/scores.json").read_text()) == {"f1": 0.5}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--data", "nowhere"], "no such folder"),
        (["--data", "my data"], "needs train*.txt and dev.txt"),
        (["--data", ""], "needs a value"),
        (["--out", "--overwrite"], "needs a value"),
        (["--external", "nothing.txt"], "no such file"),
        (["--recipe", "nothing.yaml"], "no such file"),
        (["--recipe", "paper"], "need a corpus"),
        (["--mix", "my data"], "No such option: --mix"),
        (["--epochs=3"], "No such option: --epochs"),
        (["my data"], "unexpected extra argument"),
    ],
)
def test_bad_arguments_are_one_error_before_any_work(checkout, arguments, message):
    checkout.corpus("train.txt")
    (line,) = checkout.run("train_duconv.sh", *arguments, succeeds=False).stderr.splitlines()
    assert message in line
    assert not checkout.jobs()


def test_part_of_a_corpus_in_the_default_folder_does_not_fall_back_to_the_demo(checkout):
    checkout.corpus("dev.txt", folder=checkout.root / "data/duconv")
    assert "needs train" in checkout.run("train_duconv.sh", succeeds=False).stderr
    assert not checkout.jobs()


@pytest.mark.parametrize(("corpus", "option"), [("durecdial", "--external"), ("pk_chat", "--mix")])
def test_help_installs_nothing_and_lists_the_scripts_own_options(checkout, corpus, option):
    words = set(checkout.run(f"train_{corpus}.sh", "--help").stdout.split())
    assert words & {"--data", "--external", "--mix"} == {"--data", option}
    assert ("pretrained," in words) == (corpus == "durecdial")
    assert not checkout.calls()


@pytest.mark.parametrize(
    ("corpus", "release"), [("durecdial", "durecdial"), ("pk_chat", "ga_dialogue")]
)
def test_download_fills_the_default_folder_and_trains_on_it(checkout, corpus, release):
    checkout.run(f"train_{corpus}.sh", "--download", "--overwrite")
    download, train = checkout.calls("download", "train")
    folder = checkout.root / "data" / corpus
    assert download == ["download", release, "--to", str(folder)]
    assert values(train, "--train") == [f"{folder}/train.txt"]


def test_a_failed_download_does_not_fall_back_to_the_demo(checkout):
    options = ("--download", "--data", "my data")
    result = checkout.run("train_duconv.sh", *options, succeeds=False, FAIL_ON="download duconv")
    assert "leave out --download" in result.stderr
    calls = checkout.calls("download", "demo", "train")
    assert calls == [["download", "duconv", "--to", "my data"]]


def test_the_ablation_downloads_both_corpora_into_their_default_folders(checkout):
    refused = checkout.run("ablate.sh", "--download", "--duconv=mine", succeeds=False)
    assert "takes no --duconv" in refused.stderr and not checkout.jobs()
    checkout.run("ablate.sh", "--download", succeeds=False, FAIL_ON="download duconv")
    assert checkout.calls("download") == [
        ["download", corpus, "--to", str(checkout.root / "data" / corpus)]
        for corpus in ("durecdial", "duconv")
    ]


def test_pk_chat_runs_its_own_demo(checkout):
    checkout.run("train_pk_chat.sh", "--overwrite", "a=b")
    out = str(checkout.root / "runs/pk_chat-demo")
    assert checkout.calls("demo", "train") == [["demo", "--out", out, "--overwrite", "a=b"]]
    assert checkout.programs == {"pk-chat"}


def test_pk_chat_mixes_files_and_folders_into_its_default_corpus(checkout):
    data = checkout.corpus(folder=checkout.root / "data/pk_chat")
    held_out = ("kb_travel.json", "kb_train.json", "travel_test.json", "test_1.txt")
    checkout.corpus("film_train.json", "travel_dev.json", *held_out, folder="kd conv")
    checkout.corpus("mine.txt")
    mixed = ("--mix", "kd conv/", "--mix=my data/mine.txt")
    checkout.run("train_pk_chat.sh", *mixed, "--graph", "my graph", "--recipe", "plato")
    train, evaluate = checkout.calls("train", "evaluate")
    files = [f"{data}/train.txt", "kd conv/film_train.json", "my data/mine.txt"]
    assert values(train, "--train") == files
    assert values(train, "--dev") == [f"{data}/dev.txt", "kd conv/travel_dev.json"]
    assert values(train, "--graph") == ["my graph"]
    assert evaluate[1:3] == [str(checkout.root / "runs/pk_chat-plato"), f"{data}/test.txt"]
    assert checkout.programs == {"pk-chat"}


@pytest.mark.parametrize(
    "names",
    [
        ["dialogues_train.txt", "dialogues_validation.txt", "dialogues_test.txt"],
        ["train.json", "valid.json", "test.json"],
        ["Train.tsv", "Dev.tsv", "Test.tsv"],
    ],
)
def test_pk_chat_finds_each_corpus_by_its_own_names(checkout, names):
    checkout.corpus(*names, "dialogues_act_train.txt", "dialogues_emotion_test.txt")
    checkout.run("train_pk_chat.sh", "--data", "my data")
    train, evaluate = checkout.calls("train", "evaluate")
    used = [*values(train, "--train"), *values(train, "--dev"), evaluate[2]]
    assert used == [f"my data/{name}" for name in names]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--mix", "nowhere"], "no such file or folder"),
        (["--mix", "my data"], "need a corpus"),
        (["--graph", "graph.db"], "need a corpus"),
        (["--external", "my data/dev.txt"], "No such option: --external"),
        (["--data", "my data", "--mix", "."], "has no training file"),
        (["--data", "my data", "--mix", "./my data"], "already in use"),
        (["--data", "my data", "--mix", "my data/test.txt"], "already in use"),
    ],
)
def test_pk_chats_bad_arguments_are_one_error_before_any_work(checkout, arguments, message):
    checkout.corpus()
    (line,) = checkout.run("train_pk_chat.sh", *arguments, succeeds=False).stderr.splitlines()
    assert message in line
    assert not checkout.jobs()


@pytest.mark.parametrize("name", ["ga_dialogue", "personachat", "dailydialog"])
def test_pk_chat_takes_the_real_folders(checkout, corpora, name):
    mixed = [f"--mix={corpora / other}" for other in ("duconv", "durecdial", "kdconv")]
    checkout.run("train_pk_chat.sh", "--data", corpora / name, *mixed)
    train, evaluate = checkout.calls("train", "evaluate")
    folders = {
        option: [Path(file).parent.name for file in values(train, option)]
        for option in ("--train", "--dev")
    }
    assert folders["--train"] == [name, *["duconv"] * 2, *["durecdial"] * 2, *["kdconv"] * 3]
    assert folders["--dev"] == [name, "duconv", "durecdial", "kdconv"]
    assert evaluate[2].endswith("test.txt")


def test_a_script_really_trains_predicts_and_scores(checkout):
    write_corpus("duconv", checkout.cwd / "my data", dialogues=12)
    (checkout.cwd / "yaml.py").write_text("raise SystemExit('the user has a module of this name')")
    checkout.run("setup.sh")
    (checkout.root / ".venv/bin/python").write_text('#!/bin/sh\nexec "$REAL_PYTHON" "$@"\n')
    toy = ["model.width=16", "training.steps=2", "training.processes=1", "input.reply_tokens=4"]
    result = checkout.run("train_duconv.sh", *toy, "--data", "my data", "--recipe", "demo")
    run = checkout.root / "runs/duconv-demo"
    scores = json.loads((run / "scores.json").read_text())
    assert scores == json.loads(result.stdout)
    assert scores["samples"] == len((run / "test_replies.txt").read_text().splitlines())


def test_the_test_script_runs_every_check_and_stops_at_a_failure(checkout):
    (checkout.cwd / "mine.py").touch()
    checkout.run("test.sh", "-x", "mine.py::test_it", DIALOGUE_CORPORA="corpora")
    assert checkout.calls("ruff", "mypy", "pytest", "corpora") == [
        ["ruff", "check", "."],
        ["ruff", "format", "--check", "."],
        ["mypy"],
        ["pytest", "-x", f"{checkout.cwd}/mine.py::test_it"],
        ["corpora", f"{checkout.cwd}/corpora"],
    ]
    checkout.run("test.sh", succeeds=False, FAIL_ON="mypy")


def test_ci_names_the_corpora_only_where_they_exist(checkout):
    checkout.run("../.ci/run")
    assert checkout.calls("corpora") == [["corpora", "unset"]]
    corpora = checkout.root.parent / "shared/data"
    corpora.mkdir(parents=True)
    checkout.run("../.ci/run")
    assert corpora.samefile(checkout.calls("corpora")[0][1])
