"""A dialogue's background as items: the goals that may be shown, and knowledge in buckets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from dialogue_kit.buckets import filled
from dialogue_kit.records import Background, Fact, Goal
from dialogue_kit.text import unsegment
from dialogue_kit.vocabulary import Vocabulary
from ernie_gen_rec.rows import Field, Item
from ernie_gen_rec.settings import Input

_GOAL_GROUPS = 8
_FIRST_FACT_GROUP = 1 + _GOAL_GROUPS
# A subject and an object are each the first goal's topic, a later goal's, or neither.
BACKGROUND_GROUPS = _FIRST_FACT_GROUP + 3 * 3
_GOAL_TOKENS = 48
_MAX_GOALS = 16
_SITUATION_TOKENS = 64


class Items(NamedTuple):
    goals: list[Item]
    setting: list[Item]
    buckets: list[list[Item]]
    # Each bucket's facts, and how many did not fit in any.
    facts: list[tuple[Fact, ...]]
    left_out: int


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


def background_items(background: Background, vocabulary: Vocabulary, settings: Input) -> Items:
    def item(group: int, *parts: tuple[Field, str]) -> Item:
        tokens = [(token, field) for field, text in parts for token in vocabulary.tokenize(text)]
        return Item([token for token, _ in tokens], [field for _, field in tokens], group)

    shown = visible(background, settings).goals
    shown = shown[:1] + shown[1:][1 - _MAX_GOALS :]
    goals = [
        item(
            1 + min(place, _GOAL_GROUPS - 1),
            (Field.GOAL_TYPE, goal.type),
            (Field.GOAL_TOPIC, goal.topic),
            *((Field.GOAL_ENTITY, f"、{name}") for name in goal.entities if name != goal.topic),
        ).head(_GOAL_TOKENS)
        for place, goal in enumerate(shown)
    ]

    setting = [item(0, (Field.SITUATION, background.situation)).head(_SITUATION_TOKENS)]
    entries = [
        item(0, (Field.PROFILE_KEY, key), (Field.PROFILE_VALUE, value))
        for key, value in _by_key(background.profile)
    ]
    # Shortest first keeps the name and the likes, and cuts the long lists of past items.
    entries.sort(key=lambda entry: (entry.size, entry.tokens))
    setting += leading(entries, settings.profile_tokens)

    ties = _ties(shown)
    facts = []
    for fact in background.knowledge:
        subject_tie, object_tie = (
            ties.get(unsegment(name), 0) for name in (fact.subject, fact.object)
        )
        group = _FIRST_FACT_GROUP + 3 * subject_tie + object_tie
        whole = item(group, *zip((Field.SUBJECT, Field.PREDICATE, Field.OBJECT), fact, strict=True))
        facts.append(whole.head(min(settings.fact_tokens, settings.bucket_capacity - 1)))
    order = _knowledge_order(background.knowledge, facts, settings)
    buckets = list(filled(order, lambda index: facts[index].size, settings.bucket_capacity))
    buckets = buckets[: settings.max_buckets] or [[]]
    return Items(
        goals,
        [entry for entry in setting if entry.tokens],
        [[facts[index] for index in bucket] for bucket in buckets],
        [tuple(background.knowledge[index] for index in bucket) for bucket in buckets],
        len(facts) - sum(map(len, buckets)),
    )


def leading(items: Sequence[Item], room: int) -> list[Item]:
    """The first items that fit in `room` tokens, the last of them cut if need be."""
    kept = []
    for item in items:
        if room < 2:
            break
        kept.append(item.head(room - 1))
        room -= item.size
    return kept


def _by_key(profile: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    values: dict[str, list[str]] = {}
    for key, value in profile:
        values.setdefault(key, []).append(value)
    sentences = [("", sentence) for sentence in values.pop("", [])]
    return sentences + [(key, "、".join(group)) for key, group in values.items()]


def _ties(goals: Sequence[Goal]) -> dict[str, int]:
    """1 for the names in the first goal, 2 for those only in later ones."""
    return {
        name: min(place, 1) + 1
        for place, goal in reversed(list(enumerate(goals)))
        for name in (goal.topic, *goal.entities)
        if name
    }


def _knowledge_order(
    knowledge: Sequence[Fact], facts: Sequence[Item], settings: Input
) -> list[int]:
    indexes = list(range(len(facts)))
    if settings.knowledge_order == "file":
        return indexes
    indexes.sort(key=lambda index: facts[index].size)
    if settings.knowledge_order == "shortest":
        return indexes
    # Every subject and predicate gets its first fact before any gets a second, and those tied to
    # a goal go round twice as fast.
    seen: dict[tuple[str, str], int] = {}
    rounds = {}
    for index in indexes:
        key = unsegment(knowledge[index].subject), unsegment(knowledge[index].predicate)
        seen[key] = seen.get(key, -1) + 1
        rounds[index] = seen[key] * (2 if facts[index].group == _FIRST_FACT_GROUP else 1)
    return sorted(indexes, key=rounds.__getitem__)
