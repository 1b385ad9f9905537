"""The settings that a recipe may hold. The defaults are the paper's; docs/recipes.md lists them."""

from pathlib import Path
from typing import Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from dialogue_kit import recipes
from dialogue_kit.recipes import Network, Rate, Search, Share
from dialogue_kit.settings import Settings


class Model(Network):
    backbone: str = "PaddlePaddle/ernie-1.0-base-zh"


class Input(Settings):
    layout: Literal["turn", "packed"] = "turn"
    goals: Literal["contest", "ends", "full"] = "contest"
    knowledge_order: Literal["shortest", "relevance", "file"] = "shortest"
    bucket_capacity: int = Field(default=360, ge=8, le=4096)
    max_buckets: PositiveInt | None = None
    fact_tokens: int = Field(default=360, ge=8)
    profile_tokens: int = Field(default=160, ge=0, le=1024)
    history_tokens: int = Field(default=512, ge=8, le=4096)
    reply_tokens: int = Field(default=80, ge=1, le=400)
    isolate_items: bool = False


class Objective(Settings):
    # λ. The span flow has the rest.
    word_weight: float = Field(default=0.5, gt=0, le=1)
    span_share: Share = 1
    span_bigrams: NonNegativeInt = 200_000
    span_trigrams: NonNegativeInt = 50_000
    goal_type_weight: NonNegativeFloat = 1
    goal_topic_weight: NonNegativeFloat = 1
    user_weight: NonNegativeFloat = 0
    noise: Rate = 0


class Augmentation(Settings):
    swap_names: Share = 0
    drop_facts: Share = 0
    whole_dialogue_repeats: PositiveInt = 1


class Decoding(Search):
    length_penalty: float = Field(default=1.3, ge=-10, le=10)
    deduplicate: bool = True
    vote: Literal["buckets", "all"] = "buckets"
    # In place of `input.bucket_capacity`: without gradients, a longer row is cheap.
    bucket_capacity: int | None = Field(default=None, ge=8, le=16384)


class Planning(Settings):
    enabled: bool = False
    # After this many bot turns, the target is brought up whatever the predictor says.
    patience: PositiveInt = 8
    # Without it, the user's intent is heard by n-grams alone, and nothing is downloaded.
    sentence_encoder: bool = True
    # The steering network's budget, and its share of dialogues that skip ahead to a later goal.
    steps: PositiveInt = 240
    minutes: PositiveFloat | None = 5
    learning_rate: PositiveFloat = 5e-3
    skipping: Share = 0.5


class Recipe(recipes.Recipe):
    shipped = Path(__file__).parent / "recipes"
    at_prediction = (
        *recipes.Recipe.at_prediction,
        "planning.enabled=",
        "planning.patience=",
        "planning.sentence_encoder=",
    )
    at_resuming = (*recipes.Recipe.at_resuming, "planning.")

    model: Model = Model()
    input: Input = Input()
    objective: Objective = Objective()
    augmentation: Augmentation = Augmentation()
    planning: Planning = Planning()
    decoding: Decoding = Decoding()


load_recipe = Recipe.load
