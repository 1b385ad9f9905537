"""The page's plots, as SVG whose labels are text in the reader's fonts. page.css colours them."""

import math
from collections.abc import Callable, Sequence
from html import escape
from typing import Any, NamedTuple

from dialogue_kit.console import printable

_ROW = 21
_LABEL_CHARACTERS = 46


class Point(NamedTuple):
    label: str
    value: float
    interval: Sequence[float] | None
    kind: str
    caption: str


def text(words: str) -> str:
    return escape(printable(words))


def interval_plot(points: Sequence[Point], *, zero: bool = False) -> str:
    """A line for each point: its label, a dot on a shared axis with its interval, its caption."""
    values = [end for point in points for end in (point.value, *(point.interval or ()))]
    ticks = _ticks(values + [0] * zero)
    x, bottom = _scale(ticks, 320, 760), _ROW * len(points) + 4
    shapes = []
    for tick in ticks:
        shapes.append(_line(x(tick), 0, x(tick), bottom, "zero" if zero and not tick else "grid"))
        shapes.append(_label(x(tick), bottom + 15, f"{tick:g}", "middle"))
    for index, point in enumerate(points):
        y = _ROW * index + 12
        cut = len(point.label) > _LABEL_CHARACTERS
        label = point.label[: _LABEL_CHARACTERS - 1] + "…" if cut else point.label
        shapes.append(f'<g class="{point.kind}"><title>{text(point.label)}</title>')
        if point.interval:
            shapes.append(_line(x(point.interval[0]), y, x(point.interval[1]), y, "span"))
        shapes += [
            f'<circle cx="{x(point.value):.1f}" cy="{y}" r="4"/>',
            _label(306, y + 4, label, "end"),
            _label(778, y + 4, point.caption, "start") + "</g>",
        ]
    return _svg(980, bottom + 22, shapes)


def loss_plots(logs: Sequence[Sequence[dict[str, Any]]]) -> list[str]:
    """Each log's reply loss against minutes. They share the axis of loss."""
    ticks = _ticks([0, *(_loss(entry) for log in logs for entry in log)])
    y = _scale(ticks, 170, 8)
    plots = []
    for log in logs:
        minutes = _ticks([0, *(entry["seconds"] / 60 for entry in log)])
        x, shapes = _scale(minutes, 30, 296), []
        for tick in ticks:
            shapes.append(_line(30, y(tick), 296, y(tick), "grid"))
            shapes.append(_label(24, y(tick) + 4, f"{tick:g}", "end"))
        shapes += [_label(x(tick), 186, f"{tick:g}", "middle") for tick in minutes]
        places = [(one["split"], x(one["seconds"] / 60), y(_loss(one))) for one in log]
        line = " ".join(f"{left:.1f},{top:.1f}" for split, left, top in places if split == "train")
        shapes.append(f'<polyline class="train" points="{line}"/>')
        shapes += [
            f'<circle class="dev" cx="{left:.1f}" cy="{top:.1f}" r="3"/>'
            for split, left, top in places
            if split == "dev"
        ]
        plots.append(_svg(312, 192, shapes))
    return plots


def _loss(entry: dict[str, Any]) -> float:
    """Both models log the loss on reply tokens first."""
    return next(iter(entry["losses"].values()), 0.0)


def _ticks(values: Sequence[float]) -> list[float]:
    """A few round numbers, from below the values to above them."""
    low, high = min(values), max(values)
    rough = (high - low or 1) / 5
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / step)
    return [step * at for at in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _scale(ticks: Sequence[float], start: float, end: float) -> Callable[[float], float]:
    return lambda value: start + (end - start) * (value - ticks[0]) / (ticks[-1] - ticks[0])


def _line(x1: float, y1: float, x2: float, y2: float, kind: str) -> str:
    return f'<line class="{kind}" x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}"/>'


def _label(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{text(words)}</text>'


def _svg(width: int, height: int, shapes: Sequence[str]) -> str:
    return f'<svg role="img" width="{width}" viewBox="0 0 {width} {height}">{"".join(shapes)}</svg>'
