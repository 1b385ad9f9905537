"""Mention detection: which entity an utterance names, and whether the graph has it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from dialogue_kit.names import longest_first
from dialogue_kit.records import Fact
from dialogue_kit.text import has_han
from pk_chat.chat.questions import (
    load_relations,
    match_predicates,
    question_clauses,
    rank_facts,
    remove_filler,
    remove_modifiers,
    split_clauses,
)
from pk_chat.graph import Linker, Node, Store
from pk_chat.graph.linking import content_words
from pk_chat.keywords import Method, keyword_methods
from pk_chat.keywords.extractors import rule_keywords, tag_words
from pk_chat.knowledge import Knowledge
from pk_chat.matching import all_grams, grams, spoken_predicate

MAX_VALUES = 12
# Each is looked at in its context, and a pasted list should not take seconds.
_MAX_MENTIONS = 20


class EntityMention(NamedTuple):
    """Words of an utterance, and the nodes that they name: none if the graph lacks the entity."""

    words: str
    nodes: Sequence[Node] = ()


class EntityFinder:
    def __init__(self, store: Store, methods: Mapping[str, Method]) -> None:
        self.store, self.methods, self.linker = store, methods, Linker(store)

    def facts(self, node: Node, objects: Sequence[str] = ()) -> list[Fact]:
        return self.store.facts(node, per_predicate=MAX_VALUES, objects=objects)

    def value_grams(self, node: Node) -> frozenset[str]:
        """The `grams` of a node's values."""
        return all_grams(fact.object for fact in self.facts(node))

    def find_mentions(self, text: str) -> list[EntityMention]:
        """The whole names in a text, in order, each with any words that make it another name."""
        mentions = self.linker.mentions(text)[-_MAX_MENTIONS:]
        keywords = rule_keywords(text) if mentions else []
        return [
            self._link_longer(text[start:end], keywords) or self._extend(text, start, end, nodes)
            for start, end, nodes in mentions
            if _stands_out(text, start, end) or not _is_common_word(text[start:end], nodes[0].name)
        ] or [
            # A lone word in lower case may be a name where a question has its subject.
            EntityMention(text[start:end], nodes)
            for start, end, nodes in mentions
            if text[start:end] in keywords and residual_words(text[start:end], ())
        ]

    def link_keywords(self, text: str) -> EntityMention | None:
        for method in self.methods.values():
            for keyword in method(text):
                if residual_words(keyword, ()) and (nodes := self.linker.link(keyword)):
                    start = text.find(keyword)
                    return self._extend(text, start, start + len(keyword), nodes, exact=False)
        return None

    def disambiguate(self, mention: EntityMention, text: str) -> Node:
        """Of nodes that share a name, the one that the rest of the text fits best."""
        rest = text.replace(mention.words, " ")
        said = grams(remove_filler(rest))

        def fit(node: Node) -> tuple[bool, int]:
            predicates = [fact.predicate for fact in self.facts(node)]
            return bool(match_predicates(rest, predicates)), len(self.value_grams(node) & said)

        return max(mention.nodes, key=fit) if len(mention.nodes) > 1 else mention.nodes[0]

    def _link_longer(self, name: str, keywords: Sequence[str]) -> EntityMention | None:
        """A longer name, shortened or mistyped, that happens to hold this one."""
        for keyword in keywords:
            if name in keyword and name != keyword and (nodes := self.linker.link(keyword)):
                return EntityMention(keyword, nodes)
        return None

    def _extend(
        self, text: str, start: int, end: int, nodes: Sequence[Node], *, exact: bool = True
    ) -> EntityMention:
        facts = (fact for node in nodes for fact in self.facts(node))
        words = extend_mention(text, start, end, facts, exact=exact)
        return EntityMention(words, nodes if words == text[start:end] else ())


def find_subject(text: str, names: Sequence[EntityMention]) -> EntityMention | None:
    """The name that a question is about, where its wording leaves no doubt."""
    # A title may hold a comma or a question mark, so each name gives way to a number.
    words = [mention.words for mention in names]
    for name in longest_first(words):
        text = text.replace(name, chr(0xE000 + words.index(name)))
    questions = question_clauses(text)
    for clause in reversed(questions):
        if found := re.search(f"[\ue000-{chr(0xE000 + _MAX_MENTIONS)}]", clause):
            return names[min(ord(found[0]) - 0xE000, len(names) - 1)]
    plain = bool(questions) or len(grams(residual_words(text, ()))) <= 3
    return names[0] if plain and len(names) == 1 else None


def _is_common_word(words: str, name: str) -> bool:
    """A film may be called Her, Time or 你好, and a word in a sentence is then seldom the film."""
    lowered = words.isalpha() and words.islower() and words != name and not has_han(words)
    return lowered or (len(words) <= 12 and " " not in words and not residual_words(words, ()))


def _stands_out(text: str, start: int, end: int) -> bool:
    """In marks, capitalised in mid-sentence, the owner of what follows, or the whole text."""
    before, after = text[:start], text[end:]
    if text[start].isupper() and re.search(r"[\w,] $", before):
        return text[start:end] != "I"
    marked = before.endswith(("《", "“", "「", '"')) and after.startswith(("》", "”", "」", '"'))
    opens = not remove_filler(before) and re.match(r"的|['’]s\b|\W*$", after)
    return marked or (
        bool(opens) and (len(text) == end - start or bool(remove_filler(text[start:end])))
    )


def look_up(text: str, store: Store) -> tuple[str | None, Knowledge]:
    """The name of a text's entity, and its facts ranked against the text. Needs no model."""
    finder = EntityFinder(store, keyword_methods())
    names = finder.find_mentions(text)
    mention = find_subject(text, names) or (names[0] if names else finder.link_keywords(text))
    if not (mention and mention.nodes):
        return None, ()
    node = finder.disambiguate(mention, text)
    facts = finder.facts(node, [other.name for one in names for other in one.nodes])
    return node.name, rank_facts(text.replace(mention.words, " "), facts, text)


# --- Unknown entities: names that are not in the graph must not be linked to ones that are

_TITLE_WORDS = 3
_PROPER_NOUNS = ("nr", "nrt", "nrfg", "ns", "nt", "nz")
_OWN_SUBJECT = re.compile(
    r"(\w{2,12}?)(?:在哪|怎么走|多少钱|几点|的(?:地址|门票|电话))"
    r"|where is the ([a-z]+)(?: (?:at|in|of))?$",
    re.IGNORECASE,
)
# After a name, these make it the name of something else. Model-written.
_INSTITUTION = re.compile(
    "医院|[小中大]学|学[校院]|幼儿园|酒店|宾馆|饭店|餐厅|商场|超市|大厦|小区"
    "|机场|[车铁]?站|地铁|银行|派出所"
)


def residual_words(text: str, facts: Sequence[Fact]) -> str:
    """What is left of a text without its filler, its modifiers and its words for a relation."""
    rest = remove_modifiers(text.lower())
    for predicate in longest_first(spoken_predicate(fact.predicate) for fact in facts):
        for word in predicate.lower().split():
            rest = re.sub(rf"(?<![a-z]){re.escape(word)}(?![a-z])", " ", rest)
    for relation in load_relations():
        # Widened to whole words, as an English cue may be a stem.
        rest = re.sub(f"[a-z]*(?:{relation.cues.pattern})[a-z]*", " ", rest)
    return " ".join(word for word in remove_filler(rest).split() if len(word) > 1)


def is_unknown_entity(words: str, facts: Sequence[Fact]) -> bool:
    """Whether words are about neither the entity, nor its facts, nor the asking itself."""
    rest = residual_words(words, facts)
    if has_han(words) and not _has_noun(words):
        return False
    return bool(content_words(rest)) and words.lower() not in _text_of(facts)


def is_proper_noun(words: str) -> bool:
    if not has_han(words):
        return bool(re.match("[A-Z][a-z]", words))
    return "·" in words or any(
        tag in _PROPER_NOUNS and len(word) > 1 for word, tag in tag_words(words)
    )


def find_unknown_title(text: str, facts: Sequence[Fact]) -> str:
    """A run of English words too many to be part of the asking, as a title in lower case is."""
    known = _text_of(facts)
    unknown = {word for word in content_words(residual_words(text, facts)) if word not in known}
    run = re.search(r"\b(?:of|for|is|does|cite) (.+)", text, re.IGNORECASE)
    rest = run[1] if run else ""
    words = [found for found in re.finditer(r"[A-Za-z\d]+", rest) if found[0].lower() in unknown]
    return rest[words[0].start() : words[-1].end()] if len(words) >= _TITLE_WORDS else ""


def has_other_subject(question: str, facts: Sequence[Fact]) -> bool:
    """Whether a question has a subject of its own, as 厕所在哪 has: the address is no answer."""
    found = _OWN_SUBJECT.search(["", *split_clauses(question)][-1])
    if not found:
        return False
    subject = found[1] or found[2]
    word, tag = tag_words(subject)[-1]
    is_noun = not has_han(word) or (len(word) > 1 and tag.startswith("n"))
    return is_noun and residual_words(subject, facts) == remove_filler(subject.lower()) != ""


def extend_mention(text: str, start: int, end: int, facts: Iterable[Fact], *, exact: bool) -> str:
    """text[start:end], with any neighbour that makes it another name: 沈阳故宫, 天坛医院.

    A neighbour that the entity's own `facts` hold does not. A name that was matched only in part
    is not `exact`, and for that any noun will do.
    """
    before, name, after = text[:start], text[start:end], text[end:]
    if has_han(name):
        first = _last_word(before, ("ns",) if exact else ("ns", "n", "nz", "nr"))
        institution = _INSTITUTION.match(after)
        last = institution[0] if institution else "" if exact else _first_noun(after)
    else:
        word = "[A-Z][a-z]+" if exact else "[A-Za-z]+"
        first, last = (
            found[0] if found else ""
            for found in (re.search(f"(?<=[a-z] ){word} $", before), re.match(f" {word}", after))
        )
        first = first if exact or first[:1].isupper() else ""
    if not (first or last):
        return name
    own = list(facts)
    known = _text_of((f.subject, f.object) if first else (f.subject,) for f in own)
    first, last = (
        word if residual_words(word, own) and word.strip().lower() not in known else ""
        for word in (first, last)
    )
    return first + name + last if content_words(first) else name + last


def _text_of(facts: Iterable[Sequence[str]]) -> str:
    return " ".join(part for fact in facts for part in fact).lower()


def _has_noun(words: str) -> bool:
    """A name that jieba does not know falls apart, but some character of it is a noun."""
    nouns = [word for word, tag in tag_words(residual_words(words, ())) if tag[0] in "njlie"]
    return any(len(word) > 1 or len(words) > 2 for word in nouns)


def _last_word(text: str, tags: Sequence[str]) -> str:
    if not has_han(text[-1:]):
        return ""
    word, tag = tag_words(text[-12:])[-1]
    return word if tag in tags and len(word) > 1 else ""


def _first_noun(text: str) -> str:
    if not has_han(text[:1]):
        return ""
    word, tag = tag_words(text[:12])[0]
    return word if tag.startswith("n") else ""
