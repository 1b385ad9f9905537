"""A transformer layer over weights that belong to a PaddleNLP model."""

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
    # Whether each norm comes before its half of the layer, and not after the residual sum.
    pre_norm: bool = False

    def keys_and_values(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """states: the layer's input, already normalised if `pre_norm`."""
        return linear(states, self.key), linear(states, self.value)

    def __call__(self, states: Tensor, attend: Attend, *, only: Tensor | None = None) -> Tensor:
        """states: [tokens, width]. With `only`, computes and returns just those tokens."""
        inputs = self._before(states, self.attention_norm)
        keys, values = self.keys_and_values(inputs)
        if only is not None:
            states = F.embedding(only, states)
            inputs = self._before(states, self.attention_norm)
        queries = linear(inputs, self.query) * (states.shape[1] // self.heads) ** -0.5
        context = linear(attend(queries, keys, values), self.output)
        states = self._after(states + self.dropout(context), self.attention_norm)
        inner = self.activation(linear(self._before(states, self.final_norm), self.expand))
        return self._after(states + self.dropout(linear(inner, self.contract)), self.final_norm)

    def _before(self, states: Tensor, norm: nn.LayerNorm) -> Tensor:
        return layer_norm(states, norm) if self.pre_norm else states

    def _after(self, states: Tensor, norm: nn.LayerNorm) -> Tensor:
        return states if self.pre_norm else layer_norm(states, norm)
