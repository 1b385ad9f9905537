"""A conversation in the terminal, or as JSON lines."""

import importlib
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from dialogue_kit.console import print_result, printable, say
from dialogue_kit.errors import InputError
from dialogue_kit.records import Fact

A = TypeVar("A")
_SHOWN_VALUE = 100


def converse(
    answer: Callable[[str], A],
    described: Callable[[A], Iterable[str]],
    as_record: Callable[[A], dict[str, Any]],
    *,
    invitation: str,
    as_json: bool,
) -> None:
    """A message that is too long, or a server that is away, costs one answer and not the chat."""
    failed = False
    for line in _lines(invitation, as_json=as_json):
        try:
            if as_json:
                print_result(as_record(answer(line)), as_json=True)
            elif line.strip():
                show(described(answer(line)))
        except InputError as error:
            failed = True
            say(f"error: {error}")
            if as_json:
                print_result({"error": str(error)}, as_json=True)
    if failed:
        sys.exit(1)


def show(lines: Iterable[str]) -> None:
    print(*map(printable, lines), sep="\n", flush=True)


def fact_line(fact: Fact) -> str:
    subject, predicate, value = fact
    shown = value if len(value) <= _SHOWN_VALUE else value[:_SHOWN_VALUE] + "…"
    return f"     ({subject} | {predicate} | {shown})"


def _lines(invitation: str, *, as_json: bool) -> Iterator[str]:
    if as_json or not sys.stdin.isatty():
        yield from (line.removeprefix("\ufeff").rstrip("\r\n") for line in sys.stdin)
        return
    # Once it is loaded, `input` has line editing and history.
    importlib.import_module("readline")
    say(f"{invitation} Ctrl-D ends the chat.")
    while True:
        try:
            yield input("you: ")
        except EOFError:
            print()
            return
