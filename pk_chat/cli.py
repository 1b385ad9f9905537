"""The `pk-chat` command. Paddle loads only once the arguments have been checked."""

import argparse
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from dialogue_kit import runtime
from dialogue_kit.commands import Commands, Parser, add_files
from dialogue_kit.console import print_result, printable
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines
from dialogue_kit.prediction import predict, show_replies
from dialogue_kit.serving.options import add_address
from pk_chat.graph import open_graph
from pk_chat.lookup import look_up
from pk_chat.placeholders import Filling, readable
from pk_chat.settings import load_recipe

_GRAPH = "a store's file, or bolt://HOST:PORT"


def _train(given: argparse.Namespace, settings: list[str]) -> None:
    recipe = load_recipe(given.recipe or ("cpu" if given.train else "graph"), settings)
    runtime.start()
    from pk_chat.corpora import Corpora
    from pk_chat.train import train

    corpora = Corpora(given.train, given.dev, given.graph, given.name_property)
    train(recipe, corpora, given.out, overwrite=given.overwrite)


def _predict(given: argparse.Namespace, settings: list[str]) -> None:
    runtime.start()
    from pk_chat.responder import Responder

    responder = Responder.load(given.run, settings)
    predict(Filling(responder) if given.fill else responder, given.file, given.out)
    show_replies(given.file, given.out, given.show, readable)


def _evaluate(given: argparse.Namespace, settings: list[str]) -> None:
    lines = read_lines(given.stop_words) if given.stop_words else ()
    stop_words = {word for _, line in lines for word in line.lower().split()}
    runtime.start()
    from dialogue_kit.reports.recording import Recorder
    from pk_chat.evaluation import evaluate
    from pk_chat.responder import Responder

    recorder = Recorder(given.run)
    scores = evaluate(
        Responder.load(given.run, settings),
        given.file,
        protocol=given.protocol,
        replies=given.replies,
        stop_words=stop_words,
        recorder=recorder,
    )
    print_result(scores, as_json=given.json)


def _chat(given: argparse.Namespace, settings: list[str]) -> None:
    with open_graph(given.graph, name_property=given.name_property) as store:
        runtime.start()
        from pk_chat.conversation import Conversation
        from pk_chat.terminal import chat

        chat(Conversation.load(given.run, store, settings), as_json=given.json)


def _serve(given: argparse.Namespace, settings: list[str]) -> None:
    from dialogue_kit.serving.server import Server

    with Server(given.host, given.port) as server, ExitStack() as stack:
        store = None
        if given.graph:
            store = stack.enter_context(open_graph(given.graph, name_property=given.name_property))
        runtime.start()
        from pk_chat.conversation import Conversation
        from pk_chat.responder import Responder
        from pk_chat.service import service_of

        blank = Conversation.load(given.run, store, settings) if store else None
        responder = blank.responder if blank else Responder.load(given.run, settings)
        server.run(service_of(responder, blank))


def _import(given: argparse.Namespace, settings: list[str]) -> None:
    _refuse(settings)
    from pk_chat.graph.importing import import_file

    print_result(import_file(given.file, given.graph, language=given.language), as_json=given.json)


def _lookup(given: argparse.Namespace, settings: list[str]) -> None:
    _refuse(settings)
    with open_graph(given.graph, name_property=given.name_property) as store:
        entity, triples = look_up(given.text, store)
    if given.json:
        print_result({"entity": entity, "triples": triples}, as_json=True)
    else:
        lines = [" | ".join(triple) for triple in triples] or ["the graph has no such entity"]
        print(*map(printable, lines), sep="\n")


def _refuse(settings: list[str]) -> None:
    if settings:
        raise InputError("this command takes no key=value settings")


def _demo(given: argparse.Namespace, settings: list[str]) -> None:
    recipe = load_recipe("demo", settings)
    runtime.start()
    from pk_chat.demo import run_demo

    print_result(run_demo(recipe, given.out, overwrite=given.overwrite), as_json=given.json)


def _add_graph(command: Parser, *, required: bool = True) -> None:
    command.add_argument("--graph", required=required, metavar="G", help=_GRAPH)
    command.add_argument(
        "--name-property",
        default="name",
        metavar="KEY",
        help="the property that holds names, in a Neo4j graph of your own (default: name)",
    )


def main(argv: Sequence[str] | None = None) -> None:
    commands = Commands("pk-chat", "Train Deng et al.'s PK-Chat, and chat over a knowledge graph.")
    as_json, overwrite = commands.as_json, commands.overwrite

    train = commands.add(_train, "train a run, or resume it", overwrite)
    train.add_argument(
        "--recipe",
        help="cpu (the default), graph (the default without --train), paper, plato,"
        " plato_unidirectional, demo or a YAML file",
    )
    add_files(train, "--train", "a corpus")
    add_files(train, "--dev", "a corpus that picks the best checkpoint")
    _add_graph(train, required=False)
    train.add_argument(
        "--out", type=Path, default="runs/pk_chat", metavar="RUN", help="default: runs/pk_chat"
    )

    commands.add_predict(_predict).add_argument(
        "--fill", action="store_true", help="fill in placeholders, which references keep"
    )
    commands.add_evaluate(_evaluate, "plato").add_argument(
        "--stop-words", type=Path, metavar="FILE", help="left out of PLATO's Knowledge R/P/F1"
    )

    _add_graph(commands.add(_chat, "talk about a graph's entities", commands.trained, as_json))

    serve = commands.add(_serve, "answer in a browser and over HTTP", commands.trained)
    _add_graph(serve, required=False)
    add_address(serve)

    graph = commands.choices.add_parser("graph", help="fill a graph store, or look into it")
    actions = graph.add_subparsers(dest="action", required=True)
    importer = actions.add_parser("import", parents=[as_json], help="add a file's triples")
    importer.add_argument("file", type=Path, metavar="FILE", help="a table, RDF or a corpus")
    importer.add_argument("--graph", required=True, metavar="G", help=_GRAPH)
    importer.add_argument(
        "--language", default="en", help="of the RDF labels to show as names (default: en)"
    )
    importer.set_defaults(job=_import)
    lookup = actions.add_parser("lookup", parents=[as_json], help="show what a text links to")
    lookup.add_argument("text", metavar="TEXT", help="a name or a question")
    _add_graph(lookup)
    lookup.set_defaults(job=_lookup)

    demo = commands.add(_demo, "train, predict and score on a synthetic corpus", as_json, overwrite)
    demo.add_argument(
        "--out", type=Path, default="runs/pk_chat-demo", metavar="RUN", help="the run's folder"
    )
    commands.run(argv)
