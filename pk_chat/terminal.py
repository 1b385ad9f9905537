"""A conversation in the terminal, or as JSON lines."""

import importlib
import sys
from collections.abc import Iterator

from dialogue_kit.console import print_result, printable, say
from dialogue_kit.errors import InputError
from pk_chat.conversation import Answer, Conversation

_SHOWN_VALUE = 100


def chat(conversation: Conversation, *, as_json: bool) -> None:
    """A message that is too long, or a server that is away, costs one answer and not the chat."""
    failed = False
    for line in _lines(as_json=as_json):
        try:
            if as_json:
                print_result(conversation.answer(line)._asdict(), as_json=True)
            elif line.strip():
                print(*map(printable, _described(conversation.answer(line))), sep="\n", flush=True)
        except InputError as error:
            failed = True
            say(f"error: {error}")
            if as_json:
                print_result({"error": str(error)}, as_json=True)
    if failed:
        sys.exit(1)


def _lines(*, as_json: bool) -> Iterator[str]:
    if as_json or not sys.stdin.isatty():
        yield from (line.removeprefix("\ufeff").rstrip("\r\n") for line in sys.stdin)
        return
    # Once it is loaded, `input` has line editing and history.
    importlib.import_module("readline")
    say("Ask about anything in the graph. Ctrl-D ends the chat.")
    while True:
        try:
            yield input("you: ")
        except EOFError:
            print()
            return


def _described(answer: Answer) -> Iterator[str]:
    yield f"bot: {answer.reply}"
    if answer.entity:
        shared = f", one of {answer.namesakes} with this name" if answer.namesakes > 1 else ""
        yield f"     [{'switched to' if answer.switched else 'about'} {answer.entity}{shared}]"
    for subject, predicate, value in answer.triples:
        shown = value if len(value) <= _SHOWN_VALUE else value[:_SHOWN_VALUE] + "…"
        yield f"     ({subject} | {predicate} | {shown})"
