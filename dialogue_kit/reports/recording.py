"""The record of one evaluation, which a run keeps in evaluations/NAME.json, beside its replies."""

import hashlib
import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, Protocol, runtime_checkable

from pydantic import BaseModel, ValidationError

from dialogue_kit import __version__
from dialogue_kit.console import say
from dialogue_kit.corpora import describe
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json, sha256, write_text
from dialogue_kit.metrics import evaluate_replies
from dialogue_kit.metrics.counts import dialogue_counts, goal_type_counts
from dialogue_kit.metrics.files import read_replies
from dialogue_kit.outputs import read_receipt
from dialogue_kit.prediction import Responder, read_test
from dialogue_kit.progress import progress
from dialogue_kit.records import Goal, Sample
from dialogue_kit.runs import Run
from dialogue_kit.settings import Settings, flatten, load_settings
from dialogue_kit.synthetic import write_contest, write_corpus
from dialogue_kit.text import unsegment, without_spaces

# Format 1 has counts only for F1 and BLEU.
FORMAT_VERSION = 2
FOLDER = "evaluations"

EXAMPLES = 12
_CONTEXT_TURNS = 2
_REPLY_SETTINGS = ("seed", "decoding.", "planning.enabled", "planning.patience")
# Scores that measure the model itself, whatever replies are scored.
_MODEL_SCORES = ("perplexity", "goal_")
_ROLES = {"train": "training", "external": "training", "dev": "dev"}


@runtime_checkable
class Planner(Protocol):
    def goals(self, samples: Iterable[Sample]) -> Iterator[Goal | None]: ...


class ScoredFile(BaseModel):
    name: str
    sha256: str
    format: str
    dialogues: int
    samples: int


class GivenReplies(BaseModel):
    """Replies from a file: how many were checked against the run's, and how many were the same."""

    name: str
    checked: int
    matched: int


class Example(BaseModel):
    # The last turns, each as its speaker and its text.
    context: list[tuple[str, str]]
    reference: str
    reply: str


class Evaluation(BaseModel):
    format_version: Literal[1, 2] = 2
    # Empty for outside replies that no run has scored.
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
    goal_type_counts: dict[str, list[list[int]]] = {}

    @property
    def is_complete(self) -> bool:
        return self.format_version == FORMAT_VERSION

    @property
    def is_own(self) -> bool:
        """Whether the replies are, as far as is known, the run's under `settings`."""
        given = self.given_replies
        return bool(self.weights) and (given is None or given.matched == given.checked)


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
    if isinstance(values, dict) and values.get("format_version", 1) not in (1, FORMAT_VERSION):
        raise InputError(
            f"{path}: evaluation format {values['format_version']} is not known to this release,"
            f" which reads up to format {FORMAT_VERSION}; upgrade the package"
        )
    try:
        return Evaluation.model_validate(values)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"])) or "its top"
        raise InputError(f"{path}: damaged at {place}; delete it, and evaluate again") from None


def read_evaluations(folder: Path) -> list[Evaluation]:
    """All of a run's records, those of replaced weights too."""
    return [read_evaluation(path) for path in sorted((folder / FOLDER).glob("[!.]*.json"))]


def reply_scores(scores: Mapping[str, Any]) -> dict[str, Any]:
    """Only the scores that follow from the replies."""
    return {name: value for name, value in scores.items() if not name.startswith(_MODEL_SCORES)}


def find_cautions(data: Mapping[str, Any], test: ScoredFile, *, finished: bool) -> list[str]:
    """What makes a run's scores misleading. data: its manifest's files, by role."""
    roles = [
        name
        for role, name in _ROLES.items()
        if any(file["sha256"] == test.sha256 for file in data.get(role, ()))
    ]
    cautions = [f"tested on its {role} file" for role in dict.fromkeys(roles)]
    return cautions if finished else [*cautions, "unfinished"]


def evaluate_outside(files: Sequence[Path], path: Path, protocol: str) -> list[Evaluation]:
    """A record for each file of replies to the samples of `path`, made with no run."""
    samples, test = read_test(path), describe_test(path)
    records = []
    for file, replies in [(file, read_replies(file, samples, path)) for file in files]:
        given = GivenReplies(name=file.name, checked=0, matched=0)
        scores = evaluate_replies(replies, samples, protocol)
        records.append(_record(test, replies, samples, protocol, scores, given))
    return records


def describe_test(path: Path) -> ScoredFile:
    return ScoredFile(name=path.name, sha256=sha256(path), **describe(path))


class Recorder:
    """Make it before loading the run: training may replace the weights during an evaluation."""

    def __init__(self, folder: Path, *, training_dialogues: int | None = None) -> None:
        self.run, self.training_dialogues = Run(folder), training_dialogues
        self.weights = weights_hash(self.run)

    def origin(self, recipe: Settings | None, path: Path) -> str:
        """A hash of all that the run's replies to `path` depend on."""
        settings = recipe and recipe.model_dump(mode="json")
        return _digest([__version__, self.weights, settings, sha256(path)])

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
    ) -> dict[str, Any]:
        """Record `replies` to the samples of `path`, and return the scores that are theirs."""
        test, given = describe_test(path), None
        if replies_file:
            is_known = read_receipt(replies_file).get("origin") == self.origin(recipe, path)
            matched = len(replies) if is_known else _count_own(responder, replies, samples)
            checked = min(matched + 1, len(replies))
            given = GivenReplies(name=replies_file.name, checked=checked, matched=matched)
        if given and given.matched < given.checked:
            say(
                f"Reply {given.checked:,} of {replies_file} is not what this run writes under these"
                " settings, so these are outside replies, with no perplexity or goal accuracy"
            )
            record = _record(test, replies, samples, protocol, reply_scores(scores), given)
            # They are known by their text, and never take the place of the run's own.
            target = self._path(path, protocol, list(replies))
        else:
            goals = responder.goals(samples) if isinstance(responder, Planner) else None
            record = _record(test, replies, samples, protocol, scores, given, goals)
            self._add_run(record, recipe)
            target = self._path(path, protocol, record.settings)
        record.weights = self.weights
        self._save(record, replies, target)
        return record.scores

    def _add_run(self, record: Evaluation, recipe: Settings | None) -> None:
        record.training_dialogues = self.training_dialogues
        record.settings = settings = _reply_settings(recipe)
        saved = _reply_settings(recipe and load_settings(type(recipe), self.run.recipe))
        record.overrides = {key: value for key, value in settings.items() if saved[key] != value}
        data = read_json(self.run.manifest)["data"]
        hashes = {file["sha256"] for files in data.values() for file in files}
        record.synthetic |= bool(hashes & _synthetic_hashes())
        # A baseline without a recipe has no training to finish.
        finished = recipe is None or self.run.summary.exists()
        for caution in find_cautions(data, record.test, finished=finished):
            say(f"Do not report these scores as a result: {self.run.folder} is {caution}")

    def _save(self, record: Evaluation, replies: Sequence[str], target: Path) -> None:
        kept = target.with_suffix(".txt")
        try:
            write_text(kept, "".join(f"{reply}\n" for reply in replies))
            write_text(target, record.model_dump_json() + "\n")
        except OSError as error:
            say(f"{self.run.folder}: {error.strerror}, so this evaluation is not recorded")
        else:
            say(f"The replies are kept in {kept}")

    def find(self, recipe: Settings | None, path: Path, protocol: str) -> Evaluation | None:
        """The record of these weights on `path`, under these settings."""
        target = self._path(path, protocol, _reply_settings(recipe))
        record = read_evaluation(target) if target.exists() else None
        return record if record and record.weights == self.weights else None

    def _path(self, test: Path, protocol: str, origin: object) -> Path:
        stem = re.sub(r"\W", "_", test.stem)[:40]
        digest = _digest([sha256(test), protocol, origin])[:10]
        return self.run.folder / FOLDER / f"{stem}-{digest}.json"


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _record(
    test: ScoredFile,
    replies: Sequence[str],
    samples: Sequence[Sample],
    protocol: str,
    scores: dict[str, Any],
    given: GivenReplies | None,
    goals: Iterable[Goal | None] | None = None,
) -> Evaluation:
    """A record that says nothing of any run yet."""
    counts = dialogue_counts(replies, samples, protocol, goals)
    by_type = goal_type_counts(replies, samples, protocol)
    shown = _spaced_indexes(len(samples), EXAMPLES)
    return Evaluation(
        weights="",
        test=test,
        synthetic=test.sha256 in _synthetic_hashes(),
        training_dialogues=None,
        protocol=protocol,
        settings={},
        overrides={},
        given_replies=given,
        scores=scores,
        examples=[_example(samples[at], replies[at]) for at in shown],
        counts={measure: each.tolist() for measure, each in counts.items()},
        goal_type_counts={name: each.tolist() for name, each in by_type.items()},
    )


def _reply_settings(recipe: Settings | None) -> dict[str, Any]:
    # Validating again spells a default of 1 as a recipe's file would give it, 1.0.
    settings = flatten(recipe.model_validate(recipe.model_dump()).model_dump()) if recipe else {}
    return {key: value for key, value in settings.items() if key.startswith(_REPLY_SETTINGS)}


def _spaced_indexes(total: int, most: int) -> list[int]:
    """Indexes that depend only on the file, so that runs keep replies to the same samples."""
    count = min(total, most)
    return [(2 * part + 1) * total // (2 * count) for part in range(count)]


def _count_own(responder: Responder, replies: Sequence[str], samples: Sequence[Sample]) -> int:
    """How many of the replies are the responder's own, before the first that is not."""
    with progress("replies checked", len(replies)) as update:
        for at, (own, reply) in enumerate(zip(responder.replies(samples), replies, strict=True)):
            if without_spaces(own) != without_spaces(reply):
                return at
            update(at + 1)
    return len(replies)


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
