"""Intervals and paired tests for any score that is a function of summed counts.

`counts` is [dialogues, kinds]: turns of a dialogue are not independent, so they move together.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from dialogue_kit.records import Background, Sample

# From sums of counts, [..., kinds], to scores, [...].
Statistic = Callable[[np.ndarray], np.ndarray]

_RESAMPLES = 2000
_DRAWS_AT_ONCE = 1_000_000


def ratio(sums: np.ndarray) -> np.ndarray:
    return sums[..., 0] / np.maximum(sums[..., 1], 1)


def mean_over_runs(statistic: Statistic, kinds: int) -> Statistic:
    """For the counts of several runs, side by side: [..., runs * kinds]."""
    return lambda sums: statistic(sums.reshape(*sums.shape[:-1], -1, kinds)).mean(axis=-1)


def interval(counts: np.ndarray, statistic: Statistic = ratio) -> list[float]:
    """The 95% percentile bootstrap interval."""
    return _percentile_interval(statistic(_resample_sums(counts)))


def paired_test(
    first: np.ndarray, second: np.ndarray, statistic: Statistic = ratio
) -> dict[str, Any]:
    """First minus second, with its 95% interval and two-sided p over the same resamples."""
    resampled = statistic(_resample_sums(first)) - statistic(_resample_sums(second))
    beyond_zero = int(min((resampled <= 0).sum(), (resampled >= 0).sum()))
    return {
        "difference": float(statistic(first.sum(axis=0)) - statistic(second.sum(axis=0))),
        "interval": _percentile_interval(resampled),
        "p": min(1.0, 2 * (beyond_zero + 1) / (_RESAMPLES + 1)),
    }


def _resample_sums(counts: np.ndarray) -> np.ndarray:
    """[resamples, kinds]. The draws depend only on the number of dialogues, which pairs them."""
    generator = np.random.default_rng(0)
    step = max(1, _DRAWS_AT_ONCE // len(counts))
    sums = []
    for done in range(0, _RESAMPLES, step):
        rows = generator.integers(len(counts), size=(min(step, _RESAMPLES - done), len(counts)))
        rows += len(counts) * np.arange(len(rows))[:, None]
        times_drawn = np.bincount(rows.ravel(), minlength=rows.size).reshape(rows.shape)
        sums.append(times_drawn.astype(float) @ counts)
    return np.concatenate(sums)


def _percentile_interval(scores: np.ndarray) -> list[float]:
    return np.quantile(scores, [0.025, 0.975]).tolist()


def dialogue_starts(samples: Sequence[Sample]) -> list[int]:
    """The index of each dialogue's first sample."""
    pairs = enumerate(pairwise(samples), 1)
    starts = [index for index, (previous, sample) in pairs if not _continues(sample, previous)]
    return [0, *starts] if samples else []


def _continues(sample: Sample, previous: Sample) -> bool:
    # A background alone does not tell: in chit-chat, every dialogue has the same empty one.
    return sample.background == previous.background and (
        sample.background != Background() or len(sample.history) > len(previous.history)
    )
