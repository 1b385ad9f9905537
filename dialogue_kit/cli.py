"""The `dialogue-kit` command. It starts without loading Paddle."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from dialogue_kit import __version__, doctor
from dialogue_kit.console import print_result, run_command


def main(argv: Sequence[str] | None = None) -> None:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="dialogue-kit", description="Fetch and inspect dialogue corpora, and judge replies."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    # The other commands import packages that the doctor may have to report as broken.
    if words[:1] != ["doctor"]:
        _add_commands(commands)
    doctor.add_commands(commands)
    arguments = parser.parse_args(words)
    run_command(lambda: arguments.job(arguments))


def _add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    from dialogue_kit.downloads import command as downloads
    from dialogue_kit.inspection import inspect_files, print_inspection
    from dialogue_kit.metrics import PROTOCOLS
    from dialogue_kit.metrics.scoring_files import score_files
    from dialogue_kit.ratings import command as ratings
    from dialogue_kit.reports import command as reports

    downloads.add_commands(commands)
    output = argparse.ArgumentParser(add_help=False)
    output.add_argument("--json", action="store_true", help="print one JSON object")

    inspect = commands.add_parser(
        "inspect", parents=[output], help="give corpora's statistics and the dialogues they share"
    )
    inspect.add_argument("files", type=Path, nargs="+", metavar="FILE", help="a corpus")
    inspect.set_defaults(
        job=lambda given: print_inspection(inspect_files(given.files), as_json=given.json)
    )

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
