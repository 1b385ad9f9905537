"""The parts of a recipe that both models have. Each package adds its own, and its defaults."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from dialogue_kit.errors import InputError
from dialogue_kit.settings import Settings, find_recipe, flatten, load_settings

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

    @property
    def is_recurrent(self) -> bool:
        return False

    @model_validator(mode="after")
    def _has_shape(self) -> Self:
        if self.is_recurrent:
            if not (self.backbone == SCRATCH and self.layers and self.width and not self.width % 2):
                raise ValueError("a recurrent network needs scratch, layers and an even width")
        elif self.backbone == SCRATCH:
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


class Training(Settings):
    # The budget. Training ends at the first limit that it reaches.
    epochs: PositiveFloat | None = 10
    minutes: PositiveFloat | None = None
    steps: PositiveInt | None = None
    # The first stage, on external corpora: its epochs, and its share of `minutes` and `steps`.
    external_epochs: PositiveFloat = 5
    external_share: float = Field(default=0.25, gt=0, lt=1)
    external_dialogues: PositiveInt = 400_000

    batch_size: PositiveInt = 8
    # Tokens in one forward pass, which bounds memory. Gradients add up over the batch.
    cpu_pass_tokens: PositiveInt = 2048
    gpu_pass_tokens: PositiveInt = 8192
    # Rows are sorted by length within this many batches.
    length_pool: PositiveInt = 50
    processes: PositiveInt | Literal["auto"] = 1

    optimizer: Literal["adamw", "muon"] = "adamw"
    learning_rate: PositiveFloat = 1e-4
    weight_decay: NonNegativeFloat = 0.01
    warmup: float = Field(default=0.1, ge=0, lt=1)
    decay: Literal["linear", "none"] = "linear"
    clip_norm: PositiveFloat = 1.0
    mixed_precision: bool = True

    evaluations: PositiveInt = 10
    save_seconds: NonNegativeFloat = 300

    @model_validator(mode="after")
    def _has_budget(self) -> Self:
        if not (self.epochs or self.minutes or self.steps):
            raise ValueError("set at least one of epochs, minutes and steps")
        return self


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


class Recipe(Settings):
    # The folder of the recipes that a package ships.
    shipped: ClassVar[Path]
    # How the names begin of the settings that only say how a run is used, and of those that may
    # change when training is resumed.
    at_prediction: ClassVar[tuple[str, ...]] = ("decoding.", "seed=")
    at_resuming: ClassVar[tuple[str, ...]] = (
        "decoding.",
        "training.processes",
        "training.cpu_pass_tokens",
        "training.gpu_pass_tokens",
        "training.save_seconds",
    )

    seed: NonNegativeInt = 1
    model: Network
    vocabulary: Expansion = Expansion()
    training: Training = Training()
    decoding: Search = Search()

    @classmethod
    def load(cls, name: str, overrides: Sequence[str] = ()) -> Self:
        """`name` is one of the package's recipes or a file; each override is `key=value`."""
        path = find_recipe(name, cls.shipped)
        recipe = load_settings(cls, path, overrides, cls.shipped)
        recipe.refuse_unused(overrides)
        # A file may keep what the recipe that it extends has set for another kind of search.
        defaults, unused = flatten(cls.model_construct().model_dump()), recipe.unused()
        for key, value in flatten(recipe.model_dump(include={"training"})).items():
            for start, reason in unused.items():
                if key.startswith(start) and value != defaults[key]:
                    raise InputError(f"{path}: {key} would do nothing: {reason}")
        return recipe

    def unused(self) -> dict[str, str]:
        """How the names begin of the settings that this recipe ignores, and why it does."""
        return {}

    def refuse_unused(self, overrides: Sequence[str]) -> None:
        for start, reason in self.unused().items():
            if typed := [item for item in overrides if item.startswith(start)]:
                raise InputError(f"{typed[0]} would do nothing: {reason}")


@cache
def default_settings(package: str) -> dict[str, Any]:
    """Flattened. A package names its recipe in an entry point, since the kit imports none."""
    for point in entry_points(group="dialogue_kit.recipes", name=package):
        return flatten(point.load()().model_dump())
    return {}
