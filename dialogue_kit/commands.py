"""The arguments that both models' commands take. Paddle loads only once they have been checked."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

from dialogue_kit import __version__
from dialogue_kit.console import run_command
from dialogue_kit.metrics import PROTOCOLS

# It is given the parsed options and the `key=value` settings. Its name is the command's.
Job = Callable[[argparse.Namespace, list[str]], None]
Parser = argparse.ArgumentParser


class Commands:
    def __init__(self, program: str, description: str) -> None:
        self.parser = Parser(prog=program, description=description)
        self.parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
        self.choices = self.parser.add_subparsers(dest="command", required=True)
        self.trained, self.corpus, self.as_json, self.overwrite = (
            Parser(add_help=False) for _ in range(4)
        )
        self.trained.add_argument("run", type=Path, metavar="RUN", help="a run's folder")
        self.corpus.add_argument("file", type=Path, metavar="FILE", help="a corpus")
        self.as_json.add_argument("--json", action="store_true", help="print only JSON")
        self.overwrite.add_argument(
            "--overwrite", action="store_true", help="replace the run in --out"
        )

    def add(self, job: Job, summary: str, *parents: Parser) -> Parser:
        command = self.choices.add_parser(
            job.__name__.lstrip("_"),
            help=summary,
            description=summary,
            parents=parents,
            epilog="Any further key=value overrides a setting of the recipe.",
        )
        command.set_defaults(job=job)
        return command

    def add_predict(self, job: Job) -> Parser:
        predict = self.add(job, "write one reply a line, in input order", self.trained, self.corpus)
        predict.add_argument("--out", type=Path, required=True, metavar="FILE")
        predict.add_argument("--show", type=int, default=0, metavar="N", help="also show N replies")
        return predict

    def add_evaluate(self, job: Job, protocol: str) -> Parser:
        evaluate = self.add(
            job, "score replies and measure perplexity", self.trained, self.corpus, self.as_json
        )
        evaluate.add_argument("--protocol", choices=PROTOCOLS, default=protocol)
        evaluate.add_argument(
            "--replies", type=Path, metavar="FILE", help="score these, from `predict`"
        )
        return evaluate

    def run(self, argv: Sequence[str] | None) -> None:
        # Settings may stand anywhere among the options, which argparse's positionals may not.
        given, settings = self.parser.parse_known_args(argv)
        if odd := [item for item in settings if item.startswith("-") or "=" not in item]:
            self.parser.error(f"unknown argument {odd[0].partition('=')[0]}")
        if any("password" in item.partition("=")[0].lower() for item in settings):
            self.parser.error("a password goes in the environment, before the command")
        run_command(lambda: given.job(given, settings))


def add_files(command: Parser, option: str, meaning: str, *, required: bool = False) -> None:
    command.add_argument(
        option,
        type=Path,
        action="append",
        default=[],
        required=required,
        metavar="FILE",
        help=f"{meaning}; may be repeated",
    )
