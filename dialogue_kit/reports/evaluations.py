"""The record of one evaluation, as a run keeps it in evaluations/NAME.json."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json, sha256
from dialogue_kit.runs import Run

FORMAT_VERSION = 1
FOLDER = "evaluations"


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
