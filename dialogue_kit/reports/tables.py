"""A section's tables and notes as plain text, which each form of output escapes in its own way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from dialogue_kit.reports.comparison import Group, Section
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


@dataclass(frozen=True)
class Table:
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


def difference_tables(section: Section) -> Iterator[Table]:
    for group in section.groups:
        if not group.differences:
            continue
        header = ["Model", "Against"]
        header += [cell for title in MEASURES.values() for cell in (f"{title} difference", "p")]
        rows = [
            [one.first, one.second]
            + [cell for measure in MEASURES for cell in _test(measure, one.tests.get(measure))]
            for one in group.differences
        ]
        yield Table(f"Paired tests {where(group)}", header, [rows])


def tables_of(section: Section) -> list[Table]:
    return [score_table(section), *difference_tables(section)]


def where(group: Group) -> str:
    """Ends a title, so that a table or plot copied alone still says what it is."""
    standings = dict.fromkeys(row.standing for row in group.rows)
    return f"on {group.rows[0].data} (measured: {'; '.join(standings)})"


def notes_of(section: Section) -> list[str]:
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


def figure(measure: str, value: float, sign: str = "") -> str:
    """As the papers print it."""
    if measure == "f1":
        return f"{100 * value:{sign}.2f}"
    return f"{value:{sign}.{2 if measure == 'perplexity' else 3}f}"


def with_interval(measure: str, value: float, ends: Sequence[float] | None, sign: str = "") -> str:
    span = f" ({' to '.join(figure(measure, end) for end in ends)})" if ends else ""
    return figure(measure, value, sign) + span


def _scores(row: Row, measures: Sequence[str]) -> str:
    if measures[0] not in row.scores:
        return "-"
    if measures[0] == "f1":
        return with_interval("f1", row.scores["f1"], row.intervals.get("f1"))
    return "/".join(figure(measure, row.scores[measure]) for measure in measures)


def _test(measure: str, test: dict[str, Any] | None) -> tuple[str, str]:
    if test is None:
        return "-", "-"
    p = "<0.001" if test["p"] < 0.001 else f"{test['p']:.3f}"
    return with_interval(measure, test["difference"], test["interval"], "+"), p
