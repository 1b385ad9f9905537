"""The recommender's backbone: ERNIE, a BERT, or none."""

from dialogue_kit.backbones import (
    Backbone,
    architecture_of,
    backbone_file,
    read_configuration,
    scratch_architecture,
    weights_file,
)
from dialogue_kit.model_settings import SCRATCH
from dialogue_kit.vocabulary import Vocabulary
from ernie_gen_rec.settings import Model

_ERNIE_NAMES = ("ernie-1.0", "ernie-1.0-base-zh")


def find_backbone(settings: Model) -> Backbone:
    """Scratch, a local folder, or a Hub id, which is downloaded once."""
    if settings.backbone == SCRATCH:
        return Backbone(scratch_architecture(settings), Vocabulary(), None)
    name = Model().backbone if settings.backbone in _ERNIE_NAMES else settings.backbone
    return Backbone(
        architecture_of(read_configuration(name), settings),
        Vocabulary.from_wordpiece_file(backbone_file(name, "vocab.txt")),
        weights_file(name),
    )
