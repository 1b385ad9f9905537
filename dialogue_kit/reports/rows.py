"""A row of a comparison, quoted or measured."""

from dataclasses import dataclass, field
from typing import Any, Literal

Standing = Literal["quoted", "synthetic demo", "not a reproduction", "paper's setup"]


@dataclass(frozen=True)
class Row:
    name: str
    standing: Standing
    data: str
    backbone: str
    protocol: str
    budget: str
    # As fractions.
    scores: dict[str, Any]
    intervals: dict[str, list[float]] = field(default_factory=dict)
    # Of a quoted row, its paper and table.
    citation: str = ""
    # Of a measured row, how it differs from the paper's setup.
    departures: list[str] = field(default_factory=list)

    @property
    def source(self) -> str:
        return "quoted" if self.standing == "quoted" else "measured"
