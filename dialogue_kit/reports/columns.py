"""The measures that tables show, in their order, and how each is printed."""

from collections.abc import Sequence
from typing import NamedTuple


class Column(NamedTuple):
    title: str
    is_percent: bool = False
    # Whether either paper's table has it.
    in_papers: bool = True


COLUMNS = {
    "f1": Column("F1", is_percent=True),
    "bleu1": Column("BLEU-1"),
    "bleu2": Column("BLEU-2"),
    "dist1": Column("DIST-1"),
    "dist2": Column("DIST-2"),
    "plato_knowledge_recall": Column("PLATO Know. R"),
    "plato_knowledge_precision": Column("PLATO Know. P"),
    "plato_knowledge_f1": Column("PLATO Know. F1"),
    "perplexity": Column("PPL"),
    "knowledge_f1": Column("Knowledge F1", is_percent=True, in_papers=False),
    "target_success": Column("Target success", is_percent=True, in_papers=False),
    "goal_type_accuracy": Column("Goal type acc.", is_percent=True, in_papers=False),
    "goal_topic_accuracy": Column("Goal topic acc.", is_percent=True, in_papers=False),
}


def format_score(measure: str, value: float, sign: str = "") -> str:
    """As the papers print it."""
    if COLUMNS[measure].is_percent:
        return f"{100 * value:{sign}.2f}"
    return f"{value:{sign}.{2 if measure == 'perplexity' else 3}f}"


def format_interval(
    measure: str, value: float, ends: Sequence[float] | None, sign: str = ""
) -> str:
    span = f" ({' to '.join(format_score(measure, end) for end in ends)})" if ends else ""
    return format_score(measure, value, sign) + span
