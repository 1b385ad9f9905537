"""A dialogue's whole background as knowledge (Deng et al., section 2.3), best facts first."""

from collections import Counter
from collections.abc import Iterable

from dialogue_kit.records import Background, Fact
from dialogue_kit.text import unsegment

Knowledge = tuple[Fact, ...]

# A profile lists every song that the user ever accepted; a few say what they like.
_PROFILE_VALUES = 3


def folded(background: Background) -> Knowledge:
    """Goals, situation and profile as facts, before the knowledge itself."""
    facts = [
        Fact(f"#{place}", goal.type, "、".join(goal.entities) or goal.topic)
        for place, goal in enumerate(background.contest_goals, 1)
    ]
    facts += [Fact("", "", background.situation)] if background.situation else []
    values: dict[str, list[str]] = {}
    for key, value in background.profile:
        values.setdefault(key, []).append(value)
    facts += [Fact("", "", sentence) for sentence in values.pop("", [])]
    facts += [Fact("", key, "、".join(some[:_PROFILE_VALUES])) for key, some in values.items()]
    return (*map(tidy, facts), *in_rounds(map(tidy, background.knowledge)))


def tidy(fact: Fact) -> Fact:
    return Fact(*map(unsegment, fact))


def in_rounds(facts: Iterable[Fact]) -> Knowledge:
    """Every subject and predicate gets its first fact before any gets a second."""
    seen: Counter[tuple[str, str]] = Counter()
    rounds = {}
    for fact in dict.fromkeys(facts):
        rounds[fact] = seen[fact[:2]]
        seen[fact[:2]] += 1
    return tuple(sorted(rounds, key=rounds.__getitem__))
