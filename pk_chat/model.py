"""PLATO's latent variable and PK-Chat's heads, on PaddleNLP's UnifiedTransformerModel."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn
from paddlenlp.transformers import UnifiedTransformerConfig, UnifiedTransformerLMHeadModel

from dialogue_kit.layers.dense import affine, layer_norm, linear
from dialogue_kit.layers.dropout import Dropout
from dialogue_kit.layers.recency import recency_slopes
from dialogue_kit.layers.transformer import TransformerLayer
from dialogue_kit.model_settings import SCRATCH
from dialogue_kit.pointer import Pointer
from pk_chat.hints import CUE_COUNT, HINT_COUNT
from pk_chat.pieces import Field, Role, Slot
from pk_chat.rows import LOOK_BACK, Inputs
from pk_chat.settings import TURN_ROWS, Model

_CUE_WIDTH = 64


class PkChat(nn.Layer):
    def __init__(self, architecture: Mapping[str, Any], settings: Model) -> None:
        """architecture: UnifiedTransformerConfig's arguments, with `layer_norm_eps`."""
        super().__init__()
        width, self.heads = architecture["hidden_size"], architecture["num_attention_heads"]
        self.plato = UnifiedTransformerLMHeadModel(UnifiedTransformerConfig(**architecture))
        body = self.plato.unified_transformer
        self.pre_norm = architecture["normalize_before"]
        if not self.pre_norm:
            # BERT and PLATO v1 normalise the embeddings, where this class normalises its output.
            body.embeddings.norm, body.encoder.norm = nn.LayerNorm(width), None
        for layer in self.plato.sublayers():
            if isinstance(layer, nn.LayerNorm):
                layer._epsilon = architecture["layer_norm_eps"]
        self.dropout = Dropout(settings.dropout)
        self.attention_dropout = Dropout(settings.attention_dropout)
        self.layers = [self._fast_layer(block) for block in body.encoder.layers]
        self.slopes = recency_slopes(settings.recency, self.heads)

        small = nn.initializer.TruncatedNormal(std=0.02)
        # What is added to a pretrained embedding starts at zero, and leaves the backbone intact.
        added = small if settings.backbone == SCRATCH else nn.initializer.Constant(0.0)
        self.roles = nn.Embedding(len(Role), width, weight_attr=added)
        self.turns = nn.Embedding(TURN_ROWS, width, weight_attr=added)
        self.fields = self.earlier = None
        if settings.structure_embeddings or settings.hints:
            self.fields = nn.Embedding(len(Field), width, weight_attr=added)
        if settings.structure_embeddings:
            self.earlier = nn.Linear(LOOK_BACK * width, width, bias_attr=False)

        self.slots = nn.Embedding(Slot.LATENT, width, weight_attr=small)
        self.latents = nn.Embedding(settings.latent_values, width, weight_attr=small)
        # With small weights, Gumbel noise drowns the posterior, and z never means anything.
        bold = nn.initializer.Normal(std=2 * width**-0.5)
        self.posterior = nn.Linear(width, settings.latent_values, bold)
        self.prior = nn.Linear(width, settings.latent_values, small)
        self.bag_of_words = nn.Linear(width, architecture["vocab_size"], small)
        self.selection = nn.Linear(width, 1, small)
        self.switch = nn.Linear(width, 1, small)
        self.cues = self.cued_switch = None
        if settings.hints:
            self.cues = nn.Linear(CUE_COUNT, width, small)
            self.cued_switch = nn.Sequential(
                nn.Linear(CUE_COUNT, _CUE_WIDTH), nn.ReLU(), nn.Linear(_CUE_WIDTH, 1)
            )
        self.pointer = None
        if settings.pointer != "none":
            sentinel = settings.pointer == "sentinel"
            self.pointer = Pointer(
                width, hint_count=HINT_COUNT, sentinel=sentinel, bonuses=settings.hints
            )

    def embed(
        self, inputs: Inputs, slots: np.ndarray | None = None, vectors: Tensor | None = None
    ) -> Tensor:
        """[tokens, width]. The tokens at `slots` have `vectors` in place of their embeddings."""
        own = self.plato.unified_transformer.embeddings
        tables = (
            (own.word_embeddings, inputs.ids),
            (own.position_embeddings, inputs.positions),
            (own.token_type_embeddings, inputs.segments),
            (self.roles, inputs.roles),
            (self.turns, inputs.turns),
            (self.fields, inputs.fields),
        )
        first, *parts = [table(paddle.to_tensor(ids)) for table, ids in tables if table is not None]
        if self.earlier is not None:
            earlier = own.word_embeddings(paddle.to_tensor(inputs.earlier))
            parts.append(F.linear(earlier.reshape([len(inputs.ids), -1]), self.earlier.weight))
        states = sum(parts, first)
        if slots is not None and vectors is not None:
            order = np.arange(len(inputs.ids))
            order[slots] = len(order) + np.arange(len(slots))
            states = gathered(paddle.concat([states, vectors.astype(states.dtype)]), order)
        return self.dropout(states if self.pre_norm else layer_norm(states, own.norm))

    def finish(self, states: Tensor) -> Tensor:
        """The last layer's output as the heads read it."""
        norm = self.plato.unified_transformer.encoder.norm
        return layer_norm(states, norm) if self.pre_norm else states

    def logits(self, states: Tensor) -> Tensor:
        """The language-model head, tied to the embeddings: [tokens, vocabulary]."""
        head = self.plato.lm_head
        states = layer_norm(head.activation(linear(states, head.transform)), head.layer_norm)
        return affine(states, head.decoder_weight, head.decoder_bias, transposed=True)

    def switch_logits(self, states: Tensor, cues: Tensor) -> Tensor:
        """[slots]. Above zero, the utterance leaves the current knowledge."""
        logits = self.switch(states)
        return (logits if self.cued_switch is None else logits + self.cued_switch(cues)).flatten()

    def _fast_layer(self, block: nn.Layer) -> TransformerLayer:
        attention = block.self_attn
        return TransformerLayer(
            self.heads,
            attention.q_proj,
            attention.k_proj,
            attention.v_proj,
            attention.out_proj,
            block.norm1,
            block.linear1,
            block.activation,
            block.linear2,
            block.norm2,
            self.dropout,
            pre_norm=self.pre_norm,
        )


def gathered(states: Tensor, indexes: np.ndarray) -> Tensor:
    """`states[indexes]`, with a gradient that is fast on a CPU."""
    return F.embedding(paddle.to_tensor(indexes), states)
