"""Character F1, for one pair and pooled over many, with its bootstrap interval."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from dialogue_kit.metrics.bootstrap import interval


def characters(text: str) -> list[str]:
    return list("".join(unicodedata.normalize("NFC", text).split()))


def character_f1(a: str, b: str) -> float:
    """F1 between the characters of two texts, ignoring spaces. Two empty texts score 0."""
    matched, total = _overlap(a, b)
    return matched / max(total, 1)


def overlap_counts(hypotheses: Sequence[str], references: Sequence[str]) -> np.ndarray:
    """[pairs, 2]: the characters of each pair, both sides together, that match, and in all."""
    counts = [_overlap(*pair) for pair in zip(hypotheses, references, strict=True)]
    return np.array(counts, dtype=np.int64).reshape(-1, 2)


def pooled_f1(counts: np.ndarray) -> float:
    """Micro-averaged F1 from `overlap_counts`."""
    matched, total = counts.sum(axis=0)
    return float(matched / max(total, 1))


def f1_interval(counts: np.ndarray) -> list[float]:
    """The 95% percentile bootstrap interval of `pooled_f1`, resampling the rows of `counts`."""
    return interval(counts)


def _overlap(a: str, b: str) -> tuple[int, int]:
    left, right = Counter(characters(a)), Counter(characters(b))
    return 2 * (left & right).total(), left.total() + right.total()
