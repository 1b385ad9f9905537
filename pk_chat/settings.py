"""The settings that a recipe may hold. All defaults but `chat`'s are the paper's."""

from pathlib import Path
from typing import Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from dialogue_kit import recipes
from dialogue_kit.recipes import Network, Rate, Search, Share
from dialogue_kit.settings import Settings

# Rows of the turn embedding, as in PLATO.
TURN_ROWS = 16


class Model(Network):
    backbone: str = "PaddlePaddle/plato-mini"
    pointer: Literal["none", "gate", "sentinel"] = "gate"
    latent_values: int = Field(default=20, ge=1, le=256)
    attention: Literal["bidirectional", "unidirectional"] = "bidirectional"
    hints: bool = False


class Input(Settings):
    layout: Literal["turn", "packed"] = "turn"
    history_turns: int = Field(default=15, ge=1, le=64)
    history_tokens: int = Field(default=230, ge=8, le=4096)
    utterance_tokens: int = Field(default=50, ge=2, le=500)
    facts: int = Field(default=16, ge=1, le=256)
    knowledge_tokens: int = Field(default=230, ge=8, le=8192)
    fact_tokens: int = Field(default=30, ge=3, le=500)
    subject_tokens: int = Field(default=8, ge=0)
    reply_tokens: int = Field(default=200, ge=1, le=500)


class Expansion(recipes.Expansion):
    new_tokens: NonNegativeInt = 0


class Training(recipes.Training):
    epochs: PositiveFloat | None = 40
    batch_size: PositiveInt = 2
    processes: PositiveInt | Literal["auto"] = "auto"
    learning_rate: PositiveFloat = 1e-5
    weight_decay: NonNegativeFloat = 0
    warmup: Rate = 0
    decay: Literal["linear", "none"] = "none"
    clip_norm: PositiveFloat = 5


class Objective(Settings):
    average: Literal["reply", "token"] = "reply"
    bag_of_words_weight: NonNegativeFloat = 1
    switch_weight: NonNegativeFloat = 1
    selection_weight: NonNegativeFloat = 0
    prior_weight: NonNegativeFloat = 0
    # Of the posterior from the uniform distribution.
    divergence_weight: NonNegativeFloat = 0
    gumbel_temperature: PositiveFloat = 0.67
    hard_latent: bool = False
    negatives: Share = 1
    cue_judge_steps: NonNegativeInt = 0


class Mixing(Settings):
    balance: Share = 0
    drop_facts: Share = 0
    graph_dialogues: PositiveInt = 4000
    corpus_dialogues: NonNegativeInt = 0


class Keywords(Settings):
    tagger_steps: NonNegativeInt = 600


class Decoding(Search):
    rank: Literal["likelihood", "selection", "vote"] = "likelihood"


class Chat(Settings):
    # `paper` is Fig. 1 alone. `checked` picks the facts, and holds the reply to them.
    mode: Literal["checked", "paper"] = "checked"


class Recipe(recipes.Recipe):
    shipped = Path(__file__).parent / "recipes"
    at_prediction = (*recipes.Recipe.at_prediction, "chat.")
    at_resuming = (*recipes.Recipe.at_resuming, "chat.", "training.external_")

    model: Model = Model()
    vocabulary: Expansion = Expansion()
    training: Training = Training()
    input: Input = Input()
    objective: Objective = Objective()
    mixing: Mixing = Mixing()
    keywords: Keywords = Keywords()
    decoding: Decoding = Decoding()
    chat: Chat = Chat()

    def unused(self) -> dict[str, str]:
        unused = {"training.external_": "PK-Chat has no first stage"}
        if self.decoding.method == "beam":
            sampling = ("decoding.samples", "decoding.top_k", "decoding.temperature")
            unused |= dict.fromkeys(sampling, "it needs decoding.method=sample")
        else:
            unused["decoding.beams"] = "it needs decoding.method=beam"
        if not self.objective.switch_weight:
            unused["objective.negatives"] = "it needs an objective.switch_weight above 0"
        return unused

    @model_validator(mode="after")
    def _has_the_heads_it_uses(self) -> Self:
        if self.decoding.rank == "selection" and not self.objective.selection_weight:
            raise ValueError("decoding.rank=selection needs an objective.selection_weight above 0")
        if self.objective.prior_weight and self.input.layout != "packed":
            raise ValueError("objective.prior_weight needs input.layout=packed")
        return self


load_recipe = Recipe.load
