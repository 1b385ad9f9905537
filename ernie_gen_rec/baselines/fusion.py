"""Norm generation (Wu et al. 2019) and MGCG_G (Liu et al. 2020), which fuse one fact vector."""

from collections.abc import Sequence

import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dialogue_kit.nn.kernels import Linear
from dialogue_kit.nn.model import Config
from ernie_gen_rec.baselines.examples import Example
from ernie_gen_rec.baselines.generator import Generator, Start, Step
from ernie_gen_rec.baselines.recurrent import Memory, dot_scores, read, side_by_side, start_at_zipf
from ernie_gen_rec.baselines.selector import Selector
from ernie_gen_rec.settings import Recipe


class NormGeneration(Generator):
    def __init__(self, config: Config[Recipe], *, bridged: int = 1) -> None:
        """bridged: how many final states the decoder's first state is made from."""
        super().__init__(config)
        width = self.width
        self.loss_weights |= {
            "bag_of_words": 1.0,
            "divergence": config.recipe.baseline.divergence_weight,
        }
        self.source_encoder, self.fact_encoder = self.make_encoder(), self.make_encoder()
        self.bridge = Linear(bridged * width, width)
        self.selector = Selector(width, self.vocabulary, config.recipe.baseline.temperature)
        self.word_cell = nn.GRUCell(self.embedding_width + width, width)
        self.fact_cell = nn.GRUCell(2 * width, width)
        self.from_words, self.from_facts = Linear(width, width), Linear(width, width)
        self.gate, self.merge = Linear(2 * width, 1), Linear(2 * width, width)
        start_at_zipf(self.output)
        start_at_zipf(self.selector.bag_of_words[-1])

    def start(self, examples: Sequence[Example]) -> Start:
        source = self.encode(self.source_encoder, [example.source for example in examples])
        facts = self.encode(self.fact_encoder, [fact for one in examples for fact in one.facts])
        first, hindsight = self.queries(examples, source.finals[-1])
        _, knowledge, losses = self.selector(examples, facts.finals[-1], first, hindsight)
        return Start((source.memory(), knowledge), first, losses)

    def queries(self, examples: Sequence[Example], source: Tensor) -> tuple[Tensor, Tensor | None]:
        """The prior's, which also starts the decoder, and given replies the posterior's."""
        first = paddle.tanh(self.bridge(source))
        if not examples[0].reply:
            return first, None
        return first, self.encode(self.fact_encoder, [one.reply for one in examples]).finals[-1]

    def step(self, words: Tensor, state: Tensor, fixed: tuple[Memory, Tensor]) -> Step:
        """The hierarchical gated fusion unit. It attends before its GRUs."""
        source, knowledge = fixed
        context = read(F.softmax(dot_scores(state, source)), source)
        by_words, _ = self.word_cell(side_by_side(words, context), state)
        by_facts, _ = self.fact_cell(side_by_side(knowledge, context), state)
        by_words = paddle.tanh(self.from_words(by_words))
        by_facts = paddle.tanh(self.from_facts(by_facts))
        gate = F.sigmoid(self.gate(side_by_side(by_words, by_facts)))
        state = by_facts + gate * (by_words - by_facts)
        return Step(state, self.merge(side_by_side(context, state)))


class MgcgG(NormGeneration):
    """The released code seems to swap goals and history. Here the decoder attends to history."""

    def __init__(self, config: Config[Recipe]) -> None:
        super().__init__(config, bridged=2)
        self.goal_encoder, self.reply_encoder = self.make_encoder(), self.make_encoder()
        self.hindsight = Linear(2 * self.width, self.width)

    def queries(self, examples: Sequence[Example], source: Tensor) -> tuple[Tensor, Tensor | None]:
        goals = self.encode(self.goal_encoder, [example.goals for example in examples]).finals[-1]
        first = paddle.tanh(self.bridge(side_by_side(goals, source)))
        if not examples[0].reply:
            return first, None
        replies = self.encode(self.reply_encoder, [example.reply for example in examples])
        return first, self.hindsight(side_by_side(replies.finals[-1], goals))
