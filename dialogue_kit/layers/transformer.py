"""A post-norm transformer layer over weights that belong to a PaddleNLP model."""

from collections.abc import Callable
from dataclasses import dataclass

import paddle.nn.functional as F
from paddle import Tensor, nn

from dialogue_kit.layers.dense import layer_norm, linear

# Scaled queries, keys and values in; each query's context out.
Attend = Callable[[Tensor, Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class TransformerLayer:
    heads: int
    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    output: nn.Linear
    attention_norm: nn.LayerNorm
    expand: nn.Linear
    activation: Callable[[Tensor], Tensor]
    contract: nn.Linear
    final_norm: nn.LayerNorm
    dropout: Callable[[Tensor], Tensor]

    def keys_and_values(self, states: Tensor) -> tuple[Tensor, Tensor]:
        return linear(states, self.key), linear(states, self.value)

    def __call__(self, states: Tensor, attend: Attend, *, only: Tensor | None = None) -> Tensor:
        """states: [tokens, width]. With `only`, computes and returns just those tokens."""
        keys, values = self.keys_and_values(states)
        if only is not None:
            states = F.embedding(only, states)
        queries = linear(states, self.query) * (states.shape[1] // self.heads) ** -0.5
        context = linear(attend(queries, keys, values), self.output)
        states = layer_norm(states + self.dropout(context), self.attention_norm)
        update = linear(self.activation(linear(states, self.expand)), self.contract)
        return layer_norm(states + self.dropout(update), self.final_norm)
