"""Titles and numbers that a reply did not get from its input."""

import re
from collections.abc import Iterable
from functools import lru_cache

from dialogue_kit.metrics.terms import is_number, terms
from dialogue_kit.records import Sample

_TITLE = re.compile(r"《[^《》]*》|『[^『』]*』")


class Evidence:
    """An input, prepared once to check many candidate replies."""

    def __init__(self, texts: Iterable[str]) -> None:
        # A line each, so that no title is pieced together from two texts.
        self._lines = "\n".join(map(_spelling, texts))

    def invented_items(self, reply: str) -> list[str]:
        """The reply's titles, then its other numbers, that the input does not hold."""
        titles = ((title[1:-1].strip(), terms(title)) for title in _TITLE.findall(reply))
        numbers = ((term, [term]) for term in terms(_TITLE.sub("、", reply)) if is_number(term))
        missing = (
            item
            for item, parts in (*titles, *numbers)
            if parts and f" {' '.join(parts)} " not in self._lines
        )
        return list(dict.fromkeys(missing))


def invented_items(reply: str, sample: Sample) -> list[str]:
    return Evidence(input_texts(sample)).invented_items(reply)


def input_texts(sample: Sample) -> list[str]:
    """Every text of the background and the history. The labels of turns are not input."""
    background = sample.background
    return [
        *(text for goal in background.goals for text in (goal.topic, *goal.entities)),
        background.situation,
        *(text for entry in (*background.profile, *background.knowledge) for text in entry),
        *(turn.text for turn in sample.history),
    ]


# Every turn of a dialogue brings the same background.
@lru_cache(maxsize=4096)
def _spelling(text: str) -> str:
    return f" {' '.join(terms(text))} "
