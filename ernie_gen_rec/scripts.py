"""What the recommender's scripts in run_scripts/ hand over to. Their --help has the options."""

import shlex
import tempfile
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from dialogue_kit.cli.parsing import Overwrite, Program, Settings, choice
from dialogue_kit.cli.scripts import (
    TrainingScript,
    check_files,
    check_recipe,
    default_recipe,
    fetch_corpus,
)
from dialogue_kit.console import say
from dialogue_kit.corpus_files import ContestFiles, list_visible
from dialogue_kit.errors import InputError
from dialogue_kit.files import write_json
from dialogue_kit.synthetic import write_contest
from ernie_gen_rec import cli
from ernie_gen_rec.ablation.table import Table2
from ernie_gen_rec.ablation.variants import Ablation, Design
from ernie_gen_rec.submission.contest import SUBTASKS, read_tests

program = Program("ernie_gen_rec.scripts", "Run by the scripts in run_scripts/.")


@program.command
def train(
    corpus: cli.Corpus,
    checkout: Path = Path(),
    data: Path | None = None,
    download: bool = False,
    recipe: str | None = None,
    out: Path | None = None,
    external: tuple[Path, ...] = (),
    overwrite: Overwrite = False,
    settings: Settings = (),
) -> None:
    check_files("--external", external)
    TrainingScript(
        checkout,
        name=corpus,
        release=corpus,
        prefix=corpus,
        train=partial(cli.train, overwrite=overwrite, settings=settings),
        predict=cli.predict,
        evaluate=cli.evaluate,
        demo=partial(cli.demo, corpus=corpus, overwrite=overwrite, settings=settings),
        gpu_hint="--recipe pretrained trains the cpu recipe's design, planner included, over a"
        " pretrained backbone instead.",
    ).run(data, recipe, out, download=download, external=external)


@program.command
def submit(
    checkout: Path = Path(),
    data: Path | None = None,
    split: str | None = None,
    train: tuple[Path, ...] = (),
    dev: tuple[Path, ...] = (),
    test: Path | None = None,
    recipe: str | None = None,
    run: Path | None = None,
    out: Path | None = None,
    zipped: Annotated[bool, Option("--zip")] = False,
    overwrite: Overwrite = False,
    settings: Settings = (),
) -> None:
    for option, path in (("--data", data), ("--test", test), ("--run", run)):
        if path and not path.is_dir():
            raise InputError(f"{option}: no such folder: {path}")
    check_files("--train", train)
    check_files("--dev", dev)
    check_recipe(recipe)
    if run and recipe:
        raise InputError("--run is trained already, so it takes no --recipe")
    if out and (out.is_file() or out.suffix in (".txt", ".zip")):
        raise InputError(f"--out is a folder, which gets submission.txt; {out} is a file's name")
    folder = data or checkout / "data" / "lic2021"
    train_run = partial(cli.train, overwrite=overwrite, settings=settings)
    write = partial(_write_submission, zipped=zipped, overwrite=overwrite)

    # Anything in the default folder means that the user wants it: a part of the data is an error.
    if not (data or test or list_visible(folder)):
        if recipe not in (None, "demo") or run or split or train or dev:
            raise InputError(
                "there are no test files: give --data DIR or --test DIR; see --download"
            )
        say(f"No --data, and nothing in {folder}: running the demo on synthetic data.")
        out = out or checkout / "runs" / "lic2021-demo"
        # The run's folder must not be written to until training has accepted it.
        with tempfile.TemporaryDirectory() as temporary:
            write_contest(Path(temporary))
            train_run(*_find_training(Path(temporary), (), ()), out=out, recipe="demo")
        write_contest(out / "synthetic")
        write(out, *_find_tests(out / "synthetic", None), out)
        script = shlex.quote(str(checkout / "run_scripts" / "submit_lic2021.sh"))
        say(
            "That was synthetic data: its scores say nothing about the contest. For the real thing:"
        )
        say(f"  bash {script} --data DIR    # --download says how to get it")
        return

    tests, stem = _find_tests(test or folder, split)
    if run:
        say(f"Using the run in {run}; nothing is trained.")
        write(run, tests, stem, out or run, settings)
        return
    corpora = _find_training(folder, train, dev)
    # A bad test file should not come to light after an hour of training.
    read_tests(tests)
    recipe = recipe or default_recipe("lic2021")
    out = out or checkout / "runs" / f"lic2021-{Path(recipe).stem}"
    say(f"Training recipe {recipe} into {out}")
    train_run(*corpora, out=out, recipe=recipe)
    write(out, tests, stem, out)


def _find_tests(folder: Path, letter: str | None) -> tuple[dict[str, Path], str]:
    """Each sub-task's test file, and the stem of their submission's name."""
    files = ContestFiles(folder, SUBTASKS)
    if letter is None:
        if files.has("testa") and files.has("testb"):
            raise InputError(f"{folder} has two test sets: choose with --split A or B")
        letter = "B" if files.has("testb") else "A"
    if letter.upper() not in ("A", "B"):
        raise InputError(f"--split is A or B, not {letter}")
    stem = "submission_testB" if letter.upper() == "B" else "submission"
    return files.pick(f"test{letter.lower()}"), stem


def _find_training(
    folder: Path, train: tuple[Path, ...], dev: tuple[Path, ...]
) -> tuple[tuple[Path, ...], tuple[Path, ...]]:
    """The train and dev files that were given, or else the folder's."""
    files = ContestFiles(folder, SUBTASKS)
    if not (train or files.has("train")):
        raise InputError(
            f"there are no training files in {folder}: give a trained run with --run RUN, or"
            " --train FILE and --dev FILE"
        )
    if not (dev or files.has("dev")):
        raise InputError(f"there are no dev files in {folder}: give --dev FILE")
    return train or tuple(files.pick("train").values()), dev or tuple(files.pick("dev").values())


def _write_submission(
    run: Path,
    tests: dict[str, Path],
    stem: str,
    folder: Path,
    settings: tuple[str, ...] = (),
    *,
    zipped: bool,
    overwrite: bool,
) -> None:
    text, record = folder / f"{stem}.txt", folder / f"{stem}.json"
    try:
        result = cli.submit(
            duconv=tests["duconv"],
            durecdial=tests["durecdial"],
            persona=tests["persona"],
            run=run,
            out=text,
            zipped=zipped,
            overwrite=overwrite,
            as_json=True,
            settings=settings,
        )
    except InputError as error:
        if overwrite or not text.is_file():
            raise
        options = shlex.join(["--run", str(run), "--overwrite"])
        raise InputError(
            f"{error}\nTo replace only the submission, and keep the run: {options}"
        ) from None
    write_json(record, result)
    say(f"The submission is {text}. Its check, seconds and any scores are in {record}")


AblationRecipe = Literal["short", "paper"] | None


@program.command
def ablate(
    named: Annotated[AblationRecipe, Argument(metavar="RECIPE")] = None,
    checkout: Path = Path(),
    recipe: AblationRecipe = None,
    durecdial: Path | None = None,
    duconv: Path | None = None,
    download: bool = False,
    external: Annotated[tuple[Path, ...], Option(metavar="FILE...")] = (),
    out: Path | None = None,
    only: Annotated[tuple[str, ...], choice(Ablation.names, metavar="NAME...")] = (),
    overwrite: Overwrite = False,
    settings: Settings = (),
) -> None:
    if named and recipe and named != recipe:
        raise InputError(f"the recipe is {named} or {recipe}, not both")
    design = Ablation(named or recipe or "short", settings)
    given = {"durecdial": durecdial, "duconv": duconv}
    _study(design, checkout, given, out, external, only, download=download, overwrite=overwrite)


@program.command
def table2(
    checkout: Path = Path(),
    recipe: Literal["cpu", "paper"] = "cpu",
    durecdial: Path | None = None,
    duconv: Path | None = None,
    download: bool = False,
    external: Annotated[tuple[Path, ...], Option(metavar="FILE...")] = (),
    out: Path | None = None,
    only: Annotated[tuple[str, ...], choice(Table2.names, metavar="NAME...")] = (),
    overwrite: Overwrite = False,
    settings: Settings = (),
) -> None:
    design, given = Table2(recipe, settings), {"durecdial": durecdial, "duconv": duconv}
    _study(design, checkout, given, out, external, only, download=download, overwrite=overwrite)


def _study(
    design: Design,
    checkout: Path,
    given: dict[str, Path | None],
    out: Path | None,
    external: tuple[Path, ...],
    only: tuple[str, ...],
    *,
    download: bool,
    overwrite: bool,
) -> None:
    from ernie_gen_rec.ablation.study import run_studies

    folders = {corpus: folder for corpus, folder in given.items() if folder}
    if download and folders:
        raise InputError(f"--download fills the default folders, so it takes no --{min(folders)}")
    if not folders:
        for corpus in given:
            folder = checkout / "data" / corpus
            if download:
                fetch_corpus(corpus, folder)
            if list_visible(folder):
                folders[corpus] = folder
    out = out or checkout / "runs" / f"{design.report}-{design.recipe if folders else 'demo'}"
    run_studies(design, folders, out, external=external, only=only, overwrite=overwrite)


if __name__ == "__main__":
    program.run()
