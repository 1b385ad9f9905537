"""Which of the graph's entities an utterance names: keywords, checked against the graph."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dialogue_kit.records import Fact
from dialogue_kit.segmentation import has_han
from pk_chat.graph import Linker, Node, Store
from pk_chat.keywords import Method
from pk_chat.keywords.rules import rule_keywords
from pk_chat.overlap import all_grams, grams
from pk_chat.ranking import asked_predicates
from pk_chat.strangers import unexplained, whole_name
from pk_chat.wording import asking_clauses, content_of

VALUES_OF_A_PREDICATE = 12
# Each is looked at in its context, and a pasted list should not take seconds.
_MAX_NAMES = 20


class Named(NamedTuple):
    """Words of an utterance, and the nodes that they name: none if the graph lacks the entity."""

    words: str
    nodes: Sequence[Node] = ()


class Finder:
    def __init__(self, store: Store, methods: Mapping[str, Method]) -> None:
        self.store, self.methods, self.linker = store, methods, Linker(store)

    def facts(self, node: Node, objects: Sequence[str] = ()) -> list[Fact]:
        return self.store.facts(node, per_predicate=VALUES_OF_A_PREDICATE, objects=objects)

    def known(self, node: Node) -> frozenset[str]:
        """The `grams` of a node's values."""
        return all_grams(fact.object for fact in self.facts(node))

    def names(self, text: str) -> list[Named]:
        """The whole names in a text, in order, each with any words that make it another name."""
        mentions = self.linker.mentions(text)[-_MAX_NAMES:]
        keywords = rule_keywords(text) if mentions else []
        return [
            self._longer(text[start:end], keywords) or self._whole(text, start, end, nodes)
            for start, end, nodes in mentions
            if _stands_out(text, start, end) or not _is_everyday(text[start:end], nodes[0].name)
        ] or [
            # A lone word in lower case may be a name where a question has its subject.
            Named(text[start:end], nodes)
            for start, end, nodes in mentions
            if text[start:end] in keywords and unexplained(text[start:end], ())
        ]

    def by_keywords(self, text: str) -> Named | None:
        for method in self.methods.values():
            for keyword in method(text):
                if unexplained(keyword, ()) and (nodes := self.linker.link(keyword)):
                    start = text.find(keyword)
                    return self._whole(text, start, start + len(keyword), nodes, exact=False)
        return None

    def choose(self, named: Named, text: str) -> Node:
        """Of nodes that share a name, the one that the rest of the text fits best."""
        rest = text.replace(named.words, " ")
        said = grams(content_of(rest))

        def fit(node: Node) -> tuple[bool, int]:
            predicates = [fact.predicate for fact in self.facts(node)]
            return bool(asked_predicates(rest, predicates)), len(self.known(node) & said)

        return max(named.nodes, key=fit) if len(named.nodes) > 1 else named.nodes[0]

    def _longer(self, name: str, keywords: Sequence[str]) -> Named | None:
        """A longer name, shortened or mistyped, that happens to hold this one."""
        for keyword in keywords:
            if name in keyword and name != keyword and (nodes := self.linker.link(keyword)):
                return Named(keyword, nodes)
        return None

    def _whole(
        self, text: str, start: int, end: int, nodes: Sequence[Node], *, exact: bool = True
    ) -> Named:
        facts = (fact for node in nodes for fact in self.facts(node))
        words = whole_name(text, start, end, facts, exact=exact)
        return Named(words, nodes if words == text[start:end] else ())


def asked_about(text: str, names: Sequence[Named]) -> Named | None:
    """The name that a question is about, where its wording leaves no doubt."""
    # A title may hold a comma or a question mark, so each name gives way to a number.
    order = sorted(range(len(names)), key=lambda number: -len(names[number].words))
    for number in order:
        text = text.replace(names[number].words, chr(0xE000 + number))
    questions = asking_clauses(text)
    for clause in reversed(questions):
        if found := re.search(f"[\ue000-{chr(0xE000 + _MAX_NAMES)}]", clause):
            return names[min(ord(found[0]) - 0xE000, len(names) - 1)]
    plain = bool(questions) or len(grams(unexplained(text, ()))) <= 3
    return names[0] if plain and len(names) == 1 else None


def _is_everyday(words: str, name: str) -> bool:
    """A film may be called Her, Time or 你好, and a word in a sentence is then seldom the film."""
    lowered = words.isalpha() and words.islower() and words != name and not has_han(words)
    return lowered or (len(words) <= 12 and " " not in words and not unexplained(words, ()))


def _stands_out(text: str, start: int, end: int) -> bool:
    """In marks, capitalised in mid-sentence, the owner of what follows, or the whole text."""
    before, after = text[:start], text[end:]
    if text[start].isupper() and re.search(r"[\w,] $", before):
        return text[start:end] != "I"
    marked = before.endswith(("《", "“", "「", '"')) and after.startswith(("》", "”", "」", '"'))
    opens = not content_of(before) and re.match(r"的|['’]s\b|\W*$", after)
    return marked or (
        bool(opens) and (len(text) == end - start or bool(content_of(text[start:end])))
    )
