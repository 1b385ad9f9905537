"""The rows of a comparison: quoted from papers.yaml, or measured and read from a run's folder.

No model is loaded. Only what a run recorded counts: whatever is unknown is a departure from the
paper's setup.
"""

import json
import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePath
from statistics import stdev
from typing import Any, Literal

import numpy as np
import yaml

from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json, read_lines
from dialogue_kit.metrics.bootstrap import Statistic, interval, mean_over_runs
from dialogue_kit.metrics.counts import statistic
from dialogue_kit.recipes import SCRATCH
from dialogue_kit.reports.recording import (
    Evaluation,
    find_cautions,
    read_evaluations,
    reply_scores,
    weights_hash,
)
from dialogue_kit.runs import Run
from dialogue_kit.settings import MAX_RECIPE_BYTES, flatten
from dialogue_kit.yaml_files import yaml_errors, yaml_text

Standing = Literal[
    "quoted", "synthetic demo", "outside replies", "not a reproduction", "paper's setup"
]

# Copying a run may write its weights a little after its scores.
_COPY_SECONDS = 60

# Lin et al.'s Table 1: dialogues in train, dev and test.
PAPER_SPLITS = {"duconv": (17_858, 2_000, 2_000), "durecdial": (6_018, 600, 946)}
_ERNIE = ("PaddlePaddle/ernie-1.0-base-zh", "ernie-1.0-base-zh", "ernie-1.0")
# Lin et al.'s section 4.4, but for what its own tables vary.
_PAPER_SETTINGS = {
    "model.layers": None,
    "model.pointer": "none",
    "model.structure_embeddings": False,
    "model.recency": 0,
    "input.layout": "turn",
    "input.bucket_capacity": 360,
    "training.epochs": 10,
    "training.minutes": None,
    "training.steps": None,
    "training.batch_size": 8,
    "training.optimizer": "adamw",
    "training.learning_rate": 1e-4,
    "decoding.method": "beam",
    "decoding.beams": 5,
    "decoding.vote": "buckets",
    "decoding.bucket_capacity": None,
    "decoding.prefer_grounded": False,
    "planning.enabled": False,
}


@dataclass(frozen=True)
class Row:
    name: str
    standing: Standing
    data: str
    backbone: str
    protocol: str
    budget: str
    # As fractions.
    scores: dict[str, Any]
    intervals: dict[str, list[float]] = field(default_factory=dict)
    # Of a quoted row, its paper and table.
    citation: str = ""
    # Of a measured row, how it differs from the paper's setup.
    departures: list[str] = field(default_factory=list)
    # What makes its scores misleading. Tables print these beside the name.
    cautions: list[str] = field(default_factory=list)
    # Of a mean over seeds, the rows that it is of, and their standard deviations.
    seeds: list[str] = field(default_factory=list)
    deviations: dict[str, float] = field(default_factory=dict)

    @property
    def source(self) -> str:
        return "quoted" if self.standing == "quoted" else "measured"


@dataclass(frozen=True)
class PaperTable:
    """What one table says of one data set."""

    name: str
    corpora: list[str]
    protocols: list[str]
    rows: list[Row]
    caveats: list[str]


@cache
def paper_tables() -> list[PaperTable]:
    text = Path(__file__).with_name("papers.yaml").read_text(encoding="utf-8")
    return [
        PaperTable(
            part["part"],
            part["corpora"],
            part["protocols"],
            [_quoted_row(part, *cells) for cells in part["rows"]],
            part["caveats"],
        )
        for part in yaml.safe_load(text)
    ]


def paper_tables_for(corpus: str, protocols: Collection[str]) -> list[PaperTable]:
    """Where both papers have a corpus, the protocols choose between them."""
    parts = [part for part in paper_tables() if corpus in part.corpora]
    return [part for part in parts if set(protocols) & set(part.protocols)] or parts


def _quoted_row(part: dict[str, Any], name: str, setup: str, *values: float | None) -> Row:
    scores = {
        column: round(value / 100, 4) if column == "f1" else value
        for column, value in zip(part["columns"], values, strict=True)
        if value is not None
    }
    citation = f"{part['paper']}, {part['table']}"
    return Row(
        name, "quoted", part["data"], **part["setups"][setup], scores=scores, citation=citation
    )


@dataclass(frozen=True)
class Training:
    """Each part is empty where the run lacks its file."""

    manifest: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    summary: dict[str, Any] = field(default_factory=dict)
    log: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def read(cls, folder: Path) -> "Training":
        run = Run(folder)
        if not (run.manifest.is_file() or run.recipe.is_file()):
            raise InputError(f"{folder}: not a run: it has no {run.manifest.name}")
        manifest, settings = _read_object(run.manifest), None
        if manifest:
            run.read_manifest(manifest.get("package", ""))
        if run.recipe.is_file():
            with yaml_errors(run.recipe):
                settings = yaml.safe_load(yaml_text(run.recipe, MAX_RECIPE_BYTES))
        flat = flatten(settings) if isinstance(settings, dict) else {}
        return cls(manifest, flat, _read_object(run.summary), _read_log(run.log))

    def files(self, role: str) -> list[dict[str, str]]:
        return self.manifest.get("data", {}).get(role, [])


@dataclass(frozen=True)
class Entry:
    """One evaluation of one run. A run from before there were records has only scores."""

    name: str
    training: Training
    scores: dict[str, Any]
    record: Evaluation | None = None
    # Of a mean over seeds, whose training and record are those of the first.
    seeds: tuple["Entry", ...] = ()

    @property
    def protocol(self) -> str:
        signed = re.match(r"protocol:(\w+)", str(self.scores.get("signature")))
        return signed[1] if signed else "not recorded"

    @property
    def counts_words(self) -> bool:
        return "|f1:word|" in str(self.scores.get("signature"))

    @property
    def cautions(self) -> list[str]:
        if not (self.record and self.record.is_own):
            return []
        manifest = self.training.manifest
        finished = bool(self.training.summary) or manifest.get("package") == "retrieval"
        return find_cautions(manifest.get("data", {}), self.record.test, finished=finished)

    def resampling(self, by_goal: bool = False) -> dict[str, tuple[np.ndarray, Statistic]]:
        """For each measure, or for F1 on each goal type: the counts, and what scores them."""
        records = [one.record for one in self.seeds or [self] if one.record]
        runs = [record.goal_type_counts if by_goal else record.counts for record in records]
        return {
            name: (
                np.hstack([run[name] for run in runs]),
                mean_over_runs(statistic("f1" if by_goal else name, self.protocol), len(rows[0])),
            )
            for name, rows in (runs[0].items() if runs else ())
            if all(name in run for run in runs)
        }


def read_entries(folder: Path, name: str) -> tuple[list[Entry], list[str]]:
    """A run's current evaluations, and notes on what is missing or left out."""
    training, run = Training.read(folder), Run(folder)
    records, weights = read_evaluations(folder), weights_hash(run)
    current = [record for record in records if record.weights == weights]
    entries = [_entry(name, record, training) for record in current]
    entries.sort(key=lambda entry: len(entry.name))
    stale = len(current) < len(records)
    program = {"pk_chat": "pk-chat"}.get(training.manifest.get("package", ""), "ernie-gen-rec")
    command = f"{program} evaluate {shlex.quote(str(folder))} TEST_FILE"
    notes = []

    saved = folder / "scores.json"
    scores = _read_object(saved)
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


def _entry(name: str, record: Evaluation, training: Training) -> Entry:
    if record.given_replies and not record.is_own:
        label = f"{record.given_replies.name} (outside replies, scored in {name})"
        # Format 1 kept the run's own scores with them.
        return Entry(label, Training(), reply_scores(record.scores), record)
    # A run's decoding settings can have been changed since.
    changes = [
        f"{key}={json.dumps(value) if not isinstance(value, str) else value}"
        for key, value in record.settings.items()
        if (
            training.settings[key] != value if key in training.settings else key in record.overrides
        )
    ]
    label = f"{name} ({' '.join(changes)})" if changes else name
    return Entry(label, training, record.scores, record)


def _read_object(path: Path) -> dict[str, Any]:
    values = read_json(path) if path.is_file() else {}
    if not isinstance(values, dict):
        raise InputError(f"{path}: damaged: it is not a JSON object")
    return values


def _read_log(path: Path) -> list[dict[str, Any]]:
    entries = []
    for number, line in read_lines(path) if path.is_file() else ():
        try:
            if line.strip():
                entries.append(json.loads(line))
        except ValueError:
            raise InputError(f"{path}:{number}: damaged: not JSON") from None
    return entries


def measured_row(entry: Entry) -> Row:
    record, scores = entry.record, entry.scores
    is_own = record is None or record.is_own
    standing: Standing
    if synthetic := record.synthetic if record else scores.get("data") == "synthetic":
        standing, departures = "synthetic demo", ["its scores say nothing about real data"]
    elif not is_own:
        standing, departures = "outside replies", ["how they were made is not known"]
    else:
        departures = list(_departures(entry))
        standing = "not a reproduction" if departures else "paper's setup"
    if record:
        data = f"{record.test.name}, {record.test.dialogues:,} dialogues"
        intervals = {measure: interval(*each) for measure, each in entry.resampling().items()}
    else:
        data = f"file not recorded, {scores.get('samples', '?')} replies"
        intervals = {"f1": scores["f1_interval"]} if "f1_interval" in scores else {}
    return Row(
        entry.name,
        standing,
        f"synthetic {data}" if synthetic else data,
        _backbone(entry.training) if is_own else "unknown",
        f"{entry.protocol}, F1 on words" if entry.counts_words else entry.protocol,
        _budget(entry.training) if is_own else "unknown",
        scores,
        intervals,
        departures=departures,
        cautions=entry.cautions,
        seeds=[one.name for one in entry.seeds],
        deviations={
            name: stdev(one.scores[name] for one in entry.seeds)
            for name, value in scores.items()
            if entry.seeds and isinstance(value, float)
        },
    )


def _departures(entry: Entry) -> Iterator[str]:
    record, training = entry.record, entry.training
    if record is None:
        yield "the test file is not recorded"
        return
    yield from entry.cautions
    package = training.manifest.get("package")
    if package == "retrieval":
        yield "this baseline is in neither paper"
    elif package == "pk_chat":
        yield "Deng et al.'s backbone and splits are not available"
    elif record.test.format not in PAPER_SPLITS:
        yield "Lin et al. do not score this corpus"
    else:
        yield from _departures_from_lin(record, training)


def _departures_from_lin(record: Evaluation, training: Training) -> Iterator[str]:
    train, _, test = PAPER_SPLITS[record.test.format]
    if record.test.dialogues != test:
        yield f"{record.test.dialogues:,} test dialogues, not {test:,}"
    if record.training_dialogues is None:
        yield "the training data is not known to be the paper's"
    elif record.training_dialogues != train:
        yield f"{record.training_dialogues:,} training dialogues, not {train:,}"
    if training.files("external"):
        yield "the external data is not known to be the paper's"
    if record.protocol != "lin2021":
        yield f"scored under {record.protocol}"
    settings = training.settings | record.settings
    changed = [key for key, value in _PAPER_SETTINGS.items() if settings.get(key, value) != value]
    if settings.get("model.network", "ernie_gen") != "ernie_gen":
        yield "Lin et al. do not give their baselines' settings"
    elif settings.get("model.backbone") not in _ERNIE:
        yield "the backbone is not ERNIE 1.0"
    elif changed:
        yield f"not the paper's {', '.join(changed)}"


def _backbone(training: Training) -> str:
    if training.manifest.get("package") == "retrieval":
        return "none" if training.manifest.get("constant") else "none (TF-IDF)"
    settings = training.settings
    name, layers = str(settings.get("model.backbone", "unknown")), settings.get("model.layers")
    if name == SCRATCH:
        return f"scratch, {layers} x {settings.get('model.width')}"
    return PurePath(name).name + (f", {layers} layers" if layers else "")


def _budget(training: Training) -> str:
    if training.manifest.get("package") == "retrieval":
        return "no training"
    summary = training.summary
    if not summary:
        return "unfinished"
    epochs = {entry["stage"]: entry["epoch"] for entry in training.log}
    spent = " + ".join(
        f"{count:.2f}".rstrip("0").rstrip(".") + (" external" if stage == "external" else "")
        for stage, count in epochs.items()
    )
    device = str(summary.get("device", "")).partition(":")[0].upper()
    steps = f"{spent} epochs" if spent else f"{summary['steps']:,} steps"
    return f"{summary['seconds'] / 60:.1f} min on {device}, {steps}"
