"""Tiny models and random dialogues for the tests of the recommender."""

import numpy as np

from dialogue_kit.backbones import find_backbone
from dialogue_kit.nn.model import Config
from dialogue_kit.nn.sequence import Segment, lay_out
from dialogue_kit.records import Background, Dialogue, Fact, Goal, Turn
from dialogue_kit.vocabulary import SPECIAL_TOKENS, Vocabulary
from ernie_gen_rec.model import Recommender
from ernie_gen_rec.settings import load_recipe

KNOWN = "甲乙丙丁戊己庚辛"
UNKNOWN = "鑫淼"
TINY = [
    "model.backbone=scratch",
    "model.layers=2",
    "model.width=16",
    "model.heads=4",
    "input.reply_tokens=12",
]
# Each layout, with and without what the `cpu` recipe adds to the model.
VARIANTS = {
    "paper": ("paper", "input.bucket_capacity=24"),
    "turn-pointer": (
        "paper",
        "input.bucket_capacity=24",
        "model.pointer=gate",
        "model.recency=1",
        "model.structure_embeddings=true",
    ),
    "packed-plain": ("paper", "input.layout=packed"),
    "packed": ("demo",),
    "packed-windows": ("demo", "input.history_tokens=16", "input.bucket_capacity=24"),
}
GOALS = [
    Goal("甲", "乙丙", ("乙丙",)),
    Goal("丁", "戊己", ("戊己",)),
    Goal("乙", "庚辛"),
    Goal("丙", "甲丁"),
    Goal("辛"),
]


def tiny_model(name, *overrides, seed=0):
    """Weights are large and all non-zero, so that whatever a token reads changes its state."""
    recipe = load_recipe(name, [*TINY, *overrides])
    vocabulary = Vocabulary([*SPECIAL_TOKENS, *KNOWN])
    labels = {"types": sorted(g.type for g in GOALS), "topics": sorted(g.topic for g in GOALS)}
    architecture = find_backbone(recipe.model).architecture | {"vocab_size": len(vocabulary)}
    model = Recommender(Config(recipe, architecture, vocabulary, labels))
    randomize(model, seed)
    model.eval()
    return model


def randomize(model, seed):
    generator = np.random.default_rng(seed)
    for name, parameter in model.named_parameters():
        scale = "norm" in name.lower() and name.endswith("weight")
        deviation = 0.4 if parameter.ndim == 2 else 0.05
        parameter.set_value(generator.normal(scale, deviation, parameter.shape).astype("float32"))


def random_text(generator, longest=8):
    return "".join(generator.choice(list(KNOWN + UNKNOWN), generator.integers(1, longest + 1)))


def random_dialogue(seed, turns=6):
    generator = np.random.default_rng(seed)
    facts = tuple(
        Fact(
            str(generator.choice(["乙丙", "戊己", "甲丁"])),
            random_text(generator, 2),
            random_text(generator),
        )
        for _ in range(generator.integers(2, 7))
    )
    background = Background(
        tuple(GOALS), random_text(generator), (("甲", random_text(generator)),), facts
    )
    return Dialogue(
        background,
        tuple(
            Turn(random_text(generator), (at + seed) % 2 == 0, GOALS[at % len(GOALS)])
            for at in range(turns)
        ),
    )


def rows_of(model, dialogue):
    """Every row of the dialogue's bot turns."""
    layout = model.layout
    context = layout.context(dialogue.background)
    targets = [at for at, turn in enumerate(dialogue.turns) if turn.is_bot]
    return [
        layout.row(context, bucket, dialogue.turns, window)
        for window in layout.windows(dialogue.turns, targets)
        for bucket in range(len(context.buckets))
    ]


def token_losses(model, rows, adapter=None):
    """Each placeholder's loss, for rows with their flows."""
    return -model.log_likelihood(model.encode(rows, adapter), adapter)


def plain_logits(model, ids):
    """The transformer as a masked language model: every token reads all, and all else is zero."""
    tokens = [model.vocabulary.tokens[index] for index in ids]
    segment = Segment(tokens, [0] * len(ids), {"types": 0, "roles": 2, "turns": 5})
    row = lay_out([segment], np.ones((1, 1), bool), [], model.vocabulary)
    everything = [np.arange(len(ids))]
    return model.transformer.logits(model.transformer.encode([row], everything).states(everything))


def random_spans(row, seed):
    generator = np.random.default_rng(seed)
    return {
        index: np.maximum.accumulate(
            np.arange(reply.length) * (generator.random(reply.length) < 0.5)
        )
        for index, reply in enumerate(row.replies)
    }
