"""Tiny baselines with large random weights."""

from ernie_tools import random_dialogue, randomize

from dialogue_kit.backbones import find_backbone
from dialogue_kit.nn.model import Config
from ernie_gen_rec.baselines.networks import NETWORKS
from ernie_gen_rec.settings import GENERATORS, load_recipe

DIALOGUES = [random_dialogue(seed) for seed in range(4)]


def tiny_baseline(network, *overrides, dialogues=DIALOGUES):
    """Words that are not in the first two dialogues are unknown."""
    sizes = ["model.layers=2", "model.width=8", "model.dropout=0", "input.reply_tokens=12"]
    if network in GENERATORS:
        sizes.append("model.embedding_width=6")
    recipe = load_recipe(f"{network}_cpu", [*sizes, *overrides])
    kind, labels = NETWORKS[network][0], {}
    backbone = find_backbone(recipe.model, kind.scratch_vocabulary)
    texts = list(kind.texts(dialogues, recipe, labels))
    vocabulary = backbone.vocabulary.expanded(texts[:2], min_count=1, limit=1000)
    architecture = backbone.architecture | {"vocab_size": len(vocabulary)}
    model = kind(kind.fit_config(Config(recipe, architecture, vocabulary, labels)))
    randomize(model, 0)
    model.eval()
    return model


def responder_of(model):
    return NETWORKS[model.recipe.model.network][1](model)
