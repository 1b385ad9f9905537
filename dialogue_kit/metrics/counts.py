"""Each dialogue's share of every score, from which to resample it without the replies."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from dialogue_kit.metrics.bootstrap import Statistic, dialogue_starts, ratio
from dialogue_kit.metrics.goals import due_target, goal_hits, mentions
from dialogue_kit.metrics.knowledge import gold_knowledge
from dialogue_kit.metrics.protocols import (
    characters,
    clipped_matches,
    f1_unit,
    ngrams,
    overlap_counts,
    plato_tokens,
    sentence_bleu,
)
from dialogue_kit.records import Goal, Sample


def sample_counts(
    replies: Sequence[str], samples: Sequence[Sample], protocol: str
) -> dict[str, np.ndarray]:
    """[samples, 2] for each ratio: its two parts, which are 0 where it does not apply."""
    texts, objects, successes = [], [], []
    for reply, sample in zip(replies, samples, strict=True):
        assert sample.reference
        texts.append(sample.reference.text)
        objects.append(gold_knowledge(sample.reference, sample.background.knowledge))
        target = due_target(sample)
        successes.append((mentions(reply, target), 1) if target else (0, 0))
    unit = f1_unit(protocol, texts)
    knowledge = overlap_counts(replies, objects, unit)
    knowledge[[not text for text in objects]] = 0
    return {
        "f1": overlap_counts(replies, texts, unit),
        "knowledge_f1": knowledge,
        "target_success": np.array(successes, dtype=np.int64),
    }


def dialogue_counts(
    replies: Sequence[str],
    samples: Sequence[Sample],
    protocol: str,
    goals: Iterable[Goal | None] | None = None,
) -> dict[str, np.ndarray]:
    """[dialogues, kinds] for each measure that applies. Under `lic` there is no BLEU.

    goals: what a planner chose for each sample.
    """
    references = [sample.reference.text for sample in samples if sample.reference]
    pairs = list(zip(replies, references, strict=True))
    counts = sample_counts(replies, samples, protocol)
    if protocol == "plato":
        bleu = np.array([sentence_bleu(*map(plato_tokens, pair)) for pair in pairs])
        for order in (1, 2):
            counts[f"bleu{order}"] = np.column_stack([bleu[:, order - 1], np.ones(len(pairs))])
    elif protocol == "lin2021":
        matches = np.array([_bleu_counts(*map(characters, pair)) for pair in pairs])
        counts |= {"bleu1": matches[:, :3], "bleu2": matches}
    if goals is not None:
        counts |= goal_hits(goals, samples)
    starts = dialogue_starts(samples)
    return {name: np.add.reduceat(each, starts) for name, each in counts.items() if each.any()}


def goal_type_counts(
    replies: Sequence[str], samples: Sequence[Sample], protocol: str
) -> dict[str, np.ndarray]:
    """For each goal type, [dialogues that have it, 3]: the two parts of F1, and the turns."""
    texts, turns = [], defaultdict(list)
    for at, reference in enumerate(sample.reference for sample in samples if sample.reference):
        texts.append(reference.text)
        if reference.goal and reference.goal.type:
            turns[reference.goal.type].append(at)
    overlap = overlap_counts(replies, texts, f1_unit(protocol, texts))
    counts = np.column_stack([overlap, np.ones(len(texts), int)])
    starts, by_type = np.array(dialogue_starts(samples)), {}
    for name, own in turns.items():
        _, firsts = np.unique(starts.searchsorted(own, side="right"), return_index=True)
        by_type[name] = np.add.reduceat(counts[own], firsts)
    return by_type


def statistic(measure: str, protocol: str) -> Statistic:
    """What turns a measure's summed counts into its score."""
    if measure.startswith("bleu") and protocol != "plato":
        return partial(_corpus_bleu, orders=int(measure[-1]))
    return ratio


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
