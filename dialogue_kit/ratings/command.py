"""The `ratings` commands."""

import argparse
from pathlib import Path

from dialogue_kit.console import print_result, say
from dialogue_kit.errors import InputError

MAX_RATERS = 200


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    ratings = commands.add_parser("ratings", help="export sheets for human raters, and total them")
    jobs = ratings.add_subparsers(dest="ratings_command", required=True)

    export = jobs.add_parser("export", help="write blinded, shuffled sheets and their key")
    export.add_argument(
        "corpus", type=Path, nargs="?", metavar="CORPUS", help="the file that --replies answer"
    )
    rated = export.add_mutually_exclusive_group(required=True)
    for option, meaning in (("--replies", "from `predict`"), ("--transcripts", "whole dialogues")):
        rated.add_argument(
            option, type=_system, nargs="+", action="extend", metavar="NAME=FILE", help=meaning
        )
    export.add_argument("--criteria", choices=("lin2021", "deng2023"), required=True)
    export.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")
    export.add_argument("--reference", action="store_true", help="rate the corpus's replies too")
    for option in ("--samples", "--raters"):
        export.add_argument(option, type=_count, metavar="N", help="default: as in the paper")
    export.add_argument("--seed", type=int, default=0, help="chooses the samples (default: 0)")
    export.set_defaults(job=_export)

    total = jobs.add_parser("total", help="give means, intervals and agreement")
    total.add_argument("sheets", type=Path, nargs="+", metavar="SHEET", help="one for each rater")
    total.add_argument("--key", type=Path, required=True, metavar="FILE", help="export's key.json")
    total.add_argument("--json", action="store_true", help="print one JSON object")
    total.set_defaults(job=_total)


def _system(text: str) -> tuple[str, Path]:
    name, _, file = text.partition("=")
    if not name.strip() or not file:
        raise argparse.ArgumentTypeError(f"expected NAME=FILE, not {text!r}; CORPUS comes first")
    # The shell leaves a ~ that follows = alone.
    return name.strip(), Path(file).expanduser() if file.startswith("~/") else Path(file)


def _count(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 10**9:
        raise argparse.ArgumentTypeError("expected a whole number, 1 or more")
    return int(text)


def _export(given: argparse.Namespace) -> None:
    from dialogue_kit.ratings.cases import REFERENCE, dialogue_cases, reply_cases
    from dialogue_kit.ratings.criteria import study_of
    from dialogue_kit.ratings.export import export

    systems = given.replies or given.transcripts
    names = [name for name, _ in systems] + [REFERENCE] * given.reference
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two systems are called {repeated[0]!r}")
    study = study_of(given.criteria, "replies" if given.replies else "dialogues")
    count, raters = given.samples or study.samples, given.raters or study.raters
    if raters > MAX_RATERS:
        raise InputError(f"--raters may be at most {MAX_RATERS}")
    if given.transcripts:
        if given.reference:
            raise InputError("--reference goes with --replies, not with --transcripts")
        cases = dialogue_cases(dict(systems), count, given.seed)
    elif given.corpus:
        cases = reply_cases(
            given.corpus, dict(systems), count, given.seed, with_reference=given.reference
        )
    else:
        raise InputError("--replies needs the CORPUS that they answer")
    if not cases:
        raise InputError("the files have no sample or scenario in common that can be rated")
    if len(cases) < count:
        say(f"Only {len(cases):,} of the {count:,} samples wanted could be drawn.")
    export(cases, study, given.out, raters=raters, seed=given.seed)


def _total(given: argparse.Namespace) -> None:
    from dialogue_kit.ratings.totals import print_totals, total

    totals = total(given.sheets, given.key)
    if given.json:
        print_result(totals, as_json=True)
    else:
        print_totals(totals)
