"""A chat over a graph, as in Deng et al.'s Fig. 1: judge, extract, query, generate.

This is `chat.mode=paper`. What `checked` adds to it is in `pk_chat.chat`.
"""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from dialogue_kit.metrics import facts_used
from dialogue_kit.nn.sentence_encoder import find_encoder
from dialogue_kit.questions.scorer import Scorer
from dialogue_kit.records import Background, Turn
from dialogue_kit.text import check_utterance, tag_words
from pk_chat.graph import Linker, Node, Store
from pk_chat.keywords import keyword_methods
from pk_chat.keywords.tagger import Tagger
from pk_chat.knowledge import Knowledge, interleave
from pk_chat.postprocessing import fill_placeholders
from pk_chat.responder import Responder

_REMEMBERED_TURNS = 32


class Answer(NamedTuple):
    """`generated` is false for a set phrase, a quotation or a plain statement of facts."""

    reply: str
    entity: str | None
    switched: bool
    triples: Knowledge
    generated: bool
    # How many nodes have the name that the user gave.
    namesakes: int


class Memory(NamedTuple):
    """All that a conversation keeps, beside its turns."""

    node: Node | None = None
    last_question: str = ""


class Conversation:
    def __init__(self, responder: Responder, store: Store, tagger: Tagger | None = None) -> None:
        self.responder, self.store, self.linker = responder, store, Linker(store)
        self.methods = keyword_methods(tagger.keywords if tagger else None)
        self.history: list[Turn] = []
        self.memory = Memory()

    @staticmethod
    def load(folder: Path, store: Store, overrides: Sequence[str] = ()) -> "Conversation":
        """A chat in the mode that the run's recipe, or an override, names."""
        # jieba takes a few seconds to load, which should not fall on the first reply.
        tag_words("你好")
        responder, tagger = Responder.load(folder, overrides), Tagger.load(folder)
        if responder.recipe.chat.mode == "paper":
            # The transformer's head judges alone, without any classifier that the run has.
            return Conversation(Responder(responder.model), store, tagger)
        from pk_chat.chat.checked import CheckedConversation

        encoder = find_encoder()
        return CheckedConversation(
            responder, store, Scorer(encoder.encode if encoder else None), tagger
        )

    def answer(self, utterance: str) -> Answer:
        check_utterance(utterance)
        answer = self.respond(_one_line(utterance))
        self.remember(Turn(utterance, is_bot=False))
        self.remember(Turn(answer.reply, is_bot=True))
        return answer

    def respond(self, utterance: str) -> Answer:
        before = self.memory.node
        named = self.track(utterance)
        node = self.memory.node
        knowledge = self.query(node)
        turns = [*self.history, Turn(utterance, is_bot=False)]
        reply = self.responder.reply(Background(knowledge=knowledge), turns)
        reply = fill_placeholders(reply, knowledge)
        used = tuple(facts_used(reply, knowledge))
        return Answer(reply, node.name if node else None, node != before, used, True, len(named))

    def track(self, utterance: str) -> Sequence[Node]:
        """Keep the entity, or extract another. Returns the nodes that the utterance named."""
        if self.memory.node and not self.judge(utterance, self.query(self.memory.node)):
            return ()
        nodes = self.extract(utterance)
        self.memory = Memory(nodes[0] if nodes else None)
        return nodes

    def judge(self, utterance: str, knowledge: Knowledge) -> bool:
        """Whether the topic has switched (Eq. 5). PLATO has no such head, and always extracts."""
        if not self.responder.recipe.objective.switch_weight:
            return True
        return self.responder.switch_probability(self.history, knowledge, utterance) >= 0.5

    def extract(self, utterance: str) -> Sequence[Node]:
        """The nodes of the first keyword that links to the graph (2.2)."""
        keywords = (word for method in self.methods.values() for word in method(utterance))
        return next(filter(None, map(self.linker.link, keywords)), ())

    def query(self, node: Node | None) -> Knowledge:
        """All directly connected edges (2.3), with as many values as the model can read."""
        if node is None:
            return ()
        edges = self.store.edges(node, per_predicate=self.responder.recipe.input.facts)
        return interleave(edge.fact for edge in edges)

    def resume(self, history: Sequence[Turn], memory: Memory) -> Self:
        """Another conversation over the same graph, whose turns so far left this memory."""
        other = copy.copy(self)
        other.history, other.memory = [], memory
        for turn in history[-_REMEMBERED_TURNS:]:
            other.remember(turn)
        return other

    def recall(self, turn: Turn) -> None:
        """Take a turn that is already past, as `answer` did, but write no reply."""
        if not turn.is_bot:
            self.track(_one_line(turn.text))
        self.remember(turn)

    def remember(self, turn: Turn) -> None:
        text = turn.text if turn.is_bot else _one_line(turn.text)
        self.history = [*self.history[1 - _REMEMBERED_TURNS :], Turn(text, turn.is_bot)]


def _one_line(utterance: str) -> str:
    return " ".join(utterance.split())
