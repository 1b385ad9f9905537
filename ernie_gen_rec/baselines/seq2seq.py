"""Seq2Seq as OpenNMT has it: LSTMs, bilinear attention and input feeding (Luong et al. 2015)."""

from collections.abc import Sequence

import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dialogue_kit.nn.kernels import Linear
from dialogue_kit.nn.model import Config
from ernie_gen_rec.baselines.examples import Example
from ernie_gen_rec.baselines.generator import Generator, Start, Step
from ernie_gen_rec.baselines.recurrent import (
    Encoder,
    Memory,
    dot_scores,
    read,
    side_by_side,
    start_at_zipf,
)
from ernie_gen_rec.settings import Recipe

# Each layer's state and cell, and the last step's output.
State = tuple[list[tuple[Tensor, Tensor]], Tensor]


class Seq2Seq(Generator):
    def __init__(self, config: Config[Recipe]) -> None:
        super().__init__(config)
        width = self.width
        self.source_embedding = self.make_embedding()
        self.encoder = Encoder("lstm", self.embedding_width, width, self.depth, self.dropout)
        inputs = [self.embedding_width + width, *[width] * (self.depth - 1)]
        self.cells = nn.LayerList(nn.LSTMCell(size, width) for size in inputs)
        self.key, self.merge = Linear(width, width), Linear(2 * width, width)
        start_at_zipf(self.output)

    def start(self, examples: Sequence[Example]) -> Start:
        sources = [example.source for example in examples]
        source = self.encoder(sources, self.source_embedding, self.vocabulary)
        layers = [tuple(final.split(2, axis=1)) for final in source.finals]
        state = layers, paddle.zeros([len(examples), self.width])
        return Start(source.memory(keys=self.key), state, {})

    def step(self, words: Tensor, state: State, fixed: Memory) -> Step:
        hidden = side_by_side(words, state[1])
        layers: list[tuple[Tensor, Tensor]] = []
        for cell, before in zip(self.cells, state[0], strict=True):
            hidden, after = cell(self.dropout(hidden) if layers else hidden, before)
            layers.append(after)
        context = read(F.softmax(dot_scores(hidden, fixed)), fixed)
        output = paddle.tanh(self.merge(side_by_side(context, hidden)))
        return Step((layers, output), output)
