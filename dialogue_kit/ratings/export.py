"""Choosing what is to be rated, and writing a blinded, shuffled sheet for each rater with a key."""

import csv
import random
import re
import tempfile
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

import yaml
from pydantic import BaseModel, Field

from dialogue_kit.console import printable, say
from dialogue_kit.corpora import read_dialogues
from dialogue_kit.corpora.fields import MAX_TURNS, as_list, as_record, as_text, as_value
from dialogue_kit.corpora.lines import filled_lines, located, read_values
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines, write_json, write_text
from dialogue_kit.metrics.bootstrap import dialogue_starts
from dialogue_kit.metrics.files import read_replies
from dialogue_kit.records import Goal, Sample, Turn
from dialogue_kit.text import HAN, has_han, unsegment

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

_LETTER = rf"[^\W\d_{HAN}]"
_ALPHANUMERIC = rf"[^\W_{HAN}]"
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")
_WIDE_MARKS = str.maketrans(",!?;:()", "，！？；：（）")
# Patterns and what they become, once only the spaces between words are left.
_RESPACING = (
    (r" n't\b", "n't"),
    (r'"([^"]*)"', r' "\1" '),
    (r"([,.!?;:%)])(?=[^\W\d])|(?<!\d)([,.!?;:)])(?=\d)", r"\1\2 "),
    (r"(?=[($])", " "),
    (r" +(?=[ ,.!?;:)])", ""),
)

REFERENCE = "reference"
# GA-Dialogue's [ABSTRACT] and its like.
_PLACEHOLDER = re.compile(r"\[[A-Z]{5,}\]")

# Excel holds 32,767 UTF-16 units in a cell.
MAX_CELL_UNITS = 32_000
# With no digit and no vowel, a spreadsheet finds no number, date or word to correct.
_ID_LETTERS = "bcdfghjkmnpqrstvwxz"
# Where the list separator is a semicolon, Excel starts a cell after each one, quoted or not.
_FORMULA = re.compile(r"""(^|[\n;])(?=[ "]*[-=+@＝＋－＠])""")


@dataclass(frozen=True)
class Criterion:
    name: str
    question: str
    # What each point means, from 0 up.
    levels: list[str]


@dataclass(frozen=True)
class Study:
    """What a paper has its raters judge."""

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


def load_study(paper: str, unit: str) -> Study:
    entry = yaml.safe_load(Path(__file__).with_name("criteria.yaml").read_bytes())[paper]
    if unit not in entry:
        raise InputError(f"{paper} has no criteria for whole {unit}; use --criteria lin2021")
    criteria = [Criterion(name, **details) for name, details in entry[unit].items()]
    return Study(paper, unit, criteria, entry["samples"], entry["raters"])


class KeyRow(BaseModel):
    system: str
    number: int
    dialogue: int


class Key(BaseModel):
    """Which system wrote each row. Raters must not see it."""

    format_version: Literal[1]
    paper: str
    unit: str
    criteria: list[str] = Field(min_length=1)
    # Ratings run from 0 to this.
    top: int = Field(ge=1, le=100)
    seed: int
    systems: list[str]
    rows: dict[str, KeyRow]


def blind(text: str) -> str:
    """One spelling for every system's text, so that its spaces and capitals do not name it."""
    text = unicodedata.normalize("NFKC", printable(text)).lower().translate(_PLAIN_QUOTES)
    text = " ".join(text.split())
    if has_han(text):
        # Segmenters part digits too: 20 18.
        text = re.sub(rf"(?<!{_LETTER}) | (?!{_LETTER})", "", text)
        return re.sub(r"(?<!\d)[,:]|[,:](?!\d)|[!?;()]", _widen, text)
    text = re.sub(rf"(?<!{_ALPHANUMERIC}) | (?!{_ALPHANUMERIC})", "", text)
    for pattern, replacement in _RESPACING:
        text = re.sub(pattern, replacement, text)
    return text.strip()


def _widen(mark: re.Match[str]) -> str:
    return mark[0].translate(_WIDE_MARKS)


class Transcript(NamedTuple):
    goals: list[Goal]
    turns: list[Turn]


def read_transcripts(path: Path) -> dict[int, Transcript]:
    """Whole conversations as `ernie-gen-rec selfplay` writes them, by the scenario's number."""
    lines = filled_lines(read_lines(path))
    first = list(islice(lines, 1))
    if not first:
        raise InputError(f"{path}:1: the file holds no transcripts")
    transcripts = {}
    for line, value in read_values(path, chain(first, lines)):
        with located(path, line):
            record = as_record(value, "a transcript")
            if missing := [key for key in ("scenario", "goals", "turns") if key not in record]:
                raise InputError(f"a transcript needs {missing[0]!r}")
            whole = re.fullmatch(r"(\d{1,15})(\.0*)?", as_value(record["scenario"], "'scenario'"))
            if not whole:
                raise InputError("'scenario' must be a whole number")
            if int(whole[1]) in transcripts:
                raise InputError(f"scenario {whole[1]} comes twice")
            goals = list(map(_read_goal, as_list(record["goals"], "'goals'")))
            turns = list(map(_read_turn, as_list(record["turns"], "'turns'", MAX_TURNS)))
            if not turns:
                raise InputError("'turns' is empty")
            transcripts[int(whole[1])] = Transcript(goals, turns)
    return transcripts


def _read_goal(value: Any) -> Goal:
    if not isinstance(value, list) or len(value) != 2:
        raise InputError("a goal must be [type, topic]")
    kind, topic = (unsegment(as_value("" if part is None else part, "a goal")) for part in value)
    return Goal(kind, topic)


def _read_turn(value: Any) -> Turn:
    turn = as_record(value, "a turn")
    speaker = as_text(turn.get("speaker"), "a turn's 'speaker'").lower()
    if speaker not in ("bot", "user"):
        raise InputError(f"a turn's 'speaker' must be bot or user, not {speaker[:20]!r}")
    return Turn(as_text(turn.get("text"), "a turn's 'text'"), is_bot=speaker == "bot")


@dataclass(frozen=True)
class Case:
    """A sample or a scenario, with each system's answer to it."""

    # The line in the files of replies, or the scenario's number.
    number: int
    # Cases from one dialogue are not independent.
    dialogue: int
    # The cells that all systems share, by heading.
    shown: dict[str, str]
    answers: dict[str, str]


def reply_cases(
    corpus: Path, files: Mapping[str, Path], count: int, seed: int, *, with_reference: bool
) -> list[Case]:
    samples = [sample for dialogue in read_dialogues(corpus) for sample in dialogue.samples()]
    replies = {name: read_replies(path, samples, corpus) for name, path in files.items()}
    order: Iterable[int] = random.Random(seed).sample(range(len(samples)), len(samples))
    if with_reference:
        if missing := sum(sample.reference is None for sample in samples):
            raise InputError(f"{corpus}: {missing} of {len(samples)} samples have no reference")
        replies[REFERENCE] = [sample.reference.text for sample in samples if sample.reference]
        order = _skip_revealing_samples(order, samples, replies[REFERENCE])
    starts = dialogue_starts(samples)
    return [
        Case(
            index + 1,
            bisect_right(starts, index),
            _format_context(samples[index]),
            {
                name: _format_turns([Turn(texts[index], is_bot=True)])
                for name, texts in replies.items()
            },
        )
        for index in sorted(islice(order, count))
    ]


def _skip_revealing_samples(
    order: Iterable[int], samples: list[Sample], references: list[str]
) -> Iterator[int]:
    """Pass over a sample whose reference shows in another's history, or holds a placeholder."""
    shown: set[int] = set()
    secret: set[int] = set()
    for index in order:
        beginnings = [0]
        for text in (*(turn.text for turn in samples[index].history), references[index]):
            beginnings.append(hash((beginnings[-1], "".join(text.split()))))
        *history, whole = beginnings
        reveals = whole in shown or not secret.isdisjoint(history)
        if not reveals and not _PLACEHOLDER.search(references[index]):
            shown.update(history)
            secret.add(whole)
            yield index


def dialogue_cases(files: Mapping[str, Path], count: int, seed: int) -> list[Case]:
    transcripts = {name: read_transcripts(path) for name, path in files.items()}
    numbers = [set(by_number) for by_number in transcripts.values()]
    common = sorted(set.intersection(*numbers))
    if left_out := len(set.union(*numbers)) - len(common):
        say(f"{left_out:,} scenarios are not in every file, and are left out")
    cases = []
    for number in sorted(random.Random(seed).sample(common, min(count, len(common)))):
        played = {name: by_number[number] for name, by_number in transcripts.items()}
        plans = [transcript.goals for transcript in played.values()]
        # A goal that only one system had would name it.
        goals = [goal for goal in plans[0] if all(goal in plan for plan in plans)]
        if any(plans) and not goals:
            raise InputError(f"scenario {number} has other goals in each file; play the same file")
        answers = {name: _format_turns(transcript.turns) for name, transcript in played.items()}
        cases.append(Case(number, number, {"goals": _format_goals(goals)}, answers))
    return cases


def _format_context(sample: Sample) -> dict[str, str]:
    background = sample.background
    situation = [("situation", background.situation)] if background.situation else []
    return {
        "goals": _format_goals(background.goals),
        "profile": _format_list([*situation, *background.profile]),
        "knowledge": _format_list(background.knowledge),
        "history": _format_turns(sample.history) or "(the bot opens)",
    }


def _format_goals(goals: Iterable[Goal]) -> str:
    return _format_list((goal.type, goal.topic) for goal in goals)


def _format_list(entries: Iterable[Iterable[str]]) -> str:
    lines = (" | ".join(unsegment(printable(part)) for part in parts if part) for parts in entries)
    return "\n".join(f"• {line}" for line in lines)


def _format_turns(turns: Iterable[Turn]) -> str:
    # The label also keeps a spreadsheet from taking a reply such as 3/4 for a date.
    return "\n".join(
        f"{'bot' if turn.is_bot else 'user'}: {blind(turn.text) or '(nothing)'}" for turn in turns
    )


def export(cases: Sequence[Case], study: Study, folder: Path, *, raters: int, seed: int) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty, and sheets are never replaced; give a new --out")
    # The texts are in the seed, so that another export's ids are unknown to this key, and so that
    # a rater cannot work out the order from the default seed.
    generator = random.Random(repr((seed, study.paper, cases)))
    headings = [name for name in cases[0].shown if any(case.shown[name] for case in cases)]
    rows: dict[str, KeyRow] = {}
    groups = []
    for case in cases:
        shown, group = [_escape_cell(case.shown[name]) for name in headings], []
        for system, answer in case.answers.items():
            while (row_id := "".join(generator.choices(_ID_LETTERS, k=8))) in rows:
                pass
            rows[row_id] = KeyRow(system=system, number=case.number, dialogue=case.dialogue)
            group.append([row_id, *shown, _escape_cell(answer), *[""] * len(study.criteria)])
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


def _escape_cell(text: str) -> str:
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
