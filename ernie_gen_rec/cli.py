"""The `ernie-gen-rec` command. Paddle loads only once the arguments have been checked."""

import argparse
import itertools
import zlib
from collections.abc import Sequence
from pathlib import Path

from dialogue_kit import runtime
from dialogue_kit.commands import Commands, Parser, add_files
from dialogue_kit.console import print_result
from dialogue_kit.errors import InputError
from dialogue_kit.files import sha256
from dialogue_kit.prediction import check_output, predict, show_replies
from ernie_gen_rec.scenarios import read_scenario, read_scenarios
from ernie_gen_rec.service import add_serve
from ernie_gen_rec.settings import load_recipe
from ernie_gen_rec.submission.command import add_submit


def _train(given: argparse.Namespace, settings: list[str]) -> None:
    recipe = load_recipe(given.recipe, settings)
    runtime.start()
    from ernie_gen_rec.preparation import Corpora
    from ernie_gen_rec.train import train

    train(
        recipe,
        Corpora(given.train, given.dev, given.external),
        given.out,
        overwrite=given.overwrite,
    )


def _predict(given: argparse.Namespace, settings: list[str]) -> None:
    runtime.start()
    from ernie_gen_rec.responder import Responder

    predict(Responder.load(given.run, settings), given.file, given.out)
    show_replies(given.file, given.out, given.show)


def _evaluate(given: argparse.Namespace, settings: list[str]) -> None:
    runtime.start()
    from dialogue_kit.reports.recording import Recorder
    from ernie_gen_rec.evaluation import evaluate
    from ernie_gen_rec.responder import Responder

    recorder = Recorder(given.run)
    responder = Responder.load(given.run, settings)
    scores = evaluate(
        responder, given.file, protocol=given.protocol, replies=given.replies, recorder=recorder
    )
    print_result(scores, as_json=given.json)


def _chat(given: argparse.Namespace, settings: list[str]) -> None:
    scenario = read_scenario(given.file, given.dialogue)
    runtime.start()
    from ernie_gen_rec.chat import Conversation, chat
    from ernie_gen_rec.responder import Responder

    chat(Conversation(Responder.load(given.run, settings), scenario), as_json=given.json)


def _selfplay(given: argparse.Namespace, settings: list[str]) -> None:
    if given.limit is not None and given.limit < 1:
        raise InputError("--limit must be 1 or more")
    # Reading to the end finds a bad line before any time is spent on the good ones.
    count = sum(1 for _ in read_scenarios(given.file))
    runtime.start()
    from ernie_gen_rec.responder import Responder
    from ernie_gen_rec.selfplay.games import selfplay

    responder = Responder.load(given.run, settings)
    # Other games get another file.
    games = repr((sha256(given.file), given.limit, responder.bundle.recipe)).encode()
    name = f"{'planned' if responder.planner else 'unplanned'}-{zlib.crc32(games):08x}.jsonl"
    out = given.out or given.run / "selfplay" / name
    check_output(out, given.file)
    scenarios = itertools.islice(read_scenarios(given.file), given.limit or count)
    scores = selfplay(responder, scenarios, out, seed=responder.bundle.recipe.seed)
    print_result(scores | {"planning": bool(responder.planner)}, as_json=given.json)


def _demo(given: argparse.Namespace, settings: list[str]) -> None:
    recipe = load_recipe("demo", settings)
    runtime.start()
    from ernie_gen_rec.demo import run_demo

    folder = given.out or Path("runs", f"{given.corpus}-demo")
    print_result(
        run_demo(given.corpus, recipe, folder, overwrite=given.overwrite), as_json=given.json
    )


def main(argv: Sequence[str] | None = None) -> None:
    commands = Commands("ernie-gen-rec", "Train and use Lin et al.'s recommender.")
    as_json, overwrite = commands.as_json, commands.overwrite

    train = commands.add(_train, "train a run, or resume it", overwrite)
    train.add_argument(
        "--recipe", required=True, help="paper, cpu, lic2021, short, demo or a YAML file"
    )
    add_files(train, "--train", "the target corpus", required=True)
    add_files(train, "--external", "a corpus for the first stage")
    add_files(train, "--dev", "picks the best checkpoint", required=True)
    train.add_argument("--out", type=Path, required=True, metavar="RUN", help="the run's folder")

    commands.add_predict(_predict)
    commands.add_evaluate(_evaluate, "lin2021")

    add_submit(commands)
    add_serve(commands)

    scenarios = Parser(add_help=False)
    scenarios.add_argument("file", type=Path, metavar="FILE", help="a corpus, or a YAML scenario")
    chat = commands.add(_chat, "talk, in a scenario", commands.trained, scenarios, as_json)
    chat.add_argument("--dialogue", type=int, default=1, metavar="N", help="which one (default: 1)")

    summary = "lead a simulated user to each scenario's recommendation"
    selfplay = commands.add(_selfplay, summary, commands.trained, scenarios, as_json)
    selfplay.add_argument("--limit", type=int, metavar="N", help="play only the first N")
    selfplay.add_argument(
        "--out", type=Path, metavar="FILE", help="for the transcripts (default: in RUN/selfplay)"
    )

    demo = commands.add(_demo, "train, predict and score on a synthetic corpus", as_json, overwrite)
    demo.add_argument("--corpus", choices=("durecdial", "duconv"), default="durecdial")
    demo.add_argument("--out", type=Path, metavar="RUN", help="default: runs/CORPUS-demo")
    commands.run(argv)
