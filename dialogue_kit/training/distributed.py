"""Data-parallel jobs: NCCL on GPUs, gloo on a CPU.

`launch` runs a job in several processes, and a `Group` made inside the job sums over them. They
are started here, on this machine, unless `paddle.distributed.launch` has already started them.
"""

import contextlib
import io
import os
import secrets
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial, wraps
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path
from typing import Any, ParamSpec

import cloudpickle
import numpy as np
import paddle

from dialogue_kit import runtime
from dialogue_kit.errors import InputError
from dialogue_kit.processes import (
    Worker,
    WorkerDiedError,
    next_finished,
    pickle_error,
    start_workers,
)
from dialogue_kit.runs import HOW_TO_RESUME
from dialogue_kit.training.rendezvous import serve_store

P = ParamSpec("P")
_LAUNCHERS = {"paddle.distributed.launch", "fleetrun"}

# The processes of the job that is running, and those that wait for this one to launch a job.
_working: "_Peers | None" = None
_waiting: "_Peers | None" = None


class Group:
    """The processes of the job that `launch` is running. Outside a job, this one alone."""

    def __init__(self) -> None:
        self._peers = _working
        self.rank, self.size = (_working.rank, _working.size) if _working else (0, 1)

    def sum(self, values: np.ndarray) -> np.ndarray:
        if not self._peers:
            return values
        return self._peers.all_reduce(paddle.to_tensor(values, dtype="float64")).numpy()

    def sum_tensor(self, tensor: paddle.Tensor) -> paddle.Tensor:
        """In place."""
        return self._peers.all_reduce(tensor) if self._peers else tensor


def process_count(wanted: int | str, batch_size: int) -> int:
    """`auto` is a process for each GPU or, on Linux, each core, with two rows or more for each."""
    if _waiting:
        return _waiting.size
    gpus = paddle.device.cuda.device_count() if runtime.on_gpu() else 0
    if isinstance(wanted, int):
        if gpus and wanted > gpus:
            raise InputError(f"training.processes={wanted}, but there are only {gpus} GPUs")
        return wanted
    available = gpus or (runtime.thread_count() if sys.platform == "linux" else 1)
    return max(1, min(available, batch_size // 2))


def launch(job: Callable[[], None], processes: int) -> None:
    """Call `job` in each of `processes`, a number from `process_count`. One means this process."""
    if processes == 1:
        job()
    elif _waiting:
        _waiting.send(cloudpickle.dumps(job))
        _waiting.run(job)
    else:
        _launch_here(job, processes)


def on_first_process(function: Callable[P, None]) -> Callable[P, None]:
    """Under Paddle's launcher only the first process calls `function`.

    The others run the jobs that it launches, and return when it does. Otherwise this does nothing.
    """

    @wraps(function)
    def lead_or_follow(*args: P.args, **kwargs: P.kwargs) -> None:
        global _waiting
        if _waiting or not _is_under_launcher():
            function(*args, **kwargs)
        elif (peers := _join()).rank:
            _follow(peers)
        else:
            _waiting = peers
            try:
                function(*args, **kwargs)
                peers.send(b"")
            except BaseException:
                peers.close()
                raise
            finally:
                _waiting = None

    return lead_or_follow


class _LostPeerError(InputError):
    pass


class _Peers:
    """Paddle's process group, and a link between the first process and each of the others.

    Gloo gives up on a process that is 30 seconds behind, and Paddle cannot change that. So the
    processes wait on the links, which have no time limit and close when either end dies.
    """

    def __init__(self) -> None:
        # Paddle prints a table of its flags here.
        with contextlib.redirect_stderr(io.StringIO()):
            paddle.distributed.init_parallel_env()
        self.rank, self.size = paddle.distributed.get_rank(), paddle.distributed.get_world_size()
        self._links = self._connect() if self.rank else self._accept()

    def run(self, job: Callable[[], None]) -> None:
        global _working
        _working = self
        try:
            job()
            self._wait_for_all()
        finally:
            _working = None

    def all_reduce(self, tensor: paddle.Tensor) -> paddle.Tensor:
        self._wait_for_all()
        paddle.distributed.all_reduce(tensor)
        return tensor

    def send(self, message: bytes) -> None:
        with _report_lost_peer():
            for link in self._links:
                link.send_bytes(message)

    def receive(self) -> list[bytes]:
        with _report_lost_peer():
            return [link.recv_bytes() for link in self._links]

    def close(self) -> None:
        for link in self._links:
            link.close()

    def _wait_for_all(self) -> None:
        """Each of the others sends the first process an empty message, or else its error."""
        if self.rank:
            self.send(b"")
        for error in self.receive():
            if error:
                raise cloudpickle.loads(error)
        if not self.rank:
            self.send(b"")

    def _accept(self) -> list[Connection]:
        host, key = os.environ["PADDLE_MASTER"].rpartition(":")[0], secrets.token_bytes()
        with Listener((host, 0), backlog=self.size, authkey=key) as listener:
            paddle.distributed.broadcast_object_list([listener.address, key], src=0)
            return [listener.accept() for _ in range(1, self.size)]

    def _connect(self) -> list[Connection]:
        invitation: list[Any] = [None, None]
        paddle.distributed.broadcast_object_list(invitation, src=0)
        address, key = invitation
        return [Client(address, authkey=key)]


_join = cache(_Peers)


@contextlib.contextmanager
def _report_lost_peer() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise _LostPeerError(f"a training process died; {HOW_TO_RESUME}") from None


def _launch_here(job: Callable[[], None], processes: int) -> None:
    pickled = cloudpickle.dumps(partial(_work, job))

    def work() -> None:
        # Unpickling imports Paddle, which must be loaded quietly first.
        runtime.start()
        cloudpickle.loads(pickled)()

    with (
        serve_store() as store,
        start_workers(_environment(rank, processes, store) for rank in range(processes)) as workers,
    ):
        for worker in workers:
            worker.submit(work)
        busy = set(workers)
        try:
            _wait_for_workers(busy)
        except KeyboardInterrupt:
            # The first process saves, and tells the others to stop. A second Ctrl-C kills them.
            workers[0].interrupt()
            with contextlib.suppress(WorkerDiedError, _LostPeerError):
                _wait_for_workers(busy)
            raise
        except WorkerDiedError as death:
            message = f"a training process died (status {death.status}); {HOW_TO_RESUME}"
            raise InputError(message) from None


def _wait_for_workers(busy: set[Worker]) -> None:
    """Until all have finished or one fails: the rest would wait for it for ever."""
    while busy:
        worker = next_finished(busy)
        busy.remove(worker)
        worker.result()


def _environment(rank: int, processes: int, store: str) -> dict[str, str]:
    """A worker's variables. They replace any that a cluster has left."""
    inherited = {name: value for name, value in os.environ.items() if name != "NCCL_COMM_ID"}
    return {
        "GLOG_minloglevel": "2",
        **inherited,
        "PADDLE_DISTRI_BACKEND": "nccl" if runtime.on_gpu() else "gloo",
        "PADDLE_MASTER": store,
        "PADDLE_CURRENT_ENDPOINT": store,
        "PADDLE_TRAINER_ENDPOINTS": ",".join([store] * processes),
        "PADDLE_TRAINER_ID": str(rank),
        "PADDLE_TRAINERS_NUM": str(processes),
        "FLAGS_selected_gpus": str(rank),
        "GLOO_SOCKET_IFNAME": "lo",
        "NCCL_SOCKET_IFNAME": "lo",
        "OMP_NUM_THREADS": str(max(1, runtime.thread_count() // processes)),
    }


def _work(job: Callable[[], None]) -> None:
    # Paddle makes its store once, and serves it if the rank is 0. Ours is being served already.
    rank = os.environ["PADDLE_TRAINER_ID"]
    os.environ["PADDLE_TRAINER_ID"] = "1"
    paddle.base.core.create_or_get_global_tcp_store()
    os.environ["PADDLE_TRAINER_ID"] = rank
    peers = _join()
    try:
        peers.run(job)
    except KeyboardInterrupt:
        if not peers.rank:
            raise
        # To fail now would end the first process in the middle of its save.
        peers.close()


def _is_under_launcher() -> bool:
    """Paddle's variables alone prove nothing: a cluster may set them for every program."""
    if os.environ.get("PADDLE_TRAINERS_NUM", "1") == "1" or _working:
        return False
    import psutil

    commands = (parent.as_dict(["cmdline"])["cmdline"] for parent in psutil.Process().parents())
    return any(Path(word).name in _LAUNCHERS for words in commands for word in words or ())


def _follow(peers: _Peers) -> None:
    """Run the first process's jobs until it has no more. It reports any error."""
    try:
        while job := peers.receive()[0]:
            peers.run(cloudpickle.loads(job))
    except (Exception, SystemExit) as error:
        with contextlib.suppress(_LostPeerError):
            peers.send(pickle_error(error))
            # Paddle's launcher would end the first process before it had said why.
            peers.receive()
        sys.exit("training has stopped; the first process's log says why")
