"""The commands of `dialogue-kit`. None loads Paddle, and each imports only what it needs."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

from dialogue_kit.cli.parsing import AsJson, OutRun, Program, Protocol, choice, files
from dialogue_kit.console import print_result, printable, say
from dialogue_kit.errors import InputError
from dialogue_kit.files import check_readable, check_writable
from dialogue_kit.reports.columns import COLUMNS

# How many samples' replies a report's page shows.
SAMPLES = 6
MAX_RATERS = 200

program = Program("dialogue-kit", "Fetch and inspect dialogue corpora, and judge replies.")
ratings = program.group("ratings", "Export sheets for human raters, and total them.")


@program.command
def download(
    corpus: Annotated[str | None, Argument(metavar="CORPUS")] = None,
    to: Annotated[
        Path | None, Option(metavar="DIR", help="the corpus's folder (default: the listed one)")
    ] = None,
    archive: Annotated[tuple[Path, ...], files("use a file that you fetched yourself")] = (),
    url: Annotated[str | None, Option(help="fetch from this mirror")] = None,
    checksum: Annotated[
        str | None, Option(metavar="sha256:HEX", help="expect this one, or md5:HEX")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="replace files of the same names")
    ] = False,
) -> None:
    """Fetch a corpus for the training scripts; with no CORPUS, list them."""
    from dialogue_kit.downloads import releases

    if archive and url:
        raise InputError("give --archive or --url, not both")
    if corpus is not None:
        release = releases.find_release(corpus, url=url, checksum=checksum)
        releases.download(release, to or Path("data", release.folder), archive, overwrite=overwrite)
    elif to or archive or url or checksum:
        raise InputError(f"name a corpus: {', '.join(releases.read_catalogue())}")
    else:
        for each in releases.read_catalogue().values():
            print(f"{each.name}: {each.title}\n  makers   {each.makers}\n  licence  {each.licence}")
            print(f"  from     {each.url or f'{each.sign_in}, by hand'}")
            print(f"  into     data/{each.folder}")


@program.command
def inspect(
    corpora: Annotated[list[Path], Argument(metavar="FILE...")], as_json: AsJson = False
) -> None:
    """Give corpora's statistics and the dialogues they share."""
    from dialogue_kit.inspection import inspect_files, print_inspection

    check_readable(*corpora)
    print_inspection(inspect_files(corpora), as_json=as_json)


@program.command
def score(
    hypotheses: Annotated[
        Path, Argument(metavar="HYPOTHESES", help="a reply, or reply<TAB>reference, a line")
    ],
    protocol: Protocol,
    references: Annotated[
        Path | None, Argument(metavar="REFERENCES", help="one a line, or a corpus")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score replies against references."""
    from dialogue_kit.metrics.evaluation import score_files

    print_result(score_files(hypotheses, references, protocol), as_json=as_json)


@program.command
def compare(
    systems: Annotated[
        list[str], Argument(metavar="[NAME=]PATH...", help="runs' folders, and files of replies")
    ],
    test: Annotated[Path | None, Option(metavar="FILE", help="the corpus that they answer")] = None,
    protocol: Annotated[
        Literal["lic", "lin2021", "plato"] | None, Option(help="for the files (default: the runs')")
    ] = None,
    rows: Annotated[
        tuple[str, ...],
        Option(metavar="NAME...", help="only these, or `measured` or `quoted`", show_default=False),
    ] = (),
    columns: Annotated[
        tuple[str, ...],
        choice(list(COLUMNS), metavar="KEY...", help=", ".join(COLUMNS), show_default=False),
    ] = (),
    against: Annotated[
        str | None, Option(metavar="NAME", help="test every row against this one")
    ] = None,
    by_goal: Annotated[bool, Option("--by-goal", help="also give F1 by goal type")] = False,
    markdown: Annotated[Path | None, Option(metavar="FILE", help="also write Markdown")] = None,
    latex: Annotated[Path | None, Option(metavar="FILE", help="also write LaTeX")] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="also write one page")] = None,
    samples: Annotated[
        int, Option(metavar="N", help="whose replies the page shows; 0 leaves out corpus text")
    ] = SAMPLES,
    overwrite: Annotated[
        bool, Option("--overwrite", help="replace files that are not earlier reports")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Put evaluated runs and anyone's replies beside the papers' tables."""
    from dialogue_kit.outputs import Output
    from dialogue_kit.reports import tables
    from dialogue_kit.reports.comparison import System, View, compare_systems
    from dialogue_kit.reports.comparison import as_json as to_record
    from dialogue_kit.reports.latex import render_latex
    from dialogue_kit.reports.page import render_page
    from dialogue_kit.reports.recording import EXAMPLES

    if not 0 <= samples <= EXAMPLES:
        raise InputError(f"--samples is from 0 to {EXAMPLES}, which is all that a run keeps")
    given = [System(*_parse_path(word)) for word in systems]
    inputs = [path for path in (test, *(one.path for one in given)) if path and path.exists()]
    forms: list[tuple[Path | None, str, Callable[..., str]]] = [
        (markdown, "Markdown report", tables.render_markdown),
        (latex, "LaTeX report", render_latex),
        (html, "HTML report", partial(render_page, samples=samples)),
    ]
    reports = [
        (Output(path, kind, inputs, overwrite=overwrite), render)
        for path, kind, render in forms
        if path
    ]
    for output, _ in reports:
        check_writable(output.path.resolve().parent)
    if len({output.path.resolve() for output, _ in reports}) < len(reports):
        raise InputError("each report needs a file of its own")
    comparison = compare_systems(given, View(rows, columns, against, by_goal), test, protocol)
    for output, render in reports:
        with output.open() as file:
            file.write(render(comparison))
    if as_json:
        for note in comparison.notes:
            say(printable(note))
        print_result(to_record(comparison), as_json=True)
    else:
        print(tables.render_terminal(comparison), end="")


def _parse_path(word: str) -> tuple[Path, str]:
    """A path, and the name before it if there is one. A folder's own name may hold = too."""
    name, _, file = word.partition("=")
    if not file or os.path.lexists(word):
        return Path(word), ""
    return _expand_home(file), name.strip()


@program.command
def retrieve(
    train: Annotated[tuple[Path, ...], files("a corpus to take replies from")],
    test: Annotated[Path, Option(metavar="FILE", help="a corpus to answer")],
    out: OutRun,
    protocol: Protocol = "lin2021",
    as_json: AsJson = False,
) -> None:
    """Score a retrieval baseline, for `compare`."""
    from dialogue_kit.cli.checks import check_corpora
    from dialogue_kit.retrieval import evaluate_retrieval

    check_corpora(*train, test)
    print_result(evaluate_retrieval(train, test, out, protocol), as_json=as_json)


Count = Annotated[
    int | None, Option(min=1, max=10**9, metavar="N", help="default: as in the paper")
]


@ratings.command
def export(
    criteria: Annotated[Literal["lin2021", "deng2023"], Option(help="whose study to repeat")],
    out: Annotated[Path, Option(metavar="DIR", help="a new folder")],
    corpus: Annotated[
        Path | None, Argument(metavar="CORPUS", help="the file that --replies answer")
    ] = None,
    replies: Annotated[
        tuple[str, ...], Option(metavar="NAME=FILE...", help="from `predict`", show_default=False)
    ] = (),
    transcripts: Annotated[
        tuple[str, ...], Option(metavar="NAME=FILE...", help="whole dialogues", show_default=False)
    ] = (),
    reference: Annotated[bool, Option("--reference", help="rate the corpus's replies too")] = False,
    samples: Count = None,
    raters: Count = None,
    seed: Annotated[int, Option(metavar="N", help="chooses the samples")] = 0,
) -> None:
    """Write blinded, shuffled sheets and their key."""
    from dialogue_kit.ratings.export import REFERENCE, dialogue_cases, load_study, reply_cases
    from dialogue_kit.ratings.export import export as export_sheets

    if bool(replies) == bool(transcripts):
        raise InputError("give either --replies or --transcripts")
    systems = _parse_systems(replies or transcripts, reserved=REFERENCE if reference else None)
    study = load_study(criteria, "replies" if replies else "dialogues")
    count, raters = samples or study.samples, raters or study.raters
    if raters > MAX_RATERS:
        raise InputError(f"--raters may be at most {MAX_RATERS}")
    if transcripts:
        if reference:
            raise InputError("--reference goes with --replies, not with --transcripts")
        cases = dialogue_cases(systems, count, seed)
    elif corpus:
        cases = reply_cases(corpus, systems, count, seed, with_reference=reference)
    else:
        raise InputError("--replies needs the CORPUS that they answer")
    if not cases:
        raise InputError("the files have no sample or scenario in common that can be rated")
    if len(cases) < count:
        say(f"Only {len(cases):,} of the {count:,} samples wanted could be drawn.")
    export_sheets(cases, study, out, raters=raters, seed=seed)


def _parse_systems(words: Sequence[str], reserved: str | None) -> dict[str, Path]:
    systems = {}
    for word in words:
        name, _, file = word.partition("=")
        if not (name := name.strip()) or not file:
            raise BadParameter(f"expected NAME=FILE, not {word!r}; CORPUS comes first")
        if name in systems or name == reserved:
            raise InputError(f"two systems are called {name!r}")
        systems[name] = _expand_home(file)
    return systems


def _expand_home(file: str) -> Path:
    # The shell leaves a ~ that follows = alone.
    return Path(file).expanduser() if file.startswith("~/") else Path(file)


@ratings.command
def total(
    sheets: Annotated[list[Path], Argument(metavar="SHEET...", help="one for each rater")],
    key: Annotated[Path, Option(metavar="FILE", help="export's key.json")],
    as_json: AsJson = False,
) -> None:
    """Give means, intervals and agreement."""
    from dialogue_kit.ratings.totals import print_totals
    from dialogue_kit.ratings.totals import total as total_sheets

    totals = total_sheets(sheets, key)
    if as_json:
        print_result(totals, as_json=True)
    else:
        print_totals(totals)


@program.command
def doctor(as_json: AsJson = False) -> None:
    """Check the installation, and say how to mend it."""
    from dialogue_kit.doctor import report

    report(as_json=as_json)
