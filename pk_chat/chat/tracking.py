"""Which entity an utterance is about: one that it names, the last one, or one the graph lacks."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dialogue_kit.questions.language import (
    SLOT,
    Wording,
    has_pronoun,
    is_class,
    is_question,
    phrases,
    question_clauses,
    remove_filler,
)
from dialogue_kit.questions.overlap import find_residue, measure_overlap
from dialogue_kit.questions.scorer import Scorer
from dialogue_kit.records import Fact, Turn
from pk_chat.chat.detection import EntityFinder, EntityMention, is_everyday_noun, is_part_of_a_value
from pk_chat.chat.paths import PathFinder
from pk_chat.graph import Node, Store
from pk_chat.keywords import keyword_methods
from pk_chat.knowledge import Knowledge, interleave
from pk_chat.matching import all_grams, grams

# The history, the current knowledge and a new utterance give the probability of a switch.
Judge = Callable[[Sequence[Turn], Knowledge, str], float]

_CHANCE_GRAMS = 1
# With more words than this beside a name, a statement may only be mentioning it.
_FEW_WORDS = 3


class Subject(NamedTuple):
    """What an utterance is about. With words in `mention` and no node, the graph lacks it.

    joined: further entities of which the same is asked. others: the rest that the question names.
    """

    node: Node | None
    mention: EntityMention = EntityMention("")
    others: Sequence[EntityMention] = ()
    joined: Sequence[EntityMention] = ()
    # The question is about a part of the entity, as 厕所在哪 is, so its own facts are no answer.
    is_part: bool = False


class EntityTracker:
    def __init__(self, finder: EntityFinder, paths: PathFinder, judge: Judge) -> None:
        self.finder, self.paths, self.judge = finder, paths, judge

    def follow(self, history: Sequence[Turn], node: Node | None, utterance: str) -> Subject:
        """node: the entity before this utterance."""
        facts = self.query(history, node, utterance)
        predicates = {fact.predicate for fact in facts}
        mentions = [
            one
            for one in self.finder.find_mentions(utterance)
            if one.words not in predicates and not is_part_of_a_value(one, utterance, facts)
        ]
        # A question that names its subject needs no judge.
        asked = [
            one for one in _in_question(utterance, mentions) if _may_lead(one, utterance, facts)
        ]
        if subject := self._find_named(utterance, asked, node):
            return subject
        names = [one for one in mentions if one.is_plain]
        unknown = [] if names else list(self.finder.find_unknown(utterance, facts))
        unknown = [one for one in unknown if not (node and _points_back(one[0], utterance))]
        if name := next((words for words, is_name in unknown if is_name), ""):
            return self._name_subject(utterance, name, mentions, node)
        if node and unknown and is_everyday_noun(part := unknown[0][0]):
            # A short noun among other stray words may be only a way of speaking.
            is_alone = not find_residue(utterance.replace(part, SLOT), predicates)
            return Subject(node, is_part=is_alone or len(part) > 2)
        if node and self.judge(history, facts, utterance) < 0.5:
            if own := next((one for one in names if node in one.nodes), None):
                return Subject(node, own)
            return Subject(self._find_referent(history, node, utterance) or node)
        # The topic has switched, so extract the new entity.
        guesses = [one for one in mentions if not (one.exact or one.common)]
        antecedent = node and self._find_antecedent(history, node, utterance, facts)
        if antecedent and not is_question(utterance):
            guesses = []
        if pool := [one for one in names if node not in one.nodes] or names or guesses:
            return self._choose(utterance, pool[:1], node)
        if unknown:
            return self._name_subject(utterance, unknown[0][0], mentions, node)
        return Subject(
            antecedent or (node and self._find_referent(history, node, utterance)) or node
        )

    def query(self, history: Sequence[Turn], node: Node | None, utterance: str) -> Knowledge:
        """The facts that the judge reads: first those asked for, and those lately spoken of."""
        if node is None:
            return ()
        recent = " ".join([*(turn.text for turn in history[-2:]), utterance])
        objects = [other.name for one in self.finder.linker.mentions(recent) for other in one.nodes]

        def rank(fact: Fact) -> tuple[bool, bool]:
            overlap = measure_overlap(utterance, fact.predicate)
            return max(overlap.whole, overlap.example) < 0.5, fact.object not in recent

        return tuple(sorted(interleave(self.finder.facts(node, objects)), key=rank))

    def _find_named(
        self, utterance: str, mentions: Sequence[EntityMention], node: Node | None
    ) -> Subject | None:
        """A name beyond doubt, or else a doubtful one that makes the best sense of the question."""
        if not mentions:
            return None
        if any(one.is_plain for one in mentions):
            return self._choose(utterance, mentions, node)
        # "Which sights are free?" is not about the current one.
        wording = Wording.of(utterance)
        is_search = wording.holds(phrases("choosing")) and any(map(is_class, wording.words))
        is_search &= not has_pronoun(utterance)
        current = [EntityMention("", nodes=[node])] if node and not is_search else []
        linked = [one for one in mentions if one.nodes]
        readings = self.paths.rank(utterance, [*current, *linked])
        if readings and readings[0].logit > 0 and readings[0].mention.words:
            return Subject(
                readings[0].node, readings[0].mention, _others(readings[0].mention, linked)
            )
        if node and has_pronoun(utterance):
            return None
        likely = [one for one in mentions if one.is_name]
        if not likely or (node and readings and readings[0].logit > 0 and likely[0].exact):
            return None
        return self._choose(utterance, likely, node)

    def _name_subject(
        self, utterance: str, name: str, mentions: Sequence[EntityMention], node: Node | None
    ) -> Subject:
        """The graph lacks the name, unless that is a mention which was thought too doubtful."""
        if doubtful := [one for one in mentions if one.words == name]:
            return self._choose(utterance, doubtful, node)
        return Subject(None, EntityMention(name, utterance.find(name)))

    def _choose(
        self, utterance: str, mentions: Sequence[EntityMention], node: Node | None
    ) -> Subject:
        """The mention, and of its namesakes the node, that the question fits best."""
        plain = [one for one in mentions if one.is_plain] or mentions
        longest = max(plain, key=lambda one: len(one.words))
        if not longest.nodes:
            return Subject(None, longest)
        # Of namesakes that fit alike, the current entity stays.
        linked = [
            one._replace(nodes=sorted(one.nodes, key=lambda other: other != node))
            for one in mentions
            if one.nodes
        ]
        mention = next(one for one in linked if one.words == longest.words)
        chosen = mention.nodes[0]
        if len(linked) > 1 or len(mention.nodes) > 1:
            best = self.paths.rank(utterance, linked)[:1]
            if best and best[0].logit > 0:
                mention, chosen = best[0].mention, best[0].node
            else:
                chosen = self._most_spoken_of(mention.nodes, mention.mask(utterance))
        return Subject(chosen, mention, _others(mention, linked))

    def _find_antecedent(
        self, history: Sequence[Turn], node: Node, utterance: str, facts: Knowledge
    ) -> Node | None:
        """An entity of the last exchange, which the user takes up without naming it."""
        for turn in reversed(history[-2:]):
            others = [
                one.nodes[0]
                for one in self.finder.find_names(turn.text)
                if one.nodes
                and not (one.common or node in one.nodes)
                and not is_part_of_a_value(one, turn.text, facts)
            ]
            # Of a list, only one whose facts the user speaks of.
            if len(others) > 1:
                others = [one for one in others if self._shared(one, utterance) > _CHANCE_GRAMS]
            if others:
                return self._most_spoken_of(others, utterance)
        return None

    def _find_referent(self, history: Sequence[Turn], node: Node, utterance: str) -> Node | None:
        """The one value of the last reply, if a pronoun fits only that: "where was he born?"."""
        if not (history and has_pronoun(utterance) and is_question(utterance)):
            return None
        edges = self.paths.store.edges(node)
        said = {edge.node for edge in edges if edge.node.name in history[-1].text} - {node}
        if len(said) != 1 or any(c.isdigit() for one in said for c in one.name):
            return None
        own, other = (
            [
                one
                for one in self.paths.rank(utterance, [EntityMention("", nodes=[one])])
                if one.logit > 0
            ]
            for one in (node, *said)
        )
        # "What else did he design?" is not asking for the designer again.
        asks_for_more = (
            Wording.of(utterance).places("other") and Wording.of(utterance).wants() != "person"
        )
        if own and not (asks_for_more and other and other[0].candidate.path[0].reverse):
            return None
        return other[0].node if other else None

    def _most_spoken_of(self, nodes: Sequence[Node], text: str) -> Node:
        return max(nodes, key=lambda node: self._shared(node, text))

    def _shared(self, node: Node, text: str) -> int:
        known = all_grams(fact.object for fact in self.finder.facts(node))
        return len(known & grams(remove_filler(text)))


def look_up(text: str, store: Store) -> tuple[str | None, Knowledge]:
    """The name of a text's entity, and its facts ranked against the text. Needs no model."""
    paths = PathFinder(store, Scorer())
    tracker = EntityTracker(EntityFinder(store, keyword_methods()), paths, lambda *_: 1)
    node, mention, others, *_ = tracker.follow((), None, text)
    if node is None:
        return None, ()
    named = [other.name for one in others for other in one.nodes]
    incoming = [edge.fact for edge in store.edges(node, direction="in")]
    readings = paths.rank(text, [mention._replace(nodes=[node])])
    asked = [one.candidate.path[0].predicate for one in readings if one.logit > 0][:1]
    facts = interleave([*tracker.finder.facts(node, named), *incoming])
    ranked = sorted(facts, key=lambda fact: (fact.predicate not in asked, fact.object not in named))
    return node.name, tuple(ranked)


def _in_question(text: str, mentions: Sequence[EntityMention]) -> list[EntityMention]:
    """The mentions that a text asks about, as opposed to those that it makes in passing."""
    # A title may hold a comma or a question mark.
    masked = text
    for one in mentions:
        if not one.common:
            masked = masked[: one.start] + SLOT * len(one.words) + masked[one.end :]
    for clause in reversed(question_clauses(masked)):
        start = masked.rfind(clause)
        inside = [one for one in mentions if start <= one.start < start + len(clause)]
        if any(one.is_plain for one in inside):
            return inside
    is_brief = is_question(masked) or len(Wording.of(masked).content) <= _FEW_WORDS
    return list(mentions) if is_brief and sum(one.is_plain for one in mentions) < 2 else []


def _points_back(words: str, text: str) -> bool:
    """Whether the words are the entity in hand under its kind: 这座灯塔."""
    upto = Wording.of(text[: text.find(words) + len(words)])
    return upto.is_pointed_at(-1) and is_everyday_noun(upto.words[-1])


def _may_lead(mention: EntityMention, text: str, facts: Knowledge) -> bool:
    """A value of the entity becomes the subject only where it is asked about: "who else ...?"."""
    is_value = any(mention.words in fact.object for fact in facts)
    if mention.is_plain or not (is_value or mention.is_only_object) or not facts:
        return True
    wording = Wording.of(mention.mask(text))
    if mention.is_name and (is_question(text) or not wording.content):
        is_bare = not wording.content and len(Wording.of(mention.words).words) <= _FEW_WORDS
        return (
            not is_value or is_bare or bool(wording.wants()) or wording.holds(phrases("choosing"))
        )
    return is_question(text) and wording.holds(phrases("choosing"))


def _others(mention: EntityMention, mentions: Sequence[EntityMention]) -> list[EntityMention]:
    apart = [one for one in mentions if one.end <= mention.start or mention.end <= one.start]
    return [
        one
        for one in apart
        if not (one.common or any(other is not one and other.covers(one) for other in apart))
    ]
