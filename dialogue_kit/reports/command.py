"""The `compare` and `retrieve` commands."""

import argparse
from pathlib import Path

from dialogue_kit.console import print_result, printable, say
from dialogue_kit.errors import InputError
from dialogue_kit.files import write_text
from dialogue_kit.metrics import PROTOCOLS

SAMPLES = 6


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    compare = commands.add_parser("compare", help="put evaluated runs beside the papers' tables")
    compare.add_argument("runs", type=Path, nargs="+", metavar="RUN", help="a run's folder")
    compare.add_argument("--json", action="store_true", help="print one JSON object")
    for form, name in (("markdown", "Markdown"), ("latex", "LaTeX"), ("html", "one page")):
        compare.add_argument(f"--{form}", type=Path, metavar="FILE", help=f"also write {name}")
    compare.add_argument(
        "--samples",
        type=int,
        default=SAMPLES,
        metavar="N",
        help=f"samples whose replies the page shows; 0 leaves out corpus text (default: {SAMPLES})",
    )
    compare.set_defaults(job=_compare)

    retrieve = commands.add_parser("retrieve", help="score a retrieval baseline, for `compare`")
    retrieve.add_argument(
        "--train", type=Path, action="append", required=True, metavar="FILE", help="may be repeated"
    )
    retrieve.add_argument("--test", type=Path, required=True, metavar="FILE")
    retrieve.add_argument("--out", type=Path, required=True, metavar="RUN", help="a folder for it")
    retrieve.add_argument("--protocol", choices=PROTOCOLS, default="lin2021")
    retrieve.add_argument("--json", action="store_true", help="print one JSON object")
    retrieve.set_defaults(job=_retrieve)


def _compare(given: argparse.Namespace) -> None:
    from dialogue_kit.reports import text_forms
    from dialogue_kit.reports.comparison import as_json, compare_runs
    from dialogue_kit.reports.page import page
    from dialogue_kit.reports.recording import EXAMPLES

    if not 0 <= given.samples <= EXAMPLES:
        raise InputError(f"--samples is from 0 to {EXAMPLES}, which is all that a run keeps")
    _check_targets([path for path in (given.markdown, given.latex, given.html) if path])
    comparison = compare_runs(given.runs)
    for path, form in ((given.markdown, text_forms.markdown), (given.latex, text_forms.latex)):
        if path:
            write_text(path, form(comparison))
    if given.html:
        write_text(given.html, page(comparison, given.samples))
    if given.json:
        for note in comparison.notes:
            say(printable(note))
        print_result(as_json(comparison), as_json=True)
    else:
        print(text_forms.terminal(comparison), end="")


def _check_targets(paths: list[Path]) -> None:
    from dialogue_kit.reports.evaluations import FOLDER
    from dialogue_kit.runs import Run

    targets = [path.resolve() for path in paths]
    for path, target in zip(paths, targets, strict=True):
        among_records = target.parent.name == FOLDER and target.suffix == ".json"
        if targets.count(target) > 1 or among_records or Run(target.parent).owns(target):
            raise InputError(f"{path}: each report needs a file of its own")


def _retrieve(given: argparse.Namespace) -> None:
    from dialogue_kit.retrieval import evaluate_retrieval

    scores = evaluate_retrieval(given.train, given.test, given.out, given.protocol)
    print_result(scores, as_json=given.json)
