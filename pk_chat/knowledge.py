"""A dialogue's whole background as knowledge (Deng et al., section 2.3), best facts first."""

from collections import Counter
from collections.abc import Iterable

from dialogue_kit.records import Background, Fact
from dialogue_kit.text import unsegment

Knowledge = tuple[Fact, ...]

# A profile lists every song that the user ever accepted; a few say what they like.
_PROFILE_VALUES = 3


def as_knowledge(background: Background) -> Knowledge:
    """Goals, situation and profile as facts, before the knowledge itself."""
    facts = [
        Fact(f"#{place}", goal.type, "、".join(goal.entities) or goal.topic)
        for place, goal in enumerate(background.contest_goals, 1)
    ]
    facts += [Fact("", "", background.situation)] if background.situation else []
    facts += [
        Fact("", key, "、".join(values[:_PROFILE_VALUES]))
        for key, values in background.profile_entries()
    ]
    return (*map(tidy, facts), *interleave(map(tidy, background.knowledge)))


def tidy(fact: Fact) -> Fact:
    return Fact(*map(unsegment, fact))


def interleave(facts: Iterable[Fact]) -> Knowledge:
    """Every subject and predicate gets its first fact before any gets a second."""
    seen: Counter[tuple[str, str]] = Counter()
    rounds = {}
    for fact in dict.fromkeys(facts):
        rounds[fact] = seen[fact[:2]]
        seen[fact[:2]] += 1
    return tuple(sorted(rounds, key=rounds.__getitem__))
