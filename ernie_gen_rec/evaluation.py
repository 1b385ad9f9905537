"""Scoring a run on a whole file."""

import math
from pathlib import Path
from typing import Any

from dialogue_kit.corpora import read_dialogues
from dialogue_kit.metrics import evaluate_replies
from dialogue_kit.prediction import replies_to_score
from dialogue_kit.reports.recording import Recorder
from dialogue_kit.training.update import total_losses
from ernie_gen_rec.examples import RowExamples
from ernie_gen_rec.objective import RecommenderTask
from ernie_gen_rec.planning.accuracy import goal_accuracy
from ernie_gen_rec.responder import Responder


def evaluate(
    responder: Responder,
    path: Path,
    *,
    protocol: str = "lin2021",
    replies: Path | None = None,
    recorder: Recorder | None = None,
) -> dict[str, Any]:
    """Score the replies in a file, or fresh ones, and measure perplexity on the references."""
    texts, samples = replies_to_score(responder, path, replies)
    scores = evaluate_replies(texts, samples, protocol)
    scores["perplexity"] = perplexity(responder, path)
    scores |= goal_accuracy(responder.goals(samples), samples)
    if recorder:
        recorder.keep(
            responder,
            responder.bundle.recipe,
            path,
            replies=texts,
            samples=samples,
            protocol=protocol,
            scores=scores,
            replies_file=replies,
        )
    return scores


def perplexity(responder: Responder, path: Path) -> float:
    """Per token of the word flow, end token included, over every bucket."""
    bundle = responder.bundle
    examples = RowExamples(
        read_dialogues(path), bundle.layout, bundle.recipe, set(), training=False
    )
    task = RecommenderTask(bundle.model, bundle.recipe.objective, bundle.labels)
    totals = total_losses(
        task, (examples.row(index, None) for index in range(len(examples.lengths)))
    )
    return math.exp(totals[0, 0] / totals[1, 0])
