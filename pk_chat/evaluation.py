"""Scoring a run on a whole file."""

import math
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F

from dialogue_kit.buckets import filled
from dialogue_kit.metrics import evaluate_replies, plato_knowledge
from dialogue_kit.metrics.plato import plato_tokens
from dialogue_kit.prediction import replies_to_score
from dialogue_kit.records import Sample
from dialogue_kit.reports.recording import Recorder
from dialogue_kit.text import unsegment
from pk_chat.corpora import corpus_material
from pk_chat.examples import SceneExamples
from pk_chat.knowledge import folded
from pk_chat.objective import label_log_probabilities
from pk_chat.passes import Passes
from pk_chat.responder import Responder
from pk_chat.rows import Row

_PASS_TOKENS = 4096


def evaluate(
    responder: Responder,
    path: Path,
    *,
    protocol: str = "plato",
    replies: Path | None = None,
    stop_words: Collection[str] = (),
    recorder: Recorder | None = None,
) -> dict[str, Any]:
    """Score the replies in a file, or fresh ones, and measure perplexity on the references."""
    texts, samples = replies_to_score(responder, path, replies)
    scores = evaluate_replies(texts, samples, protocol)
    if protocol == "plato":
        overlap = knowledge_overlap(texts, samples, stop_words)
        scores |= {f"plato_knowledge_{name}": value for name, value in overlap.items()}
        scores["stop_words"] = len(stop_words)
    scores["perplexity"] = perplexity(responder, path)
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


def knowledge_overlap(
    replies: Sequence[str], samples: Sequence[Sample], stop_words: Collection[str]
) -> dict[str, float]:
    """PLATO's Knowledge R/P/F1, with replies and knowledge split into words alike."""

    def words(text: str) -> str:
        return " ".join(plato_tokens(unsegment(text)))

    knowledge = [[words(" ".join(fact)) for fact in folded(one.background)] for one in samples]
    return plato_knowledge([words(reply) for reply in replies], knowledge, stop_words)


def perplexity(responder: Responder, path: Path) -> float:
    """Per token, end token included. It sums over z, as the posterior would see the reply."""
    examples = SceneExamples(
        [corpus_material(path, training=False)], responder.layout, training=False
    )
    rows = (
        responder.layout.training_row(examples.scene(index)._replace(checks=()))
        for index in range(len(examples.lengths))
    )
    total = tokens = 0.0
    for some in filled(rows, len, _PASS_TOKENS):
        total += reply_log_probabilities(responder, some).sum()
        tokens += sum(len(reply.labels) for row in some for reply in row.replies)
    return math.exp(-total / tokens)


@paddle.no_grad()
def reply_log_probabilities(responder: Responder, rows: Sequence[Row]) -> np.ndarray:
    """[replies]: the log of the sum over z of p(z) p(reply | z)."""
    model, recipe = responder.model, responder.bundle.recipe
    values = recipe.model.latent_values
    starts = np.cumsum([0, *(len(reply.labels) for row in rows for reply in row.replies)])[:-1]
    early = Passes(model, rows)
    joint = np.full((len(starts), values), -math.log(values))
    if recipe.objective.prior_weight:
        judges = [[reply.judge for reply in row.replies if reply.judge] for row in rows]
        joint = F.log_softmax(model.prior(early.final_states(judges))).numpy()
    for value in range(values):
        passes = early.fork()
        passes.write(F.one_hot(paddle.full([len(starts)], value, "int64"), values))
        joint[:, value] += np.add.reduceat(label_log_probabilities(passes).numpy(), starts)
    return np.logaddexp.reduce(joint, axis=1)
