"""The `serve` command. The server and Paddle load only once the arguments have been checked."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dialogue_kit import runtime
from dialogue_kit.commands import Commands
from dialogue_kit.records import Background, Fact, Turn
from dialogue_kit.serving.options import add_address, port
from dialogue_kit.serving.scenarios import goal_panel
from dialogue_kit.serving.service import Opening, Reply, Service, Steps
from dialogue_kit.text import unsegment
from ernie_gen_rec.scenarios import Scenario, read_scenarios

if TYPE_CHECKING:
    from ernie_gen_rec.responder import Responder

_SMALL_TALK = Opening(Background(), first_words="你好")


def add_serve(commands: Commands) -> None:
    serve = commands.add(_serve, "answer in a browser, over HTTP and over TCP", commands.trained)
    # With nargs="?", argparse would not find a FILE that follows an option.
    serve.add_argument(
        "file", metavar="[FILE]", help="the scenarios on offer: a corpus, or a YAML scenario"
    ).required = False
    add_address(serve)
    serve.add_argument(
        "--tcp-port",
        type=port,
        metavar="N",
        help="also speak the contest's protocol (it used 8601)",
    )


def service_of(responder: "Responder", scenarios: Iterable[Scenario]) -> Service:
    def converse(background: Background, history: Sequence[Turn]) -> Steps[Reply]:
        # One step: nothing has to be rebuilt from the earlier turns.
        yield from ()
        answer = responder.answer(background, history)
        facts = [Fact(*map(unsegment, fact)) for fact in answer.facts]
        return Reply(answer.reply, facts, goal_panel(answer.path, answer.position))

    openings = [Opening(one.background, one.bot_opens, one.first_words) for one in scenarios]
    return Service("ernie-gen-rec", openings or [_SMALL_TALK], responder, converse)


def _serve(given: argparse.Namespace, settings: list[str]) -> None:
    file = given.file
    if file and "=" in file and not Path(file).exists():
        settings = [file, *settings]
        file = None
    scenarios = list(read_scenarios(Path(file))) if file else []
    from dialogue_kit.serving.server import Server

    with Server(given.host, given.port, given.tcp_port) as server:
        runtime.start()
        from ernie_gen_rec.responder import Responder

        server.run(service_of(Responder.load(given.run, settings), scenarios))
