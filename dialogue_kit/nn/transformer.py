"""Embeddings, layers and the language-model head: BERT's, ERNIE's and PLATO's alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dialogue_kit.nn.attention import Attention, RowQueries, attention_for
from dialogue_kit.nn.kernels import Dropout, LayerNorm, Linear, affine, gather
from dialogue_kit.nn.sequence import LOOK_BACK, Inputs, Row
from dialogue_kit.recipes import SCRATCH, Network

# Some tokens of each row, as indexes into that row.
Tokens = Sequence[np.ndarray]


class Adapter(Protocol):
    """The one hook by which another network, such as a planner's, changes a trained model."""

    def steer(self, inputs: Inputs) -> Callable[[int, Tensor], Tensor]:
        """What these tokens' states become at each depth, from 0 for the embeddings."""

    def hint_weights(self, states: Tensor, inputs: Inputs) -> Tensor:
        """[tokens, count]: the pointer's weights for the hints that it added to each source."""


@dataclass(frozen=True)
class Encoding:
    """What the passes so far have left. Tokens lie end to end, in the order in which they ran."""

    rows: Sequence[Row]
    # For each row, where each of its tokens that has run lies.
    places: Tokens
    # Each layer's keys and values, and the last layer's input: [tokens, width].
    memory: Sequence[tuple[Tensor, Tensor]]
    hidden: Tensor
    # The last layer's output, at the places that were asked for.
    output: Tensor
    output_places: np.ndarray

    def states(self, tokens: Tokens) -> Tensor:
        """[tokens, width]: the final states of some tokens that were among the `outputs`."""
        places = _locate(self.places, tokens)
        found = self.output_places.searchsorted(places)
        if (self.output_places.take(found, mode="clip") != places).any():
            raise ValueError("only the tokens named as outputs go through the last layer")
        return gather(self.output, found)


class Transformer(nn.Layer):
    def __init__(
        self, architecture: Mapping[str, Any], settings: Network, tables: Mapping[str, int]
    ) -> None:
        """architecture: in PaddleNLP's terms. tables: the rows of each further embedding."""
        super().__init__()
        self.width = width = architecture["hidden_size"]
        self.heads = architecture["num_attention_heads"]
        self.pre_norm = architecture.get("normalize_before", False)
        self.activation = getattr(F, architecture["hidden_act"])
        self.dropout = Dropout(settings.dropout)
        self.attention_dropout = Dropout(settings.attention_dropout)
        # Half of the heads prefer recent turns, each less strongly than the one before.
        ranks = np.arange(self.heads)
        slopes = settings.recency * 0.25**ranks * (ranks < max(1, self.heads // 2))
        self.slopes = slopes.astype("float32")

        normal = nn.initializer.Normal(std=architecture["initializer_range"])
        linear = partial(Linear, weight_attr=normal)
        norm = partial(LayerNorm, width, architecture["layer_norm_eps"])
        own = {
            "words": architecture["vocab_size"],
            "positions": architecture["max_position_embeddings"],
            "types": architecture["type_vocab_size"],
        }
        # What is added to a pretrained embedding starts at zero, and leaves the backbone intact.
        added = normal if settings.backbone == SCRATCH else nn.initializer.Constant(0.0)
        self.embeddings = nn.LayerDict(
            {
                name: nn.Embedding(rows, width, weight_attr=normal if name in own else added)
                for name, rows in {**own, **tables}.items()
            }
        )
        self.earlier = None
        if settings.structure_embeddings:
            start = None if settings.backbone == SCRATCH else added
            self.earlier = nn.Linear(LOOK_BACK * width, width, start, bias_attr=False)
        # BERT and ERNIE normalise the embeddings, and PLATO the last layer's output.
        self.norm = norm()
        self.layers = nn.LayerList(
            TransformerLayer(self, architecture["intermediate_size"], linear, norm)
            for _ in range(architecture["num_hidden_layers"])
        )
        self.head, self.head_norm = linear(width, width), norm()
        self.head_bias = self.create_parameter([own["words"]], is_bias=True)

    def embed(self, inputs: Inputs) -> Tensor:
        """[tokens, width], before any norm."""
        parts = [table(paddle.to_tensor(inputs[name])) for name, table in self.embeddings.items()]
        if self.earlier is not None:
            words = self.embeddings["words"](paddle.to_tensor(inputs["earlier"]))
            parts.append(self.earlier(words.reshape([len(words), -1])).astype(words.dtype))
        return sum(parts[1:], parts[0])

    def forward(
        self,
        inputs: Inputs,
        attend: Callable[[int, Tensor, Tensor, Tensor], Tensor],
        outputs: np.ndarray,
        *,
        vectors: tuple[np.ndarray, Tensor] | None = None,
        adapter: Adapter | None = None,
    ) -> tuple[Tensor, Tensor]:
        """The last layer's input, and its output for the tokens `outputs`: it skips the rest.

        attend: `Attention`, given the layer's depth first.
        vectors: some tokens, and what they have in place of their embeddings.
        """
        states = self.embed(inputs)  # [tokens, width]
        if vectors is not None:
            order = np.arange(len(states))
            order[vectors[0]] = len(order) + np.arange(len(vectors[0]))
            states = gather(paddle.concat([states, vectors[1].astype(states.dtype)]), order)
        states = self.dropout(states if self.pre_norm else self.norm(states))
        steer = adapter.steer(inputs) if adapter else None
        for depth, layer in enumerate(self.layers):
            hidden = steer(depth, states) if steer else states
            is_last = depth == len(self.layers) - 1
            states = layer(hidden, partial(attend, depth), outputs if is_last else None)
        if adapter:
            states = adapter.steer(inputs.take(outputs))(len(self.layers), states)
        return hidden, self.final_norm(states)

    def final_norm(self, states: Tensor) -> Tensor:
        return self.norm(states) if self.pre_norm else states

    def logits(self, states: Tensor) -> Tensor:
        """The language-model head, tied to the embeddings: [tokens, vocabulary], in float32."""
        states = self.head_norm(self.activation(self.head(states)))
        words = self.embeddings["words"].weight
        return affine(states, words, self.head_bias, transposed=True).astype("float32")

    def encode(
        self,
        rows: Sequence[Row],
        outputs: Tokens,
        *,
        ends: Sequence[int] | None = None,
        past: Encoding | None = None,
        vectors: tuple[Tokens, Tensor] | None = None,
        adapter: Adapter | None = None,
    ) -> Encoding:
        """Run each row under its mask, from where `past` stopped, up to `ends` or to its end.

        outputs: the tokens of this pass whose final states are wanted.
        """
        before = past.places if past else [np.zeros(0, "int64")] * len(rows)
        ends = ends or [len(row) for row in rows]
        new = [np.arange(len(old), end) for old, end in zip(before, ends, strict=True)]
        firsts = np.cumsum([len(past.hidden) if past else 0, *map(len, new)])
        places = [
            np.append(old, first + np.arange(len(some)))
            for old, first, some in zip(before, firsts, new, strict=False)
        ]

        def attention(queries: Tokens) -> Attention:
            asking = map(RowQueries, (row.mask for row in rows), queries, places)
            return attention_for(list(asking), self.slopes, self.attention_dropout)

        outputs = [np.unique(some) for some in outputs]
        lower, last = attention(new), attention(outputs)
        memory = []

        def attend(depth: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            if past:
                keys, values = map(
                    paddle.concat, zip(past.memory[depth], (keys, values), strict=True)
                )
            memory.append((keys, values))
            return (last if depth == len(self.layers) - 1 else lower)(queries, keys, values)

        output_places = _locate(places, outputs)
        hidden, output = self(
            Inputs.join([row.inputs.take(some) for row, some in zip(rows, new, strict=True)]),
            attend,
            output_places - firsts[0],
            vectors=vectors and (_locate(places, vectors[0]) - firsts[0], vectors[1]),
            adapter=adapter,
        )
        if past:
            hidden = paddle.concat([past.hidden, hidden])
            output = paddle.concat([past.output, output])
            output_places = np.append(past.output_places, output_places)
        return Encoding(rows, places, memory, hidden, output, output_places)


class TransformerLayer(nn.Layer):
    def __init__(
        self,
        owner: Transformer,
        inner_width: int,
        linear: Callable[[int, int], Linear],
        norm: Callable[[], LayerNorm],
    ) -> None:
        super().__init__()
        self.pre_norm, self.activation = owner.pre_norm, owner.activation
        self.dropout, width = owner.dropout, owner.width
        self.query, self.key, self.value, self.output = (linear(width, width) for _ in range(4))
        self.expand, self.contract = linear(width, inner_width), linear(inner_width, width)
        self.attention_norm, self.feed_forward_norm = norm(), norm()

    def forward(self, states: Tensor, attend: Attention, only: np.ndarray | None = None) -> Tensor:
        """states: [tokens, width]. With `only`, computes and returns just those tokens."""
        inputs = self._before(states, self.attention_norm)
        keys, values = self.key(inputs), self.value(inputs)
        if only is not None and len(only) < len(states):
            states = gather(states, only)
            inputs = self._before(states, self.attention_norm)
        context = self.output(attend(self.query(inputs), keys, values))
        states = self._after(states + self.dropout(context), self.attention_norm)
        inner = self.activation(self.expand(self._before(states, self.feed_forward_norm)))
        return self._after(states + self.dropout(self.contract(inner)), self.feed_forward_norm)

    def _before(self, states: Tensor, norm: LayerNorm) -> Tensor:
        return norm(states) if self.pre_norm else states

    def _after(self, states: Tensor, norm: LayerNorm) -> Tensor:
        return states if self.pre_norm else norm(states)


def _locate(places: Tokens, tokens: Tokens) -> np.ndarray:
    return np.concatenate([own[some] for own, some in zip(places, tokens, strict=True)])
