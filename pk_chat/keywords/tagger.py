"""A BiLSTM-CRF that marks entity names in an utterance."""

import re
import zlib
from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path

import numpy as np
import paddle
from paddle import Tensor, nn

from dialogue_kit.runs import Run
from dialogue_kit.segmentation import HAN, UNIT
from pk_chat.side_training import fitted

# Units are hashed, so the tagger needs no vocabulary.
BUCKETS = 8192
_WIDTH = 64
_SHAPES = [re.compile(shape) for shape in (f"[{HAN}]", "[A-Z]", r"\d", r"\w", ".")]
MAX_UNITS = 100


class Tag(IntEnum):
    OUTSIDE = 0
    BEGIN = 1
    INSIDE = 2


def tagger_run(folder: Path) -> Run:
    return Run(folder / "tagger")


def units_of(text: str) -> list[re.Match[str]]:
    """The last Chinese characters, words and marks of a text: that is where it asks."""
    return list(UNIT.finditer(text))[-MAX_UNITS:]


def features_of(units: Sequence[re.Match[str]]) -> np.ndarray:
    """[units, 2]: each one's id and shape."""
    return np.array(
        [
            (
                zlib.crc32(unit[0].lower().encode()) % BUCKETS,
                next(index for index, shape in enumerate(_SHAPES) if shape.match(unit[0])),
            )
            for unit in units
        ]
    )


class Tagger(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.units, self.shapes = nn.Embedding(BUCKETS, _WIDTH), nn.Embedding(len(_SHAPES), _WIDTH)
        self.lstm = nn.LSTM(_WIDTH, _WIDTH, direction="bidirect")
        self.emit = nn.Linear(2 * _WIDTH, len(Tag))
        # [from, to]. PaddleNLP's LinearChainCrf reads its matrix one way round to score a path and
        # the other way to normalise, so its loss is not a likelihood.
        self.transitions = self.create_parameter([len(Tag), len(Tag)], is_bias=True)

    @classmethod
    def load(cls, folder: Path) -> "Tagger | None":
        """A run's tagger, if it has one."""
        return fitted(cls, tagger_run(folder))

    def emissions(self, features: np.ndarray, lengths: np.ndarray) -> Tensor:
        """features: [sentences, units, 2], padded. Returns [sentences, units, tags]."""
        ids, shapes = (paddle.to_tensor(features[..., column]) for column in range(2))
        embedded = self.units(ids) + self.shapes(shapes)
        return self.emit(self.lstm(embedded, sequence_length=paddle.to_tensor(lengths))[0])

    def negative_log_likelihood(
        self, emissions: Tensor, tags: np.ndarray, lengths: np.ndarray
    ) -> Tensor:
        """The sum over sentences. tags: [sentences, units], padded."""
        inside = np.arange(tags.shape[1]) < lengths[:, None]
        chosen = (np.eye(len(Tag))[tags] * inside[..., None]).astype("float32")
        moves = np.einsum("sui,suj->ij", chosen[:, :-1], chosen[:, 1:])
        path = (emissions * paddle.to_tensor(chosen)).sum()
        path += (self.transitions * paddle.to_tensor(moves)).sum()
        totals, *later = emissions.unbind(axis=1)  # [sentences, tags]
        for place, emitted in enumerate(later, 1):
            onward = paddle.logsumexp(totals.unsqueeze(2) + self.transitions, axis=1) + emitted
            goes_on = paddle.to_tensor(inside[:, place, None].repeat(len(Tag), axis=1))
            totals = paddle.where(goes_on, onward, totals)
        return paddle.logsumexp(totals, axis=1).sum() - path

    @paddle.no_grad()
    def best_tags(self, features: np.ndarray) -> list[int]:
        lengths = np.array([len(features)])
        emissions = self.emissions(features[None], lengths)
        _, paths = paddle.text.viterbi_decode(
            emissions, self.transitions, paddle.to_tensor(lengths), include_bos_eos_tag=False
        )
        return paths.numpy()[0].tolist()

    def keywords(self, text: str) -> list[str]:
        """The names that it marks, the last first."""
        units = units_of(text)
        tags = "".join(map(str, self.best_tags(features_of(units)))) if units else ""
        spans = re.finditer(f"[{Tag.BEGIN}{Tag.INSIDE}]{Tag.INSIDE}*", tags)
        return [text[units[s.start()].start() : units[s.end() - 1].end()] for s in spans][::-1]
