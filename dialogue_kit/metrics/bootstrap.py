"""Intervals and paired tests for any score that is a function of summed counts.

`counts` is [dialogues, kinds]: turns of a dialogue are not independent, so they move together.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from dialogue_kit.metrics.protocols import (
    characters,
    clipped_matches,
    ngrams,
    overlap_counts,
    plato_tokens,
    sentence_bleu,
)
from dialogue_kit.records import Background, Sample

# From sums of counts, [..., kinds], to scores, [...].
Statistic = Callable[[np.ndarray], np.ndarray]

_RESAMPLES = 2000
_DRAWS_AT_ONCE = 1_000_000


def ratio(sums: np.ndarray) -> np.ndarray:
    return sums[..., 0] / np.maximum(sums[..., 1], 1)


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
        sums.append(np.column_stack([kind[rows].sum(axis=1) for kind in counts.T]))
    return np.concatenate(sums)


def _percentile_interval(scores: np.ndarray) -> list[float]:
    return np.quantile(scores, [0.025, 0.975]).tolist()


def dialogue_starts(samples: Sequence[Sample]) -> list[int]:
    """The index of each dialogue's first sample."""
    return [
        index
        for index, sample in enumerate(samples)
        if not index or not _continues(sample, samples[index - 1])
    ]


def _continues(sample: Sample, previous: Sample) -> bool:
    # A background alone does not tell: in chit-chat, every dialogue has the same empty one.
    return sample.background == previous.background and (
        sample.background != Background() or len(sample.history) > len(previous.history)
    )


def dialogue_counts(
    replies: Sequence[str], samples: Sequence[Sample], protocol: str
) -> dict[str, np.ndarray]:
    """Each dialogue's share of F1 and BLEU, from which to resample them without the replies.

    Returns [dialogues, kinds] for each measure. Under `lic` there is only F1.
    """
    references = [sample.reference.text for sample in samples if sample.reference]
    pairs = list(zip(replies, references, strict=True))
    counts = {"f1": overlap_counts(replies, references)}
    if protocol == "plato":
        bleu = np.array([sentence_bleu(*map(plato_tokens, pair)) for pair in pairs])
        for order in (1, 2):
            counts[f"bleu{order}"] = np.column_stack([bleu[:, order - 1], np.ones(len(pairs))])
    elif protocol == "lin2021":
        matches = np.array([_bleu_counts(*map(characters, pair)) for pair in pairs])
        counts |= {"bleu1": matches[:, :3], "bleu2": matches}
    starts = dialogue_starts(samples)
    return {measure: np.add.reduceat(each, starts) for measure, each in counts.items()}


def statistic(measure: str, protocol: str) -> Statistic:
    """What turns a measure's summed counts into its score."""
    if measure == "f1" or protocol == "plato":
        return ratio
    return partial(_corpus_bleu, orders=int(measure[-1]))


def _bleu_counts(reply: list[str], reference: list[str]) -> list[int]:
    """The reference's length; then, for unigrams and bigrams, those matched and those written."""
    counts = [len(reference)]
    for order in (1, 2):
        written = list(ngrams(reply, order))
        counts += [clipped_matches(written, ngrams(reference, order)), len(written)]
    return counts


def _corpus_bleu(sums: np.ndarray, orders: int) -> np.ndarray:
    precisions = sums[..., 1::2] / np.maximum(sums[..., 2::2], 1)
    penalty = np.exp(np.minimum(0, 1 - sums[..., 0] / np.maximum(sums[..., 2], 1)))
    return penalty * precisions.prod(axis=-1) ** (1 / orders)
