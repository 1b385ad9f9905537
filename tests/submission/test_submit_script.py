import json
import shutil
from pathlib import Path

import pytest
from script_tools import Checkout, values

SCRIPT = "submit_lic2021.sh"


@pytest.fixture
def checkout(tmp_path, contest):
    checkout = Checkout(tmp_path)
    shutil.copytree(contest.files["duconv"].parents[1], checkout.cwd / "my data")
    return checkout


def names(call, *options):
    return [Path(path).name for option in options for path in values(call, option)]


def given_tests(call):
    return names(call, "--duconv", "--durecdial", "--persona")


def test_it_goes_from_the_contests_folders_to_a_submission(checkout):
    (checkout.cwd / "my data/Dialog_train/weibo_train.txt").touch()
    result = checkout.run(SCRIPT, "--data", "my data", "--zip", "a.b=c d")
    train, submit = checkout.calls("train", "submit")
    run = checkout.root / "runs/lic2021-lic2021"
    assert values(train, "--recipe") == ["lic2021"] and train[-1] == "a.b=c d"
    assert names(train, "--train", "--dev") + given_tests(submit) == [
        name.format(split)
        for split in ("train", "dev", "testA")
        for name in ("duconv_{}.txt", "DuRecDial_{}.txt", "Persona_{}.json")
    ]
    assert submit[1] == values(train, "--out")[0] == str(run)
    assert values(submit, "--out") == [str(run / "submission.txt")]
    assert submit[-1] == "--zip" and "--overwrite" not in train + submit
    assert json.loads(result.stdout) == json.loads((run / "submission.json").read_text())


def test_explicit_files_keep_their_order_and_a_gpu_trains_the_paper_recipe(checkout):
    for name in "bac":
        (checkout.cwd / name).touch()
    files = ["--train", "b", "--dev=c", "--train", "a", "--dev", "b"]
    checkout.run(SCRIPT, *files, "--test=my data/Dialog_testA", "--out=my run", gpu=True)
    (train,) = checkout.calls("train")
    assert names(train, "--recipe", "--train", "--dev", "--out") == ["paper", *"bacb", "my run"]


def test_a_run_needs_only_test_files_flat_and_in_any_case(checkout):
    flat, wanted = checkout.root / "data/lic2021", ["DUCONV_TEST.TXT", "durecdial_test.txt"]
    wanted.append("Persona_Test.json")
    flat.mkdir(parents=True)
    for name in wanted:
        (flat / name).touch()
    assert "--run RUN, or --train" in checkout.run(SCRIPT, succeeds=False).stderr
    (checkout.cwd / "my run").mkdir()
    checkout.run(SCRIPT, "--run", "my run", "--out", "there", "--overwrite", "seed=2")
    (submit,) = checkout.calls("train", "submit")
    assert given_tests(submit) == wanted and submit[-2:] == ["--overwrite", "seed=2"]
    assert (submit[1], values(submit, "--out")) == ("my run", ["there/submission.txt"])


def test_of_two_test_sets_one_must_be_chosen(checkout):
    folder = checkout.cwd / "my data/dialog_TESTB"
    folder.mkdir()
    for name in ("duconv_test.txt", "DuRecDial_testB.txt", "Persona_testB.json"):
        (folder / name).touch()
    command = (SCRIPT, "--data", "my data", "--run", ".")
    assert "--split" in checkout.run(*command, succeeds=False).stderr
    checkout.run(*command, "--split", "b")
    (submit,) = checkout.calls("submit")
    assert values(submit, "--duconv") == ["my data/dialog_TESTB/duconv_test.txt"]
    assert names(submit, "--out") == ["submission_testB.txt"]


def test_a_bad_test_file_is_found_before_training(checkout, contest):
    shutil.copy(contest.dev["duconv"], checkout.cwd / "my data/Dialog_testA/duconv_testA.txt")
    assert "whole dialogues" in checkout.run(SCRIPT, "--data=my data", succeeds=False).stderr
    assert not checkout.calls("train")


def test_a_failure_spares_the_earlier_result(checkout):
    checkout.run(SCRIPT, "--data=my data", "--run=.")
    result = checkout.run(SCRIPT, "--data=my data", "--run=.", succeeds=False, FAIL_ON="--persona")
    assert "--run . --overwrite" in result.stderr
    assert json.loads((checkout.cwd / "submission.json").read_text()) == {"seconds": 1}


def test_without_data_the_demo_runs_and_says_so(checkout):
    assert "synthetic" in checkout.run(SCRIPT).stderr
    train, submit = checkout.calls("train", "submit")
    assert values(train, "--recipe") == ["demo"] and len(values(train, "--train")) == 3
    assert not Path(values(train, "--train")[0]).exists()
    assert Path(values(submit, "--persona")[0]).is_file()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--data", "nowhere"], "no such folder"),
        (["--data", "my data/Dialog_train"], "has no duconv_testa file"),
        (["--data", "my data", "--split", "B"], "has no duconv_testb file"),
        (["--data", "my data", "--split", "C"], "A or B"),
        (["--data", "my data", "--out", "mine.txt"], "--out is a folder"),
        (["--test", "my data", "--train", "my data/Dialog_dev/duconv_dev.txt"], "give --dev"),
        (["--run", "my data"], "no test files"),
        (["--run", "my data", "--recipe", "paper"], "no --recipe"),
        (["--out"], "needs a value"),
        (["my data"], "unexpected extra argument"),
    ],
)
def test_bad_arguments_are_one_error_before_any_work(checkout, arguments, message):
    (line,) = checkout.run(SCRIPT, *arguments, succeeds=False).stderr.splitlines()
    assert message in line and not checkout.jobs()


def test_download_explains_and_installs_nothing(checkout):
    assert "sign-in" in checkout.run(SCRIPT, "--download").stdout
    assert not checkout.calls()
