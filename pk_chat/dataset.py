"""Corpora as training rows: replies, topic-switch labels, and their negatives (Eq. 5)."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dialogue_kit.names import longest_name
from dialogue_kit.records import Dialogue, Fact, Turn
from dialogue_kit.text import unsegment
from dialogue_kit.training.dataset import DiskDataset, drop_facts, label_used_facts
from pk_chat.inputs import Layout
from pk_chat.knowledge import Knowledge, as_knowledge, interleave, tidy
from pk_chat.rows import Example, Row, SwitchLabel, Target

_PACKED_REPLIES = 12
# Shorter knowledge is cheap, and may be what a placeholder stands for.
_FACTS_ALWAYS_KEPT = 12
# These bound memory, whatever the size of the corpus.
_ENTITIES = 20_000
_PREDICATES = 10
_MENTIONS = 20_000


class Corpus(NamedTuple):
    """A file's examples, or generated ones, which are never repeated to balance the rest."""

    examples: Iterable[Example]
    entities: "Entities"
    generated: bool = False


class ExampleDataset(DiskDataset[Example]):
    """A row for each reply, or in the packed layout for each run of a dialogue's replies."""

    def __init__(self, corpora: Sequence[Corpus], layout: Layout, *, training: bool) -> None:
        super().__init__(part_size=3)
        self.layout, self.recipe = layout, layout.recipe
        self.entities = [corpus.entities for corpus in corpora]
        step, ends = _PACKED_REPLIES if layout.packed else 1, []
        for number, corpus in enumerate(corpora):
            for example in corpus.examples:
                if training and self.recipe.mixing.drop_facts:
                    example = _label_used_facts(example)
                place = self.store(example)
                for first in range(0, len(example.targets), step):
                    length = self._length(example, example.targets[first : first + step])
                    self.add_row(place, length, number, first, first + step)
            ends.append(len(self))
        sizes = np.array([max(some.sum(), 1) for some in np.split(self.lengths, ends[:-1])])
        is_real = np.array([not corpus.generated for corpus in corpora])
        balance = self.recipe.mixing.balance if training else 0
        ratios = sizes[is_real].max(initial=1) / sizes
        self.repeats = np.where(is_real, np.round(ratios**balance), 1).astype(int).tolist()
        self.repeat(ends, self.repeats)

    def example(self, index: int) -> tuple[Example, "Entities"]:
        """A row's replies with the real utterances that lead up to them, and its corpus's names."""
        (turns, targets, labels), (corpus, first, end) = self.read(index)
        after, own = targets[first - 1].at if first else -1, targets[first:end]
        labels = tuple(label for label in labels if after < label.at <= own[-1].at)
        return Example(turns, own, labels), self.entities[corpus]

    def row(self, index: int, generator: np.random.Generator | None) -> Row:
        (turns, targets, labels), entities = self.example(index)
        objective = self.recipe.objective
        # Evaluation draws the same negatives each time.
        draw = generator or np.random.default_rng(index)
        labels = labels if objective.switch_weight else ()
        negatives = [
            entities.negative(label, draw)
            for label in labels
            if not label.switches and draw.random() < objective.negatives
        ]
        if objective.selection_weight:
            targets = tuple(target._replace(negative=self._any_reply(draw)) for target in targets)
        example = Example(turns, targets, (*labels, *filter(None, negatives)))
        if generator is not None and self.recipe.mixing.drop_facts:
            example = _drop_unused_facts(example, self.recipe.mixing.drop_facts, generator)
        return self.layout.training_row(example)

    def _any_reply(self, generator: np.random.Generator) -> str:
        example = self.read(int(generator.integers(len(self))))[0]
        return example.turns[example.targets[generator.integers(len(example.targets))].at].text

    def _length(self, example: Example, targets: Sequence[Target]) -> int:
        """An estimate, in characters."""
        limits = self.recipe.input
        knowledge = {target.knowledge for target in targets}
        facts = {fact for some in knowledge for fact in some[: limits.facts]}
        known = sum(min(len(f.predicate + f.object) + 6, limits.fact_tokens) for f in facts)
        turns = example.turns[max(targets[0].at - limits.history_turns, 0) : targets[-1].at + 1]
        spoken = sum(len(turn.text) + 1 for turn in turns)
        return min(known, len(knowledge) * limits.knowledge_tokens) + 2 * spoken


class Entities:
    """`facts` has a value for each predicate of an entity; `mentions` utterances and names."""

    def __init__(self, dialogues: Iterable[Dialogue] = ()) -> None:
        self.facts: dict[str, dict[str, Fact]] = {}
        self.mentions: list[tuple[str, str]] = []
        for dialogue in dialogues:
            knowledge = tuple(map(tidy, dialogue.background.knowledge))
            for fact in knowledge:
                if all(fact) and (fact.subject in self.facts or len(self.facts) < _ENTITIES):
                    own = self.facts.setdefault(fact.subject, {})
                    if len(own) < _PREDICATES:
                        own.setdefault(fact.predicate, fact)
            for turn in dialogue.turns:
                if not turn.is_bot:
                    self.hear(unsegment(turn.text), knowledge)

    def hear(self, text: str, knowledge: Knowledge) -> None:
        if len(self.mentions) < _MENTIONS and (name := subject_named(text, knowledge)):
            self.mentions.append((text, name))

    def about(self, entity: str) -> Knowledge:
        return tuple(self.facts.get(entity, {}).values())

    def negative(self, label: SwitchLabel, generator: np.random.Generator) -> SwitchLabel | None:
        """An utterance about another entity: sampled, or the same words with the name changed."""
        if not self.mentions:
            return None
        text, other = self.mentions[generator.integers(len(self.mentions))]
        if (name := subject_named(label.text, label.knowledge)) and generator.random() < 0.7:
            text = label.text.replace(name, other)
        if subject_named(text, label.knowledge):
            return None
        return label._replace(text=text, switches=True)


def subject_named(text: str, knowledge: Knowledge) -> str:
    """The longest subject that the text holds. One character is also an ordinary word."""
    return longest_name(text, (fact.subject for fact in knowledge if len(fact.subject) > 1))


class Change(NamedTuple):
    """The user's turn `at`, the entity in use before it, and whether the exchange leaves that."""

    at: int
    entity: str
    switches: bool


def entity_changes(turns: Sequence[Turn]) -> Iterator[Change]:
    """Labels from the facts that turns use, for each user's turn after the first such fact.

    The topic switches where the reply, or else the utterance, uses facts and none is the entity's.
    """
    entity = ""
    for at, turn in enumerate(turns):
        if entity and not turn.is_bot:
            reply = turns[at + 1] if at + 1 < len(turns) and turns[at + 1].is_bot else turn
            subjects = {fact.subject for fact in reply.facts or turn.facts}
            yield Change(at, entity, bool(subjects) and entity not in subjects)
        if turn.facts:
            entity = turn.facts[-1].subject


def make_example(
    dialogue: Dialogue, about: Callable[[str], Knowledge], *, training: bool
) -> Example:
    """A dialogue's replies and topic labels. `about` gives further facts about an entity.

    Only `training` uses turns' own facts, and the history of a request that has no reply.
    """
    turns = tuple(
        Turn(unsegment(turn.text), turn.is_bot, facts=tuple(map(tidy, turn.facts)))
        for turn in dialogue.known_turns
    )
    knowledge = as_knowledge(dialogue.background)
    unfinished = training and dialogue.reference is None
    first = len(dialogue.turns) if dialogue.is_request and not unfinished else 0
    replies = [at for at in range(first, len(turns)) if turns[at].is_bot]
    if training and any(fact.subject for turn in turns for fact in turn.facts):
        return _tracked(turns, replies, knowledge, about)

    # Without labels, an utterance is known to stay if it names a subject, or there is only one.
    subjects = {unsegment(fact.subject) for fact in dialogue.background.knowledge} - {""}
    labels = [
        SwitchLabel(at, knowledge, turn.text)
        for at, turn in enumerate(turns)
        if not turn.is_bot and (len(subjects) == 1 or any(name in turn.text for name in subjects))
    ]
    last = max(len(dialogue.turns) - 1, 0)
    labels += [SwitchLabel(last, knowledge, *probe) for probe in dialogue.probes]
    return Example(turns, tuple(Target(at, knowledge) for at in replies), tuple(labels))


def _tracked(
    turns: tuple[Turn, ...],
    replies: Sequence[int],
    knowledge: Knowledge,
    about: Callable[[str], Knowledge],
) -> Example:
    """As in a chat over a graph, each turn is given the facts of one entity."""

    def facts_of(entity: str, used: Knowledge = ()) -> Knowledge:
        own = [fact for fact in knowledge if fact.subject in (entity, "") or fact in used]
        predicates = {fact.predicate for fact in own}
        others = [fact for fact in about(entity) if fact.predicate not in predicates]
        # Sorted, so that their order does not tell which of them the dialogue will use.
        return interleave(sorted(own + others))

    targets = []
    for at in replies:
        labelled = (turn for turn in (*turns[at::-1], *turns[at:]) if turn.facts)
        targets.append(Target(at, facts_of(next(labelled).facts[0].subject, turns[at].facts)))
    labels = [
        SwitchLabel(at, facts_of(entity), turns[at].text, switches)
        for at, entity, switches in entity_changes(turns)
    ]
    return Example(turns, tuple(targets), tuple(labels))


def _label_used_facts(example: Example) -> Example:
    """Only where there are enough facts to drop some, and the corpus names none."""
    knowledge = example.targets[0].knowledge if example.targets else ()
    if len(knowledge) <= _FACTS_ALWAYS_KEPT or any(turn.facts for turn in example.turns):
        return example
    return example._replace(turns=label_used_facts(example.turns, knowledge))


def _drop_unused_facts(example: Example, rate: float, generator: np.random.Generator) -> Example:
    used = {fact for turn in example.turns for fact in turn.facts}
    knowledge = example.targets[0].knowledge
    if not used or len(knowledge) <= _FACTS_ALWAYS_KEPT:
        return example
    goals_and_profile = {fact for fact in knowledge if fact.subject[:1] in ("", "#")}
    kept = drop_facts(knowledge, used | goals_and_profile, rate, generator)
    return Example(
        example.turns,
        tuple(
            t._replace(knowledge=kept) if t.knowledge == knowledge else t for t in example.targets
        ),
        tuple(
            s._replace(knowledge=kept) if s.knowledge == knowledge else s for s in example.labels
        ),
    )
