"""A comparison's tables and notes, and their rendering for a terminal and Markdown."""

import io
import re
import textwrap
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import rich.table
from rich import box
from rich.console import Console

from dialogue_kit.console import printable
from dialogue_kit.reports.columns import COLUMNS, format_interval, format_score
from dialogue_kit.reports.comparison import Comparison, Group, Section
from dialogue_kit.reports.rows import Row

PREFACE = (
    "Quoted rows are copied from the papers, and measured rows are scored here. A measured row"
    ' can be set against the quoted ones only if it says "paper\'s setup". F1, success and'
    " accuracy are in percent. The 95% intervals and p are from a bootstrap over test dialogues,"
    " and do not cover the training seed: ± is the standard deviation over seeds."
)
SIGNIFICANT = 0.05
_TESTS_A_TABLE = 3
_FEW_DIALOGUES = 20
_SETUP = ["Data", "Backbone", "Protocol", "Budget"]

_LINE = 100
# Besides markup: what would number a list, and what would become a link by itself.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#@]|(?<=\d)[.)](?= )|:(?=//)|(?<=www)\.")


@dataclass(frozen=True)
class Table:
    """Cells of plain text, which each form of output escapes in its own way."""

    title: str
    header: list[str]
    # Runs of rows that belong together.
    blocks: list[list[list[str]]]

    def as_text(self) -> str:
        """The title, and the columns aligned for a terminal."""
        table = rich.table.Table(*self.header, box=box.ASCII, show_edge=False, pad_edge=False)
        for block in self.blocks:
            for row in block:
                table.add_row(*map(printable, row))
            table.add_section()
        # Cells hold users' names, which must be neither cut to fit nor read as markup.
        text = io.StringIO()
        console = Console(file=text, width=10**6, markup=False, emoji=False, color_system=None)
        console.print(table)
        return "\n".join([printable(self.title), *map(str.rstrip, text.getvalue().splitlines())])


def has_score(row: Row, measure: str) -> bool:
    # Where no reference uses a fact, knowledge F1 is given as 0.
    is_void = measure == "knowledge_f1" and not row.scores.get("knowledge_samples")
    return measure in row.scores and not is_void


def choose_columns(rows: Collection[Row], wanted: Sequence[str]) -> list[str]:
    """The wanted measures, or else all, that any of the rows has."""
    return [name for name in wanted or COLUMNS if any(has_score(row, name) for row in rows)]


def label(row: Row) -> str:
    return f"{row.name} [{'; '.join(row.cautions)}]" if row.cautions else row.name


def describe_source(row: Row) -> str:
    return f"{row.source}: {row.citation or row.standing}"


def score_tables(section: Section, wanted: Sequence[str]) -> list[Table]:
    """The measures that the papers print, the others, and each row's setup."""
    blocks = [*(group.rows for group in section.groups), *(part.rows for part in section.parts)]
    columns = choose_columns([*section.measured, *section.quoted], wanted)
    tables = []
    for title, in_papers in (("Scores", True), ("Knowledge and goals", False)):
        names = [name for name in columns if COLUMNS[name].in_papers == in_papers]
        cells = [
            [[label(row), describe_source(row), *(_cell(row, n) for n in names)] for row in rows]
            for rows in blocks
            if any(has_score(row, name) for row in rows for name in names)
        ]
        if names:
            tables.append(
                Table(title, ["Model", "Source", *(COLUMNS[n].title for n in names)], cells)
            )
    setup = [
        [[label(r), describe_source(r), r.data, r.backbone, r.protocol, r.budget] for r in rows]
        for rows in blocks
    ]
    return [*tables, Table("Setup", ["Model", "Source", *_SETUP], setup)]


def difference_tables(group: Group, wanted: Sequence[str]) -> list[Table]:
    labels = {row.name: label(row) for row in group.rows}
    tested = [n for n in wanted or COLUMNS if any(n in one.tests for one in group.differences)]
    tables = []
    for start in range(0, len(tested), _TESTS_A_TABLE):
        names = tested[start : start + _TESTS_A_TABLE]
        header = [cell for name in names for cell in (f"{COLUMNS[name].title} difference", "p")]
        rows = [
            [labels[one.first], labels[one.second]]
            + [cell for name in names for cell in _test(name, one.tests.get(name))]
            for one in group.differences
            if one.tests.keys() & names
        ]
        title = f"Paired tests {describe_group(group)}"
        tables.append(Table(title, ["Model", "Against", *header], [rows]))
    return tables


def goal_tables(group: Group) -> list[Table]:
    """A row for each goal type, the commonest first, and a column for each system."""
    systems = [row for row in without_seeds(group.rows) if row.name in group.by_goal]
    if not systems:
        return []

    def cell(row: Row, goal: str) -> str:
        if goal not in group.by_goal[row.name]:
            return "-"
        difference = group.first_test(row.name)
        test = difference and difference.tests_by_goal.get(goal)
        mark = "*" if test and test["difference"] > 0 and test["p"] < SIGNIFICANT else ""
        return format_score("f1", group.by_goal[row.name][goal]["f1"]) + mark

    turns = {goal: one["turns"] for goal, one in group.by_goal[systems[0].name].items()}
    rows = [
        [goal, f"{turns[goal]:,}", *(cell(row, goal) for row in systems)]
        for goal in sorted(turns, key=lambda goal: -turns[goal])
    ]
    title = f"F1 by goal type {describe_group(group)}"
    if baseline := describe_baseline(group, systems):
        title += f". *: better than {baseline}, p < {SIGNIFICANT}"
    return [Table(title, ["Goal type", "Turns", *map(label, systems)], [rows])]


def section_tables(section: Section, wanted: Sequence[str]) -> list[Table]:
    tables = score_tables(section, wanted)
    for group in section.groups:
        tables += [*difference_tables(group, wanted), *goal_tables(group)]
    return tables


def without_seeds(rows: Sequence[Row]) -> list[Row]:
    """Without the rows that a mean among them stands for."""
    seeds = {name for row in rows for name in row.seeds}
    return [row for row in rows if row.name not in seeds]


def describe_baseline(group: Group, rows: Iterable[Row]) -> str:
    """What the rows' significance marks are against. Empty if none was tested."""
    names = {test.second for row in rows if (test := group.first_test(row.name))}
    return "the row that it is tested against" if len(names) > 1 else "".join(names)


def describe_group(group: Group) -> str:
    """Ends a title, so that a table or plot copied alone still says what it is."""
    standings = dict.fromkeys(row.standing for row in group.rows)
    return f"on {group.rows[0].data} (measured: {'; '.join(standings)})"


def section_notes(section: Section) -> list[str]:
    remarks: dict[str, list[str]] = {}
    for group in section.groups:
        for entry, row in zip(group.entries, group.rows, strict=True):
            some = [f"{row.standing} ({'; '.join(row.departures)})"] if row.departures else []
            if row.seeds:
                some.append(f"the mean of {', '.join(row.seeds)}")
            # Format 1 took a file for the run's own after checking a part of it.
            given = entry.record and entry.record.is_own and entry.record.given_replies
            if given and given.checked < entry.scores["samples"]:
                some.append(
                    f"the replies are from {given.name}, of which only {given.checked} were"
                    " checked to be the run's; evaluate it again"
                )
            if entry.record and entry.record.test.dialogues < _FEW_DIALOGUES:
                some.append("on so few dialogues, intervals and p-values are not reliable")
            for remark in some:
                remarks.setdefault(remark, []).append(row.name)
    notes = []
    for remark, names in remarks.items():
        is_all = len(names) == len(section.measured) > 1
        notes.append(f"{'Every measured row' if is_all else ', '.join(names)}: {remark}.")
    if any(len({one.counts_words for one in group.entries}) > 1 for group in section.groups):
        notes.append("F1 on words and F1 on characters cannot be compared: evaluate them alike.")
    if len(section.groups) > 1:
        notes.append("Rows on different test files are not paired, and cannot be compared.")
    return notes + section.caveats


def _cell(row: Row, measure: str) -> str:
    if not has_score(row, measure):
        return "-"
    if measure in row.deviations:
        return " ± ".join(
            format_score(measure, each[measure]) for each in (row.scores, row.deviations)
        )
    ends = row.intervals.get(measure) if COLUMNS[measure].is_percent else None
    return format_interval(measure, row.scores[measure], ends)


def _test(measure: str, test: dict[str, Any] | None) -> tuple[str, str]:
    if test is None:
        return "-", "-"
    p = "<0.001" if test["p"] < 0.001 else f"{test['p']:.3f}"
    return format_interval(measure, test["difference"], test["interval"], "+"), p


def render_terminal(comparison: Comparison) -> str:
    def note(text: str) -> str:
        return textwrap.fill(
            printable(text),
            _LINE,
            initial_indent="- ",
            subsequent_indent="  ",
            break_long_words=False,
        )

    blocks = [textwrap.fill(PREFACE, _LINE)]
    for section in comparison.sections:
        for table in section_tables(section, comparison.columns):
            blocks.append(f"== {printable(section.title)}: {table.as_text()}")
        blocks.append("\n".join(map(note, section_notes(section))))
    # Not wrapped, as they hold commands to copy.
    blocks.append("\n".join(map(printable, comparison.notes)))
    return _join(blocks)


def render_markdown(comparison: Comparison) -> str:
    def escape(text: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", printable(text).strip())

    def line(cells: list[str]) -> str:
        return f"| {' | '.join(map(escape, cells))} |"

    def bullets(notes: list[str]) -> str:
        return "\n".join("- " + re.sub("^[-+]", r"\\\g<0>", escape(note)) for note in notes)

    blocks = ["# Comparison", PREFACE, bullets(comparison.notes)]
    for section in comparison.sections:
        blocks.append(f"## {escape(section.title)}")
        for table in section_tables(section, comparison.columns):
            rows = [line(row) for block in table.blocks for row in block]
            rule = "|---" * len(table.header) + "|"
            blocks += [f"### {escape(table.title)}", "\n".join([line(table.header), rule, *rows])]
        blocks.append(bullets(section_notes(section)))
    return _join(blocks)


def _join(blocks: list[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
