"""Everything that is reported about a set of replies, given in memory or in a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dialogue_kit.console import say
from dialogue_kit.corpora import read_dialogues
from dialogue_kit.corpora.goals import split_marker
from dialogue_kit.corpora.text_formats import JSON_RECORD, OPENING_LINES, is_text_corpus
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines
from dialogue_kit.metrics.bootstrap import dialogue_starts, interval
from dialogue_kit.metrics.knowledge import Evidence, gold_knowledge, input_texts
from dialogue_kit.metrics.protocols import overlap_counts, pooled_f1, score
from dialogue_kit.metrics.repeats import stutters
from dialogue_kit.records import Sample, Turn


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
        "f1_interval": interval(by_dialogue),
        **_knowledge_scores(replies, references, samples),
        **_error_rates(replies, texts, samples),
        **scores,
    }


def _knowledge_scores(
    replies: Sequence[str], references: Sequence[Turn], samples: Sequence[Sample]
) -> dict[str, float]:
    objects = [
        gold_knowledge(reference, sample.background.knowledge)
        for reference, sample in zip(references, samples, strict=True)
    ]
    counts = overlap_counts(replies, objects)[[bool(text) for text in objects]]
    return {"knowledge_f1": pooled_f1(counts), "knowledge_samples": len(counts)}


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


def score_files(hypotheses: Path, references: Path, protocol: str) -> dict[str, Any]:
    reply_lines, reference_lines = _lines(hypotheses), _lines(references)
    if _is_corpus(reply_lines):
        raise InputError(
            f"{hypotheses} holds JSON or a corpus; give the replies first, as text, one a line"
        )
    if _is_corpus(reference_lines):
        samples = [sample for each in read_dialogues(references) for sample in each.samples()]
        replies = _parse_replies(reply_lines, len(samples), hypotheses, references)
        return evaluate_replies(replies, samples, protocol)
    texts = [_strip_marker(line) for line in _trim_blank_lines(reference_lines, 0)]
    scores = score(_parse_replies(reply_lines, len(texts), hypotheses, references), texts, protocol)
    if all("\t" in text for text in texts):
        say(
            f"Each line of {references} was scored whole, tabs included. If it is in PLATO's "
            "form, add a header line that names its columns, such as history<TAB>reply."
        )
    return scores


def read_replies(path: Path, count: int, references: Path) -> list[str]:
    """The `count` replies that a file must hold to be scored against `references`."""
    return _parse_replies(_lines(path), count, path, references)


def _lines(path: Path) -> list[str]:
    return [line for _, line in read_lines(path)]


def _is_corpus(lines: list[str]) -> bool:
    """Judged loosely, so that a damaged corpus is reported and not scored as text."""
    filled = [line for line in lines if line.strip()]
    after_title = filled[min(len(filled) // 2, OPENING_LINES) :]
    is_titled_json = len(after_title) > 1 and all(map(JSON_RECORD.match, after_title))
    return bool(JSON_RECORD.match("".join(filled))) or is_titled_json or is_text_corpus(lines)


def _parse_replies(lines: list[str], count: int, hypotheses: Path, references: Path) -> list[str]:
    # Blank lines are empty replies as far as the references go, and an editor's beyond that.
    lines = _trim_blank_lines(lines, count)
    if len(lines) != count:
        raise InputError(
            f"{hypotheses} has {len(lines)} replies but {references} has {count} references"
        )
    return [_strip_marker(line) for line in lines]


def _trim_blank_lines(lines: list[str], minimum: int) -> list[str]:
    end = len(lines)
    while end > minimum and not lines[end - 1].strip():
        end -= 1
    return lines[:end]


def _strip_marker(line: str) -> str:
    try:
        return split_marker(line.strip(), "the line")[1]
    except InputError:
        # A marker alone is a fault in a corpus, but here it is an empty reply.
        return ""
