"""An estimate of the leaderboard's score. docs/lic2021.md says what is inferred."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from dialogue_kit.metrics import score
from ernie_gen_rec.submission.contest import Tests, by_subtask

MEASURES = ("score", "f1", "bleu1", "bleu2", "dist1", "dist2")
NOTE = "An estimate: the contest's scorer is unpublished. Score is F1 + BLEU-1 + BLEU-2."


def estimate(lines: list[str], tests: Tests) -> dict[str, Any] | None:
    """Scores of each sub-task that has references; if all have, their `mean` and `pooled` too."""
    pairs = {
        subtask: [
            (line, sample.reference.text)
            for line, sample in zip(part, tests[subtask], strict=True)
            if sample.reference
        ]
        for subtask, part in by_subtask(lines, tests).items()
    }
    rows = {subtask: _scores(some) for subtask, some in pairs.items() if some}
    if not rows:
        return None
    if len(rows) == len(tests):
        rows["mean"] = {name: fmean(row[name] for row in rows.values()) for name in MEASURES}
        rows["pooled"] = _scores([pair for some in pairs.values() for pair in some])
    return {"note": NOTE, **rows}


def _scores(pairs: Sequence[tuple[str, str]]) -> dict[str, Any]:
    replies, references = zip(*pairs, strict=True)
    scores = score(replies, references, "lic")
    total = scores["f1"] + scores["bleu1"] + scores["bleu2"]
    return {"samples": len(pairs), "score": total, **scores}
