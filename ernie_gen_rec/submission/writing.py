"""From trained runs and the test files to a checked submission."""

import hashlib
import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from dialogue_kit import __version__
from dialogue_kit.console import say
from dialogue_kit.files import sha256
from dialogue_kit.prediction import (
    CHUNK_SAMPLES,
    Answered,
    Chunk,
    Loader,
    answer_chunks,
    by_conversation,
    cut_into_chunks,
    process_count,
)
from dialogue_kit.reports import recording
from dialogue_kit.resuming import kept_progress
from dialogue_kit.runs import Run
from ernie_gen_rec import PACKAGE
from ernie_gen_rec.loading import load_responder
from ernie_gen_rec.settings import Recipe
from ernie_gen_rec.submission.checking import check
from ernie_gen_rec.submission.contest import SUBTASKS, Tests, read_tests
from ernie_gen_rec.submission.lines import FALLBACK, tidied
from ernie_gen_rec.submission.outputs import Outputs
from ernie_gen_rec.submission.words import cut_into_words

_REPORT_SECONDS = 20
# What our commands and scripts write beside a run's own files.
_PRODUCTS = ("*.txt", "*.zip", "*.log", "*.progress", "scores.json", "submission*.json", "selfplay")


def submit(
    runs: Mapping[str, Path],
    files: Mapping[str, Path],
    out: Path,
    overrides: Sequence[str] = (),
    *,
    zipped: bool = False,
    overwrite: bool = False,
    processes: int | None = None,
) -> dict[str, Any]:
    """Write and check a submission. `runs` and `files` have an entry for each sub-task."""
    started = time.monotonic()
    outputs = Outputs(out, zipped=zipped)
    for folder in dict.fromkeys(runs.values()):
        Run(folder).trained_recipe(PACKAGE, Recipe, overrides)
        if not Run(folder).summary.exists():
            say(f"{folder} has not finished training; its best weights so far are used")
    tests = read_tests(files)
    run_files = {folder: _reply_files(folder) for folder in runs.values()}
    outputs.refuse_inside(runs.values())
    outputs.refuse_among([*files.values(), *chain.from_iterable(run_files.values())])
    sheet = _Sheet(tests, outputs)
    if not overwrite:
        outputs.protect_earlier(len(sheet.lines))

    chunks = list(_chunks(tests, runs, overrides))
    job = _job(runs, run_files, files, overrides, chunks)
    with kept_progress(outputs.progress, job) as progress:
        for chunk in chunks:
            if chunk.indexes[0] in progress.replies:
                sheet.fill(chunk, progress.replies[chunk.indexes[0]])
        resumed = sheet.filled
        left = [chunk for chunk in chunks if chunk.indexes[0] not in progress.replies]
        processes = process_count(processes, len(left))
        say(
            f"Predicting {len(sheet.lines) - resumed:,} replies. Processes: {processes}."
            + (f" Resumed after {resumed:,}." if resumed else " The same command resumes.")
        )
        with closing(answer_chunks(left, processes)) as answers:
            for chunk, replies in _reported(answers, resumed, len(sheet.lines)):
                sheet.fill(chunk, replies)
                progress.add(chunk.indexes[0], replies)
        outputs.write(sheet.lines)

    if sheet.fallbacks:
        say(f"Empty replies, each replaced by {FALLBACK!r}: {len(sheet.fallbacks):,}")
    return check(outputs.text, tests) | {
        "zip": str(outputs.zip) if outputs.zip else None,
        "fallbacks": len(sheet.fallbacks),
        "fallback_lines": sorted(sheet.fallbacks),
        "resumed": resumed,
        "processes": processes,
        "seconds": round(time.monotonic() - started, 1),
    }


class _Sheet:
    """The submission's lines, filled in as chunks are finished."""

    def __init__(self, tests: Tests, outputs: Outputs) -> None:
        self._subtasks = [subtask for subtask, samples in tests.items() for _ in samples]
        self.lines = [""] * len(self._subtasks)
        self.filled = 0
        self.fallbacks: list[int] = []
        self._outputs = outputs

    def fill(self, chunk: Chunk, replies: Sequence[str]) -> None:
        for at, sample, text in zip(
            chunk.indexes, chunk.samples, map(tidied, replies), strict=True
        ):
            self.lines[at] = cut_into_words(text or FALLBACK, sample, self._subtasks[at])
            self._outputs.confirm(at, [self.lines[at]])
            if not text:
                self.fallbacks.append(at + 1)
        self.filled += len(replies)


def _chunks(tests: Tests, runs: Mapping[str, Path], overrides: Sequence[str]) -> Iterator[Chunk]:
    start = 0
    for subtask, samples in tests.items():
        loader = Loader(load_responder, runs[subtask], tuple(overrides))
        questions = by_conversation((replace(one, reference=None) for one in samples), start)
        yield from cut_into_chunks(loader, questions, repeat(CHUNK_SAMPLES))
        start += len(samples)


def _reply_files(folder: Path) -> list[Path]:
    """A run's files, but for those that are known to have no bearing on its replies."""
    run = Run(folder)
    idle = {run.state, run.log, run.summary, run.visualdl, run.folder / recording.FOLDER}
    idle.update(path for pattern in _PRODUCTS for path in run.folder.glob(pattern))
    found = []
    for parent, folders, names in os.walk(run.folder, followlinks=True):
        folders[:] = [name for name in folders if Path(parent, name) not in idle]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(path for path in found if path not in idle and path.is_file())


def _job(
    runs: Mapping[str, Path],
    run_files: Mapping[Path, Sequence[Path]],
    files: Mapping[str, Path],
    overrides: Sequence[str],
    chunks: Sequence[Chunk],
) -> str:
    """A hash of all that the replies depend on. Moving a run or a test file does not change it."""
    contents = {
        folder: {str(path.relative_to(folder)): sha256(path) for path in paths}
        for folder, paths in run_files.items()
    }
    inputs = [(sha256(files[subtask]), contents[runs[subtask]]) for subtask in SUBTASKS]
    job = [__version__, [chunk.indexes for chunk in chunks], list(overrides), inputs]
    return hashlib.sha256(json.dumps(job).encode()).hexdigest()


def _reported(answers: Answered, resumed: int, total: int) -> Answered:
    started = reported = time.monotonic()
    done = resumed
    for chunk, replies in answers:
        yield chunk, replies
        done += len(replies)
        if (now := time.monotonic()) - reported > _REPORT_SECONDS:
            left = timedelta(seconds=round((now - started) * (total - done) / (done - resumed)))
            say(f"{done:,} of {total:,} replies ({left} left)")
            reported = now
