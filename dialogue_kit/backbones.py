"""Finding a pretrained backbone's files, in a folder or on the Hub, and reading its shape."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dialogue_kit import runtime
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json
from dialogue_kit.hub import model_file
from dialogue_kit.recipes import SCRATCH, Network
from dialogue_kit.vocabulary import SentencePieceVocabulary, Vocabulary

_SHAPE = (
    "hidden_size",
    "num_hidden_layers",
    "num_attention_heads",
    "max_position_embeddings",
    "type_vocab_size",
    "hidden_act",
)
_DEFAULTS = {"initializer_range": 0.02, "layer_norm_eps": 1e-12}
ERNIE = "PaddlePaddle/ernie-1.0-base-zh"
_ALIASES = {"ernie-1.0": ERNIE, "ernie-1.0-base-zh": ERNIE}
# PaddleNLP's own names, whose files are on Baidu's servers.
_PLATOS = ("plato-mini", "unified_transformer-12L-cn", "unified_transformer-12L-cn-luge")


@dataclass(frozen=True)
class Backbone:
    """`architecture` is PaddleNLP's configuration, but for the vocabulary's size."""

    architecture: dict[str, Any]
    vocabulary: Vocabulary
    weights: Path | None


def find_backbone(settings: Network, scratch: type[Vocabulary] = Vocabulary) -> Backbone:
    """Scratch, a local folder, one of PaddleNLP's names or a Hub id, which is downloaded once."""
    name = _ALIASES.get(settings.backbone, settings.backbone)
    if name == SCRATCH:
        shape = (settings.width, settings.layers, settings.heads, 512, 2, "relu")
        config = dict(zip(_SHAPE, shape, strict=True))
        return Backbone(_architecture(config, settings), scratch(), None)
    if name in _PLATOS and not Path(name).is_dir():
        return _plato(settings, *_download_plato(name))
    config, tokens = _read_configuration(name), model_file(name, "vocab.txt")
    weights = model_file(name, "model.safetensors", "model_state.pdparams")
    if "normalize_before" in config:
        return _plato(settings, config, tokens, model_file(name, "spm.model"), weights)
    vocabulary = Vocabulary.from_wordpiece_file(tokens)
    return Backbone(_architecture(config, settings), vocabulary, weights)


def _plato(
    settings: Network, config: dict[str, Any], tokens: Path, pieces: Path, weights: Path
) -> Backbone:
    # UnifiedTransformerModel leaves its norms at Paddle's default epsilon.
    norms = {"normalize_before": config["normalize_before"], "layer_norm_eps": 1e-5}
    vocabulary = SentencePieceVocabulary.from_files(tokens, pieces)
    return Backbone(_architecture(config, settings) | norms, vocabulary, weights)


def _download_plato(name: str) -> tuple[dict[str, Any], Path, Path, Path]:
    runtime.start_paddlenlp()
    from paddle.utils.download import get_path_from_url
    from paddlenlp.transformers import UnifiedTransformerModel, UnifiedTransformerTokenizer
    from paddlenlp.utils.env import MODEL_HOME

    addresses = UnifiedTransformerTokenizer.pretrained_resource_files_map
    addresses = addresses | UnifiedTransformerModel.pretrained_resource_files_map

    def download(kind: str) -> Path:
        address = addresses[kind][name]
        try:
            return Path(get_path_from_url(address, str(Path(MODEL_HOME, name)), decompress=False))
        except RuntimeError:
            raise InputError(
                f"backbone {name}: could not download {address}."
                " Set model.backbone to a local folder"
            ) from None

    return (
        UnifiedTransformerModel.pretrained_init_configuration[name],
        download("vocab_file"),
        download("sentencepiece_model_file"),
        download("model_state"),
    )


def _read_configuration(backbone: str) -> dict[str, Any]:
    path = model_file(backbone, "config.json", "model_config.json")
    config = read_json(path)
    # PaddleNLP's older checkpoints nest the encoder's configuration.
    config = (config.get("init_args") or [config])[0]
    if missing := [key for key in _SHAPE if key not in config]:
        raise InputError(f"{path}: not a BERT or ERNIE configuration: it lacks {missing[0]}")
    if config["hidden_act"] not in ("relu", "gelu") or config["type_vocab_size"] < 2:
        raise InputError(f"{path}: a backbone needs relu or gelu, and two segment types or more")
    return config


def _architecture(config: dict[str, Any], settings: Network) -> dict[str, Any]:
    """A configuration's shape, with as many layers as the recipe keeps."""
    architecture = {key: config.get(key, value) for key, value in _DEFAULTS.items()}
    architecture |= {key: config[key] for key in _SHAPE}
    architecture["intermediate_size"] = config.get("intermediate_size", 4 * config["hidden_size"])
    layers = config["num_hidden_layers"]
    if (settings.layers or 0) > layers:
        raise InputError(f"model.layers={settings.layers}, but {settings.backbone} has {layers}")
    return architecture | {"num_hidden_layers": settings.layers or layers}
