"""A dialogue as rows: its goals, its knowledge in buckets (3.2), and the input's limit (4.2).

turn:   [CLS] goals, situation, profile, bucket, history | [CLS] reply      a row a turn and bucket
packed: [CLS] goals, situation, profile, bucket | [CLS] turn [CLS] turn ... a row a bucket

The first layout is the paper's. Before the bar, each segment is closed by [SEP].
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from dialogue_kit.errors import InputError
from dialogue_kit.nn import sequence
from dialogue_kit.nn.model import Config
from dialogue_kit.nn.sequence import NO_TURN, CopySource, Segment, lay_out, pack
from dialogue_kit.records import Background, Fact, Goal, Turn
from dialogue_kit.text import unsegment
from ernie_gen_rec.settings import Input, Recipe

# A segment's group is a goal's place, a fact's tie to the goals, or a turn's number and speaker.
_GOAL_GROUPS, _TURN_GROUPS = 8, 32
_FIRST_FACT_GROUP = 1 + _GOAL_GROUPS
# A subject and an object are each the first goal's topic, a later goal's, or neither.
_FIRST_TURN_GROUP = _FIRST_FACT_GROUP + 3 * 3
GROUPS = _FIRST_TURN_GROUP + 2 * _TURN_GROUPS
HINT_COUNT = 6

_MAX_GOALS, _GOAL_TOKENS, _SITUATION_TOKENS = 16, 48, 64
# Of a source that overflows, this much stays with the last turn before knowledge takes its share.
_LAST_TURN_TOKENS = 48
_MIN_SOURCE_TOKENS = 64
SOURCE_TOKENS = 512


class Field(IntEnum):
    MARK = sequence.MARK
    GOAL_TYPE = 1
    GOAL_TOPIC = 2
    GOAL_ENTITY = 3
    SITUATION = 4
    PROFILE_KEY = 5
    PROFILE_VALUE = 6
    SUBJECT = 7
    PREDICATE = 8
    OBJECT = 9
    USER = 10
    BOT = 11


class Context(NamedTuple):
    """A background as segments."""

    goals: list[Segment]
    # The situation, and then the profile's entries.
    profile: list[Segment]
    buckets: list[list[Segment]]
    # Each bucket's facts, and how many did not fit in any.
    facts: list[tuple[Fact, ...]]
    left_out: int


class Window(NamedTuple):
    """The turns that share a row: from `first` to the last of `targets`, which are predicted."""

    first: int
    targets: tuple[int, ...]


class Reply(NamedTuple):
    """A turn to predict: its start token's index, and the `length` tokens that follow that."""

    start: int
    length: int
    # False where the turn was cut short, so that no end token follows it.
    complete: bool
    turn: Turn
    # The token whose final state the goal heads read. It sees nothing of this turn.
    goal_reader: int


@dataclass(kw_only=True)
class Row(sequence.Row):
    # The leading tokens, which read nothing after them.
    source_length: int
    replies: list[Reply]
    # Once `add_flows` has added placeholders, the flow of each.
    flows: np.ndarray | None = None


class Layout:
    def __init__(self, config: Config[Recipe], **changes: object) -> None:
        """changes: settings in place of those in the recipe's `input`."""
        self.vocabulary, self.copies = config.vocabulary, config.recipe.model.pointer != "none"
        self.settings = settings = config.recipe.input.model_copy(update=changes)
        self.packed = settings.layout == "packed"
        self.causal_source = config.recipe.model.network == "gpt2"
        self.positions = positions = config.architecture["max_position_embeddings"]
        # The reply's room is set aside first, so the source never depends on the reply's length.
        room = positions - settings.reply_tokens - 2
        self.source_tokens = config.architecture.get("source_tokens", room)
        if self.source_tokens < _MIN_SOURCE_TOKENS:
            raise InputError(
                f"input.reply_tokens leaves no room in the backbone's {positions} positions"
            )
        self.turn_tokens = min(settings.history_tokens - 1, positions - 2)

    def context(self, background: Background) -> Context:
        settings = self.settings
        shown = visible(background, settings).goals
        shown = shown[:1] + shown[1:][1 - _MAX_GOALS :]
        goals = [
            self._segment(
                1 + min(place, _GOAL_GROUPS - 1),
                (Field.GOAL_TYPE, goal.type),
                (Field.GOAL_TOPIC, goal.topic),
                *((Field.GOAL_ENTITY, f"、{name}") for name in goal.entities if name != goal.topic),
            ).head(_GOAL_TOKENS)
            for place, goal in enumerate(shown)
        ]

        situation = self._segment(0, (Field.SITUATION, background.situation))
        entries = [
            self._segment(0, (Field.PROFILE_KEY, key), (Field.PROFILE_VALUE, "、".join(values)))
            for key, values in background.profile_entries()
        ]
        # Shortest first keeps the name and the likes, and cuts the long lists of past items.
        entries.sort(key=lambda entry: (len(entry.tokens), entry.tokens))
        profile = [situation.head(_SITUATION_TOKENS), *truncate(entries, settings.profile_tokens)]

        ties, facts = _ties(shown), []
        for fact in background.knowledge:
            subject_tie, object_tie = (ties.get(unsegment(name), 0) for name in fact[::2])
            whole = self._segment(
                _FIRST_FACT_GROUP + 3 * subject_tie + object_tie,
                *zip((Field.SUBJECT, Field.PREDICATE, Field.OBJECT), fact, strict=True),
            )
            facts.append(whole.head(min(settings.fact_tokens, settings.bucket_capacity - 1)))
        order = _knowledge_order(background.knowledge, facts, settings)
        buckets = list(pack(order, lambda index: size(facts[index]), settings.bucket_capacity))
        buckets = buckets[: settings.max_buckets] or [[]]
        return Context(
            goals,
            [entry for entry in profile if entry.tokens],
            [[facts[index] for index in bucket] for bucket in buckets],
            [tuple(background.knowledge[index] for index in bucket) for bucket in buckets],
            len(facts) - sum(map(len, buckets)),
        )

    def windows(self, turns: Sequence[Turn], targets: Sequence[int]) -> list[Window]:
        """Group the targets. Where a window starts depends only on the turns before its target."""
        sizes = [
            min(len(self.vocabulary.tokenize(turn.text)), self.turn_tokens) + 1 for turn in turns
        ]
        limit = self.settings.history_tokens
        firsts, first, used = [], 0, 0
        for index, length in enumerate(sizes):
            # A packed window jumps by half, or every later turn would need a row of its own.
            if used > limit:
                while first < index - 1 and used > (limit // 2 if self.packed else limit):
                    first, used = first + 1, used - sizes[first]
            firsts.append(first)
            used += length
        if not self.packed:
            return [Window(firsts[target], (target,)) for target in targets]
        groups: dict[int, list[int]] = {}
        for target in targets:
            groups.setdefault(firsts[target], []).append(target)
        return [Window(first, tuple(group)) for first, group in groups.items()]

    def row(self, context: Context, bucket: int, turns: Sequence[Turn], window: Window) -> Row:
        """The contextual flow of a window. To predict a turn, give it with empty text."""
        last, limit = window.targets[-1], self.settings.reply_tokens
        spoken = {at: self._turn(turns, at, last) for at in range(window.first, last + 1)}
        history = [spoken[at].head(self.turn_tokens) for at in range(window.first, last)]
        if self.packed:
            background = (*context.goals, *context.profile, *context.buckets[bucket])
            source = [segment.head(self.positions - 1) for segment in background]
        else:
            source, history = self._fit(context, bucket, history), []
        source = [
            Segment(["[CLS]"], [Field.MARK], {"groups": 0}),
            *(
                replace(s, tokens=[*s.tokens, "[SEP]"], fields=[*s.fields, Field.MARK])
                for s in source
            ),
        ]
        for segment in source:
            segment.causal = self.causal_source
        target = [
            replace(
                turn,
                tokens=["[CLS]", *turn.tokens],
                fields=[Field.MARK, *turn.fields],
                embeddings=turn.embeddings | {"types": 1},
                causal=True,
            )
            for turn in (*history, spoken[last].head(limit))
        ]

        # The source reads all of itself, or each segment only itself. The turns read everything.
        reads = np.ones((len(source) + len(target),) * 2, bool)
        if self.packed and self.settings.isolate_items:
            reads[: len(source)] = np.eye(len(source), len(reads), dtype=bool)
        reads[: len(source), len(source) :] = False
        predicted = [turn for turn in target if turn.turn in window.targets]
        row = lay_out([*source, *target], reads, predicted, self.vocabulary)
        if not self.packed:
            row.inputs["positions"] = np.arange(len(row))
        if self.copies:
            tokens = np.arange(row.starts[-1])
            allowed = (tokens < row.starts[:, None]) & (row.inputs["fields"][tokens] != Field.MARK)
            row.source = CopySource(
                tokens, row.ids[tokens], allowed, pointer_hints(row)[..., : len(tokens)]
            )

        replies = []
        for start, turn in zip(row.starts.tolist(), predicted, strict=True):
            length = min(len(turn.tokens) - 1, limit)
            complete = length == len(spoken[turn.turn].tokens)
            reader = start if self.packed else 0
            replies.append(Reply(start, length, complete, turns[turn.turn], reader))
        return Row(**vars(row), source_length=sum(len(s.tokens) for s in source), replies=replies)

    def _fit(self, context: Context, bucket: int, history: Sequence[Segment]) -> list[Segment]:
        """The goals and the bucket stay. The profile and the latest history share the rest."""
        room = self.source_tokens - 1
        goals = truncate(context.goals, room // 2)
        room -= size(*goals)
        protected = min(size(*history[-1:]), _LAST_TURN_TOKENS, room // 2)
        knowledge = truncate(context.buckets[bucket], room - protected)
        room -= size(*knowledge)
        profile = truncate(context.profile, max((room - protected) // 2, room - size(*history)))
        room -= size(*profile)
        recent = []
        for turn in reversed(history):
            if room >= 2:
                recent.append(turn.tail(room - 1))
            room -= size(turn)
        return [*goals, *profile, *knowledge, *reversed(recent)]

    def _turn(self, turns: Sequence[Turn], index: int, last: int) -> Segment:
        turn = turns[index]
        number = min(index if self.packed else last - index, _TURN_GROUPS - 1)
        group = _FIRST_TURN_GROUP + 2 * number + turn.is_bot
        segment = self._segment(group, (Field.BOT if turn.is_bot else Field.USER, turn.text))
        return replace(segment, turn=index)

    def _segment(self, group: int, *parts: tuple[Field, str]) -> Segment:
        pairs = [
            (token, field) for field, text in parts for token in self.vocabulary.tokenize(text)
        ]
        return Segment([one for one, _ in pairs], [field for _, field in pairs], {"groups": group})


def visible(background: Background, settings: Input) -> Background:
    """The background without the goals that the recipe hides from the model."""
    goals = background.goals
    if settings.goals == "contest":
        goals = background.contest_goals
    elif settings.goals == "ends":
        # The closing goal is always a goodbye; the target is the one before it.
        closing = len(goals) > 2 and not goals[-1].topic
        goals = goals[:1] + goals[1 : len(goals) - closing][-1:]
    return replace(background, goals=goals)


def count_facts(row: Row) -> int:
    groups = row.inputs["groups"]
    is_fact = (groups >= _FIRST_FACT_GROUP) & (groups < _FIRST_TURN_GROUP)
    return len(np.unique(row.mask.segments[is_fact]))


def size(*segments: Segment) -> int:
    """Their length in a row, each with the token that opens or closes it."""
    return sum(len(segment.tokens) + 1 for segment in segments)


def truncate(segments: Sequence[Segment], room: int) -> list[Segment]:
    """The first segments that fit in `room` tokens, the last of them cut if need be."""
    kept = []
    for segment in segments:
        if room < 2:
            break
        kept.append(segment.head(room - 1))
        room -= size(segment)
    return kept


def pointer_hints(row: sequence.Row) -> np.ndarray:
    """[replies, HINT_COUNT, length], from the turns before each reply only.

    For a background token: whether it has been said; how much of its fact's object has; how much
    of its subject has, ever and in the last two turns; and how much of its predicate and object
    the last turn holds. For a token of a turn: how recent that is.
    """
    fields, segments, turns = row.inputs["fields"], row.mask.segments, row.mask.turns
    in_background, is_text = turns == NO_TURN, fields != Field.MARK
    is_pair = is_text[:-1] & is_text[1:]
    pairs = row.ids[:-1] * len(row.vocabulary) + row.ids[1:]
    distinct, pair_ids = np.unique(pairs, return_inverse=True)

    def said(earliest: int, turn: int) -> np.ndarray:
        """Background tokens in a bigram that is also in those turns."""
        spoken = np.zeros(len(distinct), bool)
        spoken[pair_ids[is_pair & (turns[1:] >= max(earliest, 0)) & (turns[1:] < turn)]] = True
        found = spoken[pair_ids] & is_pair
        return (np.append(found, False) | np.insert(found, 0, False)) & in_background

    def share(flags: np.ndarray, part: np.ndarray) -> np.ndarray:
        sizes = np.bincount(segments, part)
        return (np.bincount(segments, flags & part) / np.maximum(sizes, 1))[segments]

    values = np.isin(fields, (Field.OBJECT, Field.GOAL_TOPIC, Field.PROFILE_VALUE))
    subjects, predicates = fields == Field.SUBJECT, fields == Field.PREDICATE
    hints = np.zeros((len(row.starts), HINT_COUNT, len(row)), "float32")
    for index, turn in enumerate(turns[row.starts]):
        ever, last = said(0, turn), said(turn - 1, turn)
        hints[index] = (
            ever,
            share(ever, values),
            share(ever, subjects),
            share(said(turn - 2, turn), subjects),
            share(last, predicates) + share(last, values),
            ~in_background / np.maximum(turn - turns, 1),
        )
    return hints


def _ties(goals: Sequence[Goal]) -> dict[str, int]:
    """1 for the names in the first goal, 2 for those only in later ones."""
    return {
        name: min(place, 1) + 1
        for place, goal in reversed(list(enumerate(goals)))
        for name in (goal.topic, *goal.entities)
        if name
    }


def _knowledge_order(
    knowledge: Sequence[Fact], facts: Sequence[Segment], settings: Input
) -> list[int]:
    indexes = list(range(len(facts)))
    if settings.knowledge_order == "file":
        return indexes
    indexes.sort(key=lambda index: size(facts[index]))
    if settings.knowledge_order == "shortest":
        return indexes
    # Every subject and predicate gets its first fact before any gets a second, and those tied to
    # a goal go round twice as fast.
    seen: dict[tuple[str, str], int] = {}
    rounds = {}
    for index in indexes:
        key = unsegment(knowledge[index].subject), unsegment(knowledge[index].predicate)
        seen[key] = seen.get(key, -1) + 1
        is_untied = facts[index].embeddings["groups"] == _FIRST_FACT_GROUP
        rounds[index] = seen[key] * (2 if is_untied else 1)
    return sorted(indexes, key=rounds.__getitem__)
