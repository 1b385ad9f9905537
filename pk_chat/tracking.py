"""Following a conversation's entity: judge the topic and, on a switch, find the new one."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from dialogue_kit.records import Fact, Turn
from dialogue_kit.segmentation import jieba_tokenizer
from pk_chat.finding import Finder, Named
from pk_chat.graph import Node
from pk_chat.graph.generic import telling_words
from pk_chat.keywords.weighted import tagged_words
from pk_chat.knowledge import Knowledge
from pk_chat.overlap import grams, is_chinese
from pk_chat.ranking import asked_predicates, ranked_facts
from pk_chat.wording import asks, clauses, content_of, is_filler, refers_back

# The history, the current knowledge and a new utterance give the probability of a switch.
Judge = Callable[[Sequence[Turn], Knowledge, str], float]

_REMEMBERED_TURNS = 32
_NAMING_METHODS = ("rules", "bilstm_crf")
_PROPER_NOUNS = ("nr", "nrt", "nrfg", "ns", "nt", "nz")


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
        names = self.finder.names(utterance)
        if self.node is None:
            return asked_about(utterance, names) or self._new_subject(utterance, names, ())
        facts = self.knowledge(self.node, utterance)
        names = [one for one in names if not _is_part_of_a_value(one, utterance, facts)]
        # A question that names its subject needs no judge.
        if named := asked_about(utterance, names):
            return named
        if self.judge(self.history, facts, utterance) < 0.5:
            stranger = None if names else self._stranger(utterance, facts, proper=True)
            if stranger:
                return self.finder.by_keywords(utterance) or stranger
            return next((one for one in names if self.node in one.nodes), None)
        return self._new_subject(utterance, names, facts) or self._just_mentioned(utterance, facts)

    def _new_subject(
        self, utterance: str, names: Sequence[Named], facts: Sequence[Fact]
    ) -> Named | None:
        if names:
            return next((one for one in names if self.node not in one.nodes), names[0])
        return self.finder.by_keywords(utterance) or self._stranger(utterance, facts, proper=False)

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
            if others:
                return Named("", [self.finder.choose(Named(" ", others), utterance)])
        return None

    def _stranger(self, utterance: str, facts: Sequence[Fact], *, proper: bool) -> Named | None:
        """The subject of a question, where that is neither a fact nor a word of the entity's."""
        if not asks(utterance):
            return None
        known = " ".join(part for fact in facts for part in fact).lower()
        predicates = list({fact.predicate for fact in facts})
        last = clauses(utterance)[-1] if clauses(utterance) else ""
        for method in (self.finder.methods[m] for m in _NAMING_METHODS if m in self.finder.methods):
            for keyword in method(last if asks(last) else utterance):
                if is_filler(keyword) or keyword.lower() in known or not telling_words(keyword):
                    continue
                ordinary = asked_predicates(keyword, predicates) or _is_one_word(keyword)
                if _is_proper(keyword) or not (proper or ordinary or refers_back(utterance)):
                    return Named(keyword)
        return None


def asked_about(utterance: str, names: Sequence[Named]) -> Named | None:
    """The first name in the last clause, if that clause asks or holds little else."""
    parts = clauses(utterance)
    if not parts:
        return None
    tail = utterance[utterance.rindex(parts[-1]) :]
    # A title may hold a question mark, and so span clauses.
    inside = [one for one in names if one.words in tail or parts[-1] in one.words]
    if not inside:
        return None
    rest = content_of(utterance.replace(inside[0].words, " "))
    return inside[0] if asks(tail) or len(grams(rest)) <= 3 else None


def _is_part_of_a_value(named: Named, text: str, facts: Sequence[Fact]) -> bool:
    """Whether the text only quotes the name, with its neighbours, from an address or the like."""
    start = text.find(named.words)
    around = text[max(start - 3, 0) : start + len(named.words) + 3]
    return len(around) > len(named.words) + 2 and any(around in fact.object for fact in facts)


def _is_one_word(keyword: str) -> bool:
    """Whether it is in jieba's dictionary, as 学生 and 周末 are."""
    return bool(jieba_tokenizer().FREQ.get(keyword))


def _is_proper(keyword: str) -> bool:
    if not is_chinese(keyword):
        return bool(re.match("[A-Z][a-z]", keyword))
    return any(tag in _PROPER_NOUNS and len(word) > 1 for word, tag in tagged_words(keyword))
