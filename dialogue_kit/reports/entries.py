"""What a run's folder says of itself and of its evaluations. No model is loaded."""

import json
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json, read_lines
from dialogue_kit.reports.evaluations import Evaluation, read_evaluations, weights_hash
from dialogue_kit.runs import Run
from dialogue_kit.settings import MAX_RECIPE_BYTES, flatten
from dialogue_kit.yaml_files import yaml_errors, yaml_text

# Copying a run may write its weights a little after its scores.
_COPY_SECONDS = 60


@dataclass(frozen=True)
class Training:
    """Each part is empty where the run lacks its file."""

    manifest: dict[str, Any]
    settings: dict[str, Any]
    summary: dict[str, Any]
    log: list[dict[str, Any]]

    @classmethod
    def read(cls, folder: Path) -> "Training":
        run = Run(folder)
        if not (run.manifest.is_file() or run.recipe.is_file()):
            raise InputError(f"{folder}: not a run: it has no {run.manifest.name}")
        manifest, settings = _object(run.manifest), None
        if manifest:
            run.read_manifest(manifest.get("package", ""))
        if run.recipe.is_file():
            with yaml_errors(run.recipe):
                settings = yaml.safe_load(yaml_text(run.recipe, MAX_RECIPE_BYTES))
        flat = flatten(settings) if isinstance(settings, dict) else {}
        return cls(manifest, flat, _object(run.summary), _log(run.log))

    def files(self, role: str) -> list[dict[str, str]]:
        return self.manifest.get("data", {}).get(role, [])


@dataclass(frozen=True)
class Entry:
    """One evaluation of one run. A run from before there were records has only scores."""

    name: str
    training: Training
    scores: dict[str, Any]
    record: Evaluation | None = None

    @property
    def protocol(self) -> str:
        signed = re.match(r"protocol:(\w+)", str(self.scores.get("signature")))
        return signed[1] if signed else "not recorded"


def read_entries(folder: Path, name: str) -> tuple[list[Entry], list[str]]:
    """A run's current evaluations, and notes on what is missing or left out."""
    training, run = Training.read(folder), Run(folder)
    records, weights = read_evaluations(folder), weights_hash(run)
    current = [record for record in records if record.weights == weights]
    entries = [
        Entry(_label(name, record, training), training, record.scores, record) for record in current
    ]
    entries.sort(key=lambda entry: len(entry.name))
    stale = len(current) < len(records)
    program = {"pk_chat": "pk-chat"}.get(training.manifest.get("package", ""), "ernie-gen-rec")
    command = f"{program} evaluate {shlex.quote(str(folder))} TEST_FILE"
    notes = []

    saved = folder / "scores.json"
    scores = _object(saved)
    if "f1" in scores and all(record.scores.get("f1") != scores["f1"] for record in records):
        trained = run.weights.stat().st_mtime if run.weights.exists() else 0
        if stale or trained > saved.stat().st_mtime + _COPY_SECONDS:
            stale = True
        else:
            entries.append(Entry(name, training, scores))
            notes.append(
                f"{name}: scores.json does not say which test file or weights it is of."
                f" For a full record and paired tests, run: {command}"
            )
    if stale:
        notes.append(f"{name}: scores of weights that it no longer has are left out.")
    if not entries:
        notes.append(f"{name} has no evaluation to show. Run: {command}")
    return entries, notes


def _label(name: str, record: Evaluation, training: Training) -> str:
    if record.given_replies and not record.is_own:
        return f"{record.given_replies.name} (outside replies, scored in {name})"
    # A run's decoding settings can have been changed since.
    changes = [
        f"{key}={json.dumps(value) if not isinstance(value, str) else value}"
        for key, value in record.settings.items()
        if (
            training.settings[key] != value if key in training.settings else key in record.overrides
        )
    ]
    return f"{name} ({' '.join(changes)})" if changes else name


def _object(path: Path) -> dict[str, Any]:
    values = read_json(path) if path.is_file() else {}
    if not isinstance(values, dict):
        raise InputError(f"{path}: damaged: it is not a JSON object")
    return values


def _log(path: Path) -> list[dict[str, Any]]:
    entries = []
    for number, line in read_lines(path) if path.is_file() else ():
        try:
            entries += [json.loads(line)] if line.strip() else []
        except ValueError:
            raise InputError(f"{path}:{number}: damaged: not JSON") from None
    return entries
