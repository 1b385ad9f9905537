"""Checks of a command's paths and settings, which take a moment, before the work that does not.

The library makes the same ones, but only after Paddle, a model or another file has loaded.
"""

from collections.abc import Sequence
from pathlib import Path

from dialogue_kit.corpora import read_dialogues
from dialogue_kit.files import check_readable, check_writable
from dialogue_kit.outputs import Output
from dialogue_kit.recipes import SCRATCH, Recipe
from dialogue_kit.runs import Run


def check_corpora(*paths: Path) -> None:
    """As far as each one's first dialogue. A pipe is left unread."""
    check_readable(*paths)
    for path in paths:
        if path.is_file():
            next(read_dialogues(path))


def check_prediction(corpus: Path, out: Path, *, overwrite: bool) -> None:
    check_corpora(corpus)
    check_writable(out.parent)
    Output(out, "file of replies", [corpus], overwrite=overwrite)


def check_training(
    package: str,
    recipe: Recipe,
    corpora: Sequence[Path],
    out: Path,
    *,
    overwrite: bool,
    start_from: Path | None = None,
) -> None:
    run = Run(out)
    check_corpora(*corpora)
    check_writable(out)
    run.check_folder()
    if start_from:
        Run(start_from).check_start(run, package, recipe)
    if run.begun and not overwrite:
        run.check_resumable(package, recipe)
    elif not start_from and recipe.model.backbone != SCRATCH:
        from dialogue_kit.hub import find_local

        # This refuses a path that is no folder, and asks no server.
        find_local(recipe.model.backbone, "config.json")
