"""What a corpus knows of its entities, and utterances that leave a topic (Eq. 5)."""

from collections.abc import Iterable

import numpy as np

from dialogue_kit.records import Dialogue, Fact
from dialogue_kit.text import unsegment
from pk_chat.knowledge import Knowledge, tidy
from pk_chat.scenes import Check

# These bound memory, whatever the size of the corpus.
_ENTITIES = 20_000
_PREDICATES = 10
_MENTIONS = 20_000


class Topics:
    """`facts` has a value for each predicate of an entity; `mentions` utterances and names."""

    def __init__(self, dialogues: Iterable[Dialogue] = ()) -> None:
        self.facts: dict[str, dict[str, Fact]] = {}
        self.mentions: list[tuple[str, str]] = []
        for dialogue in dialogues:
            knowledge = tuple(map(tidy, dialogue.background.knowledge))
            for fact in knowledge:
                if all(fact) and (fact.subject in self.facts or len(self.facts) < _ENTITIES):
                    own = self.facts.setdefault(fact.subject, {})
                    if len(own) < _PREDICATES:
                        own.setdefault(fact.predicate, fact)
            for turn in dialogue.turns:
                if not turn.is_bot:
                    self.hear(unsegment(turn.text), knowledge)

    def hear(self, text: str, knowledge: Knowledge) -> None:
        if len(self.mentions) < _MENTIONS and (name := subject_named(text, knowledge)):
            self.mentions.append((text, name))

    def about(self, entity: str) -> Knowledge:
        return tuple(self.facts.get(entity, {}).values())

    def negative(self, check: Check, generator: np.random.Generator) -> Check | None:
        """An utterance about another entity: sampled, or the same words with the name changed."""
        if not self.mentions:
            return None
        text, other = self.mentions[generator.integers(len(self.mentions))]
        if (name := subject_named(check.text, check.knowledge)) and generator.random() < 0.7:
            text = check.text.replace(name, other)
        if subject_named(text, check.knowledge):
            return None
        return check._replace(text=text, switches=True)


def subject_named(text: str, knowledge: Knowledge) -> str:
    """The longest subject that the text holds. One character is also an ordinary word."""
    named = (fact.subject for fact in knowledge if len(fact.subject) > 1 and fact.subject in text)
    return max(named, key=len, default="")
