"""Each dialogue's share of F1 and BLEU, from which they can be resampled without the replies."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from dialogue_kit.metrics.bootstrap import Statistic, ratio
from dialogue_kit.metrics.evaluation import dialogue_starts
from dialogue_kit.metrics.f1 import characters, overlap_counts
from dialogue_kit.metrics.ngrams import clipped_matches, ngrams
from dialogue_kit.metrics.plato import plato_tokens, sentence_bleu
from dialogue_kit.records import Sample


def dialogue_counts(
    replies: Sequence[str], samples: Sequence[Sample], protocol: str
) -> dict[str, np.ndarray]:
    """For each measure, [dialogues, kinds]. Under `lic` there is only F1."""
    references = [sample.reference.text for sample in samples if sample.reference]
    pairs = list(zip(replies, references, strict=True))
    counts = {"f1": overlap_counts(replies, references)}
    if protocol == "plato":
        bleu = np.array([sentence_bleu(*map(plato_tokens, pair)) for pair in pairs])
        for order in (1, 2):
            counts[f"bleu{order}"] = np.column_stack([bleu[:, order - 1], np.ones(len(pairs))])
    elif protocol == "lin2021":
        matches = np.array([_matches(*map(characters, pair)) for pair in pairs])
        counts |= {"bleu1": matches[:, :3], "bleu2": matches}
    starts = dialogue_starts(samples)
    return {measure: np.add.reduceat(each, starts) for measure, each in counts.items()}


def statistic(measure: str, protocol: str) -> Statistic:
    """What turns a measure's summed counts into its score."""
    if measure == "f1" or protocol == "plato":
        return ratio
    return partial(_corpus_bleu, orders=int(measure[-1]))


def _matches(reply: list[str], reference: list[str]) -> list[int]:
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
