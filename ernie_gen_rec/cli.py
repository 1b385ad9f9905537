"""The `ernie-gen-rec` command. Paddle loads only once the arguments have been checked."""

import itertools
import sys
import zlib
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from dialogue_kit import prediction, runtime
from dialogue_kit.cli import parsing as shared
from dialogue_kit.cli.checks import check_corpora, check_prediction, check_training
from dialogue_kit.cli.parsing import AsJson, Program, RunFolder, Settings, files
from dialogue_kit.console import print_result, say
from dialogue_kit.errors import InputError
from dialogue_kit.files import check_readable, check_writable, sha256
from dialogue_kit.outputs import Output
from dialogue_kit.runs import Run
from ernie_gen_rec import PACKAGE
from ernie_gen_rec.loading import load_responder
from ernie_gen_rec.scenarios import read_scenario, read_scenarios
from ernie_gen_rec.settings import Recipe, load_recipe

_RECIPES = "paper, pretrained, cpu, lic2021, short, demo or a YAML file"
_SCENARIOS = Argument(metavar="FILE", help="a corpus, or a YAML scenario")
_TRANSCRIPTS = "file of transcripts"
Corpus = Literal["durecdial", "duconv"]
SubtaskFile = Annotated[Path, Option(metavar="FILE", help="its test file")]
SubtaskRun = Annotated[Path | None, Option(metavar="RUN", help="in place of RUN")]

program = Program("ernie-gen-rec", "Train and use Lin et al.'s recommender.")
main = program.run


def _check_run(run: Path, settings: Sequence[str]) -> Recipe:
    return Run(run).trained_recipe(PACKAGE, Recipe, settings)


@program.command
def train(
    train: Annotated[tuple[Path, ...], files("the target corpus")],
    dev: shared.DevFiles,
    out: shared.OutRun,
    recipe: Annotated[str | None, Option(help=_RECIPES)] = None,
    external: Annotated[tuple[Path, ...], files("a corpus for the first stage")] = (),
    start_from: shared.StartFrom = None,
    overwrite: shared.Overwrite = False,
    settings: Settings = (),
) -> None:
    """Train a run, or resume it."""
    if start_from:
        recipe = recipe or Run(start_from).recipe_file(PACKAGE)
    if not recipe:
        raise InputError(f"give --recipe ({_RECIPES}), or --from RUN")
    loaded, corpora = load_recipe(recipe, settings), [*train, *external, *dev]
    check_training(PACKAGE, loaded, corpora, out, overwrite=overwrite, start_from=start_from)
    runtime.start()
    from ernie_gen_rec.preparation import Corpora
    from ernie_gen_rec.train import train as train_run

    train_run(
        loaded, Corpora(train, dev, external), out, overwrite=overwrite, start_from=start_from
    )


@program.command
def predict(
    run: RunFolder,
    file: shared.CorpusFile,
    out: shared.OutReplies,
    show: shared.Show = 0,
    overwrite: shared.OverwriteFile = False,
    settings: Settings = (),
) -> None:
    """Write one reply a line, in input order."""
    from dialogue_kit.reports.recording import Recorder

    _check_run(run, settings)
    check_prediction(file, out, overwrite=overwrite)
    recorder, responder = Recorder(run), load_responder(run, settings)
    origin = recorder.origin(responder.recipe, file)
    loader = prediction.Loader(load_responder, run, tuple(settings))
    prediction.predict(responder, file, out, origin=origin, overwrite=overwrite, loader=loader)
    prediction.show_replies(file, out, show)


@program.command
def evaluate(
    run: RunFolder,
    file: shared.CorpusFile,
    protocol: shared.Protocol = "lin2021",
    replies: shared.Replies = None,
    as_json: AsJson = False,
    settings: Settings = (),
) -> dict[str, Any]:
    """Score replies and measure perplexity."""
    from dialogue_kit.reports.recording import Recorder

    _check_run(run, settings)
    check_corpora(file)
    if replies:
        check_readable(replies)
    recorder, responder = Recorder(run), load_responder(run, settings)
    from dialogue_kit.pipeline import evaluate as evaluate_run

    loader = prediction.Loader(load_responder, run, tuple(settings))
    scores = evaluate_run(
        responder, file, protocol=protocol, replies=replies, recorder=recorder, loader=loader
    )
    print_result(scores, as_json=as_json)
    return scores


@program.command
def submit(
    duconv: SubtaskFile,
    durecdial: SubtaskFile,
    persona: SubtaskFile,
    out: Annotated[Path, Option(metavar="FILE", help="the text file")],
    run: Annotated[Path | None, Argument(metavar="RUN", help="the run for every sub-task")] = None,
    duconv_run: SubtaskRun = None,
    durecdial_run: SubtaskRun = None,
    persona_run: SubtaskRun = None,
    zipped: Annotated[bool, Option("--zip", help="also write a zip of it, beside it")] = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="replace a different submission")
    ] = False,
    processes: Annotated[str, Option(metavar="N", help="auto is one for each core")] = "auto",
    as_json: AsJson = False,
    settings: Settings = (),
) -> dict[str, Any]:
    """Write a LIC 2021 submission."""
    from ernie_gen_rec.submission.display import readable
    from ernie_gen_rec.submission.writing import submit as write_submission

    if processes != "auto" and not (processes.isdecimal() and int(processes)):
        raise BadParameter("must be auto, or 1 or more", param_hint="--processes")
    tests = {"duconv": duconv, "durecdial": durecdial, "persona": persona}
    runs = {}
    for subtask, own in zip(tests, (duconv_run, durecdial_run, persona_run), strict=True):
        if not (folder := own or run):
            raise InputError(f"no run for {subtask}: give RUN, or --{subtask}-run RUN")
        runs[subtask] = folder
    check_writable(out.parent)
    count = None if processes == "auto" else int(processes)
    result = write_submission(
        runs, tests, out, settings, zipped=zipped, overwrite=overwrite, processes=count
    )
    written = " and ".join(filter(None, (result["file"], result["zip"])))
    say(f"Wrote {written} in {result['seconds']:,.0f} seconds")
    if as_json:
        say(readable(result))
    _print_check(result, as_json=as_json)
    return result


@program.command
def check(
    submission: Annotated[Path, Argument(metavar="SUBMISSION", help="a text file or a zip")],
    duconv: SubtaskFile,
    durecdial: SubtaskFile,
    persona: SubtaskFile,
    as_json: AsJson = False,
) -> None:
    """Check anyone's LIC 2021 submission.

    The exit status is 1 if there is an error. Doubts leave it at 0.
    """
    from ernie_gen_rec.submission.checking import check as check_submission
    from ernie_gen_rec.submission.contest import read_tests

    check_readable(submission)
    tests = read_tests({"duconv": duconv, "durecdial": durecdial, "persona": persona})
    _print_check(check_submission(submission, tests), as_json=as_json)


def _print_check(result: dict[str, Any], *, as_json: bool) -> None:
    from ernie_gen_rec.submission.display import readable

    if as_json:
        print_result(result, as_json=True)
    else:
        print(readable(result), flush=True)
    if not result["valid"]:
        sys.exit(1)


@program.command
def serve(
    run: RunFolder,
    file: Annotated[Path | None, _SCENARIOS] = None,
    host: shared.Host = shared.LOOPBACK,
    port: shared.Port = shared.PORT,
    tcp_port: Annotated[
        int | None,
        Option(min=0, max=65535, metavar="N", help="also speak the contest's protocol (on 8601)"),
    ] = None,
    settings: Settings = (),
) -> None:
    """Answer in a browser, over HTTP and over TCP."""
    from dialogue_kit.serving.server import Server
    from dialogue_kit.serving.service import fingerprint_run
    from dialogue_kit.serving.team import Team

    with Server(host, port, tcp_port) as server:
        _check_run(run, settings)
        scenarios = list(read_scenarios(file, run)) if file else []
        responder = load_responder(run, settings)
        from ernie_gen_rec.chat import service_of

        fingerprint = fingerprint_run(run, *settings)
        loader = prediction.Loader(load_responder, run, tuple(settings))
        with closing(Team(responder, loader)) as team:
            server.run(service_of(responder, scenarios, team)._replace(fingerprint=fingerprint))


@program.command
def chat(
    run: RunFolder,
    file: Annotated[Path, _SCENARIOS],
    dialogue: Annotated[int, Option(metavar="N", help="which one of FILE")] = 1,
    as_json: AsJson = False,
    settings: Settings = (),
) -> None:
    """Talk, in a scenario."""
    recipe = _check_run(run, settings)
    scenario = read_scenario(file, dialogue, run)
    if recipe.planning.sentence_encoder:
        runtime.start()
        from dialogue_kit.nn.sentence_encoder import expect_encoder

        expect_encoder()
    responder = load_responder(run, settings)
    from ernie_gen_rec.chat import Conversation
    from ernie_gen_rec.chat import chat as chat_in_terminal

    chat_in_terminal(Conversation(responder, scenario), as_json=as_json)


@program.command
def selfplay(
    run: RunFolder,
    file: Annotated[Path, _SCENARIOS],
    limit: Annotated[int | None, Option(min=1, metavar="N", help="play only the first N")] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="for the transcripts (default: in RUN/selfplay)")
    ] = None,
    overwrite: shared.OverwriteFile = False,
    as_json: AsJson = False,
    settings: Settings = (),
) -> None:
    """Lead a simulated user to each scenario's recommendation."""
    _check_run(run, settings)
    if out:
        check_writable(out.parent)
        Output(out, _TRANSCRIPTS, [file], overwrite=overwrite)
    # Reading to the end finds a bad line before any time is spent on the good ones.
    count = sum(1 for _ in read_scenarios(file, run))
    responder = load_responder(run, settings)
    from ernie_gen_rec.selfplay import selfplay as play

    recipe, is_planned = responder.recipe, responder.is_planned
    # Other games get another file.
    games = zlib.crc32(repr((sha256(file), limit, recipe)).encode())
    # The default name is the run's own.
    overwrite = overwrite or out is None
    out = out or run / "selfplay" / f"{'planned' if is_planned else 'unplanned'}-{games:08x}.jsonl"
    output = Output(out, _TRANSCRIPTS, [file], overwrite=overwrite)
    scenarios = itertools.islice(read_scenarios(file, run), limit or count)
    scores = play(responder, scenarios, output, seed=recipe.seed)
    print_result(scores | {"planning": is_planned}, as_json=as_json)


@program.command
def demo(
    corpus: Annotated[Corpus, Option(help="whose format to imitate")] = "durecdial",
    out: Annotated[Path | None, Option(metavar="RUN", help="default: runs/CORPUS-demo")] = None,
    overwrite: shared.Overwrite = False,
    as_json: AsJson = False,
    settings: Settings = (),
) -> None:
    """Train, predict and score on a synthetic corpus."""
    recipe, folder = load_recipe("demo", settings), out or Path("runs", f"{corpus}-demo")
    check_training(PACKAGE, recipe, (), folder, overwrite=overwrite)
    runtime.start()
    from dialogue_kit.pipeline import run_demo
    from ernie_gen_rec.preparation import Corpora
    from ernie_gen_rec.responder import Responder
    from ernie_gen_rec.train import train as train_run

    def learn(training: Path, dev: Path) -> None:
        train_run(recipe, Corpora([training], dev), folder, overwrite=overwrite)

    print_result(run_demo(corpus, folder, learn, Responder.load), as_json=as_json)
