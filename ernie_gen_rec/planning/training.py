"""Training a run's planner, once its model is trained."""

import itertools
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import paddle

from dialogue_kit.console import say
from dialogue_kit.corpora import read_dialogues
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json, write_json
from dialogue_kit.records import Dialogue
from dialogue_kit.runs import FORMAT_VERSION, Run
from dialogue_kit.training.group import Group
from dialogue_kit.training.launch import launch
from dialogue_kit.training.schedule import plan_stages
from dialogue_kit.training.trainer import Trainer
from ernie_gen_rec import PACKAGE
from ernie_gen_rec.background import visible
from ernie_gen_rec.bundle import Bundle
from ernie_gen_rec.goals import GoalLabels
from ernie_gen_rec.planning.files import PlannerFiles
from ernie_gen_rec.planning.predictor import Predictor
from ernie_gen_rec.planning.steering_task import CuedExamples, SteeringTask
from ernie_gen_rec.preparation import Corpora
from ernie_gen_rec.settings import Recipe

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
    recipe: Recipe
    corpora: Corpora
    run: Run

    @property
    def files(self) -> PlannerFiles:
        return PlannerFiles(self.run.folder)

    def forget_if_stale(self) -> None:
        """A planner belongs to the weights that it was trained on."""
        if self.files.manifest.exists() and not self.run.summary.exists():
            shutil.rmtree(self.files.folder)

    def check_settings(self) -> None:
        if not (self.recipe.planning.enabled and self.files.manifest.exists()):
            return
        if self.files.read_manifest(PACKAGE)["planning"] != self._settings():
            raise InputError(
                f"{self.files.folder} was trained with other planning settings;"
                " delete that folder to train the planner again"
            )

    def is_due(self) -> bool:
        wanted = self.recipe.planning.enabled and not self.files.summary.exists()
        return wanted and any(self._labelled())

    def train(self, processes: int) -> None:
        say("training the planner")
        manifest = {"format_version": FORMAT_VERSION, "package": PACKAGE}
        write_json(self.files.manifest, manifest | {"planning": self._settings()})
        if not self.files.predictor.exists():
            dialogues = list(itertools.islice(self._labelled(), _MAX_DIALOGUES))
            types = GoalLabels.load(self.run.labels).types
            Predictor.fitted(dialogues, types).save(self.files.predictor)
        launch(self._train_steering, processes)

    def _train_steering(self) -> None:
        recipe, group = self.recipe, Group()
        bundle = Bundle.trained(self.run, recipe)
        predictor = Predictor.load(self.files.predictor)
        examples = CuedExamples(self._cued(self.corpora.train, predictor), bundle)
        dev = CuedExamples(self._cued(self.corpora.dev_files, predictor), bundle)
        # A trial of a few steps stays short.
        allowance = max(1, int(read_json(self.run.summary)["steps"] * _STEP_SHARE))
        own = recipe.planning.model_dump(include={"minutes", "learning_rate"})
        own["steps"] = min(recipe.planning.steps, allowance)
        settings = recipe.training.model_copy(update=own | _TRAINING)
        paddle.seed(recipe.seed)
        Trainer(
            SteeringTask(bundle),
            [replace(*plan_stages(settings, examples, None), name="steering")],
            dev if len(dev.lengths) else examples,
            self.files,
            settings,
            group,
            seed=recipe.seed,
        ).train()

    def _settings(self) -> dict[str, Any]:
        return self.recipe.planning.model_dump(exclude={"enabled", "patience"})

    def _labelled(self) -> Iterator[Dialogue]:
        return filter(_has_labels, self._dialogues(self.corpora.train))

    def _cued(self, paths: Sequence[Path], predictor: Predictor) -> Iterator[Dialogue]:
        """Where the corpus does not label a dialogue's goals, the predictor does."""
        for dialogue in self._dialogues(paths):
            if _has_labels(dialogue):
                yield dialogue
            elif predictor.covers(dialogue.background) and len(dialogue.known_turns) > 1:
                yield predictor.labelled(dialogue)

    def _dialogues(self, paths: Sequence[Path]) -> Iterator[Dialogue]:
        for dialogue in (one for path in paths for one in read_dialogues(path)):
            yield replace(dialogue, background=visible(dialogue.background, self.recipe.input))


def _has_labels(dialogue: Dialogue) -> bool:
    goals = [turn.goal for turn in dialogue.turns if turn.is_bot]
    return not dialogue.is_request and len(goals) > 1 and all(goals)
