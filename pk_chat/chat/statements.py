"""Plain answers that take more than one entity's own facts: paths, counts, and two entities."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from dialogue_kit.names import find_names
from dialogue_kit.questions.language import (
    SLOT,
    Wording,
    has_pronoun,
    is_minor,
    phrases,
    spoken_predicate,
)
from dialogue_kit.questions.overlap import label_of, measure_overlap
from dialogue_kit.questions.scorer import Hop
from dialogue_kit.records import Turn
from pk_chat.chat.comparison import compare_values
from pk_chat.chat.detection import EntityMention
from pk_chat.chat.paths import MAX_VALUES, PathFinder, Reading
from pk_chat.chat.templates import (
    Templates,
    first_sentence,
    is_description,
    is_noun,
    verbalize,
    verbalize_reverse,
)
from pk_chat.chat.tracking import Subject
from pk_chat.graph import Node
from pk_chat.graph.store import Edge
from pk_chat.knowledge import Knowledge

# The edges from an entity to one answer.
Chain = tuple[Edge, ...]

_LINKS_SHOWN = 3


class Reply(NamedTuple):
    text: str
    triples: Knowledge = ()
    generated: bool = False


def join_replies(replies: Sequence[Reply], templates: Templates) -> Reply:
    return Reply(
        templates.space.join(reply.text for reply in replies),
        tuple(dict.fromkeys(fact for reply in replies for fact in reply.triples)),
        all(reply.generated for reply in replies),
    )


class StatementWriter:
    def __init__(
        self, paths: PathFinder, subject: Subject, history: Sequence[Turn], templates: Templates
    ) -> None:
        """history: it ends with the question."""
        self.compares = bool(Wording.of(history[-1].text).places("comparing"))
        self.history = history[:-1]
        self.paths, self.subject, self.templates = paths, subject, templates

    def answer(self, reading: Reading) -> Reply | None:
        """None if the answer is simply the values of one of the entity's own predicates."""
        node, (question, path, *_) = reading.node, reading.candidate
        wording = Wording.of(question)
        chains, is_complete = self.paths.follow(node, path)
        is_own = len(path) == 1 and not path[0].reverse
        if partners := self._list_partners():
            return self._compare(reading, partners)
        is_single = is_own and len(chains) == 1 and (SLOT in question or has_pronoun(question))
        if self.is_beyond(question, path, is_single=is_single):
            return Reply(self.templates.beyond)
        others = [one for one in self.subject.others if one.is_name]
        # "Did A write B?" is answered by B alone, however much A wrote.
        ids = {other.id for one in self.subject.others for other in one.nodes}
        if named := [chain for chain in chains if chain[-1].node.id in ids]:
            return None if len(chains) == 1 and is_own else self._state(named)
        if others and not is_own and len(chains) > 1:
            # "Which books by A are set in B?"
            near = {edge.node.id for one in others for edge in self.paths.neighbours(one.nodes[0])}
            chains = [chain for chain in chains if any(edge.node.id in near for edge in chain)]
            if not chains:
                return Reply(self.templates.no_fact)
        # "How many staff?" asks for the value, where that is a number.
        has_numbers = any(c.isdigit() for chain in chains for c in chain[-1].node.name)
        is_countable = path[-1].reverse or (len(chains) > 1 and not has_numbers)
        if wording.holds(phrases("counting")) and is_countable:
            if not is_complete and (len(path) > 1 or others):
                return Reply(self.templates.beyond)
            ends = {chain[-1].node.id for chain in chains}
            count = len(ends) if is_complete else self.paths.count(node, path[0])
            total = Reply(self.templates.total.format(count=count))
            return join_replies([total, self._state(chains)], self.templates)
        if wording.holds(phrases("further")) and wording.wants() in ("", "person") and not others:
            untold = self.drop_told(node, chains)
            if len(untold) < len(chains):
                return self._state(untold) if untold else Reply(self.templates.no_more)
        return None if is_own else self._state(chains)

    def state_rest(self, reading: Reading) -> Reply | None:
        """The ends of a path that have not been said yet, if there are any."""
        chains = self.paths.follow(reading.node, reading.candidate.path).chains
        untold = self.drop_told(reading.node, chains)
        return self._state(untold) if untold else None

    def drop_told(self, node: Node, chains: Sequence[Chain]) -> list[Chain]:
        """Those whose last fact no reply has given since the node came up."""
        turns = itertools.dropwhile(lambda turn: node.name not in turn.text, self.history)
        ends = [first_sentence(chain[-1].node.name).rstrip("。.") for chain in chains]
        predicates = {chain[-1].fact.predicate for chain in chains}
        told: set[tuple[str, str]] = set()
        for reply in (turn.text for turn in turns if turn.is_bot):
            # "Room 1" has not been said where "Room 12" has.
            spans = find_names(reply, [node.name, *ends])
            said = {reply[start:end] for start, end in spans if not reply[end : end + 1].isdigit()}
            stated = [one for one in predicates if said and _states_predicate(reply, one)]
            told.update(itertools.product(stated, said))
        pairs = zip(chains, ends, strict=True)
        return [chain for chain, end in pairs if (chain[-1].fact.predicate, end) not in told]

    def state_untold(self, node: Node) -> Reply | None:
        """What has not been said of one more predicate: the node's own first, then incoming."""
        edges = sorted(self.paths.neighbours(node), key=lambda edge: edge.direction == "in")
        untold = self.drop_told(node, [(edge,) for edge in edges])
        groups = itertools.groupby(untold, lambda chain: _sentence_key(chain[0]))
        return next((self._state(list(chains)) for _, chains in groups), None)

    def relate(self, node: Node, question: str, readings: Sequence[Reading]) -> Reply | None:
        """How two entities are linked, directly or through a third, if that is the question."""
        wording = Wording.of(question)
        others = [one for one in (*self.subject.joined, *self.subject.others) if one.is_name]
        asks = wording.places("related") or (self.subject.joined and wording.places("both"))
        if readings or not (others and asks):
            return None
        other = others[0].nodes[0]
        own = self.paths.neighbours(node)
        theirs = self.paths.neighbours(other)
        direct = [(edge,) for edge in own if edge.node.id == other.id]
        if direct := direct or [(edge,) for edge in theirs if edge.node.id == node.id]:
            return self._state(direct)
        middles = {edge.node.id: edge for edge in theirs}
        shared = [edge for edge in own if edge.node.id in middles][:_LINKS_SHOWN]
        if shared:
            return self._state([(one,) for edge in shared for one in (edge, middles[edge.node.id])])
        names = self.templates.both.format(node.name, other.name)
        return Reply(self.templates.unrelated.format(names=names))

    def state_path(self, node: Node, path: Sequence[Hop]) -> Reply:
        return self._state(self.paths.follow(node, path).chains)

    def is_beyond(self, question: str, path: Sequence[Hop], *, is_single: bool = False) -> bool:
        """Whether it asks for a reason, or to rank or filter values, in words that no hop has."""
        wording = Wording.of(question)
        own = [measure_overlap(question, hop.predicate).words for hop in path]
        markers = phrases("why") if is_single else phrases("why") + phrases("beyond")
        if any(map(str.isdigit, question)) and not is_single:
            markers += phrases("bounds")
        return any(
            word in markers and not any(shares[place] > 0.5 for shares in own)
            for place, word in enumerate(wording.words)
        )

    def _list_partners(self) -> list[EntityMention]:
        """The entities of which the question asks the same: "A and B", "is A taller than B?"."""
        return [
            *self.subject.joined,
            *(one for one in self.subject.others if self.compares and one.is_name),
        ]

    def _compare(self, reading: Reading, partners: Sequence[EntityMention]) -> Reply:
        """The same path from each entity: what they share if that is asked, or else each one's."""
        templates, (question, path, *_) = self.templates, reading.candidate
        placed = [(one.start, one.nodes[0]) for one in partners]
        placed.append((self.subject.mention.start, reading.node))
        nodes = [node for _, node in sorted(placed, key=lambda pair: pair[0])]
        if path[1:] and path[1] == Hop(path[0].predicate, not path[0].reverse):
            # "Do A and B have the same author?" asks for each one's.
            path = path[:1]
        routes = [self.paths.follow(node, path).chains for node in nodes]
        if Wording.of(question).places("both") and max(map(len, routes)) > 1:
            shared = set.intersection(*({chain[-1].node.id for chain in one} for one in routes))
            if not shared:
                names = templates.both.format(*(node.name for node in nodes))
                return Reply(templates.nothing_shared.format(names=names))
            routes = [[chain for chain in one if chain[-1].node.id in shared] for one in routes]
        replies = [
            self._state(chains) if chains else Reply(templates.no_fact_of.format(name=node.name))
            for node, chains in zip(nodes, routes, strict=True)
        ]
        values = [chains[0][-1].node.name for chains in routes if len(chains) == 1]
        predicate = path[-1].predicate
        is_pair = self.compares and len(values) == len(nodes) == 2
        if is_pair and (verdict := compare_values(question, predicate, values)):
            spoken = spoken_predicate(predicate) if is_noun(predicate) else templates.value
            sentence = templates.verdicts[verdict.degree]
            replies.append(Reply(sentence.format(name=nodes[verdict.place].name, predicate=spoken)))
        return join_replies(replies, templates)

    def _state(self, chains: Sequence[Chain]) -> Reply:
        """Every fact along the first chains, hop by hop, so that the user can check each step."""
        shown, sentences, facts = chains[:MAX_VALUES], [], []
        for edges in zip(*shown, strict=True):
            for (_, _, direction), group in itertools.groupby(dict.fromkeys(edges), _sentence_key):
                some = [edge.fact for edge in group]
                if direction == "in":
                    sentences.append(verbalize_reverse(some, self.templates))
                else:
                    sentences.append(verbalize(some, self.templates, some[0].subject))
                facts += some
        if len(chains) > len(shown):
            sentences.append(self.templates.and_more)
        return Reply(self.templates.space.join(sentences), tuple(dict.fromkeys(facts)))


def _states_predicate(reply: str, predicate: str) -> bool:
    """A description is given bare, and a verb such as "is" or "has" may be in the plural."""
    label = label_of(predicate)
    name = "_".join(itertools.dropwhile(is_minor, label.words)) or "_".join(label.words)
    return is_description(predicate) or not name or bool(Wording.of(reply).find(name))


def _sentence_key(edge: Edge) -> tuple[str, str, str]:
    subject, predicate, value = edge.fact
    return subject if edge.direction == "out" else value, predicate, edge.direction
