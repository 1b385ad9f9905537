"""A comparison as booktabs tables to paste into a paper. Its notes become comments."""

import re
from collections.abc import Iterator, Sequence

from dialogue_kit.console import printable
from dialogue_kit.reports import tables
from dialogue_kit.reports.columns import COLUMNS, format_score
from dialogue_kit.reports.comparison import Comparison, Difference, Group, Section
from dialogue_kit.reports.rows import Row

_PREAMBLE = r"% Needs \usepackage{booktabs,graphicx}, and a CJK package for any Chinese."
_MARKS = {0.01: r"\ddagger", tables.SIGNIFICANT: r"\dagger"}
_ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # After a line break or a rule, these would be read as its arguments.
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def render_latex(comparison: Comparison) -> str:
    blocks = [[_PREAMBLE, *map(_comment, comparison.notes)]]
    for section in comparison.sections:
        name = re.sub(r"[^a-z0-9]+", "-", section.title.lower()).strip("-")
        blocks.append(_score_table(section, comparison.columns, name))
        by_goal = [table for group in section.groups for table in tables.goal_tables(group)]
        for number, table in enumerate(by_goal, 1):
            body = [[_line(*map(_escape, row)) for row in block] for block in table.blocks]
            caption = _escape(f"{section.title}: {table.title}.")
            blocks.append(_table(caption, f"{name}-goals-{number}", table.header, body))
    return "\n\n".join(map("\n".join, blocks)) + "\n"


def _score_table(section: Section, wanted: Sequence[str], name: str) -> list[str]:
    columns = tables.choose_columns([*section.measured, *section.quoted], wanted)
    body, baselines = [], set()
    for group in section.groups:
        rows = tables.without_seeds(group.rows)
        baselines.add(tables.describe_baseline(group, rows))
        # Only rows that were scored alike compete for bold.
        for protocol in dict.fromkeys(row.protocol for row in rows):
            alike = [row for row in rows if row.protocol == protocol]
            body.append(list(_block(alike, columns, group)))
    body += [list(_block(part.rows, columns, None)) for part in section.parts]

    caption = f"Results on {_escape(section.title)}. Bold is the best of its block."
    if baseline := " or ".join(sorted(filter(None, baselines))):
        marks = ", ".join(rf"$^{mark}$\,$p<{level}$" for level, mark in reversed(_MARKS.items()))
        caption += (
            f" Better than {_escape(baseline)} by a paired bootstrap over dialogues: {marks}."
        )
    if any(row.seeds for row in section.measured):
        caption += r" $\pm$ is the standard deviation over seeds."
    if section.quoted and any(row.departures for row in section.measured):
        caption += " Measured rows differ in setup from the quoted ones."
    setups = [f"{r.name}: {r.backbone}; {r.protocol}; {r.budget}." for r in section.measured]
    header = ["Model", *(COLUMNS[column].title for column in columns)]
    notes = [*setups, *tables.section_notes(section)]
    return [*map(_comment, notes), *_table(caption, name, header, body)]


def _block(rows: Sequence[Row], columns: Sequence[str], group: Group | None) -> Iterator[str]:
    """A line that says where the rows are from, and the rows."""
    heading = tables.describe_source(rows[0])
    if group and rows[0].standing != "synthetic demo":
        heading = f"measured: {rows[0].data}"
    if group and len({row.protocol for row in group.rows}) > 1:
        heading += f" ({rows[0].protocol})"
    yield _line(rf"\multicolumn{{{len(columns) + 1}}}{{l}}{{\itshape {_escape(heading)}}}")
    best = {column: _best(rows, column) for column in columns}
    for row in rows:
        test = group.first_test(row.name) if group else None
        cells = (_cell(row, column, best[column], test) for column in columns)
        yield _line(_escape(tables.label(row)), *cells)


def _best(rows: Sequence[Row], measure: str) -> str | None:
    """As it is printed, so that ties are all bold. A row with a caution does not compete."""
    values = [r.scores[measure] for r in rows if tables.has_score(r, measure) and not r.cautions]
    choose = min if measure == "perplexity" else max
    return format_score(measure, choose(values)) if len(values) > 1 else None


def _cell(row: Row, measure: str, best: str | None, difference: Difference | None) -> str:
    if not tables.has_score(row, measure):
        return "--"
    text = format_score(measure, row.scores[measure])
    if text == best and not row.cautions:
        text = rf"\textbf{{{text}}}"
    if measure in row.deviations:
        text += rf"{{\scriptsize$\pm${format_score(measure, row.deviations[measure])}}}"
    test = difference and difference.tests.get(measure)
    if test and test["difference"] > 0:
        text += next((f"$^{mark}$" for level, mark in _MARKS.items() if test["p"] < level), "")
    return text


def _table(caption: str, name: str, header: Sequence[str], body: list[list[str]]) -> list[str]:
    return [
        r"\begin{table*}[t]",
        r"\centering\small",
        rf"\caption{{{caption}}}",
        rf"\label{{tab:{name}}}\smallskip",
        # It shrinks to fit, and never grows.
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{'l' * len(header)}}}",
        r"\toprule",
        _line(*map(_escape, header)),
        *(line for block in body for line in (r"\midrule", *block)),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table*}",
    ]


def _line(*cells: str) -> str:
    return " & ".join(cells) + r" \\"


def _comment(text: str) -> str:
    return f"% {printable(text)}"


def _escape(text: str) -> str:
    return "".join(_ESCAPES.get(character, character) for character in printable(text))
