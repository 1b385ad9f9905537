"""Starting the processes of a data-parallel job on this machine, and ending them together."""

import _thread
import contextlib
import os
import pickle
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from dialogue_kit import runtime
from dialogue_kit.errors import InputError
from dialogue_kit.files import replacing
from dialogue_kit.runs import HOW_TO_RESUME


def process_count(wanted: int | str, batch_size: int) -> int:
    """`auto` is a process for each GPU or, on Linux, each core, with two rows or more for each."""
    import paddle

    gpus = paddle.device.cuda.device_count() if runtime.on_gpu() else 0
    if isinstance(wanted, int):
        if gpus and wanted > gpus:
            raise InputError(f"training.processes={wanted}, but there are only {gpus} GPUs")
        return wanted
    available = gpus or (runtime.thread_count() if sys.platform == "linux" else 1)
    return max(1, min(available, batch_size // 2))


def launch(job: Callable[[], None], processes: int) -> None:
    """Call `job`, which must pickle, in each process. One process means this one."""
    if processes == 1:
        job()
        return
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        Path(folder, "job").write_bytes(pickle.dumps(job))
        Path(folder, "arrivals").write_bytes(bytes(8 * processes))
        failure = Path(folder, "failure")
        workers = [
            stack.enter_context(_start(rank, processes, address, folder))
            for rank in range(processes)
        ]
        for worker in workers:
            stack.callback(worker.kill)
        try:
            _wait(workers)
        except KeyboardInterrupt:
            # The first process saves, and tells the others to stop. A second Ctrl-C kills them.
            assert workers[0].stdin
            with contextlib.suppress(BrokenPipeError):
                os.write(workers[0].stdin.fileno(), b"!")
            _wait(workers)
            if not failure.exists():
                raise
        if failure.exists():
            raise pickle.loads(failure.read_bytes())
        if statuses := [worker.returncode for worker in workers if worker.returncode]:
            raise InputError(f"a training process died (status {statuses[0]}); {HOW_TO_RESUME}")


def _start(rank: int, processes: int, address: str, folder: str) -> subprocess.Popen[bytes]:
    settings = {
        "PADDLE_DISTRI_BACKEND": "nccl" if runtime.on_gpu() else "gloo",
        "PADDLE_MASTER": address,
        "PADDLE_CURRENT_ENDPOINT": address,
        "PADDLE_TRAINER_ENDPOINTS": ",".join([address] * processes),
        "PADDLE_TRAINER_ID": str(rank),
        "PADDLE_TRAINERS_NUM": str(processes),
        "FLAGS_selected_gpus": str(rank),
        "OMP_NUM_THREADS": str(max(1, runtime.thread_count() // processes)),
        "DIALOGUE_ARRIVALS": str(Path(folder, "arrivals")),
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    defaults = {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo", "GLOG_minloglevel": "2"}
    return subprocess.Popen(
        [sys.executable, "-m", __name__, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        env={**defaults, **os.environ, **settings},
        start_new_session=True,
    )


def _wait(workers: list[subprocess.Popen[bytes]]) -> None:
    """Until the first process ends or any fails: the rest would wait for it for ever."""
    while not any(worker.poll() for worker in workers) and workers[0].poll() is None:
        time.sleep(0.1)


def _follow_parent() -> None:
    """A byte on standard input is Ctrl-C: a real signal would break Paddle's sockets mid-read."""
    while os.read(sys.stdin.fileno(), 1):
        _thread.interrupt_main()
    os._exit(1)


def _work(folder: Path) -> None:
    threading.Thread(target=_follow_parent, daemon=True).start()
    runtime.start()
    job = pickle.loads((folder / "job").read_bytes())
    try:
        job()
    except (InputError, OSError) as error:
        with replacing(folder / "failure") as partial:
            partial.write_bytes(pickle.dumps(error))
        os._exit(1)


if __name__ == "__main__":
    try:
        _work(Path(sys.argv[1]))
    except KeyboardInterrupt:
        # A failure of any other process would end the first in the middle of its save.
        sys.exit(130 if os.environ["PADDLE_TRAINER_ID"] == "0" else 0)
