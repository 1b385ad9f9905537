"""What run_scripts/ablate.sh runs. Its options are described there."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dialogue_kit.console import printable, run_command, say
from dialogue_kit.corpora import describe
from dialogue_kit.errors import InputError
from dialogue_kit.files import write_text
from dialogue_kit.reports import text_forms
from dialogue_kit.reports.command import SAMPLES
from dialogue_kit.reports.comparison import Comparison, as_json
from dialogue_kit.reports.page import page
from dialogue_kit.synthetic import write_corpus
from ernie_gen_rec.ablation.splits import find_splits
from ernie_gen_rec.ablation.study import Study
from ernie_gen_rec.ablation.variants import GOALS, NAMES, SWITCHES, plan_variants

CORPORA = ("durecdial", "duconv")
_RECIPES = ("short", "paper")
_MARKER = ".ablation"
_DEMO_DIALOGUES = 150
# The synthetic facts are few, so it takes small buckets for them to overflow.
_DEMO = (
    "training.minutes=null",
    "training.steps=40",
    "model.width=64",
    "input.bucket_capacity=48",
)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="ablate.sh", usage="see ablate.sh --help", add_help=False)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--recipe", choices=_RECIPES)
    for option in (*CORPORA, "out"):
        parser.add_argument(f"--{option}", type=Path)
    # The script gives this: it is where data/ and runs/ are.
    parser.add_argument("--checkout", type=Path, default=Path())
    for option in ("--external", "--only"):
        parser.add_argument(option, nargs="+", action="extend", default=[])
    parser.add_argument("--overwrite", action="store_true")
    given = parser.parse_intermixed_args(argv)
    if given.words and given.words[0] in _RECIPES and given.recipe in (None, given.words[0]):
        given.recipe = given.words.pop(0)
    # A list takes every word after it, the settings too.
    for some in (given.external, given.only):
        settings = [word for word in some if "=" in word and not Path(word).exists()]
        given.words += settings
        some[:] = [word for word in some if word not in settings]
    if odd := [word for word in given.words if "=" not in word]:
        parser.error(f"unknown argument {odd[0]}")
    if odd := [name for name in given.only if name not in NAMES]:
        parser.error(f"no variant {odd[0]}; choose from {', '.join(NAMES)}")
    run_command(lambda: _ablate(given))


def _ablate(given: argparse.Namespace) -> None:
    recipe, settings = given.recipe or "short", given.words
    folders = {corpus: getattr(given, corpus) for corpus in CORPORA if getattr(given, corpus)}
    if not folders:
        defaults = {corpus: given.checkout / "data" / corpus for corpus in CORPORA}
        folders = {corpus: path for corpus, path in defaults.items() if any(path.glob("[!.]*"))}
    if is_demo := not folders:
        if recipe == "paper":
            raise InputError("the paper's recipe needs a corpus: give --durecdial or --duconv")
        settings = [*_DEMO, *settings]
    # Whatever is wrong with the settings or the external files is found before any training.
    plan_variants(recipe, settings, external=False)
    external = [Path(name) for name in given.external]
    for path in external:
        describe(path)

    out = given.out or given.checkout / "runs" / f"ablation-{'demo' if is_demo else recipe}"
    if any(out.glob("*")) and not (out / _MARKER).exists():
        raise InputError(f"{out}: holds files and is not an ablation; choose another --out")
    write_text(out / _MARKER, "")
    if is_demo:
        say("No corpus was given: this is a demo on synthetic dialogues, and shows nothing real.")
        for corpus in CORPORA:
            write_corpus(corpus, out / "synthetic" / corpus, dialogues=_DEMO_DIALOGUES)
        folders = {"durecdial": out / "synthetic" / "durecdial"}
        external = external or [out / "synthetic" / "duconv" / "train.txt"]

    studies = _studies(folders, external, recipe, settings, given.only, out)
    for study in studies:
        for note in study.splits.notes:
            say(printable(note))
        if given.overwrite:
            study.clear()
    results = [study.complete() for study in studies]
    sections = [section for result in results for section in result.sections]
    notes = [note for result in results for note in result.notes]
    if not sections:
        raise InputError(" ".join(["no variant applies to this data.", *notes]))
    method = (
        f"The recipe is {' '.join([recipe, *settings])}. A variant is tested against its parent."
    )
    _report(Comparison(sections, [method, *notes]), out)


def _studies(
    folders: dict[str, Path],
    external: list[Path],
    recipe: str,
    settings: list[str],
    only: list[str],
    out: Path,
) -> list[Study]:
    splits = {
        corpus: find_splits(corpus, folder, out / corpus / "data", as_in_paper=recipe == "paper")
        for corpus, folder in folders.items()
    }
    studies: list[Study] = []
    for corpus, own in splits.items():
        for path in external:
            if any(path.samefile(used) for used in own.sources):
                raise InputError(f"--external: {path} is already in use")
        files = external or [
            path for one in splits.values() if one is not own for path in one.train
        ]
        variants = plan_variants(recipe, settings, external=bool(files))
        if corpus != "durecdial":
            variants = {name: one for name, one in variants.items() if name not in GOALS}
        # The switches are in neither of the paper's tables, so one corpus is enough for them.
        wanted = only or [name for name in NAMES if not (studies and name in SWITCHES)]
        studies.append(Study(corpus, own, files, variants, wanted, out / corpus))
    return studies


def _report(comparison: Comparison, out: Path) -> None:
    # The record is of what was measured, and is small enough to publish.
    measured = [replace(section, parts=[]) for section in comparison.sections]
    record = as_json(Comparison(measured, comparison.notes))
    write_text(out / "ablation.json", json.dumps(record, ensure_ascii=False) + "\n")
    write_text(out / "ablation.md", text_forms.markdown(comparison))
    write_text(out / "ablation.tex", text_forms.latex(comparison))
    write_text(out / "ablation.html", page(comparison, SAMPLES))
    print(text_forms.terminal(comparison), end="")
    say(f"The report is in {out}, as ablation.html, .md, .tex and .json")
