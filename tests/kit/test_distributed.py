"""Each test runs a script as a user would write it, with no `__main__` guard."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest

from dialogue_kit.processes import Worker, WorkerDiedError
from dialogue_kit.synthetic import write_corpus

# A pipeline in small: claim, prepare, train, fit a side model alone, and train again.
PIPELINE = """
import json, os, signal, sys
from pathlib import Path
import numpy as np
from dialogue_kit import runtime
runtime.start()
from dialogue_kit.console import run_command
from dialogue_kit.errors import InputError
from dialogue_kit.runs import Run
from dialogue_kit.training.distributed import Group, launch, on_first_process, process_count
import paddle

folder, wanted, fault = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]

class Line(paddle.nn.Linear):
    def forward(self, rows):
        return (super().forward(rows[:, :3]) - rows[:, 3:]).square().sum()

def note(**entry):
    with (folder / "notes").open("a") as file:
        print(json.dumps(entry), file=file)

def fit():
    group = Group()
    if group.rank == 1 and fault == "bug":
        raise ZeroDivisionError("the second process's " + fault)
    if group.rank == 1 and fault == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    paddle.seed(1)
    model = Line(3, 1)
    rows = np.load(folder / "rows.npy")[group.rank :: group.size]
    count = group.sum(np.array([len(rows)]))[0]
    (model(paddle.to_tensor(rows)) / float(count)).backward()
    gradients = {name: group.sum_tensor(each.grad) for name, each in model.named_parameters()}
    if group.rank == 0:
        update = [*gradients["weight"].flatten().tolist(), *gradients["bias"].tolist()]
        note(size=group.size, update=update)

@on_first_process
def train():
    processes = process_count(wanted, 7)
    with Run(folder).claimed():
        if fault == "data":
            raise InputError("train.txt:3: bad " + fault)
        np.save(folder / "rows.npy", np.random.default_rng(0).normal(size=(7, 4)).astype("f"))
        launch(fit, processes)
        fit()
        launch(fit, processes)

run_command(train)
"""


@pytest.fixture
def pipeline(tmp_path):
    script = tmp_path / "pipeline.py"
    script.write_text(PIPELINE)
    return lambda processes, fault="none": [script, tmp_path / "run", str(processes), fault]


@contextlib.contextmanager
def started(*arguments, **variables):
    process = psutil.Popen(
        [sys.executable, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | variables,
    )
    try:
        yield process
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            for each in [*process.children(recursive=True), process]:
                each.kill()


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def assert_same_update_as_one_process(tmp_path):
    notes = [json.loads(line) for line in (tmp_path / "run" / "notes").read_text().splitlines()]
    assert [note["size"] for note in notes] == [2, 1, 2]
    first, alone, second = (note["update"] for note in notes)
    np.testing.assert_allclose([first, second], [alone, alone], rtol=1e-5)


def listening_addresses(process):
    """All that a process and its children listen on, from now until it ends."""
    found = set()
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            for each in (process, *process.children(recursive=True)):
                found |= {one.laddr for one in each.net_connections() if one.status == "LISTEN"}
        with contextlib.suppress(psutil.TimeoutExpired):
            process.wait(0.05)
    return found


def test_a_scripts_own_model_trains_on_loopback_whatever_a_cluster_has_left(pipeline, tmp_path):
    left = {
        "PADDLE_MASTER": free_address(),
        "PADDLE_TRAINER_ID": "3",
        "PADDLE_TRAINERS_NUM": "4",
        "PADDLE_GLOBAL_RANK": "3",
        "PADDLE_GLOBAL_SIZE": "4",
        "GLOO_SOCKET_IFNAME": "absent0",
    }
    with started(*pipeline(2), **left) as process:
        addresses = listening_addresses(process)
        assert process.communicate()[0] == ""
    assert {address.ip for address in addresses} == {"127.0.0.1"}
    assert_same_update_as_one_process(tmp_path)


def test_a_bug_in_one_process_is_shown_once_with_its_place(pipeline):
    with started(*pipeline(2, "bug")) as process:
        said = process.communicate(timeout=120)[0]
    assert process.returncode == 1
    assert said.count("the second process's bug") == said.count("Traceback") == 1
    assert "in fit" in said


def on_two_hosts(arguments, tmp_path):
    """Each launcher's exit status, and what its process said."""
    master = free_address()
    with contextlib.ExitStack() as stack:
        launchers = [
            stack.enter_context(
                started(
                    *("-m", "paddle.distributed.launch", f"--master={master}", "--nnodes=2"),
                    *(f"--rank={rank}", f"--host=127.0.0.{rank + 1}", "--nproc_per_node=1"),
                    *(f"--log_dir={tmp_path / f'host{rank}'}", "--", *arguments),
                    GLOO_SOCKET_IFNAME="lo",
                )
            )
            for rank in range(2)
        ]
        for launcher in launchers:
            launcher.communicate(timeout=180)
    logs = [(tmp_path / f"host{rank}" / "workerlog.0").read_text() for rank in range(2)]
    return [launcher.returncode for launcher in launchers], logs


def test_two_hosts_make_the_update_of_one_process(pipeline, tmp_path):
    statuses, logs = on_two_hosts(pipeline(1), tmp_path)
    assert statuses == [0, 0], logs
    assert_same_update_as_one_process(tmp_path)


def test_the_training_command_runs_on_two_hosts(tmp_path):
    write_corpus("durecdial", tmp_path, dialogues=8)
    files = ["--train", tmp_path / "train.txt", "--dev", tmp_path / "train.txt"]
    command = [Path(sys.executable).with_name("ernie-gen-rec"), "train", "--recipe", "demo", *files]
    settings = ["model.width=16", "training.steps=2", "training.evaluations=1"]
    statuses, logs = on_two_hosts([*command, "--out", tmp_path / "run", *settings], tmp_path)
    assert statuses == [0, 0], logs
    for folder in ("run", "run/planner"):
        assert json.loads((tmp_path / folder / "summary.json").read_text())["processes"] == 2


@pytest.mark.parametrize(
    ("fault", "message"),
    [("data", "train.txt:3: bad data"), ("bug", "process's bug"), ("kill", "process died")],
)
def test_a_failure_ends_both_hosts_and_the_first_says_why(pipeline, tmp_path, fault, message):
    statuses, logs = on_two_hosts(pipeline(1, fault), tmp_path)
    assert all(statuses)
    assert [log.count(message) for log in logs] == [1, 0]
    assert [log.count("Traceback") for log in logs] == [fault == "bug", 0]


def test_a_worker_hands_back_errors_of_every_kind():
    class OwnError(Exception):
        pass

    def fail(make_error):
        raise make_error()

    with Worker(os.environ) as worker:
        for job, kind, message in [
            (lambda: fail(lambda: OwnError("mine")), OwnError, "mine"),
            (lambda: fail(lambda: OwnError(threading.Lock())), RuntimeError, "OwnError: <unlocked"),
            (lambda: sys.exit("enough"), SystemExit, "enough"),
            (lambda: os._exit(7), WorkerDiedError, "7"),
        ]:
            worker.submit(job)
            with pytest.raises(kind, match=message):
                worker.result()
