"""The contest's three sub-tasks, and their test files."""

from collections.abc import Mapping
from pathlib import Path

from dialogue_kit.corpora import read_dialogues, read_records
from dialogue_kit.errors import InputError
from dialogue_kit.records import Sample

# In the order of a submission. Each is also the name of its corpus format and of its option.
SUBTASKS = ("duconv", "durecdial", "persona")

Tests = dict[str, list[Sample]]


def read_tests(files: Mapping[str, Path]) -> Tests:
    """Each sub-task's samples, in the order of a submission."""
    for subtask in SUBTASKS:
        _check_format(subtask, files[subtask])
    return {subtask: _read_test(subtask, files[subtask]) for subtask in SUBTASKS}


def by_subtask(lines: list[str], tests: Tests) -> dict[str, list[str]]:
    """A submission's lines, shared out in the order of `tests`."""
    parts, start = {}, 0
    for subtask, samples in tests.items():
        parts[subtask] = lines[start : start + len(samples)]
        start += len(samples)
    return parts


def _check_format(subtask: str, path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"--{subtask}: {path} is not a regular file")
    found, _ = next(read_records(path))
    # With nothing but a profile and a history, a persona sample is also in the plain form.
    if found != subtask and (subtask, found) != ("persona", "plain"):
        advice = f"give it to --{found}" if found in SUBTASKS else "give the contest's test file"
        raise InputError(f"--{subtask}: {path} is in the {found} format; {advice}")


def _read_test(subtask: str, path: Path) -> list[Sample]:
    samples: list[Sample] = []
    for dialogue in read_dialogues(path):
        if not dialogue.is_request:
            raise InputError(
                f"--{subtask}: {path} holds whole dialogues, as a training file does;"
                " a test file has one sample a line, each with a 'history'"
            )
        samples += dialogue.samples()
    return samples
