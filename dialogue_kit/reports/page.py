"""A comparison as one HTML file, which has no script and loads nothing."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from dialogue_kit.reports.comparison import Comparison, Group, Section
from dialogue_kit.reports.entries import Entry
from dialogue_kit.reports.plots import Point, interval_plot, loss_plots, text
from dialogue_kit.reports.tables import (
    MEASURES,
    PREFACE,
    Table,
    difference_tables,
    notes_of,
    score_table,
    where,
    with_interval,
)

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Comparison</title>"""


def page(comparison: Comparison, samples: int) -> str:
    """With no `samples`, it holds no text of any corpus."""
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    pieces = [_HEAD, f"<style>\n{style}</style>", _tag("h1", "Comparison"), _tag("p", PREFACE)]
    pieces.append(_bullets(comparison.notes))
    for section in comparison.sections:
        pieces += [_tag("h2", section.title), _table(score_table(section))]
        pieces += [_bullets(notes_of(section)), *_score_plot(section), *_differences(section)]
        pieces += _losses(section)
        for group in section.groups:
            pieces += _replies(group, samples)
    return "\n".join([*pieces, "</html>\n"])


def _tag(name: str, words: str) -> str:
    return f"<{name}>{text(words)}</{name}>"


def _bullets(notes: list[str]) -> str:
    return f"<ul>{''.join(_tag('li', note) for note in notes)}</ul>" if notes else ""


def _table(table: Table) -> str:
    def line(cells: Iterable[str], tag: str) -> str:
        return f"<tr>{''.join(_tag(tag, cell) for cell in cells)}</tr>"

    is_scores = table.header[1] == "Source"
    bodies = []
    for block in table.blocks:
        kind = "quoted" if is_scores and block[0][1].startswith("quoted") else "measured"
        bodies += [f'<tbody class="{kind}">', *(line(row, "td") for row in block), "</tbody>"]
    return (
        f'<div class="wide"><table class="{"scores" if is_scores else "tests"}">'
        f"<thead>{line(table.header, 'th')}</thead>{''.join(bodies)}</table></div>"
    )


def _score_plot(section: Section) -> Iterator[str]:
    """The papers' figures share no axis with a demo's, or with those of another protocol."""
    for group in section.groups:
        is_demo = any(row.standing == "synthetic demo" for row in group.rows)
        protocols = {row.protocol for row in group.rows}
        parts = [part for part in section.parts if protocols <= set(part.protocols)]
        quoted = [] if is_demo else [row for part in parts for row in part.rows]
        measure = "bleu1" if quoted and "f1" not in quoted[0].scores else "f1"
        scale = 100 if measure == "f1" else 1
        points = [
            Point(
                f"{row.name} ({row.citation.rpartition(', ')[2]})" if row.citation else row.name,
                scale * row.scores[measure],
                [scale * end for end in row.intervals.get(measure, ())],
                row.source,
                with_interval(measure, row.scores[measure], row.intervals.get(measure))
                + (" quoted" if row.citation else ""),
            )
            for row in (*group.rows, *quoted)
            if measure in row.scores
        ]
        yield _tag("h3", f"{MEASURES[measure]} {where(group)}")
        if quoted:
            yield _tag(
                "p", f"Hollow points are quoted, and are on the paper's data: {quoted[0].data}."
            )
        yield interval_plot(points)


def _differences(section: Section) -> Iterator[str]:
    groups = [group for group in section.groups if group.differences]
    for group, table in zip(groups, difference_tables(section), strict=True):
        yield _tag("h3", table.title) + _table(table)
        points = [
            Point(
                f"{one.first} vs {one.second}",
                100 * test["difference"],
                [100 * end for end in test["interval"]],
                "measured",
                "F1 " + with_interval("f1", test["difference"], test["interval"], "+"),
            )
            for one in group.differences
            if (test := one.tests.get("f1"))
        ]
        yield interval_plot(points, zero=True) if points else ""


def _losses(section: Section) -> Iterator[str]:
    # Rows that share a training run share a plot, and only losses of one unit share an axis.
    units: dict[str, dict[str, Entry]] = {}
    for entry in (entry for group in section.groups for entry in group.entries):
        training = entry.training
        if training.log and (entry.record is None or entry.record.is_own):
            unit = training.settings.get("objective.average", "token")
            units.setdefault(unit, {}).setdefault(str(training.log), entry)
    for unit, entries in units.items():
        yield _tag("h3", f"Loss, in nats a {unit}, against minutes")
        yield _tag("p", "The line is training, and the dots are dev.") + '<div class="losses">'
        plots = loss_plots([entry.training.log for entry in entries.values()])
        for entry, plot in zip(entries.values(), plots, strict=True):
            yield f"<figure>{_tag('figcaption', entry.name)}{plot}</figure>"
        yield "</div>"


def _replies(group: Group, samples: int) -> Iterator[str]:
    kept = {entry.name: entry.record.examples for entry in group.entries if entry.record}
    total = min(map(len, kept.values()), default=0)
    if not (count := min(samples, total)):
        return
    yield _tag("h3", f"Replies on {group.rows[0].data}")
    for at in (part * total // count for part in range(count)):
        example = next(iter(kept.values()))[at]
        turns = example.context or [("", "(the bot opens)")]
        replies = [(name, examples[at].reply) for name, examples in kept.items()]
        yield '<div class="sample">'
        yield from (f"<p>{_tag('b', who)}{_tag('span', words)}</p>" for who, words in turns)
        yield '<div class="replies">'
        for name, reply in (("reference", example.reference), *replies):
            yield f"<div>{_tag('b', name)}{_tag('span', reply)}</div>"
        yield "</div></div>"
