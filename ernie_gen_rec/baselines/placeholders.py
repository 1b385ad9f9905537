"""Normalisation: a dialogue's names become placeholders, which its reply gets back."""

import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from dialogue_kit.records import Background
from dialogue_kit.text import unsegment

PLACEHOLDER = re.compile(r"<.*_\d+>")


def find_topics(background: Background) -> dict[str, str]:
    """The goals' distinct topics in order, each with its domain, or "" where no fact gives one."""
    domains = {
        unsegment(subject): unsegment(value)
        for subject, predicate, value in background.knowledge
        if unsegment(predicate) == _words()["domain"]
    }
    topics = (unsegment(goal.topic) for goal in background.goals)
    return {topic: domains.get(topic, "") for topic in topics if topic}


def topic_placeholders(background: Background) -> dict[str, str]:
    """Wu et al.'s, by name."""
    topics = find_topics(background).items()
    return {name: f"<{domain}topic_{place}>" for place, (name, domain) in enumerate(topics)}


def entity_placeholders(background: Background) -> dict[str, str]:
    """GOKC's, by name."""
    if background.profile:
        placeholders, kinds, pairs = {}, _words()["profile"], list(background.profile)
    else:
        placeholders, kinds = topic_placeholders(background), _words()["predicates"]
        pairs = [fact[1:] for fact in background.knowledge]
    counts: Counter[str] = Counter()
    for kind, name in (map(unsegment, pair) for pair in pairs):
        if kind in kinds and name and name not in placeholders:
            placeholders[name] = f"<{kind}_{counts[kind]}>"
            counts[kind] += 1
    return placeholders


def user_names(background: Background) -> list[str]:
    return [value for key, value in background.profile if unsegment(key) == _words()["name"]]


@cache
def _words() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
