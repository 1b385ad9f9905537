"""A chat over a graph, as the terminal shows it."""

from collections.abc import Iterator

from dialogue_kit.terminal import converse, fact_line
from pk_chat.conversation import Answer, Conversation


def chat(conversation: Conversation, *, as_json: bool) -> None:
    invitation = "Ask about anything in the graph."
    converse(
        conversation.answer, _described, Answer._asdict, invitation=invitation, as_json=as_json
    )


def _described(answer: Answer) -> Iterator[str]:
    yield f"bot: {answer.reply}"
    if answer.entity:
        shared = f", one of {answer.namesakes} with this name" if answer.namesakes > 1 else ""
        yield f"     [{'switched to' if answer.switched else 'about'} {answer.entity}{shared}]"
    yield from map(fact_line, answer.triples)
