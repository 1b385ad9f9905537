"""Following a conversation's entity: judge the topic and, on a switch, find the new one."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from dialogue_kit.records import Fact, Turn
from pk_chat.finding import Finder, Named, asked_about
from pk_chat.graph import Node
from pk_chat.knowledge import Knowledge
from pk_chat.overlap import grams
from pk_chat.ranking import asked_predicates, ranked_facts
from pk_chat.strangers import is_foreign, is_proper, unknown_title
from pk_chat.wording import asks, clauses, content_of, refers_back

# The history, the current knowledge and a new utterance give the probability of a switch.
Judge = Callable[[Sequence[Turn], Knowledge, str], float]

_REMEMBERED_TURNS = 32
_CLAUSES = 2
_CHANCE_GRAMS = 1
_NAMING_METHODS = ("rules", "bilstm_crf")


class Step(NamedTuple):
    """What an utterance is about.

    words: those that named the entity. If `node` is None, the graph lacks it.
    question: the utterance without them. facts: the entity's, ranked against that.
    """

    node: Node | None
    switched: bool
    words: str
    question: str
    facts: Knowledge
    namesakes: int


class Tracker:
    def __init__(self, finder: Finder, judge: Judge) -> None:
        self.finder, self.judge = finder, judge
        self.node: Node | None = None
        self.history: list[Turn] = []

    def resumed(self, history: Sequence[Turn], node: Node | None) -> "Tracker":
        other = Tracker(self.finder, self.judge)
        other.node, other.history = node, list(history[-_REMEMBERED_TURNS:])
        return other

    def follow(self, utterance: str) -> Step:
        """Take the user's turn. Nothing changes if the graph cannot be read."""
        before = self.node
        named = self._subject(utterance)
        node = before
        if named and before not in named.nodes:
            node = self.finder.choose(named, utterance) if named.nodes else None
        elif named and before and len(named.nodes) > 1:
            node = self.finder.choose(named._replace(nodes=[before, *named.nodes]), utterance)
        words = named.words if named else ""
        question = utterance.replace(words, " ") if words else utterance
        facts = self.knowledge(node, question) if node else ()
        self.node = node
        self._remember(Turn(utterance, is_bot=False))
        return Step(node, node != before, words, question, facts, len(named.nodes) if named else 0)

    def hear(self, reply: str) -> None:
        """Take the bot's turn."""
        self._remember(Turn(reply, is_bot=True))

    def knowledge(self, node: Node, question: str) -> Knowledge:
        recent = " ".join([*(turn.text for turn in self.history[-2:]), question])
        objects = [other.name for one in self.finder.linker.mentions(recent) for other in one.nodes]
        return ranked_facts(question, self.finder.facts(node, objects), recent)

    def _remember(self, turn: Turn) -> None:
        self.history = [*self.history[1 - _REMEMBERED_TURNS :], turn]

    def _subject(self, utterance: str) -> Named | None:
        """What the utterance is about, or None if that is what the last one was about."""
        facts = self.knowledge(self.node, utterance) if self.node else ()
        predicates = {fact.predicate for fact in facts}
        names = [
            one
            for one in self.finder.names(utterance)
            if one.words not in predicates and not _is_part_of_a_value(one, utterance, facts)
        ]
        # A question that names its subject needs no judge.
        if named := asked_about(utterance, names):
            return named
        if not names and asks(utterance) and (title := unknown_title(utterance, facts)):
            return self.finder.by_keywords(utterance) or Named(title)
        if self.node and self.judge(self.history, facts, utterance) < 0.5:
            if names:
                return next((one for one in names if self.node in one.nodes), None)
            if not any(self._is_name(one, utterance) for one in self._strangers(utterance, facts)):
                return None
        if names:
            return next((one for one in names if self.node not in one.nodes), names[0])
        if named := self.finder.by_keywords(utterance):
            return named
        if strangers := self._strangers(utterance, facts):
            return Named(strangers[0])
        return self._just_mentioned(utterance, facts) if self.node else None

    def _is_name(self, keyword: str, utterance: str) -> bool:
        """Whether a keyword is so plainly a name that it overrules the judge."""
        tagger = self.finder.methods.get("bilstm_crf")
        owns = re.search(f"{re.escape(keyword)}(的|在哪)", utterance)
        marked = owns or (tagger and keyword in tagger(utterance))
        return (
            (bool(marked) and len(keyword) > 2)
            or is_proper(keyword)
            or bool(self.finder.linker.link(keyword))
        )

    def _just_mentioned(self, utterance: str, facts: Sequence[Fact]) -> Named | None:
        """An entity of the last exchange, which the user takes up without naming it."""
        for turn in reversed(self.history[-2:]):
            others = [
                named.nodes[0]
                for named in self.finder.names(turn.text)
                if named.nodes
                and self.node not in named.nodes
                and not _is_part_of_a_value(named, turn.text, facts)
            ]
            # Of a list, only one whose facts the user speaks of.
            said = grams(content_of(utterance))
            if len(others) > 1:
                others = [n for n in others if len(said & self.finder.known(n)) > _CHANCE_GRAMS]
            if others:
                return Named("", [self.finder.choose(Named(" ", others), utterance)])
        return None

    def _strangers(self, utterance: str, facts: Sequence[Fact]) -> list[str]:
        """What a question is about, where that is not the entity or anything known of it."""
        if not (asks(utterance) or asked_predicates(utterance, [f.predicate for f in facts])):
            return []
        methods = [self.finder.methods[m] for m in _NAMING_METHODS if m in self.finder.methods]
        # "Is it open on Sunday?" has its subject already.
        parts = [part for part in clauses(utterance)[-_CLAUSES:] if not refers_back(part)]
        keywords = (word for part in reversed(parts) for method in methods for word in method(part))
        return [keyword for keyword in keywords if is_foreign(keyword, facts)]


def _is_part_of_a_value(named: Named, text: str, facts: Sequence[Fact]) -> bool:
    """Whether the text only quotes the name, with its neighbours, from an address or the like."""
    start = text.find(named.words)
    around = text[max(start - 3, 0) : start + len(named.words) + 3]
    inside = start > 0 and len(around) > len(named.words) + 2
    return inside and any(around in fact.object for fact in facts)
