"""Making the pieces for each thing that the model does, and saying which read which."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from dialogue_kit.records import Fact, Turn
from dialogue_kit.vocabulary import Vocabulary
from pk_chat.hints import CUED_TURNS, Runs, runs_of, speech_fields, switch_cues
from pk_chat.knowledge import Knowledge
from pk_chat.overlap import spoken_predicate
from pk_chat.pieces import Field, Piece, Role, Slot
from pk_chat.settings import TURN_ROWS, Recipe

# No token is longer, so a text is cut to this many characters a token before it is tokenized.
_TOKEN_CHARACTERS = 30


class Composer(ABC):
    """Collects the `pieces` of one row. `at` is the number of turns that came before."""

    def __init__(self, turns: Sequence[Turn], vocabulary: Vocabulary, recipe: Recipe) -> None:
        self.turns, self.recipe, self.limits = turns, recipe, recipe.input
        self.causal = recipe.model.attention == "unidirectional"
        self.pieces: list[Piece] = []
        self._tokenize: Callable[[str], list[str]] = cache(vocabulary.tokenize)
        self._kept: dict[Knowledge, list[Piece]] = {}

    @abstractmethod
    def writing(
        self, at: int, knowledge: Knowledge, reply: str
    ) -> tuple[Piece, Piece, list[Piece]]:
        """The latent slot, the reply that reads it, and the pieces that the reply may copy."""

    @abstractmethod
    def posterior(self, at: int, knowledge: Knowledge, reply: str) -> Piece:
        """A slot that reads a whole reply, which is the last of its `reads`."""

    @abstractmethod
    def judge(self, at: int, knowledge: Knowledge, utterance: str) -> Piece:
        """A slot that reads a new utterance of the user's."""

    def prior(self, at: int, knowledge: Knowledge) -> Piece | None:
        """A slot that reads all that a reply does, where the layout has one at no cost."""
        return None

    def _add(self, piece: Piece) -> Piece:
        self.pieces.append(piece)
        return piece

    def _slot(self, kind: Slot, at: int, reads: Sequence[Piece]) -> Piece:
        slot = Piece(["[CLS]"], [Field.MARK], spoken_at=at, reads=list(reads), slot=kind)
        slot.late = kind == Slot.LATENT
        return self._add(slot)

    def _reply(self, at: int, text: str, reads: Sequence[Piece]) -> Piece:
        tokens = self._head(text, self.limits.reply_tokens)
        fields = [Field.MARK] + [Field.SPEECH] * len(tokens)
        piece = Piece(["[CLS]", *tokens], fields, spoken_at=at, reads=list(reads))
        return self._add(replace(piece, causal=True, is_reply=True, late=True))

    def _speech(self, at: int, text: str, *, is_bot: bool, runs: Runs | None = None) -> Piece:
        """An utterance's last tokens. Like `_facts`, it is not yet in the row."""
        limit = self.limits.utterance_tokens
        tokens = self._tokenize(text[-limit * _TOKEN_CHARACTERS :])[-limit:]
        fields = speech_fields(tokens, runs) if runs else [Field.SPEECH] * len(tokens)
        role = Role.BOT if is_bot else Role.USER
        return Piece([*tokens, "[SEP]"], [*fields, Field.MARK], role, 0, at, causal=self.causal)

    def _history(self, at: int) -> list[Piece]:
        """The newest turns before `at` that fit, oldest first."""
        pieces: list[Piece] = []
        room = self.limits.history_tokens
        for earlier in range(at - 1, max(at - self.limits.history_turns, 0) - 1, -1):
            turn = self.turns[earlier]
            piece = self._speech(earlier, turn.text, is_bot=turn.is_bot)
            room -= len(piece.tokens)
            if room < 0 and pieces:
                break
            pieces.append(piece)
        return pieces[::-1]

    def _facts(self, knowledge: Knowledge) -> list[Piece]:
        """The first facts that fit. One that is too long gives way to shorter ones after it."""
        if knowledge not in self._kept:
            kept: list[Piece] = []
            room = self.limits.knowledge_tokens
            for piece in map(self._fact, knowledge[: 2 * self.limits.facts]):
                if len(piece.tokens) <= room and len(kept) < self.limits.facts:
                    kept.append(piece)
                    room -= len(piece.tokens)
            self._kept[knowledge] = kept
        return self._kept[knowledge]

    def _fact(self, fact: Fact) -> Piece:
        """The value has a third of the tokens at least, however long a title or predicate is."""
        room = min(self.limits.fact_tokens, self.limits.knowledge_tokens - 1)
        subject = self._head(fact.subject, min(self.limits.subject_tokens, room // 3))
        predicate = self._head(spoken_predicate(fact.predicate), room // 3)
        value = self._head(fact.object, room - len(subject) - len(predicate))
        parts = zip(
            (Field.SUBJECT, Field.PREDICATE, Field.OBJECT, Field.MARK),
            (subject, predicate, value, ["[SEP]"]),
            strict=True,
        )
        fields = [field for field, tokens in parts for _ in tokens]
        tokens = [*subject, *predicate, *value, "[SEP]"]
        return Piece(tokens, fields, Role.KNOWLEDGE, causal=self.causal, fact=fact)

    def _utterance(self, at: int, knowledge: Knowledge, text: str, slot: Piece) -> Piece:
        """The user's newest utterance, with any hints for it and for the slot that judges it."""
        if not self.recipe.model.hints:
            return self._speech(at, text, is_bot=False)
        facts = tuple(piece.fact for piece in self._facts(knowledge) if piece.fact)
        earlier = self.turns[max(at + 1 - CUED_TURNS, 0) : at]
        slot.cues = switch_cues([*(turn.text for turn in earlier), text], facts)
        parts = {
            (field, part)
            for subject, predicate, value in facts
            for field, part in (
                (Field.SUBJECT, subject),
                (Field.PREDICATE, spoken_predicate(predicate)),
                (Field.OBJECT, value),
            )
        }
        runs = runs_of((field, self._head(part, self.limits.fact_tokens)) for field, part in parts)
        return self._speech(at, text, is_bot=False, runs=runs)

    def _head(self, text: str, limit: int) -> list[str]:
        return self._tokenize(text[: limit * _TOKEN_CHARACTERS])[:limit]


class TurnComposer(Composer):
    """PLATO's layout: each job is a pass of its own over a slot, the history and the knowledge."""

    def writing(
        self, at: int, knowledge: Knowledge, reply: str
    ) -> tuple[Piece, Piece, list[Piece]]:
        slot = self._slot(Slot.LATENT, at, ())
        context = self._context(at, knowledge)
        self._connect(slot, context)
        return slot, self._reply(at, reply, [slot, *context]), context

    def posterior(self, at: int, knowledge: Knowledge, reply: str) -> Piece:
        slot = self._slot(Slot.POSTERIOR, at, ())
        tokens = self._head(reply, self.limits.reply_tokens)
        said = Piece([*tokens, "[SEP]"], [Field.SPEECH] * len(tokens) + [Field.MARK], spoken_at=at)
        said = replace(self._opened(said), causal=self.causal)
        self._connect(slot, [*self._context(at, knowledge), said])
        return slot

    def judge(self, at: int, knowledge: Knowledge, utterance: str) -> Piece:
        slot = self._slot(Slot.JUDGE, at, ())
        said = self._opened(self._utterance(at, knowledge, utterance, slot))
        self._connect(slot, [*self._context(at, knowledge), said])
        return slot

    def _context(self, at: int, knowledge: Knowledge) -> list[Piece]:
        """Fact i has turn i, and utterances count back from the reply."""
        facts, history = self._facts(knowledge), self._history(at)
        turns = [*range(len(facts)), *range(len(history), 0, -1)]
        return [
            replace(piece, turn=min(turn, TURN_ROWS - 1))
            for piece, turn in zip(facts + history, turns, strict=True)
        ]

    @staticmethod
    def _opened(piece: Piece) -> Piece:
        """An utterance in the reply's place, which begins with the start token."""
        tokens, fields = ["[CLS]", *piece.tokens], [Field.MARK, *piece.fields]
        return replace(piece, tokens=tokens, fields=fields, is_reply=True)

    def _connect(self, slot: Piece, pieces: list[Piece]) -> None:
        """A unidirectional slot comes after the pieces: before them, it would see nothing."""
        slot.reads = pieces
        for index, piece in enumerate(pieces):
            piece.reads = pieces[:index] if self.causal else [slot, *pieces]
            piece.late = slot.late
            self._add(piece)


class PackedComposer(Composer):
    """Facts and past turns read only themselves, so one copy of each serves a whole dialogue."""

    def __init__(self, turns: Sequence[Turn], vocabulary: Vocabulary, recipe: Recipe) -> None:
        super().__init__(turns, vocabulary, recipe)
        self._shared: dict[Fact | tuple[int, tuple[str, ...]], Piece] = {}
        self._judges: dict[tuple[int, Knowledge, str], tuple[Piece, list[Piece]]] = {}

    def writing(
        self, at: int, knowledge: Knowledge, reply: str
    ) -> tuple[Piece, Piece, list[Piece]]:
        judge, context = self._before_reply(at, knowledge)
        slot = self._slot(Slot.LATENT, at, [judge, *context])
        return slot, self._reply(at, reply, [slot, judge, *context]), context

    def posterior(self, at: int, knowledge: Knowledge, reply: str) -> Piece:
        said = self._once(self._speech(at, reply, is_bot=True))
        return self._slot(Slot.POSTERIOR, at, [*self._before_reply(at, knowledge)[1], said])

    def judge(self, at: int, knowledge: Knowledge, utterance: str) -> Piece:
        return self._judging(at, knowledge, utterance)[0]

    def prior(self, at: int, knowledge: Knowledge) -> Piece:
        return self._before_reply(at, knowledge)[0]

    def _before_reply(self, at: int, knowledge: Knowledge) -> tuple[Piece, list[Piece]]:
        if at and not self.turns[at - 1].is_bot:
            return self._judging(at - 1, knowledge, self.turns[at - 1].text)
        return self._judging(at, knowledge, "")

    def _judging(self, at: int, knowledge: Knowledge, text: str) -> tuple[Piece, list[Piece]]:
        """A slot and all that it reads. Only the newest utterance reads the rest."""
        key = at, knowledge, text
        if key not in self._judges:
            memory = [self._once(piece) for piece in self._facts(knowledge) + self._history(at)]
            slot = self._slot(Slot.JUDGE, at, memory)
            said = self._add(self._utterance(at, knowledge, text, slot))
            said.turn, said.reads = 1, memory if self.causal else [slot, *memory]
            slot.reads.append(said)
            self._judges[key] = slot, [*memory, said]
        return self._judges[key]

    def _once(self, piece: Piece) -> Piece:
        key = piece.fact or (piece.spoken_at, tuple(piece.tokens))
        if key not in self._shared:
            # A shared turn cannot count back from each reply, so it counts from the opening.
            turn = 0 if piece.fact else min(2 + piece.spoken_at // 2, TURN_ROWS - 1)
            self._shared[key] = self._add(replace(piece, turn=turn))
        return self._shared[key]
