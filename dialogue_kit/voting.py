"""Choosing one of several replies by mutual F1 (Lin et al., section 3.2)."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Candidate(NamedTuple):
    text: str
    score: float
    # How many samples gave this text.
    votes: int = 1
    # The model's loss on its own text, in nats a token.
    surprise: float = 0.0


def mutual_f1(candidates: Sequence[Candidate]) -> np.ndarray:
    """Each candidate's mean character F1 against all the others."""
    counters = [Counter("".join(candidate.text.split())) for candidate in candidates]
    alphabet = sorted(set().union(*counters))
    counts = np.array([[counter[character] for character in alphabet] for counter in counters])
    shared = np.array([np.minimum(one, counts).sum(axis=1) for one in counts])
    lengths = counts.sum(axis=1)
    f1 = 2 * shared / np.maximum(lengths[:, None] + lengths, 1)
    votes = np.array([candidate.votes for candidate in candidates])
    return (f1 @ votes - f1.diagonal()) / max(votes.sum() - 1, 1)


def ranked(candidates: Sequence[Candidate]) -> list[str]:
    """Best first. Two candidates always tie, so the model's score breaks ties."""
    agreement = mutual_f1(candidates).round(9)
    order = sorted(range(len(candidates)), key=lambda i: (-agreement[i], -candidates[i].score))
    return [candidates[index].text for index in order]
