"""Sums over the processes of a data-parallel job: NCCL on GPUs, gloo on a CPU."""

import contextlib
import io
import os
import socket
import time
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import paddle
import paddle.distributed as distributed
from paddle import Tensor


class Group:
    """This process and any that `launch` started with it."""

    def __init__(self) -> None:
        self.rank, self.size = 0, 1
        # Paddle's variables alone may be a cluster's, inherited by a job that is not ours.
        if arrivals := os.environ.get("DIALOGUE_ARRIVALS"):
            # How many sums each process has reached, in a file that they all map.
            self._arrivals = np.memmap(arrivals, "int64", "r+")
            self.rank, self.size = int(os.environ["PADDLE_TRAINER_ID"]), len(self._arrivals)
            # Paddle prints a table of its flags here.
            with contextlib.redirect_stderr(io.StringIO()):
                distributed.init_parallel_env()
            _confine_listeners()

    def sum(self, values: np.ndarray) -> np.ndarray:
        if self.size == 1:
            return values
        self._wait_for_all()
        tensor = paddle.to_tensor(values, dtype="float64")
        distributed.all_reduce(tensor)
        return tensor.numpy()

    def sum_tensors(self, tensors: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        if self.size == 1:
            return tensors
        self._wait_for_all()
        joined = paddle.concat([tensor.flatten() for tensor in tensors.values()])
        distributed.all_reduce(joined)
        parts = joined.split([int(tensor.size) for tensor in tensors.values()])
        return {
            name: part.reshape(tensors[name].shape)
            for name, part in zip(tensors, parts, strict=True)
        }

    def _wait_for_all(self) -> None:
        """Gloo gives up on a process that is 30 seconds behind, and Paddle cannot change that."""
        self._arrivals[self.rank] += 1
        while self._arrivals.min() < self._arrivals[self.rank]:
            time.sleep(0.001)


def _confine_listeners() -> None:
    """Tie Paddle's rendezvous port to loopback: it has no setting, and listens everywhere."""
    port = int(os.environ["PADDLE_MASTER"].rpartition(":")[2])
    for descriptor in Path("/proc/self/fd").glob("*"):
        with (
            contextlib.suppress(OSError),
            socket.fromfd(int(descriptor.name), socket.AF_INET, socket.SOCK_STREAM) as candidate,
        ):
            listens = candidate.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)
            if listens and candidate.getsockname()[1:2] == (port,):
                candidate.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
