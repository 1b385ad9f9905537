"""A BiLSTM-CRF that tags entity names. As in the paper, its labels come from name matching."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from pathlib import Path
from random import Random

import numpy as np
import paddle
from paddle import Tensor, nn

from dialogue_kit.console import say
from dialogue_kit.names import find_names
from dialogue_kit.nn.model import Output
from dialogue_kit.recipes import Training
from dialogue_kit.runs import Run
from dialogue_kit.text import HAN, UNIT
from pk_chat.chat.side_models import SideModel, load_side_model, reservoir_sample, train_side_model
from pk_chat.dataset import Corpus
from pk_chat.rows import Example

# Units are hashed, so the tagger needs no vocabulary.
_BUCKETS = 8192
_WIDTH = 64
_SHAPES = [re.compile(shape) for shape in (f"[{HAN}]", "[A-Z]", r"\d", r"\w", ".")]
_MAX_UNITS = 100


class Tag(IntEnum):
    OUTSIDE = 0
    BEGIN = 1
    INSIDE = 2


def tagger_run(folder: Path) -> Run:
    return Run(folder / "tagger")


def _split_units(text: str) -> list[re.Match[str]]:
    """The last Chinese characters, words and marks of a text: that is where it asks."""
    return list(UNIT.finditer(text))[-_MAX_UNITS:]


def _featurize(units: Sequence[re.Match[str]]) -> np.ndarray:
    """[units, 2]: each one's id and shape."""
    return np.array(
        [
            (
                zlib.crc32(unit[0].lower().encode()) % _BUCKETS,
                next(index for index, shape in enumerate(_SHAPES) if shape.match(unit[0])),
            )
            for unit in units
        ]
    )


class Tagger(SideModel):
    def __init__(self) -> None:
        super().__init__()
        self.units, self.shapes = nn.Embedding(_BUCKETS, _WIDTH), nn.Embedding(len(_SHAPES), _WIDTH)
        self.lstm = nn.LSTM(_WIDTH, _WIDTH, direction="bidirect")
        self.emit = nn.Linear(2 * _WIDTH, len(Tag))
        # [from, to]. PaddleNLP's LinearChainCrf reads its matrix one way round to score a path and
        # the other way to normalise, so its loss is not a likelihood.
        self.transitions = self.create_parameter([len(Tag), len(Tag)], is_bias=True)
        self.loss_weights = {"tags": 1.0}

    def forward(self, rows: Sequence[np.ndarray]) -> Output:
        """rows: from `label_names`."""
        lengths = np.array([len(row) for row in rows])
        padded = np.stack([np.pad(row, ((0, lengths.max() - len(row)), (0, 0))) for row in rows])
        emissions = self.emissions(padded[..., :2], lengths)
        return Output({"tags": self.negative_log_likelihood(emissions, padded[..., 2], lengths)})

    @classmethod
    def load(cls, folder: Path) -> "Tagger | None":
        """A run's tagger, if it has one."""
        return load_side_model(cls, tagger_run(folder))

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
        units = _split_units(text)
        tags = "".join(map(str, self.best_tags(_featurize(units)))) if units else ""
        spans = re.finditer(f"[{Tag.BEGIN}{Tag.INSIDE}]{Tag.INSIDE}*", tags)
        return [text[units[s.start()].start() : units[s.end() - 1].end()] for s in spans][::-1]


# --- Training

_SENTENCES_OF_A_CORPUS = 3000
_SENTENCES_GENERATED = 10_000
# Units swapped for random ones make the tagger find names by their place in the sentence.
_SWAPPED_IN_NAMES = 0.3
_SWAPPED_ELSEWHERE = 0.03


def label_names(text: str, names: Iterable[str]) -> np.ndarray:
    """[units, 3]: features and tag. Longer names claim their units first."""
    units = _split_units(text)
    tags = np.full(len(units), Tag.OUTSIDE)
    starts = {unit.start(): place for place, unit in enumerate(units)}
    ends = {unit.end(): place + 1 for place, unit in enumerate(units)}
    spans = find_names(
        text, sorted(names), ignore_case=True, accept=lambda a, b: a in starts and b in ends
    )
    for start, end in spans:
        tags[starts[start] : ends[end]] = Tag.INSIDE
        tags[starts[start]] = Tag.BEGIN
    return np.column_stack([_featurize(units), tags])


def _swap_units(row: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    row = row.copy()
    rates = np.where(row[:, 2], _SWAPPED_IN_NAMES, _SWAPPED_ELSEWHERE)
    swapped = generator.random(len(row)) < rates
    row[swapped, 0] = generator.integers(_BUCKETS, size=swapped.sum())
    return row


def train_tagger(corpora: Sequence[Corpus], folder: Path, *, steps: int, seed: int) -> None:
    """Train, or resume, the tagger of the run in `folder`. Data that names nothing gives none."""
    random, rows = Random(seed), []
    for corpus in corpora:
        count = _SENTENCES_GENERATED if corpus.generated else _SENTENCES_OF_A_CORPUS
        rows += [
            label_names(*one)
            for one in reservoir_sample(_utterances(corpus.examples), count, random)
        ]
    if len(rows) < 2 or not any(row[:, 2].any() for row in rows):
        say("no utterance names an entity, so there is no keyword tagger to train")
        return
    say(f"training the keyword tagger on {len(rows):,} utterances")
    settings = Training(steps=steps, batch_size=32, learning_rate=0.01, clip_norm=5)
    train_side_model(Tagger, rows, tagger_run(folder), settings, seed=seed, augment=_swap_units)


def _utterances(examples: Iterable[Example]) -> Iterator[tuple[str, set[str]]]:
    for turns, targets, _ in examples:
        subjects = {
            fact.subject for some in {target.knowledge for target in targets} for fact in some
        }
        if names := {name for name in subjects if len(name) > 1 and not name.startswith("#")}:
            yield from (
                (turn.text, names) for turn in turns if _split_units(turn.text) and not turn.is_bot
            )
