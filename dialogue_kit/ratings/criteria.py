"""What each paper has its raters judge, and the instructions that say so."""

from dataclasses import dataclass
from pathlib import Path

import yaml

from dialogue_kit.errors import InputError

_INSTRUCTIONS = """\
How to fill in your sheet

Open your own rater_N.csv in a spreadsheet. Turn on text wrapping and widen the columns.
{task}

Type a whole number from 0 to {top} in each of the last {count} columns. Leave a cell empty if you
cannot judge it. Work alone, and judge each row on its own. The rows are in random order, and the
texts have all been given the same spacing and lower case, so do not judge either.

You may sort whole rows and add columns for notes, but keep the headings and the ids as they are.
Save the sheet as CSV, in UTF-8 if you are offered it, and send it back.
"""
_TASKS = {
    "replies": "Each row has what the bot knew, the conversation so far, and one reply to rate.",
    "dialogues": "Each row has the bot's goals and one whole conversation. Rate the bot's part.",
}


@dataclass(frozen=True)
class Criterion:
    name: str
    question: str
    # What each point means, from 0 up.
    levels: list[str]


@dataclass(frozen=True)
class Study:
    paper: str
    # What a row holds: "replies" or "dialogues".
    unit: str
    criteria: list[Criterion]
    samples: int
    raters: int

    @property
    def top(self) -> int:
        return len(self.criteria[0].levels) - 1

    def instructions(self) -> str:
        text = _INSTRUCTIONS.format(task=_TASKS[self.unit], top=self.top, count=len(self.criteria))
        for criterion in self.criteria:
            text += f"\n{criterion.name}: {criterion.question}\n"
            text += "".join(f"  {point}  {it}\n" for point, it in enumerate(criterion.levels))
        return text


def study_of(paper: str, unit: str) -> Study:
    entry = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())[paper]
    if unit not in entry:
        raise InputError(f"{paper} has no criteria for whole {unit}; use --criteria lin2021")
    criteria = [Criterion(name, **details) for name, details in entry[unit].items()]
    return Study(paper, unit, criteria, entry["samples"], entry["raters"])
