"""Checking anyone's submission against the test files. It needs no model."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dialogue_kit.errors import InputError
from ernie_gen_rec.submission.archive import read_submission
from ernie_gen_rec.submission.contest import Tests
from ernie_gen_rec.submission.estimate import estimate
from ernie_gen_rec.submission.lines import CHARACTERS, UNSEGMENTED, Fault, faults_of
from ernie_gen_rec.submission.order import likelier_order

MAX_LINES = 200_000
# A line's number, or None for the whole file, and what is wrong there.
Finding = tuple[int | None, Fault]

_BLANK_END = Fault("blank_end", "blank, after the last reply; remove it", is_error=False)
# A shorter reply says little about how it was cut, and so do fewer replies.
_TELLING_CHARACTERS = 12
_TELLING_LINES = 3


def check(path: Path, tests: Tests) -> dict[str, Any]:
    """The file's `errors` and `doubts` by line, and an `estimate` where references exist."""
    text = read_submission(path)
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{path}: over {MAX_LINES:,} lines, too many for a submission")
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\n").split("\n")
    lines = lines if text else []
    counts = {subtask: len(samples) for subtask, samples in tests.items()}
    total, written = sum(counts.values()), len(lines)
    # Blank lines are empty replies as far as the samples go, and an editor's beyond that.
    while len(lines) > total and not lines[-1].strip():
        lines.pop()
    is_aligned = len(lines) == total

    findings = [*_encoding_findings(text), *_line_findings(lines, tests)]
    findings += ((number + 1, _BLANK_END) for number in range(len(lines), written))
    if not is_aligned:
        parts = " + ".join(f"{count:,} {subtask}" for subtask, count in counts.items())
        message = f"{len(lines):,} lines for {total:,} samples ({parts})"
        findings.insert(0, (None, Fault("count", message)))
    elif order := likelier_order(lines, tests):
        message = f"the order looks like {', '.join(order)}; it must be {', '.join(tests)}"
        findings.insert(0, (None, Fault("order", message, is_error=False)))

    errors = _listed(findings, is_error=True)
    # Our scorer would cut such replies into words, and so promise more than the contest's gives.
    can_score = is_aligned and all(error["kind"] != UNSEGMENTED.kind for error in errors)
    return {
        "file": str(path),
        "valid": not errors,
        "lines": len(lines),
        "samples": counts,
        "errors": errors,
        "doubts": _listed(findings, is_error=False),
        "estimate": estimate(lines, tests) if can_score else None,
    }


def _encoding_findings(text: str) -> Iterator[Finding]:
    if text.startswith("\ufeff"):
        yield 1, Fault("bom", "begins with a byte order mark; save it without one", is_error=False)
    fault = Fault("crlf", "ends in CRLF; the baselines write LF", is_error=False)
    for number, line in enumerate(text.split("\n")[:-1], 1):
        if line.endswith("\r"):
            yield number, fault


def _line_findings(lines: list[str], tests: Tests) -> Iterator[Finding]:
    start = 0
    for samples in tests.values():
        part = lines[start : start + len(samples)]
        faults = [list(faults_of(*pair)) for pair in zip(part, samples, strict=False)]
        habits = [each for each in (UNSEGMENTED, CHARACTERS) if _is_habit(each, part, faults)]
        for number, some in enumerate(faults, start + 1):
            for fault in some:
                yield number, fault._replace(is_error=True) if fault in habits else fault
        start += len(samples)
    for number, line in enumerate(lines[start:], start + 1):
        yield from ((number, fault) for fault in faults_of(line, None))


def _is_habit(fault: Fault, lines: list[str], faults: list[list[Fault]]) -> bool:
    """One oddly cut line may be meant. Most of a sub-task's lines cannot be."""
    telling = sum(len("".join(line.split())) >= _TELLING_CHARACTERS for line in lines)
    return sum(fault in some for some in faults) >= max(_TELLING_LINES, telling / 2)


def _listed(findings: list[Finding], *, is_error: bool) -> list[dict[str, Any]]:
    return [
        {"line": line, "kind": fault.kind, "message": fault.message}
        for line, fault in findings
        if fault.is_error == is_error
    ]
