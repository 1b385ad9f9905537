"""Time every command, route and documented Python call, and print the table of docs/speed.md.

Figures go into --out as they are measured, and the same command resumes.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

# Before `dialogue_kit` sets its variables, which each checkout must set for itself.
_ENVIRONMENT = dict(os.environ)

# ruff: noqa: E402
import httpx
from checkout import Checkout, FailedError, Figures
from workloads import HEADLINE, PK, REC, REST, TRIPLES, Inputs

from dialogue_kit import runtime
from dialogue_kit.console import run_command, say
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json, sha256, write_json
from dialogue_kit.runs import Run

GROUPS = HEADLINE | REST
CHOICES = {"headline": [*HEADLINE], "rest": [*REST]} | {name: [name] for name in GROUPS}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--recommender", type=Path, required=True, metavar="RUN", help="of ernie-gen-rec")
    add("--chat", type=Path, required=True, metavar="RUN", help="of pk-chat")
    add("--corpora", type=Path, required=True, metavar="DIR", help="laid out as for the tests")
    add("--out", type=Path, required=True, metavar="FILE", help="the JSON record")
    add("--against", type=Path, metavar="DIR", help="another checkout, which can open the runs")
    add("--only", nargs="+", choices=CHOICES, default=[*GROUPS], help="groups to time and show")
    add("--again", action="store_true", help="time them even if the record has them")
    add("--minutes", type=float, default=math.inf, help="start nothing after this; 0 only prints")
    add("--scale", type=float, default=1.0, help="multiplies the size of the inputs")
    return parser.parse_args()


def find_commit(root: Path) -> str:
    words = ["git", "-C", root, "describe", "--always", "--dirty"]
    return subprocess.run(words, capture_output=True, text=True).stdout.strip() or root.name


def open_record(given: argparse.Namespace) -> dict[str, Any]:
    cpu = runtime.cpu_info()
    setup = {
        "cpu": f"{cpu.get('model name')} (family {cpu.get('cpu family')})",
        "threads": runtime.thread_count(),
        "scale": given.scale,
        "weights": [sha256(Run(run).weights) for run in (given.recommender, given.chat)],
    }
    record = read_json(given.out) if given.out.exists() else {"setup": setup, "groups": {}}
    if not isinstance(record, dict) or record.get("setup") != setup:
        raise InputError(f"{given.out} is not a record of these runs, machine and scale")
    return record


def measure(
    given: argparse.Namespace, groups: Sequence[str], roots: dict[str, Path], record: dict[str, Any]
) -> None:
    """The checkouts take turns at each workload, so that both meet the machine in one state."""
    deadline = time.monotonic() + 60 * given.minutes
    with tempfile.TemporaryDirectory() as scratch:
        corpora, runs = given.corpora.resolve(), {REC: given.recommender, PK: given.chat}
        inputs = Inputs(corpora, Path(scratch), given.scale)
        checkouts = {
            side: Checkout(root, Path(scratch, side), runs, corpora / TRIPLES, _ENVIRONMENT)
            for side, root in roots.items()
        }
        workloads = [(group, *one) for group in groups for one in GROUPS[group](inputs)]
        for group, name, workload in workloads:
            results = record["groups"].setdefault(group, {}).setdefault(name, {})
            for side, checkout in checkouts.items():
                if "rows" in results.get(side, {}) and not given.again:
                    continue
                if (started := time.monotonic()) >= deadline:
                    say(f"Out of time before {name}; the same command resumes")
                    return
                try:
                    outcome: dict[str, Any] = {"rows": workload(checkout)}
                except (FailedError, httpx.HTTPError) as error:
                    outcome = {"error": str(error).strip().rpartition("\n")[2]}
                results[side] = {"commit": find_commit(checkout.root), **outcome}
                write_json(given.out, record)
                took = time.monotonic() - started
                say(f"{took:5.0f} s  {side:7}  {name}  {outcome.get('error', '')}")


def format_figures(figures: Figures | None) -> str:
    def number(value: float) -> str:
        decimals = 0 if value >= 100 else 2 if value >= 0.1 else 3
        return f"{value:,.{decimals}f}"

    return ", ".join(f"{number(value)} {unit}" for unit, value in (figures or {}).items())


def table_lines(record: dict[str, Any], groups: Sequence[str]) -> Iterator[str]:
    """The gain is by each row's first figure, and above 1 where this checkout is the faster."""
    results = [one for group in groups for one in record["groups"].get(group, {}).values()]
    other = next((one["against"]["commit"] for one in results if "against" in one), "Against")
    yield from (f"| What | This version | {other} | Gain |", "|---|---|---|---|")
    for result in results:
        theirs = result.get("against", {}).get("rows", {})
        for label, figures in result.get("this", {}).get("rows", {}).items():
            unit, gain = next(iter(figures)), ""
            if label in theirs:
                ratio = figures[unit] / theirs[label][unit]
                gain = f"{ratio if unit.endswith('/s') else 1 / ratio:.1f}"
            cells = label, format_figures(figures), format_figures(theirs.get(label)), gain
            yield f"| {' | '.join(cells)} |"


def main() -> None:
    given = parse_arguments()
    groups = list(dict.fromkeys(group for choice in given.only for group in CHOICES[choice]))
    roots = {"this": Path(__file__).resolve().parents[1]}
    if given.against:
        if not (given.against / "dialogue_kit").is_dir():
            raise InputError(f"{given.against}: not a checkout")
        roots["against"] = given.against.resolve()
    record = open_record(given)
    measure(given, groups, roots, record)
    print(*table_lines(record, groups), sep="\n")
    results = (one for group in groups for one in record["groups"].get(group, {}).items())
    if failed := [name for name, result in results if "error" in result.get("this", {})]:
        sys.exit(f"failed in this checkout: {'; '.join(failed)}")


if __name__ == "__main__":
    run_command(main)
