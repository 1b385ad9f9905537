"""The losses of Eq. 1 to 6, with PLATO's response selection and two optional ones for z."""

import math
from collections.abc import Sequence

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

from dialogue_kit.pointer import MATCH_WINDOW, Source
from pk_chat.model import PkChat, gathered
from pk_chat.passes import Passes, cues_of
from pk_chat.rows import Row
from pk_chat.settings import Objective


class PkChatTask:
    def __init__(self, model: PkChat, settings: Objective) -> None:
        self.model, self.settings = model, settings
        self.weights = {
            "nll": 1.0,
            "bag_of_words": settings.bag_of_words_weight,
            "switch": settings.switch_weight,
            "selection": settings.selection_weight,
            "prior": settings.prior_weight,
            "divergence": settings.divergence_weight,
        }
        self.hidden_matrices = [
            name
            for name, parameter in model.named_parameters()
            if ".encoder." in name and parameter.ndim == 2
        ]

    def counts(self, row: Row) -> dict[str, int]:
        """The paper sums each loss within a reply, and averages over replies."""
        replies = len(row.replies)
        tokens, verdicts = sum(len(reply.labels) for reply in row.replies), len(row.verdicts)
        if self.settings.average == "reply":
            tokens, verdicts = replies, replies * bool(verdicts)
        counts = (tokens, tokens, verdicts, replies, replies, replies)
        return {
            name: count
            for (name, weight), count in zip(self.weights.items(), counts, strict=True)
            if weight
        }

    def losses(self, rows: Sequence[Row]) -> dict[str, Tensor]:
        model, passes = self.model, Passes(self.model, rows)

        def slot_states(name: str) -> Tensor:
            return passes.final_states(
                [[getattr(one, name) for one in row.replies] for row in rows]
            )

        recognised = slot_states("posterior")
        posterior = F.log_softmax(model.posterior(recognised).astype("float32"))
        latents = self._latents(posterior)
        passes.write(latents)
        losses = {"nll": -label_log_probabilities(passes).sum()}
        if self.weights["bag_of_words"]:
            losses["bag_of_words"] = self._bag_of_words(slot_states("latent"), rows)
        if self.weights["switch"] and any(row.verdicts for row in rows):
            slots = [[verdict.slot for verdict in row.verdicts] for row in rows]
            logits = model.switch_logits(passes.final_states(slots), cues_of(slots))
            labels = [verdict.switches for row in rows for verdict in row.verdicts]
            losses["switch"] = _binary_loss(logits, labels)
        if self.weights["selection"]:
            logits = model.selection(paddle.concat([recognised, slot_states("rival")])).flatten()
            losses["selection"] = _binary_loss(logits, np.repeat([1, 0], len(recognised)).tolist())
        if self.weights["prior"]:
            prior = F.log_softmax(model.prior(slot_states("judge")).astype("float32"))
            losses["prior"] = -(latents.detach() * prior).sum()
        if self.weights["divergence"]:
            uniform = -math.log(posterior.shape[1])
            losses["divergence"] = (posterior.exp() * (posterior - uniform)).sum()
        return losses

    def _latents(self, logits: Tensor) -> Tensor:
        """A Gumbel-softmax sample of Eq. 2 in training, and otherwise its likeliest value."""
        if not self.model.training:
            return F.one_hot(logits.argmax(axis=1), logits.shape[1])
        noise = -paddle.log(-paddle.log(paddle.uniform(logits.shape, min=1e-9, max=1 - 1e-7)))
        soft = F.softmax((logits + noise) / self.settings.gumbel_temperature)
        if not self.settings.hard_latent:
            return soft
        return F.one_hot(soft.argmax(axis=1), soft.shape[1]) - soft.detach() + soft

    def _bag_of_words(self, states: Tensor, rows: Sequence[Row]) -> Tensor:
        """Eq. 4: one softmax for a reply, scored against each of its tokens."""
        log_probabilities = F.log_softmax(self.model.bag_of_words(states).astype("float32"))
        vocabulary = rows[0].vocabulary.base
        counts = np.zeros(log_probabilities.shape, "float32")
        for index, reply in enumerate(reply for row in rows for reply in row.replies):
            ids = [vocabulary.ids.get(token, vocabulary.unknown) for token in reply.labels]
            np.add.at(counts[index], ids, 1)
        return -(log_probabilities * paddle.to_tensor(counts)).sum()


def label_log_probabilities(passes: Passes) -> Tensor:
    """[labels of every reply], through the mixture of Eq. 3 if the model has a pointer."""
    model, rows = passes.model, passes.rows
    vocabulary = rows[0].vocabulary.base
    replies = [reply for row in rows for reply in row.replies]
    labelled = np.concatenate([np.arange(len(r.text.tokens)) < len(r.labels) for r in replies])
    states = passes.final_states([[reply.text for reply in row.replies] for row in rows])
    states = gathered(states, np.flatnonzero(labelled))
    labels = [
        np.array(row.vocabulary.encode(token for reply in row.replies for token in reply.labels))
        for row in rows
    ]
    known = paddle.to_tensor(vocabulary.embeddable(np.concatenate(labels)))
    logits = model.logits(states).astype("float32")
    written = -F.cross_entropy(logits, known, reduction="none").flatten()
    if model.pointer is None:
        return written

    sizes, sources = [len(some) for some in labels], [row.copy_source() for row in rows]
    probabilities = []
    for row, own_labels, (_, ids, allowed, hints), keys, queries, chances in zip(
        rows,
        labels,
        sources,
        passes.pointer_keys([source.tokens for source in sources]),
        states.split(sizes),
        paddle.exp(written).split(sizes),
        strict=True,
    ):
        which = np.repeat(np.arange(len(allowed)), [len(reply.labels) for reply in row.replies])
        source = Source(ids, keys, allowed[which], hints[which])
        probabilities.append(
            model.pointer.label_probabilities(
                queries, _recent(row), source, own_labels, chances, len(vocabulary)
            )
        )
    return paddle.log(paddle.concat(probabilities) + 1e-20)


def _recent(row: Row) -> np.ndarray:
    """[labels, MATCH_WINDOW]: the reply's tokens before each label, newest first."""
    windows = []
    for reply in row.replies:
        ids = row.ids[row.tokens_of(reply.text)][: len(reply.labels)]
        padded = np.concatenate([np.full(MATCH_WINDOW - 1, -1), ids])
        windows.append(np.lib.stride_tricks.sliding_window_view(padded, MATCH_WINDOW)[:, ::-1])
    return np.concatenate(windows)


def _binary_loss(logits: Tensor, labels: Sequence[int]) -> Tensor:
    targets = paddle.to_tensor(np.array(labels, "float32"))
    return F.binary_cross_entropy_with_logits(logits.astype("float32"), targets, reduction="sum")
