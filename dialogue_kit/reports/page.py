"""A comparison as one HTML file, which has no script and loads nothing. page.html lays it out."""

import io
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import matplotlib.style
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dialogue_kit.console import printable
from dialogue_kit.reports import tables
from dialogue_kit.reports.columns import COLUMNS, format_interval
from dialogue_kit.reports.comparison import Comparison, Group, Section
from dialogue_kit.reports.recording import Example
from dialogue_kit.reports.rows import Entry

_BLUE, _RED, _GREY = "#1d5fa8", "#c2462f", "#5f6b76"
_STYLE = {
    # Labels stay text, in the reader's fonts, and a $ in a run's name is no formula.
    "svg.fonttype": "none",
    "text.parse_math": False,
    # The same runs give the same page.
    "svg.hashsalt": "comparison",
    "font.size": 9,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#dde3e9",
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
}
_LABEL_CHARACTERS = 80


class Point(NamedTuple):
    label: str
    measure: str
    value: float
    interval: Sequence[float] | None
    is_quoted: bool = False


def render_page(comparison: Comparison, samples: int) -> str:
    """With no `samples`, it holds no text of any corpus."""
    environment = Environment(
        loader=PackageLoader("dialogue_kit.reports", "."),
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The browser draws the text, so matplotlib's own font need not have Chinese.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        return environment.get_template("page.html").render(
            comparison=comparison,
            samples=samples,
            tables=tables,
            plot_scores=_plot_scores,
            plot_differences=_plot_differences,
            plot_losses=_plot_losses,
            choose_examples=_choose_examples,
        )


def _draw_loss(axes: Axes, log: Sequence[dict[str, Any]]) -> None:
    """The loss on reply tokens, which both models log first, against minutes."""
    styles: dict[str, dict[str, Any]] = {
        "train": {"color": _BLUE, "linewidth": 1},
        "dev": {"color": _RED, "linestyle": "", "marker": "o", "markersize": 4},
    }
    for split, style in styles.items():
        entries = [entry for entry in log if entry["split"] == split]
        minutes = [entry["seconds"] / 60 for entry in entries]
        losses = [next(iter(entry["losses"].values()), 0.0) for entry in entries]
        axes.plot(minutes, losses, label=split, gid=split, **style)


def _plot_scores(section: Section, group: Group) -> tuple[str, str, Markup]:
    """The measure, the data of any quoted points, and the plot.

    The papers' figures share no axis with a demo's, or with those of another protocol.
    """
    is_demo = any(row.standing == "synthetic demo" for row in group.rows)
    protocols = {entry.protocol for entry in group.entries}
    parts = [part for part in section.parts if protocols <= set(part.protocols)]
    quoted = [] if is_demo else [row for part in parts for row in part.rows]
    measure = "bleu1" if quoted and "f1" not in quoted[0].scores else "f1"
    # Lin et al.'s F1 is on characters.
    if measure == "f1" and any(entry.counts_words for entry in group.entries):
        quoted = []
    points = [
        Point(
            f"{row.name} ({row.citation.rpartition(', ')[2]})"
            if row.citation
            else tables.label(row),
            measure,
            row.scores[measure],
            row.intervals.get(measure),
            is_quoted=bool(row.citation),
        )
        for row in (*group.rows, *quoted)
        if measure in row.scores
    ]
    return COLUMNS[measure].title, quoted[0].data if quoted else "", _plot_intervals(points)


def _plot_differences(group: Group) -> Markup:
    points = [
        Point(f"{one.first} vs {one.second}", "f1", test["difference"], test["interval"])
        for one in group.differences
        if (test := one.tests.get("f1"))
    ]
    return _plot_intervals(points, are_differences=True)


def _plot_intervals(points: Sequence[Point], *, are_differences: bool = False) -> Markup:
    """A line for each point: its label, a dot on a shared axis with its interval, its figures."""
    if not points:
        return Markup()
    figure = Figure(figsize=(4.6, 0.22 * len(points)))
    axes = figure.add_axes((0, 0, 1, 1), ylim=(len(points) - 0.5, -0.5), yticks=[])
    if are_differences:
        axes.axvline(0, color=_GREY, linewidth=1)
    beside = axes.get_yaxis_transform()
    for y, (label, measure, value, interval, is_quoted) in enumerate(points):
        scale = 100 if measure == "f1" else 1
        if interval:
            axes.plot([scale * end for end in interval], [y, y], color=_BLUE)
        edge, face, ink = (_GREY, "white", _GREY) if is_quoted else (_BLUE, _BLUE, "black")
        axes.plot(scale * value, y, "o", color=edge, markerfacecolor=face)
        caption = format_interval(measure, value, interval, "+" if are_differences else "")
        if are_differences:
            caption = f"{COLUMNS[measure].title} {caption}"
        if is_quoted:
            caption += " quoted"
        axes.text(-0.03, y, _shorten(label), transform=beside, ha="right", va="center", color=ink)
        axes.text(1.03, y, caption, transform=beside, va="center", color=ink)
    return _to_svg(figure)


def _shorten(label: str) -> str:
    # A folder's name may hold bytes that are not UTF-8, which matplotlib cannot measure.
    label = printable(label).encode(errors="replace").decode()
    return label if len(label) <= _LABEL_CHARACTERS else label[: _LABEL_CHARACTERS - 1] + "…"


def _plot_losses(section: Section) -> Iterator[tuple[str, list[tuple[str, Markup]]]]:
    """For each unit of loss, a plot of each training run. Only those of a unit share an axis."""
    units: dict[str, dict[str, Entry]] = {}
    for entry in (entry for group in section.groups for entry in group.entries):
        training = entry.training
        if training.log and not entry.seeds:
            unit = training.settings.get("objective.average", "token")
            units.setdefault(unit, {}).setdefault(str(training.log), entry)
    for unit, entries in units.items():
        figures = [(entry, Figure(figsize=(3.5, 2.1))) for entry in entries.values()]
        for entry, figure in figures:
            _draw_loss(figure.add_subplot(), entry.training.log)
        top = max(figure.axes[0].get_ylim()[1] for _, figure in figures)
        for _, figure in figures:
            figure.axes[0].set(xlim=(0, None), ylim=(0, top))
        yield unit, [(entry.name, _to_svg(figure)) for entry, figure in figures]


def _to_svg(figure: Figure) -> Markup:
    # Every point is within its axes, and clipping would only halve the dots at the edges.
    for artist in figure.findobj():
        artist.set_clip_on(False)
    file = io.StringIO()
    metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(file, format="svg", bbox_inches="tight", metadata=metadata)
    # matplotlib has escaped the labels. An inline SVG has no XML prolog.
    return Markup('<svg role="img"' + file.getvalue().partition("<svg")[2])


def _choose_examples(group: Group, samples: int) -> list[dict[str, Example]]:
    """For each of some evenly spaced samples, every row's example."""
    kept = {
        entry.name: entry.record.examples
        for entry in group.entries
        if entry.record and not entry.seeds
    }
    total = min(map(len, kept.values()), default=0)
    count = min(samples, total)
    return [
        {name: examples[part * total // count] for name, examples in kept.items()}
        for part in range(count)
    ]
