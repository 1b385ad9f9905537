"""The `training` section of a recipe."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from dialogue_kit.settings import Settings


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
    # Rows in one forward pass on a CPU, which bounds memory. Gradients add up over the batch.
    cpu_pass_tokens: PositiveInt = 2048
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
