"""PK-Chat's backbone: a UnifiedTransformer such as plato-mini, a BERT, or none."""

from pathlib import Path
from typing import Any

from paddle import nn
from paddle.utils.download import get_path_from_url
from paddlenlp.transformers import UnifiedTransformerModel, UnifiedTransformerTokenizer
from paddlenlp.utils.env import MODEL_HOME

from dialogue_kit.backbones import (
    Backbone,
    architecture_of,
    backbone_file,
    read_configuration,
    scratch_architecture,
    weights_file,
)
from dialogue_kit.errors import InputError
from dialogue_kit.model_settings import SCRATCH
from dialogue_kit.pretrained import Account, load_checkpoint
from dialogue_kit.vocabulary import Vocabulary
from pk_chat.settings import Model
from pk_chat.vocabulary import ScratchVocabulary, SentencePieceVocabulary

# PaddleNLP's own names, whose files are on Baidu's servers.
_BUILT_IN = ("plato-mini", "unified_transformer-12L-cn", "unified_transformer-12L-cn-luge")
_EMBEDDINGS = "unified_transformer.embeddings."
_BLOCK = "unified_transformer.encoder.layers.{layer}."
_NAMES = {
    "words": _EMBEDDINGS + "word_embeddings",
    "positions": _EMBEDDINGS + "position_embeddings",
    "segments": _EMBEDDINGS + "token_type_embeddings",
    "embedding_norm": _EMBEDDINGS + "norm",
    "projection": _BLOCK + "self_attn.{letter}_proj",
    "output": _BLOCK + "self_attn.out_proj",
    "attention_norm": _BLOCK + "norm1",
    "expand": _BLOCK + "linear1",
    "contract": _BLOCK + "linear2",
    "final_norm": _BLOCK + "norm2",
    "encoder_norm": "unified_transformer.encoder.norm",
    "head": "lm_head.transform",
    "head_norm": "lm_head.layer_norm",
    "head_bias": "lm_head.decoder_bias",
}
_POST_NORM = {"normalize_before": False}


def find_backbone(settings: Model) -> Backbone:
    """Scratch, a local folder, one of PaddleNLP's names or a Hub id, which is downloaded once."""
    name = settings.backbone
    if name == SCRATCH:
        return Backbone(scratch_architecture(settings) | _POST_NORM, ScratchVocabulary(), None)
    if name in _BUILT_IN and not Path(name).is_dir():
        config = UnifiedTransformerModel.pretrained_init_configuration[name]
        addresses = UnifiedTransformerTokenizer.pretrained_resource_files_map
        addresses = addresses | UnifiedTransformerModel.pretrained_resource_files_map
        kinds = ("vocab_file", "sentencepiece_model_file", "model_state")
        return _plato(config, settings, *(_download(name, addresses[kind][name]) for kind in kinds))
    config = read_configuration(name)
    tokens = backbone_file(name, "vocab.txt")
    if "normalize_before" in config:
        return _plato(
            config, settings, tokens, backbone_file(name, "spm.model"), weights_file(name)
        )
    architecture = architecture_of(config, settings) | _POST_NORM
    return Backbone(architecture, Vocabulary.from_wordpiece_file(tokens), weights_file(name))


def load_pretrained(plato: nn.Layer, path: Path, known_tokens: int) -> Account:
    return load_checkpoint(dict(plato.named_parameters()), _NAMES, path, known_tokens)


def _plato(
    config: dict[str, Any], settings: Model, tokens: Path, pieces: Path, weights: Path
) -> Backbone:
    # UnifiedTransformerModel leaves its norms at Paddle's default epsilon.
    norms = {"normalize_before": config["normalize_before"], "layer_norm_eps": 1e-5}
    vocabulary = SentencePieceVocabulary.from_files(tokens, pieces)
    return Backbone(architecture_of(config, settings) | norms, vocabulary, weights)


def _download(name: str, address: str) -> Path:
    try:
        return Path(get_path_from_url(address, str(Path(MODEL_HOME, name)), decompress=False))
    except RuntimeError:
        raise InputError(
            f"backbone {name}: could not download {address}. Set model.backbone to a local folder"
        ) from None
