"""Tiny models and random conversations for the tests of PK-Chat."""

import numpy as np
import paddle
from ernie_tools import KNOWN, random_dialogue

from dialogue_kit.backbones import find_backbone
from dialogue_kit.nn.model import Config
from dialogue_kit.vocabulary import SPECIAL_TOKENS, SpacedVocabulary
from pk_chat.dataset import make_example
from pk_chat.model import PkChat
from pk_chat.settings import load_recipe

TINY = [
    "model.backbone=scratch",
    "model.layers=2",
    "model.width=16",
    "model.heads=4",
    "model.latent_values=3",
    "input.reply_tokens=12",
]
VARIANTS = {
    "paper": ("paper",),
    "plato": ("plato",),
    "unidirectional": ("plato_unidirectional", "model.pointer=gate"),
    "turn-hints": ("paper", "model.hints=true", "model.recency=1", "input.history_turns=2"),
    "packed": ("cpu",),
    "packed-short": ("cpu", "input.history_turns=2", "input.facts=3"),
    "packed-unidirectional": ("cpu", "model.attention=unidirectional", "model.recency=0"),
}


def fresh_model(name, *overrides, tokens=KNOWN, pre_norm=False):
    recipe = load_recipe(name, [*TINY, *overrides])
    vocabulary = SpacedVocabulary([*SPECIAL_TOKENS, *tokens])
    architecture = find_backbone(recipe.model).architecture
    architecture |= {"vocab_size": len(vocabulary), "normalize_before": pre_norm}
    paddle.seed(0)
    return PkChat(Config(recipe, architecture, vocabulary))


def tiny_model(*settings, **options):
    """Weights are large and all non-zero, so that whatever a token reads changes its state."""
    model = fresh_model(*settings, **options)
    randomize(model)
    return model


def randomize(model):
    generator = np.random.default_rng(0)
    for name, parameter in model.named_parameters():
        is_scale = "norm" in name and name.endswith("weight")
        deviation = 0.4 if parameter.ndim == 2 else 0.1
        parameter.set_value(
            generator.normal(is_scale, deviation, parameter.shape).astype("float32")
        )
    model.eval()


def random_example(seed):
    return make_example(random_dialogue(seed), lambda _: (), training=True)
