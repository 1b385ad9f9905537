"""Threads, the BLAS path and the allocator. A variable that the user has set is never changed."""

import contextlib
import ctypes
import functools
import gc
import io
import os
import platform
import resource
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path

# Paddle overwrites OMP_NUM_THREADS as it loads, so the user's choice is read once, before that.
_USER_THREADS = os.environ.get("OMP_NUM_THREADS") or os.environ.get("MKL_NUM_THREADS") or ""

# Past this, Paddle's many single-threaded operators leave further threads idle.
MAX_DEFAULT_THREADS = 16


def thread_count() -> int:
    """The threads that a job may use, over all of its processes."""
    if _USER_THREADS.isdecimal() and int(_USER_THREADS) > 0:
        return int(_USER_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_DEFAULT_THREADS)


def cpu_info() -> dict[str, str]:
    """Linux's description of the first core; empty elsewhere."""
    path = Path("/proc/cpuinfo")
    lines = path.read_text().split("\n\n")[0].splitlines() if path.exists() else []
    return {key.strip(): value.strip() for key, _, value in (row.partition(":") for row in lines)}


def mkl_cpu_type(cpu: Mapping[str, str]) -> str | None:
    """The fastest kernels that Paddle's MKL can run on an AMD core, where it picks slow ones."""
    if cpu.get("vendor_id") != "AuthenticAMD":
        return None
    flags = set(cpu.get("flags", "").split())
    if flags >= {"avx512f", "avx512cd", "avx512bw", "avx512dq", "avx512vl"}:
        return "7"
    return "5" if flags >= {"avx2", "fma"} else None


def prepare_environment() -> None:
    """Set the variables that Paddle's libraries read as they load."""
    os.environ.setdefault("OMP_NUM_THREADS", str(thread_count()))
    if cpu_type := mkl_cpu_type(cpu_info()):
        os.environ.setdefault("MKL_DEBUG_CPU_TYPE", cpu_type)


@functools.cache
def start() -> None:
    """Load Paddle without its banners, and tune it if there is no GPU."""
    quiet = contextlib.redirect_stderr(io.StringIO())
    with _uninterrupted(), warnings.catch_warnings(), quiet, _uncollected():
        warnings.simplefilter("ignore")
        import paddle
    if not on_gpu():
        paddle.base.core.set_num_threads(thread_count())
        _keep_freed_memory()


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put Ctrl-C off until the end: Paddle's import would turn it into an ImportError."""
    caught: list[int] = []
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            usual = signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
            stack.callback(signal.signal, signal.SIGINT, usual)
        yield
    if caught:
        signal.raise_signal(signal.SIGINT)


@contextlib.contextmanager
def _uncollected() -> Iterator[None]:
    """Modules live as long as the process, so no collection need visit them, now or later."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()


def on_gpu() -> bool:
    import paddle

    return paddle.get_device().startswith("gpu")


@functools.cache
def dense_form() -> bool:
    """Whether to run padded batches through Paddle's own operators, as a GPU always does."""
    return on_gpu() or os.environ.get("DIALOGUE_DENSE") == "1"


def peak_memory_mib() -> float:
    """The most main memory that this process has held."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**20


def _keep_freed_memory() -> None:
    """Stop glibc from returning each large tensor to the kernel, only to fault it in again."""
    chosen = any(name.startswith(("MALLOC_", "GLIBC_TUNABLES")) for name in os.environ)
    if platform.libc_ver()[0] == "glibc" and not chosen:
        trim_threshold, mmap_max = -1, -4
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 2**31 - 1)
        libc.mallopt(mmap_max, 0)
