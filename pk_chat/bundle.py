"""What a run holds, opened for use."""

from typing import NamedTuple

import paddle

from dialogue_kit import runtime
from dialogue_kit.files import read_json
from dialogue_kit.runs import Run
from pk_chat.layout import Layout
from pk_chat.model import PkChat
from pk_chat.settings import Recipe
from pk_chat.vocabulary import load_vocabulary


class Bundle(NamedTuple):
    recipe: Recipe
    layout: Layout
    model: PkChat

    @classmethod
    def untrained(cls, run: Run, recipe: Recipe) -> "Bundle":
        """The run's model, with the random weights that its seed gives."""
        runtime.start()
        architecture, vocabulary = read_json(run.architecture), load_vocabulary(run.vocabulary)
        layout = Layout(vocabulary, recipe, architecture["max_position_embeddings"])
        paddle.seed(recipe.seed)
        return cls(recipe, layout, PkChat(architecture, recipe.model))
