"""Which of the graph's entities an utterance names: keywords, checked against the graph."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dialogue_kit.records import Fact
from pk_chat.graph import Linker, Node, Store
from pk_chat.graph.generic import telling_words
from pk_chat.keywords import Method
from pk_chat.keywords.rules import rule_keywords
from pk_chat.keywords.weighted import tagged_words
from pk_chat.overlap import grams, is_chinese
from pk_chat.ranking import asked_predicates
from pk_chat.wording import content_of, is_filler

VALUES_OF_A_PREDICATE = 12


class Named(NamedTuple):
    """Words of an utterance, and the nodes that they name: none if the graph lacks the entity."""

    words: str
    nodes: Sequence[Node] = ()


class Finder:
    def __init__(self, store: Store, methods: Mapping[str, Method]) -> None:
        self.store, self.methods, self.linker = store, methods, Linker(store)

    def facts(self, node: Node, objects: Sequence[str] = ()) -> list[Fact]:
        return self.store.facts(node, per_predicate=VALUES_OF_A_PREDICATE, objects=objects)

    def names(self, text: str) -> list[Named]:
        """The whole names in a text, in order, each with any words that make it another name."""
        found = [
            self._in_context(text, start, Named(text[start:end], nodes))
            for start, end, nodes in self.linker.mentions(text)
        ]
        # A film may be called 你好 or "It": such a name counts only as the whole text, or in marks.
        return [
            named
            for named in found
            if not (is_filler(named.words) or len(named.words) == 1)
            or re.search(
                f'[《“"]{re.escape(named.words)}[》”"]|^{re.escape(named.words)}(的|$)', text
            )
        ]

    def by_keywords(self, text: str) -> Named | None:
        for method in self.methods.values():
            for keyword in method(text):
                if nodes := self.linker.link(keyword):
                    return self._in_context(text, text.find(keyword), Named(keyword, nodes))
        return None

    def choose(self, named: Named, text: str) -> Node:
        """Of nodes that share a name, the one that the rest of the text fits best."""
        rest = text.replace(named.words, " ")
        said = grams(content_of(rest))

        def fit(node: Node) -> tuple[bool, int]:
            facts = self.facts(node)
            known = frozenset().union(*(grams(fact.object) for fact in facts))
            return bool(asked_predicates(rest, [f.predicate for f in facts])), len(known & said)

        return max(named.nodes, key=fit) if len(named.nodes) > 1 else named.nodes[0]

    def _in_context(self, text: str, start: int, named: Named) -> Named:
        """A name within a longer one is not meant: 沈阳故宫 is not Beijing's 故宫."""
        for keyword in rule_keywords(text):
            longer = named.words in keyword and named.words != keyword
            if longer and (nodes := self.linker.link(keyword)):
                return Named(keyword, nodes)
        qualifier = _qualifier(text[:start], named.words)
        if qualifier and not any(
            qualifier.strip().lower() in " ".join(fact).lower()
            for node in named.nodes
            for fact in self.facts(node)
        ):
            return Named(qualifier + named.words)
        return named


def _qualifier(before: str, name: str) -> str:
    """A place's name, or a capitalised word in mid-sentence, that stands right before a name."""
    if not is_chinese(name):
        found = re.search(r"(?<=[a-z] )[A-Z][a-z]+ $", before)
        return found[0] if found and telling_words(found[0]) else ""
    if len(before) < 2 or not is_chinese(before[-1]):
        return ""
    word, part_of_speech = tagged_words(before[-12:])[-1]
    return word if part_of_speech == "ns" and len(word) > 1 and telling_words(word) else ""
