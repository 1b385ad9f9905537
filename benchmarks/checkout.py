"""Timing a checkout from outside, in new processes, through its documented interface alone."""

import json
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

# Each figure by its unit. The first is the one that checkouts are compared by.
Figures = dict[str, float]

_TIME_STEPS = """
import json, re, sys, time
from pathlib import Path
for source in json.loads(sys.argv[2]):
    exec(source)
    # `getrusage` would count the memory of the process that started this one.
    peak = int(re.search("VmHWM:(.*)kB", Path("/proc/self/status").read_text())[1]) / 1024
    with open(sys.argv[1], "a") as marks:
        print(time.monotonic(), peak, file=marks)
"""


class FailedError(Exception):
    """A checkout's last words."""


def command(package: str, *words: object) -> str:
    """A command, as a step for `Checkout.time_steps`."""
    return f"from {package}.cli import main; main({list(map(str, words))!r})"


class Checkout:
    """It has its own copies of the runs and the graph, which commands may write to."""

    def __init__(
        self,
        root: Path,
        scratch: Path,
        runs: dict[str, Path],
        triples: Path,
        environment: dict[str, str],
    ) -> None:
        self._environment = environment | {"PYTHONPATH": str(root)}
        self.root, self.scratch, self._triples, self._numbers = root, scratch, triples, count()
        self.runs = {name: shutil.copytree(run, scratch / name) for name, run in runs.items()}

    @cached_property
    def graph(self) -> Path:
        path = self.new_path()
        self.time_steps([command("pk_chat", "graph", "import", self._triples, "--graph", path)])
        return path

    def new_path(self) -> Path:
        return self.scratch / f"output{next(self._numbers)}"

    @contextmanager
    def start(self, *words: object, **streams: Any) -> Iterator[subprocess.Popen]:
        """Python with these arguments, until the block ends."""
        process = subprocess.Popen(
            [sys.executable, *map(str, words)],
            cwd=self.scratch,
            env=self._environment,
            encoding="utf-8",
            **{"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, **streams},
        )
        with process:
            try:
                yield process
            finally:
                process.kill()

    def time_steps(self, steps: Sequence[str]) -> list[tuple[float, float]]:
        """Each step's seconds and the peak MiB so far. The first includes starting Python."""
        marks, started = self.new_path(), time.monotonic()
        with self.start("-c", _TIME_STEPS, marks, json.dumps(steps), stderr=subprocess.PIPE) as run:
            _, errors = run.communicate()
        if run.returncode:
            raise FailedError(errors)
        lines = marks.read_text().splitlines()
        times, peaks = zip(*(map(float, line.split()) for line in lines), strict=True)
        seconds = (end - start for start, end in zip((started, *times), times, strict=False))
        return list(zip(seconds, peaks, strict=True))

    def time_refusal(self, package: str, *words: object) -> float:
        started = time.monotonic()
        with self.start("-m", package, *words, stderr=subprocess.PIPE) as process:
            _, errors = process.communicate()
        if not process.returncode or "Traceback" in errors:
            raise FailedError(f"{errors}\n{package} {words[0]} did not refuse its arguments")
        return time.monotonic() - started

    def time_replies(
        self, package: str, words: Sequence[object], said: Sequence[str]
    ) -> list[float]:
        """The seconds of each reply of `chat`. The first counts from the start of Python."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        seconds, last = [], time.monotonic()
        with self.start("-m", package, "chat", *words, "--json", **pipes) as process:
            for utterance in said:
                print(utterance, file=process.stdin, flush=True)
                if '"reply"' not in process.stdout.readline():
                    raise FailedError(process.communicate()[1])
                seconds.append(time.monotonic() - last)
                last += seconds[-1]
        return seconds

    @contextmanager
    def serve(self, package: str, *words: object) -> Iterator[list[str]]:
        """The addresses that `serve` announces, as HOST:PORT, with that of HTTP first."""
        log = self.new_path()
        with (
            log.open("w") as errors,
            self.start("-m", package, "serve", *words, "--port", 0, stderr=errors) as process,
        ):
            while "Ctrl-C" not in (said := log.read_text()):
                if process.poll() is not None:
                    raise FailedError(log.read_text())
                time.sleep(0.02)
            yield list(dict.fromkeys(re.findall(r"127\.0\.0\.1:\d+", said)))
