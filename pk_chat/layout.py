"""Scenes as rows, in PLATO's layout or the packed one."""

from collections.abc import Sequence

import numpy as np

from dialogue_kit.errors import InputError
from dialogue_kit.records import Turn
from dialogue_kit.vocabulary import Vocabulary
from pk_chat.composers import Composer, PackedComposer, TurnComposer
from pk_chat.hints import pointer_hints
from pk_chat.knowledge import Knowledge
from pk_chat.pieces import Piece
from pk_chat.rows import Reply, Row, Verdict
from pk_chat.scenes import Scene
from pk_chat.settings import Recipe


class Layout:
    def __init__(self, vocabulary: Vocabulary, recipe: Recipe, positions: int) -> None:
        self.vocabulary, self.recipe = vocabulary, recipe
        self.packed = recipe.input.layout == "packed"
        for name in ("utterance_tokens", "fact_tokens", "reply_tokens"):
            if getattr(recipe.input, name) + 2 > positions:
                raise InputError(
                    f"input.{name} is too long for a backbone of {positions} positions"
                )

    def training_row(self, scene: Scene) -> Row:
        composer = self._composer(scene.turns)
        replies = []
        for at, knowledge, rival in scene.asks:
            text = scene.turns[at].text
            latent, written, source = composer.writing(at, knowledge, text)
            ended = len(written.tokens) <= self.recipe.input.reply_tokens
            replies.append(
                Reply(
                    latent,
                    written,
                    # A reply that was cut must not teach the model to stop there.
                    written.tokens[1:] + ["[SEP]"] * ended,
                    source,
                    self._hints(source, scene.turns[:at]),
                    composer.posterior(at, knowledge, text),
                    None if rival is None else composer.posterior(at, knowledge, rival),
                    composer.prior(at, knowledge),
                )
            )
        verdicts = [
            Verdict(composer.judge(at, knowledge, text), switches)
            for at, knowledge, text, switches in scene.checks
        ]
        return Row(composer.pieces, self.vocabulary, replies, verdicts)

    def prompt_rows(self, history: Sequence[Turn], knowledge: Knowledge) -> list[Row]:
        """Rows that hold between them an empty reply for each latent value, in order."""
        count = self.recipe.model.latent_values
        rows = []
        for size in [count] if self.packed else [1] * count:
            composer, at = self._composer(history), len(history)
            written = [composer.writing(at, knowledge, "") for _ in range(size)]
            hints, judge = self._hints(written[0][2], history), composer.prior(at, knowledge)
            replies = [
                Reply(latent, text, [], source, hints, judge=judge)
                for latent, text, source in written
            ]
            rows.append(Row(composer.pieces, self.vocabulary, replies))
        return rows

    def judging_row(self, history: Sequence[Turn], knowledge: Knowledge, utterance: str) -> Row:
        composer = self._composer(history)
        composer.judge(len(history), knowledge, utterance)
        return Row(composer.pieces, self.vocabulary)

    def selection_row(self, history: Sequence[Turn], knowledge: Knowledge, reply: str) -> Row:
        composer = self._composer(history)
        composer.posterior(len(history), knowledge, reply)
        return Row(composer.pieces, self.vocabulary)

    def _composer(self, turns: Sequence[Turn]) -> Composer:
        kind = PackedComposer if self.packed else TurnComposer
        return kind(turns, self.vocabulary, self.recipe)

    def _hints(self, source: Sequence[Piece], history: Sequence[Turn]) -> np.ndarray:
        if not self.recipe.model.hints:
            return np.zeros((0, sum(len(piece.tokens) for piece in source)), "float32")
        recent = history[-self.recipe.input.history_turns :]
        return pointer_hints(source, [turn.text for turn in recent])
