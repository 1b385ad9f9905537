"""Training a run's planner, once its model is trained."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import paddle

from dialogue_kit.console import say
from dialogue_kit.corpora.goals import name_of
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json, write_json
from dialogue_kit.intents.examples import read_bot_lines, read_turns
from dialogue_kit.intents.training import fit_ngrams
from dialogue_kit.nn.checkpoints import save_arrays
from dialogue_kit.pipeline import load_weights
from dialogue_kit.records import Dialogue, Turn
from dialogue_kit.runs import Run
from dialogue_kit.text import UNIT, unsegment
from dialogue_kit.training.dataset import DiskDataset, label_used_facts
from dialogue_kit.training.distributed import Group, launch
from dialogue_kit.training.trainer import Trainer, plan_stages
from ernie_gen_rec import PACKAGE
from ernie_gen_rec.dataset import drop_unused_facts, map_texts, rename
from ernie_gen_rec.flows import add_flows
from ernie_gen_rec.inputs import Row, visible
from ernie_gen_rec.model import Recommender
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.corpus_intents import label_turns
from ernie_gen_rec.planning.domain import Domain
from ernie_gen_rec.planning.planner import PlannerFiles
from ernie_gen_rec.planning.predictor import Predictor
from ernie_gen_rec.planning.steering import Condition, Steering, add_conditions
from ernie_gen_rec.preparation import Corpora, read_files
from ernie_gen_rec.settings import Recipe

_FORMAT_VERSION = 1
_DROPPED_FACTS = 0.9
_RENAMED_ROWS = 0.5
# The predictor is fitted in memory. The official training set has 6,618.
_MAX_DIALOGUES = 10_000
# The planner takes at most this share of the steps that the model took.
_STEP_SHARE = 0.5
_TRAINING = {
    "epochs": None,
    "optimizer": "adamw",
    "weight_decay": 0.01,
    "decay": "linear",
    "evaluations": 1,
}


@dataclass(frozen=True)
class PlannerTraining:
    model_class: type[Recommender]
    recipe: Recipe
    corpora: Corpora
    run: Run

    @property
    def files(self) -> PlannerFiles:
        return PlannerFiles(self.run.folder)

    def check_settings(self) -> None:
        if not (self.recipe.planning.enabled and self.files.manifest.exists()):
            return
        if self.files.read_manifest(PACKAGE)["planning"] != self._settings():
            raise InputError(
                f"{self.files.folder} was trained with other planning settings;"
                " delete that folder to train the planner again"
            )

    def train(self, processes: int) -> bool:
        """Returns whether there was a planner to train."""
        wanted = self.recipe.planning.enabled and not self.files.summary.exists()
        if not (wanted and any(self._labelled())):
            return False
        say("training the planner")
        manifest = {"format_version": _FORMAT_VERSION, "package": PACKAGE}
        write_json(self.files.manifest, manifest | {"planning": self._settings()})
        if not self.files.predictor.exists():
            dialogues = list(itertools.islice(self._labelled(), _MAX_DIALOGUES))
            types = read_json(self.run.labels)["types"]
            predictor = Predictor.fit(
                dialogues, types, partial(self._dialogues, self.corpora.train)
            )
            turns = [*read_turns(), *label_turns(dialogues, predictor.domain)]
            ngrams = fit_ngrams(list(read_bot_lines()), turns)
            save_arrays(self.files.intents, ngrams._asdict(), {})
            predictor.save(self.files.predictor)
        launch(self._train_steering, processes)
        return True

    def _train_steering(self) -> None:
        recipe, group = self.recipe, Group()
        model = load_weights(self.model_class, self.run, recipe)
        for parameter in model.parameters():
            parameter.stop_gradient = True
        predictor = Predictor.load(self.files.predictor)
        dataset, dev = (
            SteeringDataset(self._with_goals(paths, predictor), model, predictor.domain)
            for paths in (self.corpora.train, self.corpora.dev_files)
        )
        # A trial of a few steps stays short.
        allowance = max(1, int(read_json(self.run.summary)["steps"] * _STEP_SHARE))
        own = recipe.planning.model_dump(include={"minutes", "learning_rate"})
        own["steps"] = min(recipe.planning.steps, allowance)
        settings = recipe.training.model_copy(update=own | _TRAINING)
        paddle.seed(recipe.seed)
        Trainer(
            Steering(model),
            [replace(*plan_stages(settings, dataset, None), name="steering")],
            dev if len(dev) else dataset,
            self.files,
            settings,
            group,
            seed=recipe.seed,
        ).train()

    def _settings(self) -> dict[str, Any]:
        return self.recipe.planning.model_dump(exclude={"enabled", "patience"})

    def _labelled(self) -> Iterator[Dialogue]:
        return filter(_has_labels, self._dialogues(self.corpora.train))

    def _with_goals(self, paths: Sequence[Path], predictor: Predictor) -> Iterator[Dialogue]:
        """Where the corpus does not label a dialogue's goals, the predictor does."""
        for dialogue in self._dialogues(paths):
            if _has_labels(dialogue):
                yield dialogue
            elif predictor.covers(dialogue.background) and len(dialogue.known_turns) > 1:
                yield predictor.label(dialogue)

    def _dialogues(self, paths: Sequence[Path]) -> Iterator[Dialogue]:
        for dialogue in read_files(paths):
            yield replace(dialogue, background=visible(dialogue.background, self.recipe.input))


def _has_labels(dialogue: Dialogue) -> bool:
    goals = [turn.goal for turn in dialogue.turns if turn.is_bot]
    return not dialogue.is_request and len(goals) > 1 and all(goals)


class SteeringDataset(DiskDataset[Dialogue]):
    """A row for each dialogue, in which each bot turn is told its goal."""

    def __init__(self, dialogues: Iterable[Dialogue], model: Recommender, domain: Domain) -> None:
        super().__init__(part_size=0)
        self.layout, self.types = model.layout, model.classes["goal_type"]
        self.skipping, self.domain = model.recipe.planning.skipping, domain
        for dialogue in dialogues:
            plain = map_texts(dialogue, unsegment)
            turns = label_used_facts(plain.turns, plain.background.knowledge)
            length = sum(len(turn.text) for turn in dialogue.turns)
            self.add_row(self.store(replace(plain, turns=turns)), length)

    def row(self, index: int, generator: np.random.Generator | None) -> Row:
        (dialogue, _), layout = self.read(index), self.layout
        if generator is not None and generator.random() < _RENAMED_ROWS:
            dialogue = invent_titles(dialogue, self.domain, generator)
        turns = dialogue.turns
        if generator is not None:
            # Fewer facts make a shorter row, whose first bucket holds those that are used.
            dialogue = drop_unused_facts(dialogue, _DROPPED_FACTS, generator)
            if generator.random() < self.skipping:
                turns = skip_ahead(turns, generator)
        draws = generator or np.random.default_rng(index)
        windows = layout.windows(turns, [at for at, turn in enumerate(turns) if turn.is_bot])
        window = windows[draws.integers(len(windows))]
        row = layout.row(layout.context(dialogue.background), 0, turns, window)
        goals = [self._condition(turns, at, draws.random() < 0.5) for at in window.targets]
        return add_flows(add_conditions(row, goals))

    def _condition(self, turns: Sequence[Turn], at: int, tells_naming: bool) -> Condition | None:
        goal = turns[at].goal
        if goal is None or goal.type not in self.types:
            return None
        name = name_of(goal)
        names = (bool(name) and name in turns[at].text) if tells_naming else None
        return Condition(self.types[goal.type], name, _opens(turns, at), names)


def invent_titles(dialogue: Dialogue, domain: Domain, generator: np.random.Generator) -> Dialogue:
    """The model knows the corpus's titles by heart, and would garble any other."""
    catalogue = Catalogue(dialogue.background, domain)
    space = catalogue.language.space
    # Chinese characters, or else words.
    units = [one for fact in catalogue.facts for one in UNIT.findall(fact.object) if one.isalpha()]
    units = [one.title() for one in units if space or not one.isascii()]
    swaps = {
        name: space.join(generator.choice(units, generator.integers(2, 4 if space else 8)))
        for name, kind in catalogue.kinds.items()
        if catalogue.is_item(name) and not domain.traits(kind).leads_to and len(name) > 1 and units
    }
    return rename(dialogue, swaps)


def skip_ahead(turns: Sequence[Turn], generator: np.random.Generator) -> tuple[Turn, ...]:
    """Leave out some exchanges before a goal begins.

    The corpus's next goal is so easy to guess that the network would ignore its goal.
    """
    spoken = [at for at, turn in enumerate(turns) if turn.is_bot]
    # The last goal is a goodbye, which follows the user's.
    landings = [at for at in spoken[2:-1] if _opens(turns, at)]
    if not landings:
        return tuple(turns)
    landing = landings[generator.integers(len(landings))]
    start = spoken[generator.integers(1, spoken.index(landing))]
    return (*turns[:start], *turns[landing:])


def _opens(turns: Sequence[Turn], at: int) -> bool:
    before = next((turn.goal for turn in reversed(turns[:at]) if turn.is_bot), None)
    return not (before and (goal := turns[at].goal) and before.type == goal.type)
