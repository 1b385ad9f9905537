import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile

import pytest
from ernie_tools import TINY

from dialogue_kit.prediction import read_samples
from dialogue_kit.resuming import kept_progress
from dialogue_kit.text import unsegment
from ernie_gen_rec.cli import main
from ernie_gen_rec.responder import Responder
from ernie_gen_rec.submission import writing

CHUNK = 4


@pytest.fixture(scope="module")
def trained(contest, tmp_path_factory):
    run = tmp_path_factory.mktemp("trained") / "run"
    files = [f"--train={path}" for path in contest.train.values()]
    files.append(f"--dev={contest.dev['persona']}")
    settings = ["training.epochs=1", "training.evaluations=1", "decoding.method=sample"]
    main(["train", "--recipe=demo", *files, f"--out={run}", *TINY, *settings, "decoding.samples=2"])
    return run


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "run")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out" / "submission.txt"


@pytest.fixture
def submit(contest, out, capsys, monkeypatch):
    monkeypatch.setattr(writing, "CHUNK_SAMPLES", CHUNK)

    def submit(*arguments, fails=False, **files):
        capsys.readouterr()
        command = ["submit", "--json", f"--out={out}", "--processes=1", *contest.options(**files)]
        if not fails:
            main([*command, *map(str, arguments)])
            return json.loads(capsys.readouterr().out)
        with pytest.raises(SystemExit) as stop:
            main([*command, *map(str, arguments)])
        assert stop.value.code
        return capsys.readouterr().err

    return submit


class Echo:
    """Stands in for the model: it names its run and repeats the user."""

    def __init__(self):
        self.asked, self.limit, self.fixed = [], None, {}

    def load(self, folder, overrides):
        self.name = folder.name
        return self

    def replies(self, samples):
        for sample in samples:
            if len(self.asked) == self.limit:
                raise KeyboardInterrupt
            self.asked.append(sample)
            yield self.fixed.get(len(self.asked), f"{self.name}说{last_words(sample)}")


def last_words(sample):
    return unsegment(sample.history[-1].text) if sample.history else ""


@pytest.fixture
def echo(monkeypatch):
    echo = Echo()
    monkeypatch.setattr(Responder, "load", echo.load)
    return echo


def interrupt(submit, echo, *arguments):
    """Stop in the third chunk."""
    echo.limit = 2 * CHUNK + 1
    assert "interrupted" in submit(*arguments, fails=True)
    echo.limit, echo.asked = None, []


def test_each_subtask_is_answered_in_order_by_its_own_run(contest, submit, run, out, echo):
    other = shutil.copytree(run, run.with_name("other"))
    result = submit(run, "--durecdial-run", other, "--zip")
    expected = [
        f"{'other' if task == 'durecdial' else 'run'}说{last_words(sample)}\n"
        for task in ("duconv", "durecdial", "persona")
        for sample in read_samples(contest.files[task])
    ]
    assert out.read_text().replace(" ", "") == "".join(expected)
    assert result["valid"] and not result["doubts"] and result["estimate"]["pooled"]["f1"] > 0
    assert all(sample.reference is None for sample in echo.asked)
    assert zipfile.ZipFile(result["zip"]).read("submission.txt") == out.read_bytes()
    assert sorted(path.name for path in out.parent.iterdir()) == [out.name, "submission.zip"]


def test_run_is_optional_only_with_all_three(submit, run, echo):
    runs = [f"--{task}-run={run}" for task in ("duconv", "durecdial", "persona")]
    assert "no run for persona" in submit(*runs[:2], "seed=2", fails=True)
    assert submit(*runs, "seed=2")["valid"]


def test_faulty_replies_are_mended_and_empty_ones_counted(submit, run, out, echo):
    echo.fixed = {1: "[2]好的\t再见\n", 2: "", 3: "p1:[UNK]", 4: "bot：[3]好的"}
    result = submit(run)
    assert result["valid"] and (result["fallbacks"], result["fallback_lines"]) == (2, [2, 3])
    fallback = "嗯 ， 是 的 。"
    assert out.read_text().splitlines()[:4] == ["好 的 再见", fallback, fallback, "好 的"]


def test_bad_input_is_refused_before_a_model_loads(contest, submit, run, out, monkeypatch):
    monkeypatch.delattr(Responder, "load")
    swapped = {"duconv": contest.files["persona"], "persona": contest.files["duconv"]}
    assert "give it to --persona" in submit(run, fails=True, **swapped)
    assert "whole dialogues" in submit(run, fails=True, durecdial=contest.dev["durecdial"])
    assert "only decoding" in submit(run, "model.layers=3", fails=True)
    assert "not a run" in submit(run, "--persona-run", run.parent, fails=True)
    assert "--zip" in submit(run, "--out", out.with_suffix(".zip"), fails=True)
    assert not out.parent.exists()


def test_not_even_overwrite_replaces_an_input_or_a_part_of_a_run(contest, submit, run, echo):
    other = shutil.copytree(run, run.with_name("other"))
    link = run.with_name("link.txt")
    link.symlink_to(contest.files["duconv"])
    for path in (link, run / "model.safetensors", run / "log.jsonl", other / "recipe.yaml"):
        before = path.read_bytes()
        assert "another --out" in submit(run, "--overwrite", "--out", path, fails=True)
        assert path.read_bytes() == before


@pytest.mark.parametrize("suffix", [".txt", ".zip"])
def test_a_rerun_succeeds_but_a_different_submission_needs_overwrite(
    submit, run, out, echo, suffix
):
    submit(run, "--zip")
    before = out.with_suffix(suffix).read_bytes()
    submit(run, "--zip")
    out.with_suffix(".zip" if suffix == ".txt" else ".txt").unlink()
    echo.asked, echo.fixed = [], {2: "别的"}
    assert "--overwrite" in submit(run, "--zip", fails=True)
    assert len(echo.asked) == CHUNK
    assert [path.read_bytes() for path in out.parent.iterdir()] == [before]
    echo.asked = []
    submit(run, "--zip", "--overwrite")
    assert out.with_suffix(suffix).read_bytes() != before


def test_a_zip_of_the_replaced_submission_is_replaced_too(submit, run, out, echo):
    submit(run, "--zip")
    echo.asked, echo.fixed = [], {2: "别的"}
    result = submit(run, "--overwrite")
    assert zipfile.ZipFile(result["zip"]).read("submission.txt") == out.read_bytes()
    assert out.read_text().splitlines()[1].replace(" ", "") == "别的"

    out.write_text("another\n")
    before = out.with_suffix(".zip").read_bytes()
    assert submit(run, "--overwrite")["zip"] is None
    assert out.with_suffix(".zip").read_bytes() == before


@pytest.mark.parametrize("name", ["submission.txt", "submission.txt.progress"])
def test_an_unrelated_file_is_left_alone(submit, run, out, echo, name):
    out.parent.mkdir()
    out.with_name(name).write_text("my notes\n")
    assert name in submit(run, fails=True)
    assert out.with_name(name).read_text() == "my notes\n" and not echo.asked


@pytest.mark.parametrize(("torn", "kept"), [(0, 2), (1, 1), (9, 1)])
def test_an_interrupted_prediction_resumes(submit, run, echo, torn, kept):
    whole, out = run / "whole.txt", run / "mine.txt"
    interrupt(submit, echo, run, "--out", out)
    progress = run / "mine.txt.progress"
    os.truncate(progress, progress.stat().st_size - torn)
    # Neither these nor another submission in the run's folder make the progress stale.
    (run / "log.jsonl").write_text("")
    (run / "evaluations").mkdir()
    (run / "evaluations" / "dev.json").write_text("{}")
    total = submit(run, "--out", whole)["lines"]
    echo.asked = []
    interrupt(submit, echo, run, "--out", out)
    result = submit(run, "--out", out)
    assert result["resumed"] == (kept + 2) * CHUNK == total - len(echo.asked)
    assert out.read_bytes() == whole.read_bytes() and not progress.exists()


@pytest.mark.parametrize(
    "change", ["model.safetensors", "judge/words.txt", "new.json", "seed", "test"]
)
def test_stale_progress_is_not_used(contest, submit, run, echo, tmp_path, change):
    interrupt(submit, echo, run)
    arguments, files = [run], {}
    if change == "seed":
        arguments.append("seed=5")
    elif change == "test":
        files["persona"] = contest.without_references("persona", tmp_path / "persona.json")
    else:
        (run / change).parent.mkdir(exist_ok=True)
        (run / change).write_text("changed")
    result = submit(*arguments, **files)
    assert (result["resumed"], len(echo.asked)) == (0, result["lines"])


def test_two_commands_cannot_share_a_submission(submit, run, out, echo):
    with kept_progress(out.with_name("submission.txt.progress"), "another"):
        assert "another command" in submit(run, fails=True)


def children_of(pid):
    rows = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid="], text=True).splitlines()
    return [child for child, parent in (map(int, row.split()) for row in rows) if parent == pid]


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def test_two_processes_write_what_one_does(submit, run, out):
    submit(run)
    alone = out.read_text()
    out.unlink()
    before = children_of(os.getpid())
    assert submit(run, "--processes=2")["processes"] == 2
    assert out.read_text() == alone and len(set(alone.splitlines())) > 10
    assert not any(map(is_running, set(children_of(os.getpid())) - set(before)))


@pytest.mark.parametrize("ending", ["interrupt", "kill", "dead worker"])
def test_no_process_outlives_the_command(contest, run, out, ending):
    # A shell ignores Ctrl-C for what it starts in the background, and Python inherits that.
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from ernie_gen_rec.submission import writing; writing.CHUNK_SAMPLES = 4;"
        "import ernie_gen_rec.__main__"
    )
    arguments = ["submit", run, *contest.options(), f"--out={out}", "--processes=2"]
    parent = subprocess.Popen([sys.executable, "-c", program, *arguments], stderr=subprocess.PIPE)
    try:
        workers = wait_until(lambda: len(found := children_of(parent.pid)) == 1 and found)
        if ending == "dead worker":
            os.kill(workers[0], signal.SIGKILL)
        else:
            parent.send_signal(signal.SIGINT if ending == "interrupt" else signal.SIGKILL)
        said = parent.communicate(timeout=120)[1].decode()
    finally:
        parent.kill()
    wait_until(lambda: not any(map(is_running, workers)))
    assert parent.returncode == {"interrupt": 130, "kill": -9, "dead worker": 0}[ending], said
    assert "Traceback" not in said and ("died" in said) == (ending == "dead worker")
    assert out.exists() == (ending == "dead worker")
