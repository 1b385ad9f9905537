"""ERNIE-GEN with goal heads and an optional pointer, on PaddleNLP's ErnieForGeneration."""

from collections.abc import Mapping
from typing import Any

import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn
from paddlenlp.transformers import ErnieForGeneration

from dialogue_kit.layers.dense import affine, layer_norm, linear
from dialogue_kit.layers.dropout import Dropout
from dialogue_kit.layers.recency import recency_slopes
from dialogue_kit.layers.transformer import TransformerLayer
from dialogue_kit.pointer import Pointer
from ernie_gen_rec.goals import GoalLabels
from ernie_gen_rec.hints import HINT_COUNT
from ernie_gen_rec.inputs import LOOK_BACK, Inputs
from ernie_gen_rec.layout import GROUPS
from ernie_gen_rec.rows import Field
from ernie_gen_rec.settings import Model


class Recommender(nn.Layer):
    def __init__(
        self, architecture: Mapping[str, Any], settings: Model, labels: GoalLabels
    ) -> None:
        """architecture: ErnieForGeneration's configuration, with `layer_norm_eps`."""
        super().__init__()
        width, self.heads = architecture["hidden_size"], architecture["num_attention_heads"]
        dropouts = {
            "hidden_dropout_prob": settings.dropout,
            "attention_probs_dropout_prob": settings.attention_dropout,
        }
        self.ernie = ErnieForGeneration({**architecture, **dropouts})
        for layer in self.ernie.sublayers():
            if isinstance(layer, nn.LayerNorm) and layer.bias is not None:
                # PaddleNLP starts these biases at one, and ignores the configured epsilon.
                layer.bias.set_value(paddle.zeros_like(layer.bias))
                layer._epsilon = architecture["layer_norm_eps"]
        self.dropout = Dropout(settings.dropout)
        self.attention_dropout = Dropout(settings.attention_dropout)
        self.layers = [self._fast_layer(block) for block in self.ernie.encoder_stack.block]
        self.slopes = recency_slopes(settings.recency, self.heads)

        self.structure = StructureEmbedding(width) if settings.structure_embeddings else None
        self.pointer = None
        if settings.pointer != "none":
            self.pointer = Pointer(
                width, hint_count=HINT_COUNT, sentinel=settings.pointer == "sentinel"
            )
        self.goal_heads = nn.LayerDict(
            {
                head: nn.Sequential(
                    nn.Linear(width, width), nn.Tanh(), nn.Linear(width, len(classes))
                )
                for head, classes in labels.heads.items()
                if classes
            }
        )

    def embed(self, inputs: Inputs) -> Tensor:
        """[tokens, width]"""
        ernie = self.ernie
        parts = [
            ernie.word_emb(paddle.to_tensor(inputs.ids)),
            ernie.pos_emb(paddle.to_tensor(inputs.positions)),
            ernie.sent_emb(paddle.to_tensor(inputs.segments)),
        ]
        if self.structure is not None:
            parts.append(self.structure(inputs, ernie.word_emb))
        return self.dropout(layer_norm(sum(parts[1:], parts[0]), ernie.ln))

    def logits(self, states: Tensor) -> Tensor:
        """The masked-LM head, tied to the embeddings: [tokens, vocabulary]."""
        ernie = self.ernie
        states = layer_norm(ernie.act(linear(states, ernie.mlm)), ernie.mlm_ln)
        return affine(states, ernie.word_emb.weight, ernie.mlm_bias, transposed=True)

    def _fast_layer(self, block: nn.Layer) -> TransformerLayer:
        return TransformerLayer(
            heads=self.heads,
            query=block.attn.q,
            key=block.attn.k,
            value=block.attn.v,
            output=block.attn.o,
            attention_norm=block.ln1,
            expand=block.ffn.i,
            activation=block.ffn.act,
            contract=block.ffn.o,
            final_norm=block.ln2,
            dropout=self.dropout,
        )


class StructureEmbedding(nn.Layer):
    """A token's field, its item's group, and the tokens just before it.

    A small model trained from scratch would otherwise spend a layer on finding these.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        small = nn.initializer.TruncatedNormal(std=0.02)
        self.fields = nn.Embedding(len(Field), width, weight_attr=small)
        self.groups = nn.Embedding(GROUPS, width, weight_attr=small)
        self.earlier = nn.Linear(LOOK_BACK * width, width, bias_attr=False)

    def forward(self, inputs: Inputs, words: nn.Embedding) -> Tensor:
        earlier = words(paddle.to_tensor(inputs.earlier)).reshape([len(inputs.ids), -1])
        kinds = self.fields(paddle.to_tensor(inputs.fields)) + self.groups(
            paddle.to_tensor(inputs.groups)
        )
        return kinds + F.linear(earlier, self.earlier.weight)
