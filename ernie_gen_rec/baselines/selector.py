"""Choosing knowledge by a prior, which learns from a posterior that has seen the reply.

After Lian et al. 2019, as norm generation, MGCG_G and GOKC use it.
"""

from collections.abc import Sequence

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dialogue_kit.nn.kernels import Linear, gather
from dialogue_kit.nn.sequence import padded_grid
from dialogue_kit.vocabulary import Vocabulary
from ernie_gen_rec.baselines.examples import Example
from ernie_gen_rec.baselines.recurrent import Memory, dot_scores, hide, read


class Selector(nn.Layer):
    def __init__(self, width: int, vocabulary: Vocabulary, temperature: float) -> None:
        super().__init__()
        self.vocabulary, self.temperature = vocabulary, temperature
        self.bag_of_words = nn.Sequential(
            Linear(width, width), nn.Tanh(), Linear(width, len(vocabulary))
        )

    def forward(
        self, examples: Sequence[Example], facts: Tensor, query: Tensor, hindsight: Tensor | None
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """The facts' weights [examples, 1, facts], their weighted sum, and the losses.

        facts: [all the examples' facts, width]. query: the prior's. hindsight: the posterior's,
        which only training and its dev loss have.
        """
        counts = np.array([len(example.facts) for example in examples])
        vectors = gather(facts, padded_grid(counts)[0])
        memory = Memory(vectors / self.temperature, vectors, hide(counts))
        prior = dot_scores(query, memory)
        if hindsight is None:
            weights = F.softmax(prior)
            return weights, read(weights, memory), {}

        log_posterior = F.log_softmax(dot_scores(hindsight, memory))
        weights = log_posterior.exp()
        knowledge = read(weights, memory)
        # The authors average over the facts' slots, padding included. Here a reply's own count.
        shares = weights.detach() / paddle.to_tensor(counts[:, None, None].astype("float32"))
        divergence = shares * (log_posterior.detach() - F.log_softmax(prior))

        ids, size = self.vocabulary.ids, len(self.vocabulary)
        cells = [
            row * size + ids.get(word, self.vocabulary.unknown)
            for row, example in enumerate(examples)
            for word in example.reply
        ]
        # Paddle's log_softmax takes a hundred times as long over a vocabulary, on a CPU.
        chances = F.softmax(self.bag_of_words(knowledge)).flatten()
        words = paddle.log(paddle.gather(chances, paddle.to_tensor(cells)) + 1e-20)
        return weights, knowledge, {"bag_of_words": -words.sum(), "divergence": divergence.sum()}
