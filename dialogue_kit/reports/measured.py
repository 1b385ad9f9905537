"""An evaluation as a row, and how far it stands from the paper's setup.

Only what was recorded counts: whatever is unknown is a departure.
"""

from collections.abc import Iterator
from pathlib import PurePath

import numpy as np

from dialogue_kit.metrics.bootstrap import interval
from dialogue_kit.metrics.counts import statistic
from dialogue_kit.model_settings import SCRATCH
from dialogue_kit.reports.entries import Entry, Training
from dialogue_kit.reports.evaluations import Evaluation
from dialogue_kit.reports.rows import Row, Standing

# Lin et al.'s Table 1: dialogues in train, dev and test.
PAPER_SPLITS = {"duconv": (17_858, 2_000, 2_000), "durecdial": (6_018, 600, 946)}
_ERNIE = ("PaddlePaddle/ernie-1.0-base-zh", "ernie-1.0-base-zh", "ernie-1.0")
# Its section 4.4, but for what its own tables vary.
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


def measured_row(entry: Entry) -> Row:
    record, scores = entry.record, entry.scores
    standing: Standing
    if synthetic := record.synthetic if record else scores.get("data") == "synthetic":
        standing, departures = "synthetic demo", ["its scores say nothing about real data"]
    else:
        departures = list(_departures(entry))
        standing = "not a reproduction" if departures else "paper's setup"
    if record:
        data = f"{record.test.name}, {record.test.dialogues:,} dialogues"
        intervals = {
            measure: interval(np.array(counts), statistic(measure, record.protocol))
            for measure, counts in record.counts.items()
        }
    else:
        data = f"file not recorded, {scores.get('samples', '?')} replies"
        intervals = {"f1": scores["f1_interval"]} if "f1_interval" in scores else {}
    is_own = record is None or record.is_own
    return Row(
        entry.name,
        standing,
        f"synthetic {data}" if synthetic else data,
        _backbone(entry.training) if is_own else "unknown",
        entry.protocol,
        _budget(entry.training) if is_own else "unknown",
        {key: value for key, value in scores.items() if is_own or key != "perplexity"},
        intervals,
        departures=departures,
    )


def _departures(entry: Entry) -> Iterator[str]:
    record, training = entry.record, entry.training
    if record is None:
        yield "the test file is not recorded"
        return
    for role, use in (("train", "trained on"), ("external", "trained on"), ("dev", "used as dev")):
        if any(file["sha256"] == record.test.sha256 for file in training.files(role)):
            yield f"the test file was {use}, so its scores are optimistic"
    package = training.manifest.get("package")
    if not record.is_own:
        yield "the replies came from a file, and are not what the run writes"
    elif package == "retrieval":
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
    if not training.summary:
        yield "training is unfinished"
    settings = training.settings | record.settings
    changed = [key for key, value in _PAPER_SETTINGS.items() if settings.get(key, value) != value]
    if settings.get("model.backbone") not in _ERNIE:
        yield "the backbone is not ERNIE 1.0"
    elif changed:
        yield f"not the paper's {', '.join(changed)}"


def _backbone(training: Training) -> str:
    if training.manifest.get("package") == "retrieval":
        return "none (TF-IDF)"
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
