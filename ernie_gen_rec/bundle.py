"""What a run holds, opened for use."""

from dataclasses import dataclass

import paddle

from dialogue_kit import runtime
from dialogue_kit.checkpoints import load_tensors
from dialogue_kit.files import read_json
from dialogue_kit.runs import Run
from dialogue_kit.vocabulary import Vocabulary
from ernie_gen_rec.goals import GoalLabels
from ernie_gen_rec.layout import Layout
from ernie_gen_rec.model import Recommender
from ernie_gen_rec.settings import Recipe
from ernie_gen_rec.steering import Steering


@dataclass(frozen=True)
class Bundle:
    recipe: Recipe
    layout: Layout
    labels: GoalLabels
    model: Recommender

    @classmethod
    def untrained(cls, run: Run, recipe: Recipe) -> "Bundle":
        """The run's model, with the random weights that its seed gives."""
        runtime.start()
        architecture, labels = read_json(run.architecture), GoalLabels.load(run.labels)
        layout = Layout(
            Vocabulary.load(run.vocabulary), recipe.input, architecture["max_position_embeddings"]
        )
        paddle.seed(recipe.seed)
        return cls(recipe, layout, labels, Recommender(architecture, recipe.model, labels))

    @classmethod
    def trained(cls, run: Run, recipe: Recipe) -> "Bundle":
        """The run's model with its best weights, and no dropout."""
        bundle = cls.untrained(run, recipe)
        load_tensors(run.weights, dict(bundle.model.named_parameters()))
        bundle.model.eval()
        return bundle

    def new_steering(self) -> Steering:
        width = self.model.ernie.word_emb.weight.shape[1]
        return Steering(width, len(self.model.layers), len(self.labels.types))
