"""Scores of replies. docs/metrics.md defines each one."""

from dialogue_kit.metrics.evaluation import evaluate_replies
from dialogue_kit.metrics.knowledge import Evidence, facts_used, input_texts
from dialogue_kit.metrics.protocols import PROTOCOLS, character_f1, plato_knowledge, score
from dialogue_kit.metrics.repeats import stutters

__all__ = [
    "PROTOCOLS",
    "Evidence",
    "character_f1",
    "evaluate_replies",
    "facts_used",
    "input_texts",
    "plato_knowledge",
    "score",
    "stutters",
]
