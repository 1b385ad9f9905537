"""The papers' tables, from papers.yaml."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from dialogue_kit.reports.rows import Row


@dataclass(frozen=True)
class Part:
    """What one table says of one data set."""

    name: str
    corpora: list[str]
    protocols: list[str]
    rows: list[Row]
    caveats: list[str]


@cache
def all_parts() -> list[Part]:
    text = Path(__file__).with_name("papers.yaml").read_text(encoding="utf-8")
    return [
        Part(
            part["part"],
            part["corpora"],
            part["protocols"],
            [_row(part, *cells) for cells in part["rows"]],
            part["caveats"],
        )
        for part in yaml.safe_load(text)
    ]


def parts_for(corpus: str, protocols: Collection[str]) -> list[Part]:
    """Where both papers have a corpus, the protocols choose between them."""
    parts = [part for part in all_parts() if corpus in part.corpora]
    return [part for part in parts if set(protocols) & set(part.protocols)] or parts


def _row(part: dict[str, Any], name: str, setup: str, *values: float | None) -> Row:
    scores = {
        column: round(value / 100, 4) if column == "f1" else value
        for column, value in zip(part["columns"], values, strict=True)
        if value is not None
    }
    citation = f"{part['paper']}, {part['table']}"
    return Row(
        name, "quoted", part["data"], **part["setups"][setup], scores=scores, citation=citation
    )
