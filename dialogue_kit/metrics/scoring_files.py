"""Scoring a file of replies against plain references or a corpus."""

from pathlib import Path
from typing import Any

from dialogue_kit.console import say
from dialogue_kit.corpora import read_dialogues
from dialogue_kit.corpora.markers import split_marker
from dialogue_kit.corpora.text_formats import JSON_RECORD, OPENING_LINES, is_text_corpus
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines
from dialogue_kit.metrics.evaluation import evaluate_replies
from dialogue_kit.metrics.protocols import score


def score_files(hypotheses: Path, references: Path, protocol: str) -> dict[str, Any]:
    reply_lines, reference_lines = _lines(hypotheses), _lines(references)
    if _is_corpus(reply_lines):
        raise InputError(
            f"{hypotheses} holds JSON or a corpus; give the replies first, as text, one a line"
        )
    if _is_corpus(reference_lines):
        samples = [sample for each in read_dialogues(references) for sample in each.samples()]
        replies = _replies(reply_lines, len(samples), hypotheses, references)
        return evaluate_replies(replies, samples, protocol)
    texts = [_without_marker(line) for line in _trimmed(reference_lines, 0)]
    scores = score(_replies(reply_lines, len(texts), hypotheses, references), texts, protocol)
    if all("\t" in text for text in texts):
        say(
            f"Each line of {references} was scored whole, tabs included. If it is in PLATO's "
            "form, add a header line that names its columns, such as history<TAB>reply."
        )
    return scores


def read_replies(path: Path, count: int, references: Path) -> list[str]:
    """The `count` replies that a file must hold to be scored against `references`."""
    return _replies(_lines(path), count, path, references)


def _lines(path: Path) -> list[str]:
    return [line for _, line in read_lines(path)]


def _is_corpus(lines: list[str]) -> bool:
    """Judged loosely, so that a damaged corpus is reported and not scored as text."""
    filled = [line for line in lines if line.strip()]
    after_title = filled[min(len(filled) // 2, OPENING_LINES) :]
    is_titled_json = len(after_title) > 1 and all(map(JSON_RECORD.match, after_title))
    return bool(JSON_RECORD.match("".join(filled))) or is_titled_json or is_text_corpus(lines)


def _replies(lines: list[str], count: int, hypotheses: Path, references: Path) -> list[str]:
    # Blank lines are empty replies as far as the references go, and an editor's beyond that.
    lines = _trimmed(lines, count)
    if len(lines) != count:
        raise InputError(
            f"{hypotheses} has {len(lines)} replies but {references} has {count} references"
        )
    return [_without_marker(line) for line in lines]


def _trimmed(lines: list[str], minimum: int) -> list[str]:
    end = len(lines)
    while end > minimum and not lines[end - 1].strip():
        end -= 1
    return lines[:end]


def _without_marker(line: str) -> str:
    try:
        return split_marker(line.strip(), "the line")[1]
    except InputError:
        # A marker alone is a fault in a corpus, but here it is an empty reply.
        return ""
