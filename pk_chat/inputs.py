"""A conversation as rows (2.1), in PLATO's layout or the packed one.

In PLATO's layout, each job has its own copy of the knowledge k and the history c:

    posterior   [M]  k  c  reply        Eq. 2          everything reads everything
    generation   z   k  c  reply        Eq. 1, 3, 4    the reply is causal
    switch      [M]  k  c  utterance    Eq. 5          everything reads everything

[M] and z are slots: tokens that have a vector in place of their embeddings.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from dialogue_kit.errors import InputError
from dialogue_kit.nn import sequence
from dialogue_kit.nn.model import Config
from dialogue_kit.nn.sequence import CopySource, Targets, lay_out, recent_tokens
from dialogue_kit.questions.language import spoken_predicate
from dialogue_kit.records import Fact, Turn
from dialogue_kit.vocabulary import Vocabulary
from pk_chat.knowledge import Knowledge
from pk_chat.matching import (
    HINTED_TURNS,
    SWITCH_HINTS,
    Field,
    Runs,
    pointer_hints,
    runs_of,
    speech_fields,
    switch_hints,
)
from pk_chat.rows import Example, Part, Reply, Role, Row, Slot
from pk_chat.settings import TURN_ROWS, Recipe

# No token is longer, so a text is cut to this many characters a token before it is tokenized.
_TOKEN_CHARACTERS = 30


class Layout:
    def __init__(self, config: Config[Recipe]) -> None:
        self.vocabulary, self.recipe = config.vocabulary, config.recipe
        self.packed = self.recipe.input.layout == "packed"
        self.run_on = config.architecture.get("continuous_positions", False) and not self.packed
        positions = config.architecture["max_position_embeddings"]
        for name in ("utterance_tokens", "fact_tokens", "reply_tokens"):
            if getattr(self.recipe.input, name) + 2 > positions:
                raise InputError(
                    f"input.{name} is too long for a backbone of {positions} positions"
                )

    def training_row(self, example: Example) -> Row:
        builder = self._builder(example.turns)
        replies, posteriors, negatives, priors = [], [], [], []
        for at, knowledge, negative in example.targets:
            text = example.turns[at].text
            reply = builder.generation(at, knowledge, text)
            labels = reply.text.tokens[1:]
            # A reply that was cut must not teach the model to stop there.
            if len(labels) < self.recipe.input.reply_tokens:
                labels.append("[SEP]")
            replies.append(reply._replace(labels=labels))
            posteriors.append(builder.posterior(at, knowledge, text))
            if negative is not None:
                negatives.append(builder.posterior(at, knowledge, negative))
            priors.append(builder.prior(at, knowledge))
        judges = [builder.judge(at, knowledge, text) for at, knowledge, text, _ in example.labels]
        row = builder.row(
            replies, posteriors=posteriors, negatives=negatives, priors=priors, judges=judges
        )
        return replace(row, switches=[label.switches for label in example.labels])

    def prompt_rows(self, history: Sequence[Turn], knowledge: Knowledge) -> list[Row]:
        """Rows that hold between them an empty reply for each latent value, in order."""
        count, rows = self.recipe.model.latent_values, []
        for size in [count] if self.packed else [1] * count:
            builder, at = self._builder(history), len(history)
            replies = [builder.generation(at, knowledge, "") for _ in range(size)]
            rows.append(builder.row(replies, priors=[builder.prior(at, knowledge)]))
        return rows

    def switch_row(self, history: Sequence[Turn], knowledge: Knowledge, utterance: str) -> Row:
        builder = self._builder(history)
        return builder.row(judges=[builder.judge(len(history), knowledge, utterance)])

    def selection_row(self, history: Sequence[Turn], knowledge: Knowledge, reply: str) -> Row:
        builder = self._builder(history)
        return builder.row(posteriors=[builder.posterior(len(history), knowledge, reply)])

    def _builder(self, turns: Sequence[Turn]) -> "RowBuilder":
        if self.packed:
            return PackedBuilder(turns, self.vocabulary, self.recipe)
        return PlatoBuilder(turns, self.vocabulary, self.recipe, run_on=self.run_on)


class RowBuilder(ABC):
    """Collects the `parts` of one row. `at` is the number of turns that came before."""

    def __init__(self, turns: Sequence[Turn], vocabulary: Vocabulary, recipe: Recipe) -> None:
        self.turns, self.recipe, self.limits = turns, recipe, recipe.input
        self.vocabulary = vocabulary
        self.causal = recipe.model.attention == "unidirectional"
        self.parts: list[Part] = []
        self._tokenize: Callable[[str], list[str]] = cache(vocabulary.tokenize)
        self._kept: dict[Knowledge, list[Part]] = {}

    @abstractmethod
    def generation(self, at: int, knowledge: Knowledge, reply: str) -> Reply:
        """The latent slot, the reply that reads it, and the parts that the reply may copy."""

    @abstractmethod
    def posterior(self, at: int, knowledge: Knowledge, reply: str) -> Part:
        """A slot that reads a whole reply, which is the last of its `reads`."""

    @abstractmethod
    def judge(self, at: int, knowledge: Knowledge, utterance: str) -> Part:
        """A slot that reads a new utterance of the user's."""

    def prior(self, at: int, knowledge: Knowledge) -> Part | None:
        """A slot that reads all that a reply does, where the layout has one at no cost."""
        return None

    def row(
        self,
        replies: Sequence[Reply] = (),
        *,
        posteriors: Sequence[Part] = (),
        negatives: Sequence[Part] = (),
        priors: Sequence[Part | None] = (),
        judges: Sequence[Part] = (),
    ) -> Row:
        """The parts so far, of which the late ones come last, and the slots that heads read."""
        parts = sorted(self.parts, key=lambda part: (part.late, bool(part.reads)))
        numbers = {part: number for number, part in enumerate(parts)}
        reads = np.eye(len(parts), dtype=bool)
        for part, own in zip(parts, reads, strict=True):
            own[[numbers[other] for other in part.reads]] = True
            part.embeddings = {"types": part.is_reply, "roles": part.role, "turns": part.turn_id}
        row = lay_out(parts, reads, [reply.text for reply in replies], self.vocabulary)
        row.inputs["positions"] += np.array([p.first_position for p in parts])[row.mask.segments]
        firsts = np.cumsum([0, *(len(part.tokens) for part in parts)])

        def tokens_of(some: Iterable[Part | None]) -> np.ndarray:
            spans = (np.arange(*firsts[numbers[part] :][:2]) for part in some if part)
            return np.concatenate([np.zeros(0, "int64"), *spans])

        if any(reply.labels for reply in replies):
            row.targets = _targets(row, replies)
        if replies and self.recipe.model.pointer != "none":
            sources = [tokens_of(reply.source) for reply in replies]
            row.source = _copy_source(row, sources, list(map(self._hints, replies)))
        early = [part for part in parts if part.slot in (Slot.POSTERIOR, Slot.JUDGE)]
        # A posterior slot's reply is the last part that it reads.
        said = [tokens_of(slot.reads[-1:] if slot.slot == Slot.POSTERIOR else ()) for slot in early]
        return Row(
            **vars(row),
            early_length=sum(len(part.tokens) for part in parts if not part.late),
            slots=tokens_of(early),
            slot_kinds=np.array([slot.slot for slot in early], "int64"),
            slot_hints=np.array([slot.hints for slot in early], "float32").reshape(
                -1, SWITCH_HINTS
            ),
            slot_words=[row.inputs["words"][tokens] for tokens in said],
            latents=tokens_of(reply.latent for reply in replies),
            posteriors=tokens_of(posteriors),
            negatives=tokens_of(negatives),
            priors=tokens_of(priors),
            judges=tokens_of(judges),
        )

    def _hints(self, reply: Reply) -> np.ndarray:
        if not self.recipe.model.hints:
            return np.zeros((0, sum(len(part.tokens) for part in reply.source)), "float32")
        recent = self.turns[: reply.text.turn][-self.limits.history_turns :]
        return pointer_hints([(part, part.fact) for part in reply.source], [t.text for t in recent])

    def _add(self, part: Part) -> Part:
        self.parts.append(part)
        return part

    def _slot(self, kind: Slot, at: int, reads: Sequence[Part]) -> Part:
        slot = Part(["[CLS]"], [Field.MARK], turn=at, reads=list(reads), slot=kind)
        slot.late = kind == Slot.LATENT
        return self._add(slot)

    def _reply(self, at: int, text: str, reads: Sequence[Part]) -> Part:
        tokens = self._head(text, self.limits.reply_tokens)
        fields = [Field.MARK] + [Field.SPEECH] * len(tokens)
        part = Part(["[CLS]", *tokens], fields, turn=at, reads=list(reads))
        return self._add(replace(part, causal=True, is_reply=True, late=True))

    def _speech(self, at: int, text: str, *, is_bot: bool, runs: Runs | None = None) -> Part:
        """An utterance's last tokens. Like `_facts`, it is not yet in the row."""
        limit = self.limits.utterance_tokens
        tokens = self._tokenize(text[-limit * _TOKEN_CHARACTERS :])[-limit:]
        fields = speech_fields(tokens, runs) if runs else [Field.SPEECH] * len(tokens)
        role = Role.BOT if is_bot else Role.USER
        return Part(
            [*tokens, "[SEP]"], [*fields, Field.MARK], turn=at, causal=self.causal, role=role
        )

    def _history(self, at: int) -> list[Part]:
        """The newest turns before `at` that fit, oldest first."""
        parts: list[Part] = []
        room = self.limits.history_tokens
        for earlier in range(at - 1, max(at - self.limits.history_turns, 0) - 1, -1):
            turn = self.turns[earlier]
            part = self._speech(earlier, turn.text, is_bot=turn.is_bot)
            room -= len(part.tokens)
            if room < 0 and parts:
                break
            parts.append(part)
        return parts[::-1]

    def _facts(self, knowledge: Knowledge) -> list[Part]:
        """The first facts that fit. One that is too long gives way to shorter ones after it."""
        if knowledge not in self._kept:
            kept: list[Part] = []
            room = self.limits.knowledge_tokens
            for part in map(self._fact, knowledge[: 2 * self.limits.facts]):
                if len(part.tokens) <= room and len(kept) < self.limits.facts:
                    kept.append(part)
                    room -= len(part.tokens)
            self._kept[knowledge] = kept
        return self._kept[knowledge]

    def _fact(self, fact: Fact) -> Part:
        """The value has a third of the tokens at least, however long a title or predicate is."""
        room = min(self.limits.fact_tokens, self.limits.knowledge_tokens - 1)
        subject = self._head(fact.subject, min(self.limits.subject_tokens, room // 3))
        predicate = self._head(spoken_predicate(fact.predicate), room // 3)
        value = self._head(fact.object, room - len(subject) - len(predicate))
        columns = zip(
            (Field.SUBJECT, Field.PREDICATE, Field.OBJECT, Field.MARK),
            (subject, predicate, value, ["[SEP]"]),
            strict=True,
        )
        fields = [field for field, tokens in columns for _ in tokens]
        tokens = [*subject, *predicate, *value, "[SEP]"]
        return Part(tokens, fields, causal=self.causal, role=Role.KNOWLEDGE, fact=fact)

    def _utterance(self, at: int, knowledge: Knowledge, text: str, slot: Part) -> Part:
        """The user's newest utterance, with any hints for it and for the slot that judges it."""
        if not self.recipe.model.hints:
            return self._speech(at, text, is_bot=False)
        facts = tuple(part.fact for part in self._facts(knowledge) if part.fact)
        earlier = self.turns[max(at + 1 - HINTED_TURNS, 0) : at]
        slot.hints = switch_hints([*(turn.text for turn in earlier), text], facts)
        texts = {
            (field, part)
            for subject, predicate, value in facts
            for field, part in (
                (Field.SUBJECT, subject),
                (Field.PREDICATE, spoken_predicate(predicate)),
                (Field.OBJECT, value),
            )
        }
        runs = runs_of((field, self._head(part, self.limits.fact_tokens)) for field, part in texts)
        return self._speech(at, text, is_bot=False, runs=runs)

    def _head(self, text: str, limit: int) -> list[str]:
        return self._tokenize(text[: limit * _TOKEN_CHARACTERS])[:limit]


class PlatoBuilder(RowBuilder):
    """PLATO's layout: each job is a pass of its own over a slot, the history and the knowledge."""

    def __init__(
        self, turns: Sequence[Turn], vocabulary: Vocabulary, recipe: Recipe, *, run_on: bool
    ) -> None:
        """run_on: whether positions run through a pass, as plato-mini's, or restart, as PLATO's."""
        super().__init__(turns, vocabulary, recipe)
        self.run_on = run_on

    def generation(self, at: int, knowledge: Knowledge, reply: str) -> Reply:
        slot = self._slot(Slot.LATENT, at, ())
        context = self._context(at, knowledge)
        self._connect(slot, context)
        text = self._reply(at, reply, [slot, *context])
        self._place([*context, text])
        return Reply(slot, text, context)

    def posterior(self, at: int, knowledge: Knowledge, reply: str) -> Part:
        slot = self._slot(Slot.POSTERIOR, at, ())
        tokens = self._head(reply, self.limits.reply_tokens)
        said = Part([*tokens, "[SEP]"], [Field.SPEECH] * len(tokens) + [Field.MARK], turn=at)
        said = replace(self._as_reply(said), causal=self.causal)
        self._connect(slot, [*self._context(at, knowledge), said])
        return slot

    def judge(self, at: int, knowledge: Knowledge, utterance: str) -> Part:
        slot = self._slot(Slot.JUDGE, at, ())
        said = self._as_reply(self._utterance(at, knowledge, utterance, slot))
        self._connect(slot, [*self._context(at, knowledge), said])
        return slot

    def _context(self, at: int, knowledge: Knowledge) -> list[Part]:
        """Fact i has turn i, and utterances count back from the reply."""
        facts, history = self._facts(knowledge), self._history(at)
        turns = [*range(len(facts)), *range(len(history), 0, -1)]
        return [
            replace(part, turn_id=min(turn, TURN_ROWS - 1))
            for part, turn in zip(facts + history, turns, strict=True)
        ]

    @staticmethod
    def _as_reply(part: Part) -> Part:
        """An utterance in the reply's place, which begins with the start token."""
        tokens, fields = ["[CLS]", *part.tokens], [Field.MARK, *part.fields]
        return replace(part, tokens=tokens, fields=fields, is_reply=True)

    def _connect(self, slot: Part, parts: list[Part]) -> None:
        """A unidirectional slot comes after the parts: before them, it would see nothing."""
        slot.reads = parts
        for index, part in enumerate(parts):
            part.reads = parts[:index] if self.causal else [slot, *parts]
            part.late = slot.late
            self._add(part)
        self._place(parts)

    def _place(self, parts: Sequence[Part]) -> None:
        """The slot stands for the [CLS] at position 0."""
        position = 1
        for part in parts if self.run_on else ():
            part.first_position, position = position, position + len(part.tokens)


class PackedBuilder(RowBuilder):
    """Facts and past turns read only themselves, so one copy of each serves a whole dialogue."""

    def __init__(self, turns: Sequence[Turn], vocabulary: Vocabulary, recipe: Recipe) -> None:
        super().__init__(turns, vocabulary, recipe)
        self._shared: dict[Fact | tuple[int, tuple[str, ...]], Part] = {}
        self._judges: dict[tuple[int, Knowledge, str], tuple[Part, list[Part]]] = {}

    def generation(self, at: int, knowledge: Knowledge, reply: str) -> Reply:
        judge, context = self._before_reply(at, knowledge)
        slot = self._slot(Slot.LATENT, at, [judge, *context])
        return Reply(slot, self._reply(at, reply, [slot, judge, *context]), context)

    def posterior(self, at: int, knowledge: Knowledge, reply: str) -> Part:
        said = self._once(self._speech(at, reply, is_bot=True))
        return self._slot(Slot.POSTERIOR, at, [*self._before_reply(at, knowledge)[1], said])

    def judge(self, at: int, knowledge: Knowledge, utterance: str) -> Part:
        return self._judging(at, knowledge, utterance)[0]

    def prior(self, at: int, knowledge: Knowledge) -> Part:
        return self._before_reply(at, knowledge)[0]

    def _before_reply(self, at: int, knowledge: Knowledge) -> tuple[Part, list[Part]]:
        if at and not self.turns[at - 1].is_bot:
            return self._judging(at - 1, knowledge, self.turns[at - 1].text)
        return self._judging(at, knowledge, "")

    def _judging(self, at: int, knowledge: Knowledge, text: str) -> tuple[Part, list[Part]]:
        """A slot and all that it reads. Only the newest utterance reads the rest."""
        key = at, knowledge, text
        if key not in self._judges:
            memory = [self._once(part) for part in self._facts(knowledge) + self._history(at)]
            slot = self._slot(Slot.JUDGE, at, memory)
            said = self._add(self._utterance(at, knowledge, text, slot))
            said.turn_id, said.reads = 1, memory if self.causal else [slot, *memory]
            slot.reads.append(said)
            self._judges[key] = slot, [*memory, said]
        return self._judges[key]

    def _once(self, part: Part) -> Part:
        key = part.fact or (part.turn, tuple(part.tokens))
        if key not in self._shared:
            # A shared turn cannot count back from each reply, so it counts from the opening.
            turn = 0 if part.fact else min(2 + part.turn // 2, TURN_ROWS - 1)
            self._shared[key] = self._add(replace(part, turn_id=turn))
        return self._shared[key]


def _targets(row: sequence.Row, replies: Sequence[Reply]) -> Targets:
    """Each token of a reply predicts the next."""
    counts = [len(reply.labels) for reply in replies]
    owners = np.repeat(np.arange(len(replies)), counts)
    tokens = row.starts[owners] + np.concatenate([np.arange(count) for count in counts])
    labels = row.vocabulary.encode(token for reply in replies for token in reply.labels)
    recent = recent_tokens(row.ids, tokens + 1, row.starts[owners], tokens + 1)
    return Targets(np.array(labels), tokens, owners, recent)


def _copy_source(
    row: sequence.Row, sources: Sequence[np.ndarray], hints: Sequence[np.ndarray]
) -> CopySource:
    """The tokens that any of a row's replies may copy, from each one's own."""
    # The first token keeps the source from being empty.
    tokens = np.unique(np.concatenate([[0], *sources]))
    # Two end tokens keep a match from running between parts, whose order differs by row.
    is_mark = row.inputs["fields"] == Field.MARK
    tokens = tokens.repeat(1 + is_mark[tokens])
    ids = np.where(is_mark[tokens], row.vocabulary.base.end, row.ids[tokens])
    allowed = np.zeros((len(sources), len(tokens)), bool)
    spread = np.zeros((len(sources), len(hints[0]), len(tokens)), "float32")
    for index, own in enumerate(sources):
        allowed[index, tokens.searchsorted(own)] = ~is_mark[own]
        spread[index][:, tokens.searchsorted(own)] = hints[index]
    return CopySource(tokens, ids, allowed, spread)
