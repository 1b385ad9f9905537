import json
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from safetensors.numpy import load_file

from dialogue_kit.corpora import read_dialogues
from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Turn
from dialogue_kit.runs import Run
from dialogue_kit.synthetic import write_corpus
from dialogue_kit.training import trainer
from dialogue_kit.training.distributed import Group, launch
from ernie_gen_rec.preparation import Corpora
from ernie_gen_rec.responder import Responder
from ernie_gen_rec.settings import load_recipe
from ernie_gen_rec.train import train

# Everything random is on, and the steps cross epochs and stages.
SETTINGS = [
    *(
        "model.width=16",
        "model.attention_dropout=0.1",
        "objective.noise=0.1",
        "objective.user_weight=0.3",
    ),
    *("augmentation.swap_names=0.5", "augmentation.drop_facts=0.5", "training.batch_size=4"),
    *("training.epochs=null", "training.steps=40", "training.evaluations=2"),
    "planning.enabled=false",
]
SHORT = ["model.width=16", "training.steps=3", "training.evaluations=1", "planning.enabled=false"]

# Runs the command, and dies as by `kill -9` half-way through writing the nth checkpoint.
KILLED_WHILE_SAVING = """
import os, signal, sys
from dialogue_kit.nn import checkpoints
from ernie_gen_rec.cli import main

save, left = checkpoints.save_file, [int(sys.argv[1])]

def dying(arrays, path, metadata):
    save(arrays, path, metadata=metadata)
    left[0] -= 1
    if not left[0]:
        os.truncate(path, os.path.getsize(path) // 2)
        os.kill(os.getpid(), signal.SIGKILL)

checkpoints.save_file = dying
main(sys.argv[2:])
"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    write_corpus("durecdial", folder, dialogues=22)
    write_corpus("duconv", folder / "other", dialogues=10)
    return Corpora([folder / "train.txt"], folder / "dev.txt", [folder / "other" / "train.txt"])


def command(files, out, *settings):
    data = ["--train", files.train[0], "--external", files.external[0], "--dev", files.dev]
    return ["train", "--recipe", "demo", *map(str, data), "--out", str(out), *SETTINGS, *settings]


def trained(files, out, *settings, **options):
    train(load_recipe("demo", settings), files, out, **options)
    return Run(out)


def log_of(run):
    return [json.loads(line) for line in run.log.read_text().splitlines()]


def assert_same_weights(run, other):
    for name in ("weights", "state"):
        ours, theirs = load_file(getattr(run, name)), load_file(getattr(other, name))
        assert ours.keys() == theirs.keys()
        assert all((ours[key] == theirs[key]).all() for key in ours)


@pytest.fixture(scope="module")
def unbroken(files, tmp_path_factory):
    return trained(files, tmp_path_factory.mktemp("run"), *SETTINGS)


def test_training_runs_both_stages_and_keeps_the_best_dev_checkpoint(unbroken):
    dev = [entry for entry in log_of(unbroken) if entry["split"] == "dev"]
    assert [(entry["stage"], entry["step"]) for entry in dev] == [
        ("external", 5),
        ("external", 10),
        ("target", 25),
        ("target", 40),
    ]
    assert dev[-1]["losses"]["word"] < dev[0]["losses"]["word"]
    assert json.loads(unbroken.summary.read_text())["best_loss"] == min(
        e["losses"]["word"] for e in dev[2:]
    )
    assert any(unbroken.visualdl.iterdir())


def test_a_worse_later_checkpoint_does_not_replace_the_best(files, tmp_path, monkeypatch):
    losses, total_losses, kept = iter([2, 1, 3]), trainer.total_losses, []

    def scripted(model, rows):
        kept.append(model.transformer.head_bias.numpy())
        totals = total_losses(model, rows)
        totals[:, 0] = next(losses), 1
        return totals

    monkeypatch.setattr(trainer, "total_losses", scripted)
    run = trained(Corpora(files.train, files.dev), tmp_path, *SHORT, "training.evaluations=3")
    assert [(load_file(run.weights)["transformer.head_bias"] == bias).all() for bias in kept] == [
        False,
        True,
        False,
    ]


# The 11th save ends the first stage, and the 26th is of the best weights.
@pytest.mark.parametrize("save", [1, 11, 26, 33])
def test_a_kill_in_the_middle_of_a_save_resumes_to_the_same_weights(
    files, unbroken, tmp_path, save
):
    arguments = command(files, tmp_path, "training.save_seconds=0")
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, str(save), *arguments])
    assert killed.returncode == -signal.SIGKILL
    assert any(tmp_path.glob(".*.partial"))
    run = trained(files, tmp_path, *SETTINGS, "training.save_seconds=0")
    assert_same_weights(run, unbroken)
    assert [e["step"] for e in log_of(run) if e["split"] == "dev"] == [5, 10, 25, 40]
    assert not any(tmp_path.glob(".*.partial"))


def stopped(arguments, how):
    """Run the command until its first evaluation, then signal it. Returns its status and output."""
    process = subprocess.Popen(
        [sys.executable, "-m", "ernie_gen_rec", *arguments],
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job inherits an ignored SIGINT, and one under nohup SIGHUP.
        preexec_fn=lambda: [signal.signal(one, signal.SIG_DFL) for one in (1, 2)],
    )
    seen = ""
    while "dev:" not in seen and (line := process.stderr.readline()):
        seen += line
    process.send_signal(how)
    if how == signal.SIGHUP:
        # A closing terminal sends it twice.
        time.sleep(0.005)
        process.send_signal(how)
    # Workers hold the pipe too, so this returns only once they have all gone.
    seen += process.communicate(timeout=60)[1]
    return process.returncode, seen


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_resumes_to_the_same_weights(files, unbroken, tmp_path, how):
    status, output = stopped(command(files, tmp_path), how)
    assert status == 130 and "the same command resumes" in output and "Traceback" not in output
    assert not Run(tmp_path).summary.exists()
    assert_same_weights(trained(files, tmp_path, *SETTINGS), unbroken)


def test_two_processes_resume_after_a_closed_terminal_and_a_kill(files, tmp_path):
    settings = ("training.processes=2", "training.save_seconds=0", "training.steps=80")
    status, output = stopped(command(files, tmp_path / "broken", *settings), signal.SIGHUP)
    assert status == 130 and "the same command resumes" in output and "Traceback" not in output
    assert (
        "resuming after step"
        in stopped(command(files, tmp_path / "broken", *settings), signal.SIGKILL)[1]
    )
    assert not Run(tmp_path / "broken").summary.exists()
    assert_same_weights(
        *(trained(files, tmp_path / name, *SETTINGS, *settings) for name in ("broken", "whole"))
    )


def test_a_run_of_two_processes_resumes_in_one(files, tmp_path, capsys):
    assert stopped(command(files, tmp_path, "training.processes=2"), signal.SIGINT)[0] == 130
    run = trained(files, tmp_path, *SETTINGS)
    assert "resuming after step" in capsys.readouterr().err
    summary = json.loads(run.summary.read_text())
    assert (summary["steps"], summary["processes"]) == (40, 1)


@pytest.mark.parametrize("optimizer", ["adamw", "muon"])
def test_two_processes_make_the_update_of_one_with_both_halves_of_the_batch(
    files, tmp_path, optimizer
):
    # 22 rows in batches of 7 leave a last batch of one, so one process has nothing to do.
    settings = (
        *SHORT,
        "model.dropout=0",
        "training.batch_size=7",
        "training.steps=4",
        f"training.optimizer={optimizer}",
    )
    corpora = Corpora(files.train, files.dev)
    one = load_file(
        trained(corpora, tmp_path / "one", *settings, "training.cpu_pass_tokens=1").state
    )
    two = load_file(trained(corpora, tmp_path / "two", *settings, "training.processes=2").state)
    for name in one:
        # A key bias shifts all scores alike. Its gradient is rounding noise, which Adam magnifies.
        if not name.endswith("key.bias"):
            np.testing.assert_allclose(two[name], one[name], rtol=1e-2, atol=2e-5, err_msg=name)


@pytest.mark.parametrize("processes", [1, 2])
def test_nan_stops_with_one_message(files, tmp_path, processes):
    with pytest.raises(InputError, match=r"stopped at step \d+.*NaN"):
        trained(
            files,
            tmp_path,
            *SETTINGS,
            "training.learning_rate=1e30",
            f"training.processes={processes}",
        )
    assert not Run(tmp_path).weights.exists()


def test_a_time_budget_ends_training(files, tmp_path, monkeypatch):
    ticks = iter(range(10**6))
    # The wall clock runs a thousand times as fast, as it would for a job that is mostly paused.
    wall = iter(range(0, 10**9, 1000))
    clock = {"thread_time": lambda: next(ticks), "monotonic": lambda: next(wall)}
    monkeypatch.setattr(trainer, "time", type("Clock", (), clock))
    run = trained(files, tmp_path, "model.width=16", "training.epochs=null", "training.minutes=0.2")
    assert json.loads(run.summary.read_text())["seconds"] == 12
    # Every step and evaluation takes a second, so only the first and last evaluations are afforded.
    assert [(e["stage"], e["seconds"]) for e in log_of(run) if e["split"] == "dev"] == [
        ("external", 1),
        ("external", 3),
        ("target", 5),
        ("target", 12),
    ]


def test_a_stop_during_the_last_evaluation_is_not_lost(files, tmp_path, monkeypatch):
    def stopping(*arguments, total_losses=trainer.total_losses):
        signal.raise_signal(signal.SIGTERM)
        return total_losses(*arguments)

    monkeypatch.setattr(trainer, "total_losses", stopping)
    with pytest.raises(KeyboardInterrupt):
        trained(Corpora(files.train, files.dev), tmp_path, *SHORT, "planning.enabled=true")
    assert Run(tmp_path).summary.exists() and not (tmp_path / "planner").exists()


def interrupted_alone():
    raise KeyboardInterrupt


def test_an_interrupted_worker_does_not_pass_for_a_finished_one():
    with pytest.raises(InputError, match="status 130"):
        launch(interrupted_alone, 2)


def lagging():
    group = Group()
    time.sleep(33 * group.rank)
    assert group.sum(np.ones(1)) == 2


def test_a_process_waits_for_another_past_the_timeout_of_gloo():
    launch(lagging, 2)


def test_how_a_run_decodes_can_change_without_training_it_again(files, tmp_path, capsys):
    run = trained(files, tmp_path, *SHORT)
    written = run.weights.stat().st_mtime_ns
    trained(files, tmp_path, *SHORT, "decoding.beams=2", "training.save_seconds=1")
    assert "decoding.beams was 3, and is now 2" in capsys.readouterr().err
    assert Responder.load(tmp_path).settings.beams == 2
    assert run.weights.stat().st_mtime_ns == written


def test_facts_that_are_left_out_are_reported(files, tmp_path, capsys):
    trained(files, tmp_path, *SHORT, "input.max_buckets=1", "input.bucket_capacity=16")
    assert "22 training dialogues have more facts" in capsys.readouterr().err
    background = next(read_dialogues(files.dev)).background
    Responder.load(tmp_path).reply(background, [])
    assert "do not fit" in capsys.readouterr().err
    Responder.load(tmp_path, ["decoding.bucket_capacity=4096"]).reply(background, [])
    assert not capsys.readouterr().err


def test_a_run_is_never_overwritten_unasked(files, tmp_path):
    run = trained(files, tmp_path, *SHORT)
    (tmp_path / "notes.txt").write_text("mine")
    written = run.weights.stat().st_mtime_ns
    trained(files, tmp_path, *SHORT)
    with pytest.raises(InputError, match="seed was 1, not 2"):
        trained(files, tmp_path, *SHORT, "seed=2")
    with pytest.raises(InputError, match="its train data differs"):
        trained(Corpora([files.dev], files.dev, files.external), tmp_path, *SHORT)
    with pytest.raises(InputError, match=r"notes\.txt:1"):
        trained(Corpora([tmp_path / "notes.txt"], files.dev), tmp_path, *SHORT, overwrite=True)
    assert run.weights.stat().st_mtime_ns == written
    trained(files, tmp_path, *SHORT, "seed=2", overwrite=True)
    assert (
        run.weights.stat().st_mtime_ns != written and (tmp_path / "notes.txt").read_text() == "mine"
    )


def test_overwriting_keeps_the_old_run_until_the_new_one_is_trained(files, unbroken, tmp_path):
    run = Run(shutil.copytree(unbroken.folder, tmp_path / "run"))
    (run.folder / "scores.json").write_text("{}")
    for _ in range(2):
        with pytest.raises(InputError, match="NaN"):
            trained(files, run.folder, *SETTINGS, "training.learning_rate=1e30", overwrite=True)
        kept = Run(run.folder / "replaced-run")
        assert_same_weights(kept, unbroken)
    assert Responder.load(kept.folder) and (kept.folder / "scores.json").exists()
    trained(files, run.folder, *SHORT, overwrite=True)
    assert not kept.folder.exists() and not (run.folder / "scores.json").exists()


def test_missing_weights_and_a_cut_recipe_are_named_by_every_command(files, unbroken, tmp_path):
    run = Run(shutil.copytree(unbroken.folder, tmp_path / "run"))
    whole = run.recipe.read_text()
    for end in (whole.index("objective:"), whole.index("  vote:"), len(whole) - 2):
        run.recipe.write_text(whole[:end])
        with pytest.raises(InputError, match=r"recipe\.yaml"):
            Responder.load(run.folder)
    run.recipe.write_text(whole)
    run.weights.unlink()
    for use in (Responder.load, lambda folder: trained(files, folder, *SETTINGS)):
        with pytest.raises(InputError, match="missing from a finished run"):
            use(run.folder)


def test_an_unfinished_run_and_unfamiliar_input_are_reported_once(
    files, unbroken, tmp_path, capsys
):
    run = Run(shutil.copytree(unbroken.folder, tmp_path / "run"))
    responder, familiar = Responder.load(run.folder), next(read_dialogues(files.dev)).background
    responder.reply(familiar, [Turn("你好", False)])
    assert not capsys.readouterr().err
    for _ in range(2):
        responder.reply(Background(profile=(("", "I fish"),)), [Turn("How are you today?", False)])
    warnings = capsys.readouterr().err.splitlines()
    assert [line.split(",")[0] for line in warnings] == [
        "warning: this input has profile",
        "warning: this input has text that is not Chinese",
    ]
    run.summary.unlink()
    Responder.load(run.folder)
    assert "has not finished training" in capsys.readouterr().err


def test_a_folder_of_other_files_or_a_run_in_training_is_refused(files, tmp_path):
    with Run(tmp_path / "busy").claimed(), pytest.raises(InputError, match="another command"):
        trained(files, tmp_path / "busy", *SHORT)
    with pytest.raises(InputError, match="is not a run"):
        trained(files, tmp_path, *SHORT, overwrite=True)


def test_a_damaged_or_newer_run_is_named_as_such(unbroken, tmp_path):
    run = Run(shutil.copytree(unbroken.folder, tmp_path / "moved"))
    os.truncate(run.weights, 100)
    with pytest.raises(InputError, match="damaged"):
        Responder.load(run.folder)
    run.manifest.write_text(
        run.manifest.read_text().replace('"format_version": 2', '"format_version": 99')
    )
    with pytest.raises(InputError, match="format 99"):
        Responder.load(run.folder)
