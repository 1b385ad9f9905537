"""The parts of a recipe that both models have. Each package adds its own, and its defaults."""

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

from dialogue_kit.settings import Settings

Share = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(ge=0, lt=1)]
SCRATCH = "scratch"


class Network(Settings):
    backbone: str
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


class Search(Settings):
    method: Literal["beam", "sample"] = "beam"
    beams: int = Field(default=5, ge=1, le=256)
    length_penalty: float = Field(default=0, ge=-10, le=10)
    samples: int = Field(default=16, ge=1, le=256)
    top_k: int = Field(default=20, ge=1, le=1000)
    temperature: PositiveFloat = 1
    no_repeat_ngram: NonNegativeInt = 0
    deduplicate: bool = False
    prefer_grounded: bool = False
