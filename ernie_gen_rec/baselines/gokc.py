"""GOKC (Bai et al. 2021): goal-oriented knowledge discernment, and copying from three sources."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dialogue_kit.nn.kernels import Linear
from dialogue_kit.nn.model import Config
from dialogue_kit.nn.sequence import pad
from ernie_gen_rec.baselines.examples import Example
from ernie_gen_rec.baselines.generator import Generator, Start, Step
from ernie_gen_rec.baselines.recurrent import AdditiveAttention, Memory, read, side_by_side
from ernie_gen_rec.baselines.selector import Selector
from ernie_gen_rec.baselines.words import Words, join
from ernie_gen_rec.settings import Recipe

# Each layer's state, and the last step's context.
State = tuple[list[Tensor], Tensor]


class Fixed(NamedTuple):
    # Of the source, the goals, and the facts end to end.
    memories: list[Memory]
    # [batch, facts, fact words]: 1 where the word is the fact's. [batch, 1, facts]: their weights.
    members: Tensor
    chosen: Tensor


class Gokc(Generator):
    def __init__(self, config: Config[Recipe]) -> None:
        super().__init__(config)
        width, settings = self.width, config.recipe
        self.loss_weights |= {
            "bag_of_words": 1.0,
            "divergence": settings.baseline.divergence_weight,
        }
        self.source_encoder, self.goal_encoder = self.make_encoder(), self.make_encoder()
        self.fact_encoder = self.make_encoder()
        self.source_bridge, self.goal_bridge = Linear(width, width), Linear(width, width)
        self.source_view, self.goal_view = Linear(width, width), Linear(width, width)
        self.goal_gate = Linear(2 * width, 1)
        self.selector = Selector(width, self.vocabulary, settings.baseline.temperature)
        inputs = [self.embedding_width + width, *[width] * (self.depth - 1)]
        self.cells = nn.LayerList(nn.GRUCell(size, width) for size in inputs)
        # One for each source, and the last among their three contexts.
        self.attentions = nn.LayerList(
            AdditiveAttention(width, width, settings.model.attention_width or width)
            for _ in range(4)
        )
        self.gate = Linear(self.embedding_width + 2 * width, 1)
        self.merge = Linear(2 * width, width)

    def copyable(self, example: Example) -> list[Words]:
        return [example.source, example.goals, join(example.facts)]

    def start(self, examples: Sequence[Example]) -> Start:
        source = self.encode(self.source_encoder, [example.source for example in examples])
        goals = self.encode(self.goal_encoder, [example.goals for example in examples])
        facts = self.encode(self.fact_encoder, [fact for one in examples for fact in one.facts])

        # Discernment: a gate between the context and the goals asks for the facts.
        layers = [paddle.tanh(self.source_bridge(final)) for final in source.finals]
        said, aim = layers[-1], paddle.tanh(self.goal_bridge(goals.finals[-1]))
        views = paddle.tanh(side_by_side(self.source_view(said), self.goal_view(aim)))
        query = paddle.tanh(aim + F.sigmoid(self.goal_gate(views)) * (said - aim))
        hindsight = None
        if examples[0].reply:
            hindsight = self.encode(self.fact_encoder, [one.reply for one in examples]).finals[-1]
        chosen, _, losses = self.selector(examples, paddle.tanh(facts.finals[-1]), query, hindsight)

        memories = [
            source.memory(keys=self.attentions[0].key),
            goals.memory(keys=self.attentions[1].key),
            facts.memory([len(example.facts) for example in examples], self.attentions[2].key),
        ]
        owners = pad(
            [np.arange(len(one.facts)).repeat(list(map(len, one.facts)))[None] for one in examples],
            -1,
        )
        members = owners[:, None] == np.arange(chosen.shape[2])[:, None]
        fixed = Fixed(memories, paddle.to_tensor(members.astype("float32")), chosen)
        return Start(fixed, (layers, paddle.zeros_like(said)), losses)

    def step(self, words: Tensor, state: State, fixed: Fixed) -> Step:
        hidden = side_by_side(words, state[1])
        layers: list[Tensor] = []
        for cell, before in zip(self.cells, state[0], strict=True):
            hidden, _ = cell(self.dropout(hidden) if layers else hidden, before)
            layers.append(hidden)

        weights = [self.attentions[i](hidden, memory) for i, memory in enumerate(fixed.memories)]
        # A softmax within each fact, times that fact's weight.
        totals = paddle.matmul(weights[2], fixed.members, transpose_y=True)  # [batch, 1, facts]
        weights[2] = weights[2] * paddle.bmm(fixed.chosen / (totals + 1e-12), fixed.members)

        contexts = paddle.stack(list(map(read, weights, fixed.memories)), axis=1)
        keys = self.attentions[3].key(contexts.reshape([-1, self.width]))
        three = Memory(
            keys.reshape([len(hidden), 3, -1]), contexts, paddle.zeros([len(hidden), 1, 3])
        )
        among = self.attentions[3](hidden, three)  # [batch, 1, 3]
        context = read(among, three)

        writing = F.sigmoid(self.gate(side_by_side(words, hidden, context)))
        copying = ((1 - writing).unsqueeze(2) * among).split(3, axis=2)
        copied = [
            paddle.bmm(share, own).squeeze(1) for share, own in zip(copying, weights, strict=True)
        ]
        features = self.merge(side_by_side(context, hidden))
        return Step((layers, context), features, side_by_side(writing, *copied))
