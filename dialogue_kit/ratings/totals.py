"""Each system's mean rating with its interval, and how far the raters agree."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from dialogue_kit.console import printable, say
from dialogue_kit.errors import InputError
from dialogue_kit.metrics.bootstrap import interval
from dialogue_kit.ratings.key import Key, read_key
from dialogue_kit.ratings.sheets import read_sheet


def total(paths: Sequence[Path], key_file: Path) -> dict[str, Any]:
    """Each sheet is one rater's."""
    key = read_key(key_file)
    for first, second in combinations(paths, 2):
        if first.samefile(second):
            raise InputError(f"{second} is given twice, and would count as two raters")
    sheets = [read_sheet(path, key) for path in paths]
    if not any(sheets):
        raise InputError("the sheets hold no ratings yet")
    cells = len(key.rows) * len(key.criteria)
    by_row: dict[str, dict[str, list[int]]] = {name: defaultdict(list) for name in key.criteria}
    for path, sheet in zip(paths, sheets, strict=True):
        if len(sheet) < cells:
            say(f"{path}: {cells - len(sheet):,} of {cells:,} ratings are missing")
        for (row_id, name), rating in sheet.items():
            by_row[name][row_id].append(rating)
    return {
        "criteria": key.paper,
        "unit": key.unit,
        "scale": [0, key.top],
        "raters": sum(map(bool, sheets)),
        "systems": {
            system: {name: _mean(key, system, rows) for name, rows in by_row.items()}
            for system in key.systems
        },
        "agreement": {name: agreement(rows.values()) for name, rows in by_row.items()},
    }


def _mean(key: Key, system: str, ratings: dict[str, list[int]]) -> dict[str, Any]:
    by_dialogue: dict[int, list[int]] = defaultdict(list)
    rated = [row_id for row_id, row in key.rows.items() if row.system == system]
    rated = [row_id for row_id in rated if row_id in ratings]
    for row_id in rated:
        by_dialogue[key.rows[row_id].dialogue] += ratings[row_id]
    sums = [(sum(given), len(given)) for given in by_dialogue.values()]
    count = sum(size for _, size in sums)
    return {
        "mean": sum(points for points, _ in sums) / count if count else None,
        "interval": interval(np.array(sums)) if len(sums) > 1 else None,
        "ratings": count,
        "items": len(rated),
    }


def agreement(items: Iterable[Sequence[int]]) -> dict[str, Any]:
    """Fleiss' kappa over the items with two ratings or more, which need not have equally many.

    It is None where it is undefined: with no such item, or with one rating throughout.
    """
    tallies = [Counter(ratings) for ratings in items if len(ratings) > 1]
    if not tallies:
        return {"fleiss_kappa": None, "observed": None, "items": 0}
    observed, shares = 0.0, defaultdict[int, float](float)
    for tally in tallies:
        raters = tally.total()
        observed += sum(n * (n - 1) for n in tally.values()) / (raters * (raters - 1))
        for rating, times in tally.items():
            shares[rating] += times / raters / len(tallies)
    observed /= len(tallies)
    by_chance = sum(share**2 for share in shares.values())
    kappa = (observed - by_chance) / (1 - by_chance) if len(shares) > 1 else None
    return {"fleiss_kappa": kappa, "observed": observed, "items": len(tallies)}


def print_totals(totals: dict[str, Any]) -> None:
    print(f"{totals['raters']} raters, from 0 to {totals['scale'][1]}; means with 95% intervals")
    width = max(map(len, totals["systems"]), default=0)
    for name, agreed in totals["agreement"].items():
        print(
            f"\n{printable(name)}: Fleiss' kappa {_figure(agreed['fleiss_kappa'])}, "
            f"agreement {_figure(agreed['observed'])}, over {agreed['items']:,} items"
        )
        for system, means in totals["systems"].items():
            mean = means[name]
            low, high = map(_figure, mean["interval"] or (None, None))
            print(
                f"  {printable(system):<{width}}  {_figure(mean['mean'])} [{low}, {high}]  "
                f"{mean['ratings']:,} ratings of {mean['items']:,} items"
            )


def _figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"
