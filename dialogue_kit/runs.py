"""A run: the folder that holds a trained model and all that is needed to use or resume it."""

import fcntl
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import yaml

from dialogue_kit import __version__
from dialogue_kit.console import say
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json, sha256, write_json, write_text
from dialogue_kit.recipes import Recipe
from dialogue_kit.settings import flatten, load_settings

# Format 1 differs only in the names of its tensors, which `checkpoints` translates.
FORMAT_VERSION = 2
_REPLACED = "replaced-run"
HOW_TO_RESUME = "the same command resumes, without --overwrite"

# What belongs to a run's weights, and so goes when they do, beside the files that `Run` names.
_PRODUCTS = (
    *("planner", "tagger", "judge", "evaluations", "selfplay"),
    *("scores.json", "test_replies.txt", "dev_replies.txt"),
)

R = TypeVar("R", bound=Recipe)


def fingerprint(files: Mapping[str, Sequence[Path]]) -> dict[str, list[dict[str, str]]]:
    """The name and hash of each data file, by its role."""
    return {
        role: [{"name": path.name, "sha256": sha256(path)} for path in paths]
        for role, paths in files.items()
    }


def _hashes(files: Iterable[Mapping[str, str]]) -> list[str]:
    return [file["sha256"] for file in files]


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = folder / "run.json"
        self.recipe = folder / "recipe.yaml"
        self.vocabulary = folder / "vocabulary.json"
        self.labels = folder / "labels.json"
        self.architecture = folder / "architecture.json"
        self.weights = folder / "model.safetensors"
        self.state = folder / "state.safetensors"
        self.log = folder / "log.jsonl"
        self.visualdl = folder / "visualdl"
        # Written last, once training has reached the end of its budget.
        self.summary = folder / "summary.json"
        self._lock = folder / ".training-lock"

    @property
    def begun(self) -> bool:
        """Whether there is any training to lose."""
        return self.manifest.exists() and any(
            path.exists() for path in (self.state, self.weights, self.summary)
        )

    def owns(self, path: Path) -> bool:
        """Whether `path` is one of the files that make up the run."""
        return self.manifest.exists() and (
            path in vars(self).values() or path.suffix == self.weights.suffix
        )

    def read_manifest(self, package: str) -> dict[str, Any]:
        if not self.manifest.is_file():
            raise InputError(f"{self.folder}: not a run: it has no {self.manifest.name}")
        manifest = read_json(self.manifest)
        if manifest.get("format_version") not in range(1, FORMAT_VERSION + 1):
            raise InputError(
                f"{self.manifest}: run format {manifest.get('format_version')} is not known to"
                f" this release, which reads up to format {FORMAT_VERSION}; upgrade the package"
            )
        if manifest["package"] != package:
            raise InputError(f"{self.folder}: a run of {manifest['package']}, not of {package}")
        return manifest

    def trained_recipe(
        self, package: str, kind: type[R], overrides: Sequence[str], model: str | None = None
    ) -> R:
        """The recipe of a run that has weights. Overrides may change only how it is used.

        model: the name of the user's own model class, if the run has one.
        """
        if (recorded := self.read_manifest(package).get("model")) != model:
            raise InputError(
                f"{self.folder} holds a model of the class {recorded}: open it from Python, with"
                f" Responder.load(RUN, model={recorded})"
                if recorded
                else f"{self.folder} holds the package's own model, and not a {model}"
            )
        recipe = self._read_recipe(kind, overrides)
        if fixed := [item for item in overrides if not item.startswith(kind.at_prediction)]:
            raise InputError(
                f"{fixed[0]}: only decoding settings, the seed and the use of a planner can"
                " change after training"
            )
        recipe.refuse_unused(overrides)
        self.check_weights()
        if not self.weights.exists():
            raise InputError(
                f"{self.folder}: has no weights yet; run its training command again to resume"
            )
        return recipe

    def recipe_file(self, package: str) -> str:
        self.read_manifest(package)
        return str(self.recipe)

    def check_weights(self) -> None:
        if self.summary.exists() and not self.weights.exists():
            raise InputError(
                f"{self.weights} is missing from a finished run: put it back, or train the run"
                " again with --overwrite"
            )

    def check_start(
        self, new: "Run", package: str, recipe: Recipe, model: str | None = None
    ) -> None:
        """Refuse to be fine-tuned into `new` by a recipe that does not fit."""
        if self.folder.resolve().is_relative_to(new.folder.resolve()):
            raise InputError(f"{self.folder} would be changed; give --from another --out")
        old = self.trained_recipe(package, type(recipe), (), model)
        for name, value in old.model.model_dump(exclude={"dropout", "attention_dropout"}).items():
            if getattr(recipe.model, name) != value:
                raise InputError(f"{self.folder} has model.{name}={value}, which cannot change")

    def check_folder(self) -> None:
        """To be trained in, it must be new, empty or a run."""
        is_filled = self.folder.is_dir() and any(self.folder.iterdir())
        if is_filled and not (self._lock.exists() or self.manifest.exists()):
            raise InputError(f"{self.folder}: holds files and is not a run; choose another --out")

    def check_resumable(
        self, package: str, recipe: Recipe, model: str | None = None
    ) -> dict[str, tuple[Any, Any]]:
        """Refuse another model or other settings. Returns what may change and does: old, new."""
        self.check_weights()
        if (recorded := self.read_manifest(package).get("model")) != model:
            self._refuse([f"its model is {recorded or 'the standard one'}"])
        old, new = (flatten(one.model_dump()) for one in (self._read_recipe(type(recipe)), recipe))
        changes = {name: (old[name], value) for name, value in new.items() if old[name] != value}
        if fixed := [name for name in changes if not name.startswith(recipe.at_resuming)]:
            self._refuse([f"{name} was {old[name]}, not {new[name]}" for name in fixed])
        return changes

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder against other training commands."""
        self.folder.mkdir(parents=True, exist_ok=True)
        self.check_folder()
        with self._lock.open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"{self.folder}: another command is training this run") from None
            yield

    def reopen(
        self, package: str, recipe: Recipe, data: Mapping[str, Any], model: str | None
    ) -> None:
        """Take up changeable settings. Refuse any other change of model, settings or data."""
        changes = self.check_resumable(package, recipe, model)
        manifest = self.read_manifest(package)
        recorded = manifest["data"]
        differences = [
            f"its {role} data differs"
            for role in dict.fromkeys([*data, *recorded])
            if _hashes(data.get(role, ())) != _hashes(recorded.get(role, ()))
        ]
        if differences:
            self._refuse(differences)
        if not self.summary.exists():
            write_json(self.manifest, manifest | {"format_version": FORMAT_VERSION})
        for name, (old, new) in changes.items():
            say(f"{name} was {old}, and is now {new}")
        if changes:
            self._write_recipe(recipe)

    def clear(self) -> None:
        """Remove what belongs to the run, and leave any other file in the folder alone."""
        for path in reversed(self._contents()):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()

    def set_aside(self) -> None:
        """Make room for a new run. One with weights stays whole until `discard_replaced`."""
        kept = Run(self.folder / _REPLACED)
        if self.summary.exists() and kept.manifest.exists():
            self.discard_replaced()
        # A kill may have stopped an earlier move half-way.
        if not kept.manifest.exists() and (self.weights.exists() or kept.weights.exists()):
            kept.folder.mkdir(exist_ok=True)
            for path in self._contents():
                path.replace(kept.folder / path.name)
            say(f"the earlier run is in {kept.folder} until this one is trained")
        self.clear()

    def discard_replaced(self) -> None:
        if (kept := Run(self.folder / _REPLACED)).manifest.exists():
            kept.clear()
            with suppress(OSError):
                kept.folder.rmdir()

    def begin(self, package: str, recipe: Recipe, details: Mapping[str, Any]) -> None:
        self._write_recipe(recipe)
        manifest = {"format_version": FORMAT_VERSION, "package": package, "release": __version__}
        write_json(self.manifest, manifest | {key: one for key, one in details.items() if one})

    def _contents(self) -> list[Path]:
        """The weights first and the manifest last."""
        named = [self.weights, self.summary, self.state, self.log, self.visualdl, self.recipe]
        named += [self.vocabulary, self.labels, self.architecture]
        paths = (*named, *(self.folder / name for name in _PRODUCTS), self.manifest)
        return [path for path in paths if path.exists()]

    def _read_recipe(self, kind: type[R], overrides: Sequence[str] = ()) -> R:
        """A run's recipe has every setting, and ends with `decoding`."""
        stored = load_settings(kind, self.recipe)
        is_whole = stored.decoding.model_fields_set == set(type(stored.decoding).model_fields)
        if not (is_whole and self.recipe.read_bytes().endswith(b"\n")):
            raise InputError(f"{self.recipe}: damaged: it ends before its last decoding setting")
        return load_settings(kind, self.recipe, overrides) if overrides else stored

    def _refuse(self, differences: Sequence[str]) -> None:
        raise InputError(
            f"{self.folder} holds another run ({'; '.join(differences[:3])})."
            f" To resume it, give its own files and --recipe {self.recipe}. Otherwise choose"
            " another --out, with --from to start from its weights, or pass --overwrite"
        )

    def _write_recipe(self, recipe: Recipe) -> None:
        settings = recipe.model_dump()
        settings["decoding"] = settings.pop("decoding")
        write_text(self.recipe, yaml.safe_dump(settings, sort_keys=False, allow_unicode=True))
