"""Everything that is reported about the replies to a corpus's samples."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dialogue_kit.errors import InputError
from dialogue_kit.metrics.f1 import f1_interval, overlap_counts, pooled_f1
from dialogue_kit.metrics.invention import Evidence, input_texts
from dialogue_kit.metrics.knowledge import knowledge_said
from dialogue_kit.metrics.protocols import score
from dialogue_kit.metrics.repeats import stutters
from dialogue_kit.records import Background, Sample, Turn


def evaluate_replies(
    replies: Sequence[str], samples: Sequence[Sample], protocol: str = "lin2021"
) -> dict[str, Any]:
    """The protocol's scores, an interval for F1, and measures of what F1 misses."""
    references = [sample.reference for sample in samples if sample.reference is not None]
    if missing := len(samples) - len(references):
        raise InputError(f"{missing} of {len(samples)} samples have no reference to score against")
    texts = [reference.text for reference in references]
    scores = score(replies, texts, protocol)
    by_dialogue = np.add.reduceat(overlap_counts(replies, texts), dialogue_starts(samples))
    return {
        "samples": len(samples),
        "f1": scores.pop("f1"),
        "f1_interval": f1_interval(by_dialogue),
        **_knowledge_scores(replies, references, samples),
        **_fault_shares(replies, texts, samples),
        **scores,
    }


def dialogue_starts(samples: Sequence[Sample]) -> list[int]:
    """Turns of a dialogue are not independent, so the bootstrap draws them together."""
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


def _knowledge_scores(
    replies: Sequence[str], references: Sequence[Turn], samples: Sequence[Sample]
) -> dict[str, float]:
    objects = [
        knowledge_said(reference, sample.background.knowledge)
        for reference, sample in zip(references, samples, strict=True)
    ]
    counts = overlap_counts(replies, objects)[[bool(text) for text in objects]]
    return {"knowledge_f1": pooled_f1(counts), "knowledge_samples": len(counts)}


def _fault_shares(
    replies: Sequence[str], references: Sequence[str], samples: Sequence[Sample]
) -> dict[str, float]:
    counts = dict.fromkeys(("invented", "reference_invented", "stutter", "reference_stutter"), 0)
    for reply, reference, sample in zip(replies, references, samples, strict=True):
        sources = input_texts(sample)
        evidence = Evidence(sources)
        for prefix, text in (("", reply), ("reference_", reference)):
            counts[f"{prefix}invented"] += bool(evidence.invented_items(text))
            counts[f"{prefix}stutter"] += stutters(text, sources)
    return {name: count / len(samples) for name, count in counts.items()}
