"""A comparison's tables and notes, and their rendering for a terminal, Markdown and LaTeX."""

import io
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import rich.table
from rich import box
from rich.console import Console

from dialogue_kit.console import printable
from dialogue_kit.reports.comparison import Comparison, Group, Section
from dialogue_kit.reports.rows import Row

PREFACE = (
    "Quoted rows are copied from the papers, and measured rows come from the runs. A measured row"
    ' can be set against the quoted ones only if it says "paper\'s setup". F1 is in percent, on'
    " characters. The 95% intervals and p are from a bootstrap over test dialogues, and do not"
    " cover the training seed."
)
MEASURES = {"f1": "F1", "bleu1": "BLEU-1", "bleu2": "BLEU-2"}
_COLUMNS = {
    "F1": ("f1",),
    "BLEU-1/2": ("bleu1", "bleu2"),
    "DIST-1/2": ("dist1", "dist2"),
    "Knowledge R/P/F1": tuple(f"plato_knowledge_{part}" for part in ("recall", "precision", "f1")),
    "PPL": ("perplexity",),
}
_FEW_DIALOGUES = 20
_SETUP = ["Data", "Backbone", "Protocol", "Budget"]

_LINE = 100
# Besides markup: what would number a list, and what would become a link by itself.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#@]|(?<=\d)[.)](?= )|:(?=//)|(?<=www)\.")
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # After a line break or \item, these would be read as its arguments.
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


@dataclass(frozen=True)
class Table:
    """Cells of plain text, which each form of output escapes in its own way."""

    title: str
    header: list[str]
    # Runs of rows that belong together.
    blocks: list[list[list[str]]]

    def narrow(self) -> list["Table"]:
        """For a page or a terminal: the scores, and then the setup of the same rows."""
        if self.header[-len(_SETUP) :] != _SETUP:
            return [self]
        split = len(self.header) - len(_SETUP)
        return [
            self._columns("Scores", range(split)),
            self._columns("Setup", [0, 1, *range(split, len(self.header))]),
        ]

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

    def _columns(self, title: str, kept: Sequence[int]) -> "Table":
        blocks = [[[row[at] for at in kept] for row in block] for block in self.blocks]
        return Table(title, [self.header[at] for at in kept], blocks)


def score_table(section: Section) -> Table:
    blocks = [*(group.rows for group in section.groups), *(part.rows for part in section.parts)]
    known = {measure for rows in blocks for row in rows for measure in row.scores}
    columns = {title: measures for title, measures in _COLUMNS.items() if measures[0] in known}

    def cells(row: Row) -> list[str]:
        return [
            row.name,
            f"{row.source}: {row.citation or row.standing}",
            *(_scores(row, measures) for measures in columns.values()),
            *(row.data, row.backbone, row.protocol, row.budget),
        ]

    header = ["Model", "Source", *columns, *_SETUP]
    return Table("Scores", header, [[cells(row) for row in rows] for rows in blocks])


def difference_table(group: Group) -> Table:
    header = ["Model", "Against"]
    header += [cell for title in MEASURES.values() for cell in (f"{title} difference", "p")]
    rows = [
        [one.first, one.second]
        + [cell for measure in MEASURES for cell in _test(measure, one.tests.get(measure))]
        for one in group.differences
    ]
    return Table(f"Paired tests {describe_group(group)}", header, [rows])


def section_tables(section: Section) -> list[Table]:
    tests = [difference_table(group) for group in section.groups if group.differences]
    return [score_table(section), *tests]


def describe_group(group: Group) -> str:
    """Ends a title, so that a table or plot copied alone still says what it is."""
    standings = dict.fromkeys(row.standing for row in group.rows)
    return f"on {group.rows[0].data} (measured: {'; '.join(standings)})"


def section_notes(section: Section) -> list[str]:
    remarks: dict[str, list[str]] = {}
    for group in section.groups:
        for entry, row in zip(group.entries, group.rows, strict=True):
            some = [f"{row.standing} ({'; '.join(row.departures)})"] if row.departures else []
            if entry.record and (given := entry.record.given_replies):
                some.append(
                    f"the replies are from {given.name}; of {given.checked} decoded again,"
                    f" {given.matched} came out the same"
                )
            if entry.record and entry.record.test.dialogues < _FEW_DIALOGUES:
                some.append("on so few dialogues, intervals and p-values are not reliable")
            for remark in some:
                remarks.setdefault(remark, []).append(row.name)
    notes = []
    for remark, names in remarks.items():
        is_all = len(names) == len(section.measured) > 1
        notes.append(f"{'Every measured row' if is_all else ', '.join(names)}: {remark}.")
    if len(section.groups) > 1:
        notes.append("Rows on different test files are not paired, and cannot be compared.")
    return notes + section.caveats


def format_score(measure: str, value: float, sign: str = "") -> str:
    """As the papers print it."""
    if measure == "f1":
        return f"{100 * value:{sign}.2f}"
    return f"{value:{sign}.{2 if measure == 'perplexity' else 3}f}"


def format_interval(
    measure: str, value: float, ends: Sequence[float] | None, sign: str = ""
) -> str:
    span = f" ({' to '.join(format_score(measure, end) for end in ends)})" if ends else ""
    return format_score(measure, value, sign) + span


def _scores(row: Row, measures: Sequence[str]) -> str:
    if measures[0] not in row.scores:
        return "-"
    if measures[0] == "f1":
        return format_interval("f1", row.scores["f1"], row.intervals.get("f1"))
    return "/".join(format_score(measure, row.scores[measure]) for measure in measures)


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
        for table in (part for whole in section_tables(section) for part in whole.narrow()):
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
        for table in section_tables(section):
            rows = [line(row) for block in table.blocks for row in block]
            rule = "|---" * len(table.header) + "|"
            blocks += [f"### {escape(table.title)}", "\n".join([line(table.header), rule, *rows])]
        blocks.append(bullets(section_notes(section)))
    return _join(blocks)


def render_latex(comparison: Comparison) -> str:
    def escape(text: str) -> str:
        return "".join(_LATEX.get(character, character) for character in printable(text))

    def line(cells: list[str]) -> str:
        return " & ".join(map(escape, cells)) + r" \\"

    def bullets(notes: list[str]) -> str:
        items = [rf"\item {escape(note)}" for note in notes]
        return "\n".join([r"\begin{itemize}", *items, r"\end{itemize}"]) if items else ""

    blocks = [r"% For \input in a document that has \usepackage{graphicx}.", escape(PREFACE)]
    for section in comparison.sections:
        for table in (part for whole in section_tables(section) for part in whole.narrow()):
            lines = [
                r"\begin{table}[htbp]",
                rf"\caption{{{escape(f'{section.title}: {table.title}')}}}",
                r"\resizebox{\linewidth}{!}{%",
                rf"\begin{{tabular}}{{{'l' * len(table.header)}}}",
            ]
            for block in ([table.header], *table.blocks):
                lines += [r"\hline", *map(line, block)]
            blocks.append("\n".join([*lines, r"\hline", r"\end{tabular}}", r"\end{table}"]))
        if notes := section_notes(section):
            blocks.append(rf"\paragraph{{{escape(section.title)}}}" + "\n" + bullets(notes))
    return _join([*blocks, bullets(comparison.notes)])


def _join(blocks: list[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
