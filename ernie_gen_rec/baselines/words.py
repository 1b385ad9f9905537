"""A dialogue as the words, or the characters, that the recurrent and retrieval baselines read."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

from dialogue_kit.names import name_pattern
from dialogue_kit.records import Background
from dialogue_kit.text import UNIT, restore_spaces, segment, unsegment
from dialogue_kit.vocabulary import CONTRACTION, Vocabulary
from ernie_gen_rec.baselines.placeholders import entity_placeholders, topic_placeholders, user_names
from ernie_gen_rec.inputs import visible
from ernie_gen_rec.settings import MATCHERS, Recipe

Words = tuple[str, ...]

_PLACEHOLDERS = {
    "norm_generation": topic_placeholders,
    "norm_retrieval": topic_placeholders,
    "gokc": entity_placeholders,
}
# A longer object is a phrase, and is split into words.
_NAME_CHARACTERS = 10
# Dialogues share many of their facts.
_segment = lru_cache(maxsize=2**16)(segment)


class WordVocabulary(Vocabulary):
    """Of texts that a `Splitter` has split already, with tabs between their words."""

    def tokenize(self, text: str) -> list[str]:
        return text.split("\t") if text else []

    def detokenize(self, tokens: Iterable[str], sources: Sequence[str] = ()) -> str:
        return restore_spaces(unsegment(CONTRACTION.sub(r"\1", " ".join(tokens))), sources)

    def expanded(self, texts: Iterable[str], *, min_count: int, limit: int) -> Self:
        counts = Counter(word for text in texts for word in self.tokenize(text))
        new = [w for w, count in counts.most_common() if count >= min_count and w not in self.ids]
        return type(self)(self.tokens + new[:limit])


class Context(NamedTuple):
    """A background's parts, cut to the recipe's lengths."""

    goals: Words
    situation: Words
    profile: Words
    user: Words
    facts: tuple[Words, ...]
    # Facts that did not fit.
    left_out: int


class Splitter:
    """Splits the texts of one dialogue, alike whether or not its file was segmented.

    As in the corpora's own segmentation, a name is one word, so that it is copied in one step.
    """

    def __init__(self, background: Background, recipe: Recipe) -> None:
        self.background, self.settings = visible(background, recipe.input), recipe.input
        find = _PLACEHOLDERS.get(recipe.model.network)
        self.placeholders = find(self.background) if find else {}
        self._by_character = recipe.model.network in MATCHERS
        names = [*self.placeholders, *([] if self._by_character else _names(self.background))]
        self._names = re.compile(f"(?<![A-Za-z])({name_pattern(names).pattern})(?![A-Za-z])")
        self._split: dict[str, Words] = {}

    def __call__(self, *texts: str) -> Words:
        for text in texts:
            if text not in self._split:
                self._split[text] = tuple(self._words(unsegment(text)))
        return join(self._split[text] for text in texts)

    @cached_property
    def context(self) -> Context:
        background, settings = self.background, self.settings
        goals = join(
            ("[SEP]", *self(goal.type, *(goal.entities or [goal.topic])))
            for goal in background.goals
        )
        entries = background.profile_entries()
        profile = self(*(text for key, values in entries if key for text in (key, *values)))
        # A persona's sentences are all the knowledge that its chat has.
        knowledge = [*background.knowledge, *(values for key, values in entries if not key)]
        facts = [self(*fact)[: settings.fact_tokens] for fact in knowledge]
        # The shortest facts get the room, and stay in the file's order.
        order = sorted(range(len(facts)), key=lambda index: len(facts[index]))
        used = itertools.accumulate(len(facts[index]) for index in order)
        kept = sorted(order[: sum(total <= settings.bucket_capacity for total in used)])
        return Context(
            goals[: settings.bucket_capacity],
            self(background.situation)[: settings.fact_tokens],
            profile[: settings.profile_tokens],
            self(*user_names(background))[: settings.profile_tokens],
            tuple(facts[index] for index in kept if facts[index]),
            len(facts) - len(kept),
        )

    def _words(self, text: str) -> Iterator[str]:
        for place, piece in enumerate(self._names.split(text)):
            if place % 2:
                yield self.placeholders.get(piece, piece)
            else:
                yield from UNIT.findall(piece) if self._by_character else _segment(piece)


def join(parts: Iterable[Words]) -> Words:
    return tuple(itertools.chain.from_iterable(parts))


def join_history(turns: Sequence[Words], limit: int) -> Words:
    """The last `limit` words. Each turn is closed by [SEP], and an opening has only [CLS]."""
    return ("[CLS]", *join((*turn, "[SEP]") for turn in turns[-limit:]))[-limit:]


def _names(background: Background) -> Iterator[str]:
    subjects = [fact.subject for fact in background.knowledge]
    subjects += [name for goal in background.goals for name in (goal.topic, *goal.entities)]
    yield from (name for name in map(unsegment, subjects) if len(name) > 1)
    values = [entry[-1] for entry in (*background.knowledge, *background.profile)]
    for name in map(unsegment, values):
        if 1 < len(name) <= _NAME_CHARACTERS and name.isalpha():
            yield name
