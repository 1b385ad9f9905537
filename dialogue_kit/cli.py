"""The `dialogue-kit` command. It starts without loading Paddle."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from dialogue_kit import __version__
from dialogue_kit.console import print_result, run_command
from dialogue_kit.corpora import describe
from dialogue_kit.metrics import PROTOCOLS
from dialogue_kit.metrics.scoring_files import score_files
from dialogue_kit.ratings import command as ratings
from dialogue_kit.reports import command as reports


def main(argv: Sequence[str] | None = None) -> None:
    arguments = _parser().parse_args(argv)
    run_command(lambda: arguments.job(arguments))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="dialogue-kit", description="Inspect dialogue corpora and score replies."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    output = argparse.ArgumentParser(add_help=False)
    output.add_argument("--json", action="store_true", help="print one JSON object")

    inspect = commands.add_parser(
        "inspect", parents=[output], help="name a corpus's format; count its dialogues and samples"
    )
    inspect.add_argument("file", type=Path, metavar="FILE", help="a corpus")
    inspect.set_defaults(job=lambda given: print_result(describe(given.file), as_json=given.json))

    score = commands.add_parser("score", parents=[output], help="score replies against references")
    score.add_argument("hypotheses", type=Path, metavar="HYPOTHESES", help="one reply a line")
    score.add_argument(
        "references", type=Path, metavar="REFERENCES", help="one reference a line, or a corpus"
    )
    score.add_argument(
        "--protocol",
        choices=PROTOCOLS,
        required=True,
        help="lic: corpus BLEU on words; lin2021: on characters; plato: smoothed sentence BLEU",
    )
    score.set_defaults(
        job=lambda given: print_result(
            score_files(given.hypotheses, given.references, given.protocol), as_json=given.json
        )
    )
    reports.add_commands(commands)
    ratings.add_commands(commands)
    return parser
