"""The settings that a recipe may hold. The defaults are the paper's; docs/pk-chat.md lists them."""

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
from dialogue_kit.recipes import Network, Search, Share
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
    reply_tokens: int = Field(default=30, ge=1, le=500)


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
    at_resuming = (*recipes.Recipe.at_resuming, "chat.")

    model: Model = Model()
    input: Input = Input()
    objective: Objective = Objective()
    mixing: Mixing = Mixing()
    keywords: Keywords = Keywords()
    decoding: Decoding = Decoding()
    chat: Chat = Chat()

    @model_validator(mode="after")
    def _has_the_heads_it_uses(self) -> Self:
        if self.decoding.rank == "selection" and not self.objective.selection_weight:
            raise ValueError("decoding.rank=selection needs an objective.selection_weight above 0")
        if self.objective.prior_weight and self.input.layout != "packed":
            raise ValueError("objective.prior_weight needs input.layout=packed")
        return self


load_recipe = Recipe.load
