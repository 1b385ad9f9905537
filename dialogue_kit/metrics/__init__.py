"""Scores of replies. docs/metrics.md defines each one."""

from dialogue_kit.metrics.evaluation import evaluate_replies
from dialogue_kit.metrics.f1 import character_f1
from dialogue_kit.metrics.invention import Evidence, input_texts, invented_items
from dialogue_kit.metrics.knowledge import facts_used
from dialogue_kit.metrics.plato import plato_knowledge
from dialogue_kit.metrics.protocols import PROTOCOLS, score
from dialogue_kit.metrics.repeats import stutters

__all__ = [
    "PROTOCOLS",
    "Evidence",
    "character_f1",
    "evaluate_replies",
    "facts_used",
    "input_texts",
    "invented_items",
    "plato_knowledge",
    "score",
    "stutters",
]
