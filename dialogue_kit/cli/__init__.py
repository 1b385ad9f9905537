"""The `dialogue-kit` command, and what all three programs share."""

import sys
from collections.abc import Sequence

from dialogue_kit import doctor
from dialogue_kit.console import run_command


def main(argv: Sequence[str] | None = None) -> None:
    words = list(sys.argv[1:] if argv is None else argv)
    # Typer and the other commands import packages that the doctor may have to report as broken.
    if words in (["doctor"], ["doctor", "--json"]):
        run_command(lambda: doctor.report(as_json="--json" in words))
        return
    from dialogue_kit.cli.toolkit import program

    program.run(words)
