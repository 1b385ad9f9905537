"""What the scripts in run_scripts/ share, once they have installed the project."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dialogue_kit import runtime
from dialogue_kit.console import say
from dialogue_kit.corpus_files import CorpusFiles, find_corpus, list_visible
from dialogue_kit.errors import InputError
from dialogue_kit.files import write_json
from dialogue_kit.prediction import read_samples


def fetch_corpus(release: str, folder: Path) -> None:
    """A script's --overwrite never reaches the data."""
    from dialogue_kit.downloads import releases

    try:
        releases.download(releases.find_release(release), folder)
    except InputError as error:
        command = shlex.join(["dialogue-kit", "download", release, "--to", str(folder)])
        raise InputError(
            f"{error}\nAny option named above is not this script's, but that of: {command}"
            " (to use files that are there already, leave out --download)"
        ) from None


def check_recipe(recipe: str | None) -> None:
    if recipe and not re.fullmatch("[a-z0-9_]+", recipe) and not Path(recipe).is_file():
        raise InputError(f"--recipe: no such file: {recipe}")


def check_files(option: str, paths: Sequence[Path]) -> None:
    for path in paths:
        if not path.is_file():
            raise InputError(f"{option}: no such file: {path}")


def default_recipe(on_cpu: str, gpu_hint: str = "") -> str:
    """By the device that Paddle has, whichever build is installed."""
    runtime.start()
    if not runtime.on_gpu():
        say(f"Paddle has no GPU here, so the recipe is {on_cpu}.")
        return on_cpu
    say(f"Paddle has a GPU, so the recipe is paper. {gpu_hint}".strip())
    return "paper"


@dataclass(frozen=True)
class TrainingScript:
    """A train_*.sh: one corpus, and the commands of the model that learns it."""

    checkout: Path
    # Names the script, and its default folders in data/ and runs/.
    name: str
    # What --download fetches.
    release: str
    # The only prefix that the corpus's files may have, or None for any.
    prefix: str | None
    train: Callable[..., None]
    predict: Callable[..., None]
    evaluate: Callable[..., dict[str, Any]]
    demo: Callable[..., None]
    # Said when a GPU makes `paper` the default.
    gpu_hint: str = ""

    def run(
        self,
        data: Path | None,
        recipe: str | None,
        out: Path | None,
        *,
        download: bool,
        mix: Sequence[Path] = (),
        **sources: Any,
    ) -> None:
        """`sources` are the model's own further data, as options of its `train` command."""
        check_recipe(recipe)
        if missing := [path for path in mix if not path.exists()]:
            raise InputError(f"--mix: no such file or folder: {missing[0]}")
        folder = data or self.checkout / "data" / self.name
        if download:
            fetch_corpus(self.release, folder)
        # Anything in the default folder means that the user wants it: half a corpus is an error.
        if not (data or list_visible(folder)):
            options = {"recipe": recipe not in (None, "demo"), "mix": mix, **sources}
            if given := [f"--{option}" for option, value in options.items() if value]:
                raise InputError(
                    f"options such as {given[0]} need a corpus: give --data DIR, or put one in"
                    f" {folder}"
                )
            self._demonstrate(folder, out)
            return
        files = find_corpus(folder, self.prefix)
        for path in mix:
            files = files.mix(path)
        recipe = recipe or default_recipe("cpu", self.gpu_hint)
        out = out or self.checkout / "runs" / f"{self.name}-{Path(recipe).stem}"
        say(f"Training recipe {recipe} on {folder} into {out}")
        self.train(recipe=recipe, train=files.train, dev=files.dev, out=out, **sources)
        self._test(files, out)

    def _demonstrate(self, folder: Path, out: Path | None) -> None:
        say(f"No --data, and no corpus in {folder}: running the demo on synthetic data.")
        self.demo(out=out or self.checkout / "runs" / f"{self.name}-demo")
        script = f"{shlex.quote(str(self.checkout))}/run_scripts/train_{self.name}.sh"
        say(
            "That was synthetic data. For the real corpus, with train.txt, dev.txt and test.txt in"
            f" DIR:\n  bash {script} --data DIR\n"
            "Or fetch it from its makers with --download."
        )

    def _test(self, files: CorpusFiles, run: Path) -> None:
        if files.test:
            replies = self._answer(run, files.test, "test")
            if all(sample.reference is not None for sample in read_samples(files.test)):
                self._score(run, files.test, replies)
                return
            say(f"{files.test} lacks reference replies, so the dev file is scored instead.")
        else:
            say(f"{files.dev[0].parent} has no test file, so the dev file is scored instead.")
        say("Dev also chose the checkpoint, so its scores are optimistic.")
        self._score(run, files.dev[0], self._answer(run, files.dev[0], "dev"))

    def _answer(self, run: Path, file: Path, split: str) -> Path:
        replies = run / f"{split}_replies.txt"
        self.predict(run, file, out=replies, show=5, overwrite=True)
        say(f"The replies to {file} are in {replies}")
        return replies

    def _score(self, run: Path, file: Path, replies: Path) -> None:
        write_json(run / "scores.json", self.evaluate(run, file, replies=replies, as_json=True))
        say(f"Those scores, on {file}, are saved in {run / 'scores.json'}")
