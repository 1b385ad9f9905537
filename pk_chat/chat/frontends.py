"""A conversation behind the server, where each request brings all its turns, or in a terminal."""

import hashlib
from collections import Counter, OrderedDict
from collections.abc import Iterator, Sequence
from typing import Any, cast

import greenlet

from dialogue_kit.errors import InputError
from dialogue_kit.intents.classifier import encode_on_demand, shipped_classifier
from dialogue_kit.metrics import facts_used
from dialogue_kit.questions.language import spoken_predicate
from dialogue_kit.records import Background, Sample, Turn
from dialogue_kit.serving.service import (
    GraphOverview,
    Job,
    Opening,
    Reply,
    RequestError,
    Service,
    Steps,
)
from dialogue_kit.serving.team import Team
from dialogue_kit.terminal import converse, fact_line
from dialogue_kit.text import has_han
from pk_chat.chat.templates import CHINESE, ENGLISH, is_description
from pk_chat.conversation import Answer, Conversation, Memory
from pk_chat.graph import Node
from pk_chat.knowledge import Knowledge, tidy
from pk_chat.postprocessing import fill_placeholders
from pk_chat.responder import Query, Responder

_REMEMBERED_HISTORIES = 4096
_NEIGHBOURS = 8
_SHOWN_VALUE = 5_000
# For the first screen.
_COUNTED_ENTITIES = 100_000
_SAMPLED_ENTITIES = 50
_SHOWN_PREDICATES = 10


def service_of(
    responder: Responder, blank: Conversation | None = None, team: Team | None = None
) -> Service:
    """`blank` is a chat over the graph that has not begun. A request's own scenario comes first."""
    chats = GraphChats(blank) if blank else None
    writer = team or responder

    def converse(background: Background, history: Sequence[Turn]) -> Steps[Reply]:
        if chats and background == Background():
            return (yield from chats.converse(history))
        knowledge = tuple(map(tidy, background.knowledge))
        [written] = yield Job(writer.replies, [Sample(background, tuple(history))])
        reply = fill_placeholders(written, knowledge)
        return Reply(reply, facts_used(reply, knowledge), {})

    opening = Opening(Background(), overview=chats.overview() if chats else None)
    return Service(
        "pk-chat", [opening], writer, converse, find_intent=lambda _, turns: _find_intent(turns)
    )


def _find_intent(history: Sequence[Turn]) -> str | None:
    return shipped_classifier(encode_on_demand).find_intent(history)


class GraphChats:
    """Each request's conversation is rebuilt from its messages, without writing old replies again.

    What a history leads to is cached, which changes no reply: it is a function of that history.
    """

    def __init__(self, blank: Conversation) -> None:
        self._blank = blank
        self._memories: OrderedDict[bytes, Memory] = OrderedDict()
        name = next((node.name for node in blank.store.entities(1)), "")
        self._templates = CHINESE if has_han(name) else ENGLISH

    def overview(self) -> GraphOverview:
        """The graph's size, its commonest predicates, and questions that it can answer."""
        store = self._blank.store
        nodes = list(store.entities(_COUNTED_ENTITIES + 1))
        counted = nodes[:_COUNTED_ENTITIES]
        sample = [
            (node.name, {spoken_predicate(f.predicate) for f in store.facts(node, per_predicate=1)})
            for node in nodes[:_SAMPLED_ENTITIES]
        ]
        counts = Counter(one for _, predicates in sample for one in sorted(predicates))
        common = [
            one for one, _ in counts.most_common(_SHOWN_PREDICATES) if not is_description(one)
        ]
        questions = [self._templates.openings[1].format(name=name) for name, _ in sample[:1]]
        for place, predicate in enumerate(common[:2], 1):
            names = [name for name, predicates in sample if predicate in predicates]
            name = names[place % len(names)]
            questions.append(self._templates.named[0].format(name=name, predicate=predicate))
        facts = sum(node.degree for node in counted)
        return GraphOverview(len(counted), facts, common, questions, len(nodes) > len(counted))

    def converse(self, history: Sequence[Turn]) -> Steps[Reply]:
        if not history:
            return Reply(self._templates.invitation, (), {"graph": None})
        keys = _prefix_digests(history)
        known = next((at for at in reversed(range(len(history))) if keys[at] in self._memories), 0)
        chat = self._blank.resume(history[:known], self._memories.get(keys[known], Memory()))
        try:
            for at, turn in enumerate(history[known:-1], known + 1):
                chat.recall(turn)
                if not turn.is_bot:
                    self._remember(keys[at], chat.memory)
                    yield None
            answer = yield from _answer_in_steps(chat, history[-1].text)
            self._remember(keys[-1], chat.memory)
            node = chat.memory.node
            graph = self._neighbourhood(node, answer.triples) if node else None
        except InputError as error:
            # The server has checked the messages, so it is the graph that is locked or away.
            raise RequestError(503, str(error)) from None
        return Reply(answer.reply, answer.triples, {"graph": graph})

    def _remember(self, key: bytes, memory: Memory) -> None:
        self._memories[key] = memory
        self._memories.move_to_end(key)
        if len(self._memories) > _REMEMBERED_HISTORIES:
            self._memories.popitem(last=False)

    def _neighbourhood(self, node: Node, used: Knowledge) -> dict[str, Any]:
        """The facts used, and then as many different predicates as there is room for."""
        facts = self._blank.query(node)
        # A second hop's facts do not touch the node.
        own = [fact for fact in used if fact in facts or node.name in (fact.subject, fact.object)]
        shown = list(dict.fromkeys([*own, *facts]))[:_NEIGHBOURS]
        edges = [
            {
                "predicate": fact.predicate if fact.subject == node.name else f"← {fact.predicate}",
                "object": _shorten(fact.object if fact.subject == node.name else fact.subject),
                "fact": used.index(fact) if fact in used else None,
            }
            for fact in sorted(shown)
        ]
        total = sum(one.count for one in self._blank.store.predicates(node))
        return {"entity": node.name, "edges": edges, "more": max(total - len(edges), 0)}


def _answer_in_steps(chat: Conversation, utterance: str) -> Steps[Answer]:
    """`chat.answer`, which pauses wherever the model writes, so that the server can batch that."""
    chat.responder = cast(Responder, _PausingResponder(chat.responder))
    answering = greenlet.greenlet(chat.answer)
    outcome = answering.switch(utterance)
    while not answering.dead:
        outcome = answering.switch((yield outcome))
    return outcome


class _PausingResponder:
    """Hands what is to be written to `_answer_in_steps`, as a job."""

    def __init__(self, responder: Responder) -> None:
        self._responder, self._server = responder, greenlet.getcurrent()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._responder, name)

    def reply(self, background: Background, history: Sequence[Turn]) -> str:
        sample = Sample(background, tuple(history))
        return self._server.switch(Job(self._responder.replies, [sample]))[0]

    def candidates(
        self, history: Sequence[Turn], knowledge: Knowledge, max_tokens: int, *, samples: int
    ) -> list[str]:
        query = Query(history, knowledge, max_tokens, samples)
        return self._server.switch(Job(self._responder.candidates_of, [query]))[0]


def _shorten(value: str) -> str:
    return f"{value[:_SHOWN_VALUE]}…" if len(value) > _SHOWN_VALUE else value


def _prefix_digests(history: Sequence[Turn]) -> list[bytes]:
    """A digest of each beginning of a history, from the empty one to the whole."""
    keys = [hashlib.sha256().digest()]
    for turn in history:
        keys.append(hashlib.sha256(keys[-1] + bytes([turn.is_bot]) + turn.text.encode()).digest())
    return keys


def chat_in_terminal(conversation: Conversation, *, as_json: bool) -> None:
    def as_record(answer: Answer) -> dict[str, Any]:
        return answer._asdict() | {"intent": _find_intent(conversation.history[:-1])}

    invitation = "Ask about anything in the graph."
    converse(conversation.answer, _describe, as_record, invitation=invitation, as_json=as_json)


def _describe(answer: Answer) -> Iterator[str]:
    yield f"bot: {answer.reply}"
    if answer.entity:
        shared = f", one of {answer.namesakes} with this name" if answer.namesakes > 1 else ""
        yield f"     [{'switched to' if answer.switched else 'about'} {answer.entity}{shared}]"
    yield from map(fact_line, answer.triples)
