"""The `pk-chat` command. Paddle loads only once the arguments have been checked."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from dialogue_kit import prediction, runtime
from dialogue_kit.cli import parsing as shared
from dialogue_kit.cli.checks import check_corpora, check_prediction, check_training
from dialogue_kit.cli.parsing import AsJson, Program, RunFolder, Settings, files
from dialogue_kit.console import print_result, printable
from dialogue_kit.errors import InputError
from dialogue_kit.files import check_readable, read_lines
from dialogue_kit.runs import Run
from pk_chat import PACKAGE
from pk_chat.graph import open_graph
from pk_chat.postprocessing import Filling, readable
from pk_chat.settings import Recipe, load_recipe

if TYPE_CHECKING:
    from pk_chat.conversation import Conversation
    from pk_chat.responder import Responder

_GRAPH = Option(metavar="G", help="a store's file, or bolt://HOST:PORT[/DATABASE]")
_RECIPES = (
    "cpu (the default), graph (the default without --train), paper, plato, plato_unidirectional,"
    " demo or a YAML file"
)
NameProperty = Annotated[
    str, Option(metavar="KEY", help="the property that holds names, in a Neo4j graph of your own")
]

program = Program("pk-chat", "Train Deng et al.'s PK-Chat, and chat over a knowledge graph.")
graph_commands = program.group("graph", "Fill a graph store, or look into it.")
main = program.run


def _check_run(run: Path, settings: Sequence[str]) -> Recipe:
    return Run(run).trained_recipe(PACKAGE, Recipe, settings)


def _load_responder(run: Path, settings: Sequence[str]) -> "Responder":
    runtime.start()
    from pk_chat.responder import Responder

    return Responder.load(run, settings)


def _load_filling(run: Path, settings: Sequence[str]) -> Filling:
    return Filling(_load_responder(run, settings))


def _load_conversation(run: Path, store: Any, settings: Sequence[str]) -> "Conversation":
    recipe = _check_run(run, settings)
    runtime.start()
    from dialogue_kit.nn.sentence_encoder import expect_encoder
    from pk_chat.conversation import Conversation

    if recipe.chat.mode != "paper":
        expect_encoder()
    return Conversation.load(run, store, settings)


@program.command
def train(
    recipe: Annotated[str | None, Option(help=_RECIPES)] = None,
    train: Annotated[tuple[Path, ...], files("a corpus")] = (),
    dev: shared.DevFiles = (),
    graph: Annotated[str | None, _GRAPH] = None,
    name_property: NameProperty = "name",
    out: shared.OutRun = Path("runs/pk_chat"),
    start_from: shared.StartFrom = None,
    overwrite: shared.Overwrite = False,
    settings: Settings = (),
) -> None:
    """Train a run, or resume it."""
    if start_from:
        recipe = recipe or Run(start_from).recipe_file(PACKAGE)
    loaded = load_recipe(recipe or ("cpu" if train else "graph"), settings)
    if graph:
        with open_graph(graph, name_property=name_property):
            pass
    elif not (train and dev):
        raise InputError("training needs --train and --dev, or --graph")
    check_training(PACKAGE, loaded, [*train, *dev], out, overwrite=overwrite, start_from=start_from)
    runtime.start()
    from pk_chat.corpora import Corpora
    from pk_chat.train import train as train_run

    train_run(
        loaded,
        Corpora(train, dev, graph, name_property),
        out,
        overwrite=overwrite,
        start_from=start_from,
    )


@program.command
def predict(
    run: RunFolder,
    file: shared.CorpusFile,
    out: shared.OutReplies,
    show: shared.Show = 0,
    fill: Annotated[
        bool, Option("--fill", help="fill in placeholders, which references keep")
    ] = False,
    overwrite: shared.OverwriteFile = False,
    settings: Settings = (),
) -> None:
    """Write one reply a line, in input order."""
    from dialogue_kit.reports.recording import Recorder

    _check_run(run, settings)
    check_prediction(file, out, overwrite=overwrite)
    recorder, responder = Recorder(run), _load_responder(run, settings)
    origin = recorder.origin(responder.model.recipe, file) + ("-filled" if fill else "")
    writer = Filling(responder) if fill else responder
    loader = prediction.Loader(_load_filling if fill else _load_responder, run, tuple(settings))
    prediction.predict(writer, file, out, origin=origin, overwrite=overwrite, loader=loader)
    prediction.show_replies(file, out, show, readable)


@program.command
def evaluate(
    run: RunFolder,
    file: shared.CorpusFile,
    protocol: shared.Protocol = "plato",
    replies: shared.Replies = None,
    stop_words: Annotated[
        Path | None, Option(metavar="FILE", help="left out of PLATO's Knowledge R/P/F1")
    ] = None,
    as_json: AsJson = False,
    settings: Settings = (),
) -> dict[str, Any]:
    """Score replies and measure perplexity."""
    from dialogue_kit.reports.recording import Recorder

    _check_run(run, settings)
    check_corpora(file)
    if replies:
        check_readable(replies)
    lines = read_lines(stop_words) if stop_words else ()
    words = {word for _, line in lines for word in line.lower().split()}
    recorder, responder = Recorder(run), _load_responder(run, settings)
    from dialogue_kit.pipeline import evaluate as evaluate_run

    responder.stop_words = words
    loader = prediction.Loader(_load_responder, run, tuple(settings))
    scores = evaluate_run(
        responder, file, protocol=protocol, replies=replies, recorder=recorder, loader=loader
    )
    print_result(scores, as_json=as_json)
    return scores


@program.command
def chat(
    run: RunFolder,
    graph: Annotated[str, _GRAPH],
    name_property: NameProperty = "name",
    as_json: AsJson = False,
    settings: Settings = (),
) -> None:
    """Talk about a graph's entities."""
    with open_graph(graph, name_property=name_property) as store:
        conversation = _load_conversation(run, store, settings)
        from pk_chat.chat.frontends import chat_in_terminal as chat_in_terminal

        chat_in_terminal(conversation, as_json=as_json)


@program.command
def serve(
    run: RunFolder,
    graph: Annotated[str | None, _GRAPH] = None,
    name_property: NameProperty = "name",
    host: shared.Host = shared.LOOPBACK,
    port: shared.Port = shared.PORT,
    settings: Settings = (),
) -> None:
    """Answer in a browser and over HTTP."""
    from dialogue_kit.serving.server import Server
    from dialogue_kit.serving.service import fingerprint_run
    from dialogue_kit.serving.team import Team

    with Server(host, port) as server, ExitStack() as stack:
        _check_run(run, settings)
        blank = None
        if graph:
            store = stack.enter_context(open_graph(graph, name_property=name_property))
            blank = _load_conversation(run, store, settings)
        responder = blank.responder if blank else _load_responder(run, settings)
        from pk_chat.chat.frontends import service_of

        fingerprint = fingerprint_run(run, *settings, store.fingerprint() if graph else "")
        loader = prediction.Loader(_load_responder, run, tuple(settings))
        team = stack.enter_context(closing(Team(responder, loader)))
        server.run(service_of(responder, blank, team)._replace(fingerprint=fingerprint))


@graph_commands.command
def import_(
    paths: Annotated[
        list[Path],
        Argument(metavar="FILE", help="tables, JSON, RDF, GraphML, corpora or folders of them"),
    ],
    graph: Annotated[str, _GRAPH],
    columns: Annotated[
        tuple[str, ...],
        Option(
            metavar="[FILE=]ROLES",
            help="what a table's columns hold, such as subject,object,predicate; may be repeated",
            show_default=False,
        ),
    ] = (),
    replace: Annotated[bool, Option("--replace", help="remove what earlier imports added")] = False,
    language: Annotated[str, Option(help="of the RDF labels to show as names")] = "en",
    as_json: AsJson = False,
) -> None:
    """Add the triples in files."""
    from pk_chat.graph.importing import import_file

    counts = import_file(paths, graph, language=language, columns=columns, replace=replace)
    print_result(counts, as_json=as_json)


@graph_commands.command
def lookup(
    text: Annotated[str, Argument(metavar="TEXT", help="a name or a question")],
    graph: Annotated[str, _GRAPH],
    name_property: NameProperty = "name",
    as_json: AsJson = False,
) -> None:
    """Show what a text links to."""
    from pk_chat.chat.tracking import look_up

    with open_graph(graph, name_property=name_property) as store:
        entity, triples = look_up(text, store)
    if as_json:
        print_result({"entity": entity, "triples": triples}, as_json=True)
    else:
        lines = [" | ".join(triple) for triple in triples] or ["the graph has no such entity"]
        print(*map(printable, lines), sep="\n")


@program.command
def demo(
    out: shared.OutRun = Path("runs/pk_chat-demo"),
    overwrite: shared.Overwrite = False,
    as_json: AsJson = False,
    settings: Settings = (),
) -> None:
    """Train, predict and score on a synthetic corpus."""
    recipe = load_recipe("demo", settings)
    check_training(PACKAGE, recipe, (), out, overwrite=overwrite)
    runtime.start()
    from dialogue_kit.pipeline import run_demo
    from pk_chat.corpora import Corpora
    from pk_chat.responder import Responder
    from pk_chat.train import train as train_run

    def learn(training: Path, dev: Path) -> None:
        train_run(recipe, Corpora([training], [dev]), out, overwrite=overwrite)

    print_result(run_demo("geoscience", out, learn, Responder.load), as_json=as_json)
