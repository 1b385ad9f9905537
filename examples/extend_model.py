"""Add a head that predicts each reply's length: python extend_model.py RUN [key=value...]"""

import sys
from pathlib import Path

import paddle

from dialogue_kit.records import Background, Turn
from ernie_gen_rec import model, preparation, responder, settings, train


class Recipe(settings.Recipe):
    length_weight: float = 0.1


class WithLength(model.Recommender):
    recipe_class = Recipe

    def __init__(self, config):
        super().__init__(config)
        self.length_head = paddle.nn.Linear(self.width, 1)
        self.loss_weights["length"] = config.recipe.length_weight

    def forward(self, rows):
        output = super().forward(rows)
        states = output.encoding.states([model.goal_readers(row) for row in rows])
        lengths = paddle.to_tensor([[reply.length + 1.0] for row in rows for reply in row.replies])
        output.losses["length"] = (self.length_head(states) - lengths.log()).square().sum()
        return output

    def counts(self, row):
        return super().counts(row) | {"length": len(row.replies)}


corpus, run = Path(__file__).parents[1] / "data/examples/dialogues.jsonl", Path(sys.argv[1])
recipe = Recipe.load("demo", ["length_weight=0.5", "training.steps=20", *sys.argv[2:]])
train.train(recipe, preparation.Corpora([corpus], corpus), run, model=WithLength)
print(responder.Responder.load(run, model=WithLength).reply(Background(), [Turn("你好", False)]))
