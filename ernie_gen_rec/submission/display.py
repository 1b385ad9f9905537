"""A check's result, for a person to read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from dialogue_kit.console import printable
from ernie_gen_rec.submission.estimate import MEASURES

_HEADINGS = ("Score", "F1", "BLEU-1", "BLEU-2", "DIST-1", "DIST-2")


def readable(result: dict[str, Any]) -> str:
    name, errors, doubts = printable(result["file"]), result["errors"], result["doubts"]
    verdict = "valid" if result["valid"] else "NOT valid"
    return "\n".join(
        [
            *(_table(result["estimate"]) if result["estimate"] else ()),
            *_findings(name, "error", errors),
            *_findings(name, "doubt", doubts),
            f"{name} is {verdict}. Lines: {result['lines']:,}. Errors: {len(errors):,}."
            f" Doubts: {len(doubts):,}.",
        ]
    )


def _findings(name: str, level: str, findings: Sequence[dict[str, Any]]) -> Iterator[str]:
    """One row for each fault, naming every line that has it."""
    lines = defaultdict(list)
    for finding in findings:
        lines[finding["message"]].append(finding["line"])
    for message, numbers in lines.items():
        place = name if numbers[0] is None else f"{name}:{','.join(_ranges(numbers))}"
        yield f"{place}: {level}: {message}"


def _ranges(numbers: Sequence[int]) -> Iterator[str]:
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in run)
        yield f"{first}-{rest[-1]}" if rest else str(first)


def _table(estimate: dict[str, Any]) -> Iterator[str]:
    yield f"{'':<10}{'Samples':>8}" + "".join(f"{heading:>8}" for heading in _HEADINGS)
    for name, row in estimate.items():
        if name != "note":
            scores = "".join(f"{row[measure]:>8.4f}" for measure in MEASURES)
            yield f"{name:<10}{row.get('samples', ''):>8}{scores}"
    yield f"{estimate['note']}\n"
