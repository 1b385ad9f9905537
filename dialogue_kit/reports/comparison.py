"""Systems grouped by corpus and test file, with their paired tests and the papers' rows."""

import itertools
import os
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from dialogue_kit.errors import InputError
from dialogue_kit.metrics.bootstrap import paired_test
from dialogue_kit.reports.recording import describe_test, evaluate_outside
from dialogue_kit.reports.rows import (
    PAPER_SPLITS,
    Entry,
    PaperTable,
    Row,
    Training,
    measured_row,
    paper_tables,
    paper_tables_for,
    read_entries,
)
from dialogue_kit.reports.seeds import add_means

FORMAT_VERSION = 1
# Past this many rows on one file, each is tested only against the first.
_ALL_PAIRS_UP_TO = 5
# A goal type in fewer dialogues is not tested: resampling two or three proves anything.
_MIN_GOAL_DIALOGUES = 10
_TITLES = {
    "duconv": "DuConv",
    "durecdial": "DuRecDial",
    "ga_dialogue": "GA-Dialogue",
    "personachat": "Persona-Chat",
    "dailydialog": "DailyDialog",
    "": "Corpus not recorded",
}
# A row's name, and that of the row which it is tested against.
Pairs = Collection[tuple[str, str]]
R = TypeVar("R", Entry, Row)


class System(NamedTuple):
    """A run's folder, or a file of replies. With no name, its path gives it one."""

    path: Path
    name: str = ""


@dataclass(frozen=True)
class View:
    """What a comparison shows. What is left empty is not narrowed."""

    rows: Sequence[str] = ()
    columns: Sequence[str] = ()
    # The row that all others are tested against.
    against: str | None = None
    # Goal types are a corpus's own words, so they are shown only on request.
    by_goal: bool = False


@dataclass(frozen=True)
class Difference:
    first: str
    second: str
    # For each measure: `difference`, `interval` and `p`.
    tests: dict[str, dict[str, Any]]
    # The same for F1 on each goal type.
    tests_by_goal: dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Group:
    """The evaluations on one test file, with a row for each."""

    entries: list[Entry]
    rows: list[Row]
    differences: list[Difference]
    # For each row that has them, each goal type's `turns` and `f1`.
    by_goal: dict[str, dict[str, dict[str, float]]]

    def first_test(self, name: str) -> Difference | None:
        """The one that a row's significance marks are from."""
        return next((one for one in self.differences if one.first == name), None)


@dataclass(frozen=True)
class Section:
    title: str
    groups: list[Group]
    parts: list[PaperTable]

    @property
    def measured(self) -> list[Row]:
        return [row for group in self.groups for row in group.rows]

    @property
    def quoted(self) -> list[Row]:
        return [row for part in self.parts for row in part.rows]

    @property
    def caveats(self) -> list[str]:
        return list(dict.fromkeys(caveat for part in self.parts for caveat in part.caveats))


@dataclass(frozen=True)
class Comparison:
    sections: list[Section]
    notes: list[str]
    columns: Sequence[str] = ()


def compare_systems(
    systems: Sequence[System],
    view: View,
    test: Path | None = None,
    protocol: str | None = None,
) -> Comparison:
    """Files of replies answer `test`, and are scored under `protocol`, or else as the runs were.

    Given `test`, a run's evaluations on other files are left out.
    """
    scored = describe_test(test) if test else None
    named, notes = _name_systems(systems), []
    entries: dict[System, list[Entry]] = {}
    for system in (one for one in named if not one.path.is_file()):
        found, missing = read_entries(system.path, system.name)
        notes += missing
        entries[system] = [
            one
            for one in found
            if not scored or (one.record and one.record.test.sha256 == scored.sha256)
        ]
        if found and not entries[system]:
            notes.append(f"{system.name} is left out: it has not been evaluated on {test}.")
    if files := [one for one in named if one not in entries]:
        if not (test and scored):
            raise InputError(f"{files[0].path}: for a file of replies, give its corpus as --test")
        usual = "lin2021" if scored.format in PAPER_SPLITS else "plato"
        protocol = protocol or next((e.protocol for some in entries.values() for e in some), usual)
        records = evaluate_outside([one.path for one in files], test, protocol)
        for system, record in zip(files, records, strict=True):
            entries[system] = [Entry(system.name, Training(), record.scores, record)]
    if not (ordered := [entry for system in named for entry in entries[system]]):
        raise InputError(" ".join(notes))
    return Comparison(build_sections(ordered, view), notes, view.columns)


def build_sections(
    entries: Sequence[Entry], view: View, pairs: Pairs | None = None
) -> list[Section]:
    """`pairs` chooses the paired tests, of which only those on the same test file are made."""
    files: dict[str, dict[str, list[Entry]]] = {}
    for entry in entries:
        test = entry.record and entry.record.test
        corpus, file = (test.format, test.sha256) if test else ("", "")
        files.setdefault(corpus, {}).setdefault(file, []).append(entry)
    sections, names = [], []
    for corpus, by_file in files.items():
        protocols = {entry.protocol for some in by_file.values() for entry in some}
        on_file = [add_means(_number_duplicates(some)) for some in by_file.values()]
        names += [entry.name for some in on_file for entry in some]
        groups = [_group(kept, view, pairs) for some in on_file if (kept := _choose(some, view))]
        sections.append(
            Section(_TITLES.get(corpus, corpus), groups, paper_tables_for(corpus, protocols))
        )
    # Scores of an unknown corpus could belong beside any table of their protocol.
    protocols = {entry.protocol for entry in entries if entry.record is None}
    shown = [part for section in sections for part in section.parts]
    others = [one for one in paper_tables() if protocols & set(one.protocols) and one not in shown]
    by_name = itertools.groupby(others, lambda part: part.name)
    sections += [Section(name, [], list(parts)) for name, parts in by_name]
    quoted = [row.name for section in sections for row in section.quoted]
    _check_names("--rows", view.rows, [*names, *quoted, "measured", "quoted"])
    if view.against:
        measured = [row.name for section in sections for row in section.measured]
        _check_names("--against", [view.against], measured)
    sections = [replace(one, parts=_choose_quoted(one.parts, view)) for one in sections]
    return [section for section in sections if section.groups or section.parts]


def _check_names(option: str, wanted: Sequence[str], known: Sequence[str]) -> None:
    if unknown := [name for name in wanted if name not in known]:
        choices = ", ".join(map(repr, dict.fromkeys(known)))
        raise InputError(f"{option}: there is no row {unknown[0]!r}; choose from {choices}")


def _choose(rows: Sequence[R], view: View, source: str = "measured") -> list[R]:
    """The rows that the view names, in its order. Their source stands for them all."""
    chosen = {
        row.name: row
        for name in view.rows or [source]
        for row in rows
        if name in (row.name, source)
    }
    return list(chosen.values())


def _choose_quoted(parts: Sequence[PaperTable], view: View) -> list[PaperTable]:
    chosen = [replace(part, rows=_choose(part.rows, view, "quoted")) for part in parts]
    return [part for part in chosen if part.rows]


def as_json(comparison: Comparison) -> dict[str, Any]:
    """It holds no text of any corpus, but for goal types that were asked for."""
    sections = [
        {
            "corpus": section.title,
            "rows": [
                {"source": row.source, **asdict(row), **_provenance(entry)}
                | {"by_goal": group.by_goal.get(row.name, {})}
                for group in section.groups
                for entry, row in zip(group.entries, group.rows, strict=True)
            ]
            + [{"source": row.source, **asdict(row)} for row in section.quoted],
            "paired_tests": [asdict(one) for group in section.groups for one in group.differences],
            "caveats": section.caveats,
        }
        for section in comparison.sections
    ]
    return {"format_version": FORMAT_VERSION, "sections": sections, "notes": comparison.notes}


def _provenance(entry: Entry) -> dict[str, Any]:
    kept = {"weights", "test", "training_dialogues", "overrides", "given_replies"}
    if entry.seeds:
        kept -= {"weights", "given_replies"}
    recorded = entry.record.model_dump(include=kept) if entry.record else {}
    training = entry.training
    summary = {} if entry.seeds else training.summary
    return recorded | {"files": training.manifest.get("data"), "training": summary}


def _name_systems(systems: Sequence[System]) -> list[System]:
    """Each distinct path with its given name, its own, or as much of it as tells it apart."""
    whole: dict[Path, System] = {}
    for system in systems:
        if not system.path.exists():
            raise InputError(f"{system.path}: not a run or a file of replies: it does not exist")
        if whole.setdefault(system.path.resolve(), system).name != system.name:
            raise InputError(f"{system.path} is given twice, under two names")
    names = Counter(path.name for path, system in whole.items() if not system.name)
    shared = os.path.commonpath(list(whole))
    return [
        System(path, name or (one.name if names[one.name] == 1 else str(one.relative_to(shared))))
        for one, (path, name) in whole.items()
    ]


def _number_duplicates(entries: Sequence[Entry]) -> list[Entry]:
    seen: Counter[str] = Counter()
    renamed = []
    for entry in entries:
        seen[entry.name] += 1
        repeats = seen[entry.name]
        renamed.append(replace(entry, name=f"{entry.name} #{repeats}") if repeats > 1 else entry)
    return renamed


def _group(entries: list[Entry], view: View, pairs: Pairs | None) -> Group:
    tested = {entry.name: entry for entry in entries if entry.record}
    differences = [
        Difference(
            first,
            second,
            _tests(tested[first], tested[second]),
            _tests(tested[first], tested[second], by_goal=True) if view.by_goal else {},
        )
        for first, second in (_pair(list(tested.values()), view) if pairs is None else pairs)
        if first in tested and second in tested
    ]
    by_goal = {one.name: found for one in entries if view.by_goal and (found := _goal_scores(one))}
    return Group(entries, [measured_row(entry) for entry in entries], differences, by_goal)


def _pair(entries: Sequence[Entry], view: View) -> Pairs:
    """A mean stands in for its seeds, unless there is nothing else to test it against."""
    seeds = {one.name for entry in entries for one in entry.seeds}
    names = [entry.name for entry in entries if entry.name not in seeds]
    if view.against and any(entry.name == view.against for entry in entries):
        return [(name, view.against) for name in names if name != view.against]
    if len(names) == 1:
        names = [entry.name for entry in entries if not entry.seeds]
    earlier = len(names) if len(names) <= _ALL_PAIRS_UP_TO else 1
    return [(one, other) for at, one in enumerate(names) for other in names[:at][:earlier]]


def _tests(first: Entry, second: Entry, *, by_goal: bool = False) -> dict[str, dict[str, Any]]:
    """Only what both counted alike is tested: BLEU under one protocol, and F1 in one unit."""
    tests, others = {}, second.resampling(by_goal)
    for name, (counts, statistic) in first.resampling(by_goal).items():
        if by_goal and len(counts) < _MIN_GOAL_DIALOGUES:
            continue
        if by_goal or name.endswith("f1"):
            is_alike = first.counts_words == second.counts_words
        else:
            is_alike = not name.startswith("bleu") or first.protocol == second.protocol
        if is_alike and name in others and len(counts) == len(others[name][0]):
            tests[name] = paired_test(counts, others[name][0], statistic)
    return tests


def _goal_scores(entry: Entry) -> dict[str, dict[str, float]]:
    return {
        name: {"turns": int(counts[:, 2].sum()), "f1": float(statistic(counts.sum(axis=0)))}
        for name, (counts, statistic) in entry.resampling(by_goal=True).items()
    }
