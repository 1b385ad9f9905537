"""The record of one evaluation, which a run keeps in evaluations/NAME.json."""

import hashlib
import json
import re
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from dialogue_kit.console import say
from dialogue_kit.corpora import describe
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json, sha256, write_text
from dialogue_kit.metrics.bootstrap import dialogue_counts
from dialogue_kit.prediction import Responder
from dialogue_kit.records import Sample
from dialogue_kit.runs import Run
from dialogue_kit.settings import Settings, flatten, load_settings
from dialogue_kit.synthetic import write_contest, write_corpus
from dialogue_kit.text import unsegment

FORMAT_VERSION = 1
FOLDER = "evaluations"

EXAMPLES = 12
_CHECKED_REPLIES = 16
_CONTEXT_TURNS = 2
_REPLY_SETTINGS = ("seed", "decoding.", "planning.enabled", "planning.patience")


class ScoredFile(BaseModel):
    name: str
    sha256: str
    format: str
    dialogues: int
    samples: int


class GivenReplies(BaseModel):
    """Replies from a file: how many of them were decoded again, and how many came out the same."""

    name: str
    checked: int
    matched: int


class Example(BaseModel):
    # The last turns, each as its speaker and its text.
    context: list[tuple[str, str]]
    reference: str
    reply: str


class Evaluation(BaseModel):
    format_version: Literal[1] = 1
    weights: str
    test: ScoredFile
    # Whether the test file or the run's training data is the demos' corpus.
    synthetic: bool
    training_dialogues: int | None
    protocol: str
    # The settings that decided the replies, and those of them that were not the recipe's.
    settings: dict[str, Any]
    overrides: dict[str, Any]
    given_replies: GivenReplies | None
    scores: dict[str, Any]
    examples: list[Example]
    # For each measure, a row for each dialogue.
    counts: dict[str, list[list[int | float]]]

    @property
    def is_own(self) -> bool:
        """Whether the replies are, as far as is known, the run's under `settings`."""
        given = self.given_replies
        return given is None or given.matched == given.checked


def weights_hash(run: Run) -> str:
    """Of the model and any side models, such as a planner. A baseline has only its manifest."""
    if not run.weights.is_file():
        return sha256(run.manifest) if run.manifest.is_file() else ""
    sides = sorted(
        path for path in run.folder.glob("*/*.safetensors") if path.name != run.state.name
    )
    return "+".join(map(sha256, [run.weights, *sides]))


def read_evaluation(path: Path) -> Evaluation:
    values = read_json(path)
    if isinstance(values, dict) and values.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(
            f"{path}: evaluation format {values['format_version']} is not known to this release,"
            f" which reads format {FORMAT_VERSION}; upgrade the package"
        )
    try:
        return Evaluation.model_validate(values)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"])) or "its top"
        raise InputError(f"{path}: damaged at {place}; delete it, and evaluate again") from None


def read_evaluations(folder: Path) -> list[Evaluation]:
    """All of a run's records, those of replaced weights too."""
    return [read_evaluation(path) for path in sorted((folder / FOLDER).glob("[!.]*.json"))]


class Recorder:
    """Make it before loading the run: training may replace the weights during an evaluation."""

    def __init__(self, folder: Path, *, training_dialogues: int | None = None) -> None:
        self.run, self.training_dialogues = Run(folder), training_dialogues
        self.weights = weights_hash(self.run)

    def keep(
        self,
        responder: Responder,
        recipe: Settings | None,
        path: Path,
        *,
        replies: Sequence[str],
        samples: Sequence[Sample],
        protocol: str,
        scores: dict[str, Any],
        replies_file: Path | None = None,
    ) -> None:
        """Record the scores of `replies` to the samples of `path`, if the folder allows."""
        test = ScoredFile(name=path.name, sha256=sha256(path), **describe(path))
        settings = _reply_settings(recipe)
        saved = _reply_settings(recipe and load_settings(type(recipe), self.run.recipe))
        data = read_json(self.run.manifest)["data"]
        hashes = {test.sha256, *(file["sha256"] for files in data.values() for file in files)}
        counts = dialogue_counts(replies, samples, protocol)
        given = _verify_replies(responder, replies_file, replies, samples) if replies_file else None
        record = Evaluation(
            weights=self.weights,
            test=test,
            synthetic=bool(hashes & _synthetic_hashes()),
            training_dialogues=self.training_dialogues,
            protocol=protocol,
            settings=settings,
            overrides={key: value for key, value in settings.items() if saved[key] != value},
            given_replies=given,
            scores=scores,
            examples=[
                _example(samples[at], replies[at]) for at in _spaced_indexes(len(samples), EXAMPLES)
            ],
            counts={measure: each.tolist() for measure, each in counts.items()},
        )
        if not record.is_own:
            say(
                f"{replies_file} is not what this run writes under these settings, so its scores"
                " are recorded as those of outside replies"
            )
        # Outside replies are known by their text, and never take the place of the run's own.
        target = self._path(path, protocol, settings if record.is_own else list(replies))
        try:
            write_text(target, record.model_dump_json() + "\n")
        except OSError as error:
            say(f"{self.run.folder}: {error.strerror}, so this evaluation is not recorded")

    def find(self, recipe: Settings | None, path: Path, protocol: str) -> Evaluation | None:
        """The record of these weights on `path`, under these settings."""
        target = self._path(path, protocol, _reply_settings(recipe))
        record = read_evaluation(target) if target.exists() else None
        return record if record and record.weights == self.weights else None

    def _path(self, test: Path, protocol: str, origin: object) -> Path:
        key = json.dumps([sha256(test), protocol, origin], sort_keys=True)
        stem = re.sub(r"\W", "_", test.stem)[:40]
        digest = hashlib.sha256(key.encode()).hexdigest()[:10]
        return self.run.folder / FOLDER / f"{stem}-{digest}.json"


def _reply_settings(recipe: Settings | None) -> dict[str, Any]:
    # Validating again spells a default of 1 as a recipe's file would give it, 1.0.
    settings = flatten(recipe.model_validate(recipe.model_dump()).model_dump()) if recipe else {}
    return {key: value for key, value in settings.items() if key.startswith(_REPLY_SETTINGS)}


def _spaced_indexes(total: int, most: int) -> list[int]:
    """Indexes that depend only on the file, so that runs keep replies to the same samples."""
    count = min(total, most)
    return [(2 * part + 1) * total // (2 * count) for part in range(count)]


def _verify_replies(
    responder: Responder, file: Path, replies: Sequence[str], samples: Sequence[Sample]
) -> GivenReplies:
    chosen = _spaced_indexes(len(samples), _CHECKED_REPLIES)
    fresh = responder.replies(samples[at] for at in chosen)
    matched = sum(
        "".join(reply.split()) == "".join(replies[at].split())
        for at, reply in zip(chosen, fresh, strict=True)
    )
    return GivenReplies(name=file.name, checked=len(chosen), matched=matched)


def _example(sample: Sample, reply: str) -> Example:
    return Example(
        context=[
            ("bot" if turn.is_bot else "user", unsegment(turn.text))
            for turn in sample.history[-_CONTEXT_TURNS:]
        ],
        reference=unsegment(sample.reference.text) if sample.reference else "",
        reply=unsegment(reply),
    )


@cache
def _synthetic_hashes() -> set[str]:
    """Of the demos' dev and test files, which are the same whatever the size of train."""
    with tempfile.TemporaryDirectory() as folder:
        for corpus in ("durecdial", "duconv", "geoscience"):
            write_corpus(corpus, Path(folder, corpus), dialogues=1)
        write_contest(Path(folder), dialogues=1)
        return {sha256(path) for path in Path(folder).glob("*/*") if "train" not in path.name}
