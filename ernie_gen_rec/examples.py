"""A corpus as training rows, kept on disk and built one at a time."""

import itertools
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from dialogue_kit.records import Dialogue, Fact, Turn
from dialogue_kit.spool import Spool
from dialogue_kit.text import unsegment
from ernie_gen_rec.augmentation import Names, rewritten, with_used_facts, without_some_facts
from ernie_gen_rec.background import Items
from ernie_gen_rec.flows import FlowRow, with_flows
from ernie_gen_rec.layout import Layout, Window
from ernie_gen_rec.rows import Field, Row
from ernie_gen_rec.settings import Recipe
from ernie_gen_rec.spans import Span, span_starts

# A longer object is a sentence, not an entity.
_ENTITY_CHARACTERS = 20


class RowExamples:
    """A row for each window and bucket of each dialogue."""

    def __init__(
        self,
        dialogues: Iterable[Dialogue],
        layout: Layout,
        recipe: Recipe,
        spans: set[Span],
        *,
        training: bool,
    ) -> None:
        self.recipe, self.spans = recipe, spans
        # Each bucket is stored apart, so that building a row costs only its own facts. A lone
        # bucket is filled afresh, as those left out may fit once others have been dropped.
        apart = layout.settings.max_buckets != 1
        self.layout = layout.changed(knowledge_order="file") if apart else layout
        self.overflowing = 0
        self.with_user_turns = training and layout.packed and recipe.objective.user_weight > 0
        self.spool, self.names = Spool[Dialogue](), Names()
        entries = array("q")
        for original in dialogues:
            dialogue = rewritten(original, unsegment)
            if training and recipe.augmentation.drop_facts:
                dialogue = with_used_facts(dialogue)
            self.names.add(dialogue.background)
            items = layout.items(dialogue.background)
            self.overflowing += items.left_out > 0
            numbers = [
                self.spool.append(_with_knowledge(dialogue, facts) if apart else dialogue)
                for facts in items.facts
            ]
            # Unfinished dialogues never reach a goodbye, so whole ones may count for more.
            whole = training and not original.is_request
            repeats = recipe.augmentation.whole_dialogue_repeats if whole else 1
            only_last = original.is_request and not training
            for window, bucket, length in self._parts(dialogue.turns, items, only_last):
                ends = window.targets[0], window.targets[-1]
                entries.extend((numbers[bucket], window.first, *ends, length) * repeats)
        self._entries = np.frombuffer(entries, "int64").reshape(-1, 5)
        self.lengths = self._entries[:, -1]

    def row(self, index: int, generator: np.random.Generator | None) -> FlowRow:
        number, first, first_target, last_target, _ = self._entries[index].tolist()
        dialogue = self.spool[number]
        targets = [
            at
            for at in range(first_target, last_target + 1)
            if self.with_user_turns or dialogue.turns[at].is_bot
        ]
        if generator is not None:
            dialogue = self._augmented(dialogue, generator)
        items = self.layout.items(dialogue.background)
        row = self.layout.row(items, 0, dialogue.turns, Window(first, tuple(targets)))
        if generator is None:
            return with_flows(row)
        flow_row = with_flows(row, self._span_starts(row, dialogue, generator))
        return replace(flow_row, inputs=noised(row, self.recipe.objective.noise, generator))

    def _parts(
        self, turns: Sequence[Turn], items: Items, only_last: bool
    ) -> Iterator[tuple[Window, int, int]]:
        """Each row's window, bucket and estimated length."""
        targets = [at for at, turn in enumerate(turns) if turn.is_bot or self.with_user_turns]
        if only_last:
            targets = [at for at in targets if at == len(turns) - 1]
        fixed = sum(item.size for item in (*items.goals, *items.setting))
        ends = [0, *itertools.accumulate(len(turn.text) + 1 for turn in turns)]
        for window in self.layout.windows(turns, targets):
            asked = sum(len(turns[at].text) + 1 for at in window.targets)
            spoken = ends[window.targets[-1] + 1] - ends[window.first]
            for index, bucket in enumerate(items.buckets):
                length = fixed + spoken + sum(item.size for item in bucket)
                yield (
                    window,
                    index,
                    asked + (length if self.layout.packed else min(length, self.layout.positions)),
                )

    def _augmented(self, dialogue: Dialogue, generator: np.random.Generator) -> Dialogue:
        settings = self.recipe.augmentation
        if generator.random() < settings.swap_names:
            dialogue = self.names.swapped(dialogue, generator)
        if settings.drop_facts:
            dialogue = without_some_facts(dialogue, settings.drop_facts, generator)
        return dialogue

    def _span_starts(
        self, row: Row, dialogue: Dialogue, generator: np.random.Generator
    ) -> dict[int, np.ndarray]:
        objective = self.recipe.objective
        chosen = {
            index: slot
            for index, slot in enumerate(row.slots)
            if slot.is_bot
            and objective.word_weight < 1
            and generator.random() < objective.span_share
        }
        if not chosen:
            return {}
        names = {
            name for fact in dialogue.background.knowledge for name in (fact.subject, fact.object)
        }
        said = " ".join(dialogue.turns[row.turns[slot.start]].text for slot in chosen.values())
        entities = {
            tuple(row.vocabulary.encode(self.layout.vocabulary.tokenize(name)))
            for name in sorted(names)
            if len(name) <= _ENTITY_CHARACTERS and name in said
        }
        return {
            index: span_starts(
                row.ids[slot.start + 1 :][: slot.length].tolist(), self.spans, entities
            )
            for index, slot in chosen.items()
        }


def noised(row: Row, rate: float, generator: np.random.Generator) -> np.ndarray:
    """The row's ids, with each token of a bot's reply replaced by a random one at `rate`."""
    hit = (generator.random(len(row)) < rate) & (row.fields == Field.BOT)
    hit[: row.source_length] = False
    return np.where(hit, generator.integers(len(row.vocabulary.base), size=len(row)), row.ids)


def _with_knowledge(dialogue: Dialogue, facts: tuple[Fact, ...]) -> Dialogue:
    return replace(dialogue, background=replace(dialogue.background, knowledge=facts))
