"""The settings that a recipe may hold. The defaults are the paper's; docs/recipes.md lists them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from dialogue_kit.settings import Settings, find_recipe, load_settings
from dialogue_kit.training.settings import Training

Share = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(ge=0, lt=1)]
SCRATCH = "scratch"


class Model(Settings):
    backbone: str = "PaddlePaddle/ernie-1.0-base-zh"
    # With a pretrained backbone, `layers` keeps only its first ones.
    layers: PositiveInt | None = None
    width: PositiveInt | None = None
    heads: PositiveInt | None = None
    dropout: Rate = 0.1
    attention_dropout: Rate = 0.1
    pointer: Literal["none", "gate", "sentinel"] = "none"
    structure_embeddings: bool = False
    recency: NonNegativeFloat = 0

    @field_validator("backbone")
    @classmethod
    def _scratch_in_any_case(cls, backbone: str) -> str:
        return SCRATCH if backbone.lower() == SCRATCH else backbone

    @model_validator(mode="after")
    def _has_shape(self) -> Self:
        if self.backbone == SCRATCH:
            if not (self.layers and self.width and self.heads and self.width % self.heads == 0):
                raise ValueError(
                    "scratch needs layers, heads, and a width that is a multiple of heads"
                )
        elif self.width or self.heads:
            raise ValueError(
                f"{self.backbone!r} is not {SCRATCH!r}, so it is a backbone with its own width and"
                " heads: set model.width=null model.heads=null"
            )
        return self


class Expansion(Settings):
    new_tokens: NonNegativeInt = 36
    min_count: PositiveInt = 2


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


class Decoding(Settings):
    method: Literal["beam", "sample"] = "beam"
    beams: int = Field(default=5, ge=1, le=256)
    length_penalty: float = Field(default=1.3, ge=-10, le=10)
    samples: int = Field(default=16, ge=1, le=256)
    top_k: int = Field(default=20, ge=1, le=1000)
    temperature: PositiveFloat = 1
    no_repeat_ngram: NonNegativeInt = 0
    deduplicate: bool = True
    vote: Literal["buckets", "all"] = "buckets"
    prefer_grounded: bool = False
    # In place of `input.bucket_capacity`: without gradients, a longer row is cheap.
    bucket_capacity: int | None = Field(default=None, ge=8, le=16384)


class Recipe(Settings):
    seed: NonNegativeInt = 1
    model: Model = Model()
    vocabulary: Expansion = Expansion()
    input: Input = Input()
    objective: Objective = Objective()
    augmentation: Augmentation = Augmentation()
    training: Training = Training()
    decoding: Decoding = Decoding()


def load_recipe(name: str, overrides: Sequence[str] = ()) -> Recipe:
    """`name` is `paper`, `cpu`, `demo` or a file; each override is `key=value`."""
    return load_settings(Recipe, find_recipe(name, Path(__file__).parent / "recipes"), overrides)
