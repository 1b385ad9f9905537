"""The `ernie-gen-rec` command. Paddle loads only once the arguments have been checked."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from dialogue_kit import __version__, runtime
from dialogue_kit.console import print_result, run_command
from dialogue_kit.metrics import PROTOCOLS
from ernie_gen_rec.settings import load_recipe


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    # Settings may stand anywhere among the options, which argparse's positionals may not.
    given, settings = parser.parse_known_args(argv)
    if odd := [item for item in settings if item.startswith("-") or "=" not in item]:
        parser.error(f"unknown argument {odd[0]}")
    run_command(lambda: given.job(given, settings))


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
    from ernie_gen_rec.prediction import predict, show_replies
    from ernie_gen_rec.responder import Responder

    predict(Responder.load(given.run, settings), given.file, given.out)
    show_replies(given.file, given.out, given.show)


def _evaluate(given: argparse.Namespace, settings: list[str]) -> None:
    runtime.start()
    from ernie_gen_rec.prediction import evaluate
    from ernie_gen_rec.responder import Responder

    responder = Responder.load(given.run, settings)
    scores = evaluate(responder, given.file, protocol=given.protocol, replies=given.replies)
    print_result(scores, as_json=given.json)


def _chat(given: argparse.Namespace, settings: list[str]) -> None:
    runtime.start()
    from ernie_gen_rec.chat import Conversation, read_scenario
    from ernie_gen_rec.responder import Responder

    scenario = read_scenario(given.file, given.dialogue)
    conversation = Conversation(Responder.load(given.run, settings), scenario)
    if conversation.opening and not given.json:
        print(f"bot: {conversation.opening}", flush=True)
    for reply in map(conversation.reply, sys.stdin):
        if given.json:
            print_result({"reply": reply, "opening": conversation.opening}, as_json=True)
        else:
            print(f"bot: {reply}", flush=True)


def _demo(given: argparse.Namespace, settings: list[str]) -> None:
    recipe = load_recipe("demo", settings)
    runtime.start()
    from ernie_gen_rec.demo import run_demo

    folder = given.out or Path("runs", f"{given.corpus}-demo")
    print_result(
        run_demo(given.corpus, recipe, folder, overwrite=given.overwrite), as_json=given.json
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ernie-gen-rec", description="Train and use Lin et al.'s recommender."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(
        job: Callable[..., None], summary: str, *parents: argparse.ArgumentParser
    ) -> argparse.ArgumentParser:
        epilog = "Any further key=value overrides a setting of the recipe."
        one = commands.add_parser(
            job.__name__.lstrip("_"),
            help=summary,
            description=summary,
            parents=parents,
            epilog=epilog,
        )
        one.set_defaults(job=job)
        return one

    trained, as_json, overwrite = (argparse.ArgumentParser(add_help=False) for _ in range(3))
    trained.add_argument("run", type=Path, metavar="RUN", help="a run's folder")
    trained.add_argument("file", type=Path, metavar="FILE", help="a corpus")
    as_json.add_argument("--json", action="store_true", help="print only JSON")
    overwrite.add_argument("--overwrite", action="store_true", help="replace the run in --out")

    train = command(_train, "train a run, or resume it", overwrite)
    train.add_argument("--recipe", required=True, help="paper, cpu, demo or a YAML file")
    train.add_argument(
        "--train",
        type=Path,
        action="append",
        required=True,
        metavar="FILE",
        help="the target corpus; may be repeated",
    )
    train.add_argument(
        "--external",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="a corpus for the first stage; may be repeated",
    )
    train.add_argument(
        "--dev", type=Path, required=True, metavar="FILE", help="picks the best checkpoint"
    )
    train.add_argument("--out", type=Path, required=True, metavar="RUN", help="the run's folder")

    predict = command(_predict, "write one reply a line, in input order", trained)
    predict.add_argument("--out", type=Path, required=True, metavar="FILE")
    predict.add_argument("--show", type=int, default=0, metavar="N", help="also show N replies")

    evaluate = command(_evaluate, "score replies and measure perplexity", trained, as_json)
    evaluate.add_argument("--protocol", choices=PROTOCOLS, default="lin2021")
    evaluate.add_argument(
        "--replies", type=Path, metavar="FILE", help="score these, from `predict`"
    )

    chat = command(_chat, "talk, with the background of a dialogue in FILE", trained, as_json)
    chat.add_argument("--dialogue", type=int, default=1, metavar="N", help="which one (default: 1)")

    demo = command(_demo, "train, predict and score on a synthetic corpus", as_json, overwrite)
    demo.add_argument("--corpus", choices=("durecdial", "duconv"), default="durecdial")
    demo.add_argument("--out", type=Path, metavar="RUN", help="default: runs/CORPUS-demo")
    return parser
