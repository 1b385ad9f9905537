"""Scenes as training rows, kept on disk and built one at a time."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dialogue_kit.metrics import facts_used
from dialogue_kit.records import Fact
from dialogue_kit.spool import Spool
from pk_chat.layout import Layout
from pk_chat.rows import Row
from pk_chat.scenes import Ask, Scene
from pk_chat.topics import Topics

_PACKED_REPLIES = 12
# Shorter knowledge is cheap, and may be what a placeholder stands for.
_FACTS_ALWAYS_KEPT = 12


class Material(NamedTuple):
    """The scenes of a corpus or a graph. Generated ones are never repeated to balance the rest."""

    scenes: Iterable[Scene]
    topics: Topics
    generated: bool = False


class SceneExamples:
    """A row for each reply, or in the packed layout for each run of a dialogue's replies."""

    def __init__(self, materials: Sequence[Material], layout: Layout, *, training: bool) -> None:
        self.layout, self.recipe = layout, layout.recipe
        self.topics = [material.topics for material in materials]
        self.spool = Spool[Scene]()
        step = _PACKED_REPLIES if layout.packed else 1
        tables = []
        for number, material in enumerate(materials):
            entries = array("q")
            for scene in material.scenes:
                if training and self.recipe.mixing.drop_facts:
                    scene = _with_used_facts(scene)
                stored = self.spool.append(scene)
                for first in range(0, len(scene.asks), step):
                    length = self._length(scene, scene.asks[first : first + step])
                    entries.extend((number, stored, first, first + step, length))
            tables.append(np.frombuffer(entries, "int64").reshape(-1, 5))
        sizes = np.array([max(table[:, -1].sum(), 1) for table in tables])
        corpora = np.array([not material.generated for material in materials])
        ratios = sizes[corpora].max(initial=1) / sizes
        self.repeats = np.round(ratios ** (self.recipe.mixing.balance * corpora * training))
        self._entries = np.concatenate(
            [np.tile(table, (int(n), 1)) for table, n in zip(tables, self.repeats, strict=True)]
        )
        self.lengths = self._entries[:, -1]

    def scene(self, index: int) -> Scene:
        """A row's replies, and the real utterances that lead up to them."""
        _, stored, first, end, _ = self._entries[index].tolist()
        turns, asks, checks = self.spool[stored]
        after = asks[first - 1].at if first else -1
        asks = asks[first:end]
        return Scene(turns, asks, tuple(one for one in checks if after < one.at <= asks[-1].at))

    def row(self, index: int, generator: np.random.Generator | None) -> Row:
        turns, asks, checks = self.scene(index)
        objective, topics = self.recipe.objective, self.topics[self._entries[index, 0]]
        # Evaluation draws the same negatives each time.
        draw = generator or np.random.default_rng(index)
        checks = checks if objective.switch_weight else ()
        negatives = [
            topics.negative(check, draw)
            for check in checks
            if not check.switches and draw.random() < objective.negatives
        ]
        if objective.selection_weight:
            asks = tuple(ask._replace(rival=self._any_reply(draw)) for ask in asks)
        scene = Scene(turns, asks, (*checks, *filter(None, negatives)))
        if generator is not None and self.recipe.mixing.drop_facts:
            scene = _without_some_facts(scene, self.recipe.mixing.drop_facts, generator)
        return self.layout.training_row(scene)

    def _any_reply(self, generator: np.random.Generator) -> str:
        scene = self.spool[int(self._entries[generator.integers(len(self._entries)), 1])]
        return scene.turns[scene.asks[generator.integers(len(scene.asks))].at].text

    def _length(self, scene: Scene, asks: Sequence[Ask]) -> int:
        """An estimate, in characters."""
        limits = self.recipe.input
        knowledge = {ask.knowledge for ask in asks}
        facts = {fact for some in knowledge for fact in some[: limits.facts]}
        known = sum(min(len(f.predicate + f.object) + 6, limits.fact_tokens) for f in facts)
        turns = scene.turns[max(asks[0].at - limits.history_turns, 0) : asks[-1].at + 1]
        spoken = sum(len(turn.text) + 1 for turn in turns)
        return min(known, len(knowledge) * limits.knowledge_tokens) + 2 * spoken


def _with_used_facts(scene: Scene) -> Scene:
    """Label each turn with the facts that it says, where there are enough to drop some."""
    knowledge = scene.asks[0].knowledge if scene.asks else ()
    if len(knowledge) <= _FACTS_ALWAYS_KEPT or any(turn.facts for turn in scene.turns):
        return scene
    turns = (replace(turn, facts=tuple(facts_used(turn.text, knowledge))) for turn in scene.turns)
    return scene._replace(turns=tuple(turns))


def _without_some_facts(scene: Scene, rate: float, generator: np.random.Generator) -> Scene:
    """Drop a share of the triples that no turn uses, drawn for each row from 0 to `rate`."""
    used = {fact for turn in scene.turns for fact in turn.facts}
    knowledge = scene.asks[0].knowledge
    if not used or len(knowledge) <= _FACTS_ALWAYS_KEPT:
        return scene
    unlucky = generator.random(len(knowledge)) < rate * generator.random() ** 0.5
    dropped = {f for f, drop in zip(knowledge, unlucky, strict=True) if drop and _is_triple(f)}
    kept = tuple(fact for fact in knowledge if fact in used or fact not in dropped)
    return Scene(
        scene.turns,
        tuple(a._replace(knowledge=kept) if a.knowledge == knowledge else a for a in scene.asks),
        tuple(c._replace(knowledge=kept) if c.knowledge == knowledge else c for c in scene.checks),
    )


def _is_triple(fact: Fact) -> bool:
    """Not a goal or a part of the profile."""
    return fact.subject[:1] not in ("", "#")
