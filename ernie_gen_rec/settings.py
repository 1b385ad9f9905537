"""The settings that a recipe may hold. The defaults are the paper's; docs/recipes.md lists them."""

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
from dialogue_kit.recipes import SCRATCH, Network, Rate, Search, Share
from dialogue_kit.settings import Settings

# Table 2's baselines, by what they are built on.
LANGUAGE_MODELS = ("unilm", "gpt2")
SELECTORS = ("norm_generation", "mgcg_g", "gokc")
GENERATORS = ("seq2seq", *SELECTORS)
MATCHERS = ("norm_retrieval", "mgcg_r")


class Model(Network):
    network: Literal[
        "ernie_gen",
        "unilm",
        "gpt2",
        "seq2seq",
        "norm_generation",
        "mgcg_g",
        "gokc",
        "norm_retrieval",
        "mgcg_r",
    ] = "ernie_gen"
    backbone: str = "PaddlePaddle/ernie-1.0-base-zh"
    # Of a baseline's recurrent embeddings and additive attention. Both are `width` if not given.
    embedding_width: PositiveInt | None = None
    attention_width: PositiveInt | None = None

    @property
    def is_recurrent(self) -> bool:
        return self.network in GENERATORS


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


class Baseline(Settings):
    # A first stage on the bag-of-words loss alone, with the budget of `training.external_*`.
    selection_stage: bool = False
    divergence_weight: NonNegativeFloat = 1
    # Divides the facts' scores, in the prior and the posterior.
    temperature: PositiveFloat = 1
    # What a matcher ranks for a reply, and how many wrong ones a training row has.
    candidates: int = Field(default=10, ge=2, le=100)
    negatives: PositiveInt = 9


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
    baseline: Baseline = Baseline()
    decoding: Decoding = Decoding()

    def unused(self) -> dict[str, str]:
        network = self.model.network
        users = {
            "model.embedding_width": GENERATORS,
            "model.attention_width": ("gokc", *MATCHERS),
            "baseline.selection_stage": SELECTORS,
            "baseline.divergence_weight": SELECTORS,
            "baseline.temperature": SELECTORS,
            "baseline.candidates": MATCHERS,
            "baseline.negatives": MATCHERS,
        }
        unused = [start for start, networks in users.items() if network not in networks]
        if network in (*GENERATORS, *MATCHERS):
            unused += ["objective.", "augmentation.", "decoding.bucket_capacity", "model.recency"]
            unused += ["input.knowledge_order", "input.max_buckets", "input.isolate_items"]
        if network in GENERATORS:
            unused += ["model.heads", "model.attention_dropout"]
        if network in MATCHERS:
            searching = ("method", "beams", "length_penalty", "samples", "top_k", "temperature")
            unused += [f"decoding.{name}" for name in (*searching, "no_repeat_ngram")]
        return dict.fromkeys(unused, f"the {network} network does not use it")

    @model_validator(mode="after")
    def _fits_its_network(self) -> Self:
        model, objective = self.model, self.objective
        needs = {
            "planning.enabled=false": not self.planning.enabled,
            "model.pointer=none": model.pointer == "none",
        }
        if model.network in LANGUAGE_MODELS:
            needs["input.layout=turn"] = self.input.layout == "turn"
            needs["objective.word_weight=1"] = objective.word_weight == 1
            for name in ("goal_type_weight", "goal_topic_weight", "noise"):
                needs[f"objective.{name}=0"] = getattr(objective, name) == 0
        else:
            needs["model.backbone=scratch"] = model.backbone == SCRATCH
            needs["model.structure_embeddings=false"] = not model.structure_embeddings
        if model.network != "ernie_gen" and (unmet := [n for n, met in needs.items() if not met]):
            raise ValueError(f"the {model.network} network needs {unmet[0]}")
        return self


load_recipe = Recipe.load
