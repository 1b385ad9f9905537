"""Writing a shuffled sheet for each rater, their instructions, and the key."""

import csv
import random
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from dialogue_kit.console import say
from dialogue_kit.errors import InputError
from dialogue_kit.files import write_json, write_text
from dialogue_kit.ratings.cases import Case
from dialogue_kit.ratings.criteria import Study
from dialogue_kit.ratings.key import Key, Row

# Excel holds 32,767 UTF-16 units in a cell.
MAX_CELL_UNITS = 32_000
# With no digit and no vowel, a spreadsheet finds no number, date or word to correct.
_ID_LETTERS = "bcdfghjkmnpqrstvwxz"
# Where the list separator is a semicolon, Excel starts a cell after each one, quoted or not.
_FORMULA = re.compile(r"""(^|[\n;])(?=[ "]*[-=+@＝＋－＠])""")


def export(cases: Sequence[Case], study: Study, folder: Path, *, raters: int, seed: int) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty, and sheets are never replaced; give a new --out")
    # The texts are in the seed, so that another export's ids are unknown to this key, and so that
    # a rater cannot work out the order from the default seed.
    generator = random.Random(repr((seed, study.paper, cases)))
    headings = [name for name in cases[0].shown if any(case.shown[name] for case in cases)]
    rows: dict[str, Row] = {}
    groups = []
    for case in cases:
        shown, group = [_cell(case.shown[name]) for name in headings], []
        for system, answer in case.answers.items():
            while (row_id := "".join(generator.choices(_ID_LETTERS, k=8))) in rows:
                pass
            rows[row_id] = Row(system=system, number=case.number, dialogue=case.dialogue)
            group.append([row_id, *shown, _cell(answer), *[""] * len(study.criteria)])
        groups.append(group)
    names = [criterion.name for criterion in study.criteria]
    header = ["id", *headings, "reply" if study.unit == "replies" else "dialogue"]
    header += [f"{name} (0-{study.top})" for name in names]
    key = Key(
        format_version=1,
        paper=study.paper,
        unit=study.unit,
        criteria=names,
        top=study.top,
        seed=seed,
        systems=list(cases[0].answers),
        rows=rows,
    )
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".ratings-", dir=folder) as scratch:
        staged = Path(scratch)
        write_json(staged / "key.json", key.model_dump())
        write_text(staged / "sheets/instructions.txt", study.instructions())
        for rater in range(1, raters + 1):
            _write_sheet(staged / f"sheets/rater_{rater}.csv", header, groups, generator)
        # The sheets go first: that rename fails if another export has got here since the check.
        for name in ("sheets", "key.json"):
            (staged / name).rename(folder / name)
    say(f"{raters} sheets of {len(rows):,} rows are in {folder / 'sheets'}; send raters only those")
    say(f"Keep {folder / 'key.json'} from them: it names the systems.")


def _write_sheet(
    path: Path, header: list[str], groups: list[list[list[str]]], generator: random.Random
) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        # The answers to one case stay together, so that its context is read once.
        for group in generator.sample(groups, len(groups)):
            writer.writerows(generator.sample(group, len(group)))


def _cell(text: str) -> str:
    text = _FORMULA.sub(r"\1'", text)
    units = text.encode("utf-16-le")
    if len(units) <= 2 * MAX_CELL_UNITS:
        return text
    say(f"A cell of {len(text):,} characters is too long for a spreadsheet, and loses its middle.")
    start, end = (
        part.decode("utf-16-le", "ignore")
        for part in (units[:MAX_CELL_UNITS], units[-MAX_CELL_UNITS:])
    )
    return f"{start} [the middle is cut] {end}"
