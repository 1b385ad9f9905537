"""Everything that is reported about a set of replies, given in memory or in a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dialogue_kit.console import say
from dialogue_kit.errors import InputError
from dialogue_kit.metrics.bootstrap import dialogue_starts, interval
from dialogue_kit.metrics.counts import sample_counts
from dialogue_kit.metrics.files import read_pairs
from dialogue_kit.metrics.knowledge import Evidence, input_texts
from dialogue_kit.metrics.protocols import is_chinese, pooled_f1, score
from dialogue_kit.metrics.repeats import stutters
from dialogue_kit.records import Sample


def evaluate_replies(
    replies: Sequence[str], samples: Sequence[Sample], protocol: str = "lin2021"
) -> dict[str, Any]:
    """The protocol's scores, an interval for F1, and measures of what F1 misses."""
    texts = [sample.reference.text for sample in samples if sample.reference is not None]
    if missing := len(samples) - len(texts):
        raise InputError(f"{missing} of {len(samples)} samples have no reference to score against")
    scores, counts = score(replies, texts, protocol), sample_counts(replies, samples, protocol)
    successes, targets = counts["target_success"].sum(axis=0).tolist()
    return {
        "samples": len(samples),
        "f1": scores.pop("f1"),
        "f1_interval": interval(np.add.reduceat(counts["f1"], dialogue_starts(samples))),
        "knowledge_f1": pooled_f1(counts["knowledge_f1"]),
        "knowledge_samples": int(np.count_nonzero(counts["knowledge_f1"][:, 1])),
        **({"target_success": successes / targets, "target_samples": targets} if targets else {}),
        **_error_rates(replies, texts, samples),
        **scores,
    }


def score_files(hypotheses: Path, references: Path | None, protocol: str) -> dict[str, Any]:
    replies, texts, samples = read_pairs(hypotheses, references)
    if protocol == "lic" and not is_chinese(texts):
        say("lic's F1 counts letters, which unrelated sentences share; plato's counts words")
    if samples:
        return evaluate_replies(replies, samples, protocol)
    return score(replies, texts, protocol)


def _error_rates(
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
