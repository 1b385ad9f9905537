"""A corpus as training rows, with the variations that teach a model to read and not recall."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace

import numpy as np

from dialogue_kit.names import replace_names
from dialogue_kit.nn.model import Config
from dialogue_kit.records import Background, Dialogue, Fact, Goal, Turn
from dialogue_kit.text import unsegment
from dialogue_kit.training.dataset import DiskDataset, drop_facts, label_used_facts
from ernie_gen_rec.baselines.masks import add_next_words, mask_reply
from ernie_gen_rec.flows import Span, add_flows, add_noise, span_starts
from ernie_gen_rec.inputs import Context, Field, Layout, Row, Window, size, visible
from ernie_gen_rec.settings import Recipe

# A longer object is a sentence, not an entity.
_ENTITY_CHARACTERS = 20
_NAMES_OF_A_KIND = 5000
_REPORTED_ROWS = 200
_REPORTED_FIELDS = {
    "goals": [Field.GOAL_TYPE, Field.GOAL_TOPIC],
    "profile": [Field.SITUATION, Field.PROFILE_KEY, Field.PROFILE_VALUE],
    "knowledge": [Field.SUBJECT, Field.PREDICATE, Field.OBJECT],
}


class DialogueDataset(DiskDataset[Dialogue]):
    """A row for each window and bucket of each dialogue."""

    def __init__(
        self,
        dialogues: Iterable[Dialogue],
        config: Config[Recipe],
        spans: Set[Span] = frozenset(),
        *,
        training: bool,
    ) -> None:
        super().__init__(part_size=3)
        self.recipe, self.spans, layout = config.recipe, spans, Layout(config)
        # Each bucket is stored apart, so that building a row costs only its own facts. A lone
        # bucket is filled afresh, as those left out may fit once others have been dropped.
        apart = layout.settings.max_buckets != 1
        self.layout = Layout(config, knowledge_order="file") if apart else layout
        self.with_user_turns = training and layout.packed and self.recipe.objective.user_weight > 0
        self.names, self.overflowing = NameSwapper(), 0
        for original in dialogues:
            dialogue = map_texts(original, unsegment)
            if training and self.recipe.augmentation.drop_facts:
                turns = label_used_facts(dialogue.turns, dialogue.background.knowledge)
                dialogue = replace(dialogue, turns=turns)
            self.names.add(dialogue.background)
            context = layout.context(dialogue.background)
            self.overflowing += context.left_out > 0
            places = [
                self.store(_with_knowledge(dialogue, facts) if apart else dialogue)
                for facts in context.facts
            ]
            # Unfinished dialogues never reach a goodbye, so whole ones may count for more.
            whole = training and not original.is_request
            repeats = self.recipe.augmentation.whole_dialogue_repeats if whole else 1
            only_last = original.is_request and not training
            for window, bucket, length in self._parts(dialogue.turns, context, only_last):
                for _ in range(repeats):
                    self.add_row(
                        places[bucket], length, window.first, window.targets[0], window.targets[-1]
                    )

    def row(self, index: int, generator: np.random.Generator | None) -> Row:
        dialogue, (first, first_target, last_target) = self.read(index)
        targets = [
            at
            for at in range(first_target, last_target + 1)
            if self.with_user_turns or dialogue.turns[at].is_bot
        ]
        if generator is not None:
            dialogue = self._augment(dialogue, generator)
        context = self.layout.context(dialogue.background)
        row = self.layout.row(context, 0, dialogue.turns, Window(first, tuple(targets)))
        if self.recipe.model.network == "gpt2":
            return add_next_words(row)
        if generator is None:
            return add_flows(row)
        if self.recipe.model.network == "unilm":
            return mask_reply(row, generator)
        spans = self._span_starts(row, dialogue, generator)
        return add_flows(row, spans, add_noise(row, self.recipe.objective.noise, generator))

    def cut_shares(self) -> dict[str, float]:
        """The share of each field's tokens that does not fit, over a sample of the rows."""
        totals = {name: np.zeros(2) for name in (*_REPORTED_FIELDS, "history", "replies")}
        for index in np.unique(np.linspace(0, len(self) - 1, _REPORTED_ROWS).astype(int)).tolist():
            row, (dialogue, (_, _, last)) = self.row(index, None), self.read(index)
            background, kept = (
                dialogue.background,
                np.bincount(row.inputs["fields"], minlength=len(Field)),
            )
            texts = {
                "goals": [
                    text
                    for goal in visible(background, self.layout.settings).goals
                    for text in (goal.type, goal.topic)
                ],
                "profile": [
                    background.situation,
                    *(key + "、".join(values) for key, values in background.profile_entries()),
                ],
                "knowledge": [part for fact in background.knowledge for part in fact],
            }
            for name, fields in _REPORTED_FIELDS.items():
                totals[name] += kept[fields].sum(), self._count(texts[name])
            spoken = kept[[Field.USER, Field.BOT]].sum() - row.replies[-1].length
            totals["history"] += spoken, self._count(turn.text for turn in dialogue.turns[:last])
            for reply in row.replies:
                totals["replies"] += reply.length, self._count([reply.turn.text])
        return {name: max(0, 1 - kept / whole) for name, (kept, whole) in totals.items() if whole}

    def _count(self, texts: Iterable[str]) -> int:
        return sum(len(self.layout.vocabulary.tokenize(text)) for text in texts)

    def _parts(
        self, turns: Sequence[Turn], context: Context, only_last: bool
    ) -> Iterator[tuple[Window, int, int]]:
        """Each row's window, bucket and estimated length."""
        targets = [at for at, turn in enumerate(turns) if turn.is_bot or self.with_user_turns]
        if only_last:
            targets = [at for at in targets if at == len(turns) - 1]
        fixed = size(*context.goals, *context.profile)
        ends = [0, *itertools.accumulate(len(turn.text) + 1 for turn in turns)]
        for window in self.layout.windows(turns, targets):
            asked = sum(len(turns[at].text) + 1 for at in window.targets)
            spoken = ends[window.targets[-1] + 1] - ends[window.first]
            for index, bucket in enumerate(context.buckets):
                length = fixed + spoken + size(*bucket)
                if not self.layout.packed:
                    length = min(length, self.layout.positions)
                yield window, index, asked + length

    def _augment(self, dialogue: Dialogue, generator: np.random.Generator) -> Dialogue:
        settings = self.recipe.augmentation
        if generator.random() < settings.swap_names:
            dialogue = self.names.swap(dialogue, generator)
        if settings.drop_facts:
            dialogue = drop_unused_facts(dialogue, settings.drop_facts, generator)
        return dialogue

    def _span_starts(
        self, row: Row, dialogue: Dialogue, generator: np.random.Generator
    ) -> dict[int, np.ndarray]:
        objective = self.recipe.objective
        chosen = {
            index: reply
            for index, reply in enumerate(row.replies)
            if reply.turn.is_bot
            and objective.word_weight < 1
            and generator.random() < objective.span_share
        }
        names = {name for fact in dialogue.background.knowledge for name in fact[::2]}
        said = " ".join(reply.turn.text for reply in chosen.values())
        entities = {
            tuple(row.vocabulary.encode(self.layout.vocabulary.tokenize(name)))
            for name in sorted(names)
            if len(name) <= _ENTITY_CHARACTERS and name in said
        }
        return {
            index: span_starts(row.ids[start + 1 :][:length].tolist(), self.spans, entities)
            for index, (start, length, *_) in chosen.items()
        }


class NameSwapper:
    """The training data's goal topics, by kind, to swap for one another."""

    def __init__(self) -> None:
        self._by_kind: dict[str, list[str]] = {}
        self._seen: set[tuple[str, str]] = set()

    def add(self, background: Background) -> None:
        for name, kind in _kinds(background).items():
            names = self._by_kind.setdefault(kind, [])
            if len(names) < _NAMES_OF_A_KIND and (kind, name) not in self._seen:
                self._seen.add((kind, name))
                names.append(name)

    def swap(self, dialogue: Dialogue, generator: np.random.Generator) -> Dialogue:
        """The dialogue with each name replaced throughout. Its text must be unsegmented."""
        taken = {fact.subject for fact in dialogue.background.knowledge}
        swaps = {}
        for name, kind in _kinds(dialogue.background).items():
            names = self._by_kind[kind]
            if (other := names[generator.integers(len(names))]) not in taken:
                swaps[name] = other
                taken.add(other)
        return rename(dialogue, swaps)


def rename(dialogue: Dialogue, swaps: Mapping[str, str]) -> Dialogue:
    return map_texts(dialogue, lambda text: replace_names(text, swaps)) if swaps else dialogue


def _kinds(background: Background) -> dict[str, str]:
    """Topics that knowledge describes. Those with the same commonest predicate are of a kind."""
    kinds = {}
    for goal in background.goals:
        predicates = [fact.predicate for fact in background.knowledge if fact.subject == goal.topic]
        # A one-character title is also an ordinary word.
        if predicates and len(goal.topic) > 1:
            kinds[goal.topic] = max(sorted(set(predicates)), key=predicates.count)
    return kinds


def drop_unused_facts(dialogue: Dialogue, rate: float, generator: np.random.Generator) -> Dialogue:
    used = {fact for turn in dialogue.turns for fact in turn.facts}
    return _with_knowledge(
        dialogue, drop_facts(dialogue.background.knowledge, used, rate, generator)
    )


def map_texts(dialogue: Dialogue, change: Callable[[str], str]) -> Dialogue:
    """The dialogue's known turns and background, with `change` applied to each text."""

    def facts(some: tuple[Fact, ...]) -> tuple[Fact, ...]:
        return tuple(Fact(*map(change, fact)) for fact in some)

    def goal(one: Goal) -> Goal:
        return Goal(one.type, change(one.topic), tuple(map(change, one.entities)))

    old = dialogue.background
    profile = tuple((key, change(value)) for key, value in old.profile)
    background = Background(
        tuple(map(goal, old.goals)), change(old.situation), profile, facts(old.knowledge)
    )
    turns = tuple(
        Turn(change(turn.text), turn.is_bot, turn.goal and goal(turn.goal), facts(turn.facts))
        for turn in dialogue.known_turns
    )
    return Dialogue(background, turns)


def _with_knowledge(dialogue: Dialogue, facts: tuple[Fact, ...]) -> Dialogue:
    return replace(dialogue, background=replace(dialogue.background, knowledge=facts))
