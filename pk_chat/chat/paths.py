"""The (entity, path) candidates of a question, the best of them, and the facts along a path."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from dialogue_kit.questions.language import SLOT, Wording, focus_question
from dialogue_kit.questions.overlap import relations_asked
from dialogue_kit.questions.scorer import Candidate, Hop, Naming, Scorer
from dialogue_kit.text import has_han
from pk_chat.chat.detection import EntityMention
from pk_chat.graph import Node, Store
from pk_chat.graph.store import Edge

MAX_VALUES = 12
# These bound the look-ups for one question.
_NODES = 12
_EXTENDED_HOPS = 3
_SAMPLED_VALUES = 3
_MAX_EDGES = 500


class Reading(NamedTuple):
    """One way to take a question. With a logit above 0, it is likelier than none."""

    mention: EntityMention
    node: Node
    candidate: Candidate
    logit: float = 0


class Route(NamedTuple):
    """The edges from a node to each end of a path. Unless `is_complete`, there are more."""

    chains: list[tuple[Edge, ...]]
    is_complete: bool


class PathFinder:
    def __init__(self, store: Store, scorer: Scorer) -> None:
        self.store, self.scorer = store, scorer

    def rank(self, text: str, mentions: Sequence[EntityMention]) -> list[Reading]:
        """Every reading of a text as a question about one of the mentions, the best first."""
        readings = self.list_readings(text, mentions)
        logits = self.scorer.logits([one.candidate for one in readings])
        scored = (one._replace(logit=logit) for one, logit in zip(readings, logits, strict=True))
        return sorted(scored, key=lambda one: -one.logit)

    def list_readings(self, text: str, mentions: Sequence[EntityMention]) -> list[Reading]:
        """Each edge's predicate in each direction, and second hops from the likeliest of those."""
        subjects = [
            (one, node, _doubt(one, node, mentions)) for one in mentions for node in one.nodes
        ]
        spelt = {one.words for one, node, _ in subjects if node.name == one.words}
        readings, onward = [], []
        for mention, node, naming in sorted(subjects, key=lambda one: sum(one[2]))[:_NODES]:
            question = focus_question(text if SLOT in text else mention.mask(text))
            edges = self.store.edges(node, per_predicate=MAX_VALUES)
            groups = _group_by_hop(edges)
            alike = _group_by_hop([edge for edge in edges if _own_name(edge) == mention.words])
            matches = self.scorer.match(question, list(dict.fromkeys(h.predicate for h in groups)))
            wording = Wording.of(question)
            for hop, ends in groups.items():
                doubts = naming._replace(
                    other_spelling=bool(alike or mention.words in spelt) and hop not in alike
                )
                candidate = Candidate(question, (hop,), _sample_names(ends), doubts)
                readings.append(Reading(mention, node, candidate))
                if len(wording.content) + len(relations_asked(question)) > 1 or wording.places(
                    "other"
                ):
                    evidence = matches[hop.predicate].words.max(initial=0) - sum(doubts)
                    onward.append((evidence, readings[-1], ends))
        for _, reading, ends in sorted(onward, key=lambda one: -one[0])[:_EXTENDED_HOPS]:
            edges = [
                edge
                for end in ends
                for edge in self.store.edges(end, per_predicate=_SAMPLED_VALUES)
                if edge.node.id != reading.node.id
            ]
            for hop, further in _group_by_hop(edges).items():
                path, values = (*reading.candidate.path, hop), _sample_names(further)
                candidate = reading.candidate._replace(path=path, values=values)
                readings.append(reading._replace(candidate=candidate))
        return readings

    def follow(self, node: Node, path: Sequence[Hop]) -> Route:
        """A second hop never leads back to the node."""
        chains: list[tuple[Edge, ...]] = [(edge,) for edge in self._edges(node, path[0])]
        is_complete = len(chains) <= _MAX_EDGES
        for hop in path[1:]:
            firsts, chains = chains, []
            for (first,) in firsts:
                if len(chains) > _MAX_EDGES:
                    break
                edges = self._edges(first.node, hop)
                chains += [(first, edge) for edge in edges if edge.node.id != node.id]
            is_complete &= len(chains) < _MAX_EDGES
        return Route(chains, is_complete)

    def count(self, node: Node, hop: Hop) -> int:
        """Exactly, however many there are."""
        wanted = hop.predicate, "in" if hop.reverse else "out"
        counts = self.store.predicates(node)
        return sum(one.count for one in counts if (one.name, one.direction) == wanted)

    def neighbours(self, node: Node) -> list[Edge]:
        return self.store.edges(node, per_predicate=_MAX_EDGES)

    def _edges(self, node: Node, hop: Hop) -> list[Edge]:
        return self.store.edges(
            node,
            predicate=hop.predicate,
            direction="in" if hop.reverse else "out",
            per_predicate=_MAX_EDGES + 1,
        )


def _doubt(mention: EntityMention, node: Node, mentions: Sequence[EntityMention]) -> Naming:
    names = [one for one in mentions if one.words and not one.common]
    longest = max(map(_letters, [mention, *names]))
    has_entity = any(not one.is_only_object and not mention.covers(one) for one in names)
    return Naming(
        shorter_name=1 - _letters(mention) / longest if mention.words else 0,
        inexact_name=not mention.exact,
        common_word=mention.common,
        beside_entity=node.is_only_object and has_entity,
    )


def _letters(mention: EntityMention) -> int:
    """A Han character tells about three letters' worth."""
    return len(mention.words) + 2 * sum(map(has_han, mention.words))


def _group_by_hop(edges: Sequence[Edge]) -> dict[Hop, list[Node]]:
    groups = defaultdict(list)
    for edge in edges:
        groups[Hop(edge.fact.predicate, edge.direction == "in")].append(edge.node)
    return groups


def _own_name(edge: Edge) -> str:
    return edge.fact.object if edge.direction == "in" else edge.fact.subject


def _sample_names(nodes: Sequence[Node]) -> tuple[str, ...]:
    return tuple(node.name for node in nodes[:_SAMPLED_VALUES])
