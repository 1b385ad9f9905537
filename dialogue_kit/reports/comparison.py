"""Runs grouped by corpus and test file, with their paired tests and the papers' rows."""

import itertools
import os
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from dialogue_kit.errors import InputError
from dialogue_kit.metrics.bootstrap import paired_test, statistic
from dialogue_kit.reports.recording import Evaluation
from dialogue_kit.reports.rows import (
    Entry,
    PaperTable,
    Row,
    measured_row,
    paper_tables,
    paper_tables_for,
    read_entries,
)

FORMAT_VERSION = 1
# Past this many rows on one file, each is tested only against the first.
_ALL_PAIRS_UP_TO = 5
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


@dataclass(frozen=True)
class Difference:
    first: str
    second: str
    # For each measure: `difference`, `interval` and `p`.
    tests: dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Group:
    """The evaluations on one test file, with a row for each."""

    entries: list[Entry]
    rows: list[Row]
    differences: list[Difference]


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


def compare_runs(folders: Sequence[Path]) -> Comparison:
    entries, notes = [], []
    for folder, name in _name_folders(folders).items():
        found, missing = read_entries(folder, name)
        entries += found
        notes += missing
    if not entries:
        raise InputError(" ".join(notes))
    return Comparison(build_sections(entries), notes)


def build_sections(entries: Sequence[Entry], pairs: Pairs | None = None) -> list[Section]:
    """`pairs` chooses the paired tests, of which only those on the same test file are made."""
    files: dict[str, dict[str, list[Entry]]] = {}
    for entry in entries:
        test = entry.record and entry.record.test
        corpus, file = (test.format, test.sha256) if test else ("", "")
        files.setdefault(corpus, {}).setdefault(file, []).append(entry)
    sections = []
    for corpus, by_file in files.items():
        protocols = {entry.protocol for some in by_file.values() for entry in some}
        groups = [_group(_number_duplicates(some), pairs) for some in by_file.values()]
        sections.append(
            Section(_TITLES.get(corpus, corpus), groups, paper_tables_for(corpus, protocols))
        )
    # Scores of an unknown corpus could belong beside any table of their protocol.
    protocols = {entry.protocol for entry in entries if entry.record is None}
    shown = [part for section in sections for part in section.parts]
    others = [one for one in paper_tables() if protocols & set(one.protocols) and one not in shown]
    by_name = itertools.groupby(others, lambda part: part.name)
    return sections + [Section(name, [], list(parts)) for name, parts in by_name]


def as_json(comparison: Comparison) -> dict[str, Any]:
    """It holds no text of any corpus."""
    sections = [
        {
            "corpus": section.title,
            "rows": [
                {"source": row.source, **asdict(row), **_provenance(entry)}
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
    recorded = entry.record.model_dump(include=kept) if entry.record else {}
    training = entry.training
    return recorded | {"files": training.manifest.get("data"), "training": training.summary}


def _name_folders(folders: Sequence[Path]) -> dict[Path, str]:
    """Each distinct folder with its name, or with as much of its path as tells it apart."""
    whole = {folder.resolve(): folder for folder in folders}
    names = Counter(path.name for path in whole)
    shared = os.path.commonpath(list(whole))
    return {
        folder: path.name if names[path.name] == 1 else str(path.relative_to(shared))
        for path, folder in whole.items()
    }


def _number_duplicates(entries: Sequence[Entry]) -> list[Entry]:
    seen: Counter[str] = Counter()
    renamed = []
    for entry in entries:
        seen[entry.name] += 1
        repeats = seen[entry.name]
        renamed.append(replace(entry, name=f"{entry.name} #{repeats}") if repeats > 1 else entry)
    return renamed


def _group(entries: list[Entry], pairs: Pairs | None) -> Group:
    records = {entry.name: entry.record for entry in entries if entry.record}
    if pairs is None:
        names = list(records)
        earlier = len(names) if len(names) <= _ALL_PAIRS_UP_TO else 1
        pairs = [(one, other) for at, one in enumerate(names) for other in names[:at][:earlier]]
    differences = [
        Difference(first, second, _tests(records[first], records[second]))
        for first, second in pairs
        if first in records and second in records
    ]
    return Group(entries, [measured_row(entry) for entry in entries], differences)


def _tests(first: Evaluation, second: Evaluation) -> dict[str, dict[str, Any]]:
    """F1 is the same under every protocol, and BLEU is not."""
    return {
        measure: paired_test(
            np.array(counts), np.array(second.counts[measure]), statistic(measure, first.protocol)
        )
        for measure, counts in first.counts.items()
        if (measure == "f1" or first.protocol == second.protocol)
        and len(counts) == len(second.counts.get(measure, ()))
    }
