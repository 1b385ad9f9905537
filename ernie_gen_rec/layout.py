"""The two ways to lay a dialogue out in rows.

turn:   [CLS] goals, situation, profile, bucket, history | [CLS] reply      a row a turn and bucket
packed: [CLS] goals, situation, profile, bucket | [CLS] turn [CLS] turn ... a row a bucket
"""

from collections.abc import Sequence
from typing import NamedTuple

from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Turn
from dialogue_kit.vocabulary import Vocabulary
from ernie_gen_rec.background import BACKGROUND_GROUPS, Items, background_items, leading
from ernie_gen_rec.rows import Field, Item, Row, Slot, assemble
from ernie_gen_rec.settings import Input

_TURN_GROUPS = 32
GROUPS = BACKGROUND_GROUPS + 2 * _TURN_GROUPS
# Of a source that overflows, this much stays with the last turn before knowledge takes its share.
_LAST_TURN_TOKENS = 48
_MIN_SOURCE_TOKENS = 64


class Window(NamedTuple):
    """The turns that share a row: from `first` to the last of `targets`, which are predicted."""

    first: int
    targets: tuple[int, ...]


class Layout:
    def __init__(self, vocabulary: Vocabulary, settings: Input, positions: int) -> None:
        self.vocabulary, self.settings, self.positions = vocabulary, settings, positions
        self.packed = settings.layout == "packed"
        # The reply's room is set aside first, so the source never depends on the reply's length.
        self.source_tokens = positions - settings.reply_tokens - 2
        if self.source_tokens < _MIN_SOURCE_TOKENS:
            raise InputError(
                f"input.reply_tokens leaves no room in the backbone's {positions} positions"
            )
        self.turn_tokens = min(settings.history_tokens - 1, positions - 2)

    def changed(self, **settings: object) -> "Layout":
        return Layout(self.vocabulary, self.settings.model_copy(update=settings), self.positions)

    def items(self, background: Background) -> Items:
        return background_items(background, self.vocabulary, self.settings)

    def windows(self, turns: Sequence[Turn], targets: Sequence[int]) -> list[Window]:
        """Group the targets. Where a window starts depends only on the turns before its target."""
        sizes = [
            min(len(self.vocabulary.tokenize(turn.text)), self.turn_tokens) + 1 for turn in turns
        ]
        limit = self.settings.history_tokens
        firsts, first, used = [], 0, 0
        for index, size in enumerate(sizes):
            # A packed window jumps by half, or every later turn would need a row of its own.
            if used > limit:
                while first < index - 1 and used > (limit // 2 if self.packed else limit):
                    first, used = first + 1, used - sizes[first]
            firsts.append(first)
            used += size
        if not self.packed:
            return [Window(firsts[target], (target,)) for target in targets]
        groups: dict[int, list[int]] = {}
        for target in targets:
            groups.setdefault(firsts[target], []).append(target)
        return [Window(first, tuple(group)) for first, group in groups.items()]

    def row(self, items: Items, bucket: int, turns: Sequence[Turn], window: Window) -> Row:
        """The row of a window. To predict a turn, give it with empty text."""
        last = window.targets[-1]
        spoken = [self._turn_item(turns, index, last) for index in range(window.first, last + 1)]
        lengths = [len(item.tokens) for item in spoken]
        *history, reply = spoken
        history = [item.head(self.turn_tokens) for item in history]
        if self.packed:
            source = [
                item.head(self.positions - 1)
                for item in (*items.goals, *items.setting, *items.buckets[bucket])
            ]
            causal = history
        else:
            source, causal = self._fit(items, bucket, history), []
        causal = [*causal, reply.head(self.settings.reply_tokens)]
        row = assemble(
            self.vocabulary,
            source,
            causal,
            restart_positions=self.packed,
            isolate_items=self.packed and self.settings.isolate_items,
        )

        start = row.source_length
        for item in causal:
            if item.turn in window.targets:
                turn = turns[item.turn]
                length = min(len(item.tokens), self.settings.reply_tokens)
                complete = length == lengths[item.turn - window.first]
                row.slots.append(
                    Slot(
                        start, length, complete, turn.is_bot, turn.goal, start if self.packed else 0
                    )
                )
            start += item.size
        return row

    def _turn_item(self, turns: Sequence[Turn], index: int, last: int) -> Item:
        turn = turns[index]
        tokens = self.vocabulary.tokenize(turn.text)
        number = min(index if self.packed else last - index, _TURN_GROUPS - 1)
        field = Field.BOT if turn.is_bot else Field.USER
        return Item(
            tokens, [field] * len(tokens), BACKGROUND_GROUPS + 2 * number + turn.is_bot, index
        )

    def _fit(self, items: Items, bucket: int, history: Sequence[Item]) -> list[Item]:
        """Goals and the last turn first, then knowledge; profile and history share the rest."""

        def size(some: Sequence[Item]) -> int:
            return sum(item.size for item in some)

        room = self.source_tokens - 1
        goals = leading(items.goals, room // 2)
        room -= size(goals)
        protected = min(size(history[-1:]), _LAST_TURN_TOKENS, room // 2)
        knowledge = leading(items.buckets[bucket], room - protected)
        room -= size(knowledge)
        setting = leading(items.setting, max((room - protected) // 2, room - size(history)))
        room -= size(setting)
        recent = []
        for item in reversed(history):
            if room >= 2:
                recent.append(item.tail(room - 1))
            room -= item.size
        return [*goals, *setting, *knowledge, *reversed(recent)]
