"""What a study compares, and the ablations: each is its parent with one thing changed."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from dialogue_kit.errors import InputError
from dialogue_kit.recipes import SCRATCH
from dialogue_kit.settings import flatten
from ernie_gen_rec.settings import Recipe, load_recipe

TABLE_5 = ("base", "deduplication", "buckets", "vocabulary", "all")
TABLE_2 = ("no-external", "external", "multi-task", "full-goal")
GOALS = ("multi-task", "full-goal")
SWITCHES = ("span-flow", "packing", "pointer")
# The rows that learn nothing, with their titles.
FLOORS = {"constant": "constant reply", "retrieval": "retrieval"}
# From scratch there is no backbone's vocabulary to fall back on, so the base one is this much
# stricter about how often a token must occur.
_STRICTER = 10


@dataclass(frozen=True)
class Variant:
    name: str
    title: str
    parent: str | None
    recipe: Recipe
    external: bool = False

    @property
    def settings(self) -> dict[str, Any]:
        return flatten(self.recipe.model_dump())

    def trains_like(self, other: "Variant") -> bool:
        return self.external == other.external and all(
            key.startswith("decoding.") for key in self.changes_from(other)
        )

    def changes_from(self, other: "Variant") -> dict[str, Any]:
        theirs = other.settings
        return {key: value for key, value in self.settings.items() if theirs[key] != value}


@dataclass(frozen=True)
class Design(ABC):
    """`settings` change every variant."""

    recipe: str
    settings: Sequence[str]

    # The report's file name, and the rows that `--only` chooses from.
    report: ClassVar[str]
    names: ClassVar[tuple[str, ...]]
    # The title of the row that a variant without a parent is tested against.
    floor: ClassVar[str]
    # Settings for a demo on synthetic data, and the rows for which one corpus is enough.
    demo: ClassVar[tuple[str, ...]]
    once: ClassVar[tuple[str, ...]] = ()

    @property
    @abstractmethod
    def method(self) -> str:
        """For the report."""

    @abstractmethod
    def variants(self, corpus: str, *, external: bool) -> dict[str, Variant]: ...


class Ablation(Design):
    report, floor = "ablation", FLOORS["retrieval"]
    names = ("retrieval", *TABLE_5, *TABLE_2, *SWITCHES)
    # The synthetic facts are few, so it takes small buckets for them to overflow.
    demo = (
        "training.minutes=null",
        "training.steps=40",
        "model.width=64",
        "input.bucket_capacity=48",
    )
    # They are in neither of the paper's tables.
    once = SWITCHES

    @property
    def method(self) -> str:
        recipe = " ".join([self.recipe, *self.settings])
        return f"The recipe is {recipe}. A variant is tested against its parent."

    def variants(self, corpus: str, *, external: bool) -> dict[str, Variant]:
        variants = plan_variants(self.recipe, self.settings, external=external)
        has_goals = corpus == "durecdial"
        return {name: one for name, one in variants.items() if has_goals or name not in GOALS}


def plan_variants(name: str, overrides: Sequence[str], *, external: bool) -> dict[str, Variant]:
    """Every trained variant of a recipe, parents first."""
    whole = load_recipe(name, overrides)
    if whole.planning.enabled:
        raise InputError("planning.enabled must be false in an ablation: the paper has no planner")

    def changed(*changes: Mapping[str, object]) -> Recipe:
        settings = [f"{key}={value}" for some in changes for key, value in some.items()]
        return load_recipe(name, [*overrides, *settings])

    plain = {"objective.goal_type_weight": 0, "objective.goal_topic_weight": 0}
    repeats = {"decoding.deduplicate": False}
    # Knowledge is cut where it overflows, in the order of the file.
    truncated = {"input.max_buckets": 1, "input.knowledge_order": "file"}
    narrow = {"vocabulary.new_tokens": 0}
    if whole.model.backbone == SCRATCH:
        narrow = {"vocabulary.min_count": _STRICTER * whole.vocabulary.min_count}
    variants = [
        Variant("base", "base", None, changed(plain, repeats, truncated, narrow)),
        Variant("deduplication", "+ deduplication", "base", changed(plain, truncated, narrow)),
        Variant("buckets", "+ buckets", "base", changed(plain, repeats, narrow)),
        Variant("vocabulary", "+ vocabulary", "base", changed(plain, repeats, truncated)),
        Variant("all", "+ all", "base", changed(plain)),
        Variant("no-external", "w/o external", None, changed(plain)),
    ]
    if external:
        variants.append(Variant("external", "w/ external", "no-external", changed(plain), True))
    variants += [
        Variant("multi-task", "multi-task", variants[-1].name, whole, external),
        Variant("full-goal", "full-goal", "multi-task", changed({"input.goals": "full"}), external),
    ]
    for switch, key, off, on in (
        ("span-flow", "objective.word_weight", 1, 0.5),
        ("packing", "input.layout", "turn", "packed"),
        ("pointer", "model.pointer", "none", "sentinel"),
    ):
        was_off = flatten(whole.model_dump())[key] == off
        title = f"{switch.replace('-', ' ')} {'on' if was_off else 'off'}"
        flipped = changed(plain, {key: on if was_off else off})
        variants.append(Variant(switch, title, "no-external", flipped))
    return {variant.name: variant for variant in variants}
