"""Telling, without references, whether a submission has its sub-tasks in the contest's order."""

from collections.abc import Sequence
from itertools import pairwise, permutations
from statistics import fmean

from dialogue_kit.metrics import input_texts
from dialogue_kit.records import Sample
from ernie_gen_rec.submission.contest import Tests, by_subtask

_PROBES = 200
# How much more of its wording a reply must share with its input, in the mean over sub-tasks.
_MARGIN = 0.04


def likelier_order(lines: list[str], tests: Tests) -> tuple[str, ...] | None:
    """Another order of the sub-tasks, if under it the replies plainly fit their inputs better."""
    probes = {subtask: _probes(samples) for subtask, samples in tests.items()}

    def fit(order: Sequence[str]) -> float:
        parts = by_subtask(lines, {subtask: tests[subtask] for subtask in order})
        return fmean(
            fmean(_share_found(parts[subtask][at], text) for at, text in probes[subtask].items())
            for subtask in tests
        )

    best = max(permutations(tests), key=fit)
    return best if fit(best) > fit(tuple(tests)) + _MARGIN else None


def _probes(samples: Sequence[Sample]) -> dict[int, str]:
    """The input of some evenly spread samples, by their index."""
    spread = range(0, len(samples), max(1, len(samples) // _PROBES))
    return {at: "".join("".join(input_texts(samples[at])).split()) for at in spread}


def _share_found(line: str, text: str) -> float:
    pairs = set(map("".join, pairwise("".join(line.split()))))
    return sum(pair in text for pair in pairs) / max(len(pairs), 1)
