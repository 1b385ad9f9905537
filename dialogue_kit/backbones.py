"""Finding a pretrained backbone's files, in a folder or on the Hub, and reading its shape."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError, HFValidationError, LocalEntryNotFoundError

from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json
from dialogue_kit.model_settings import Network
from dialogue_kit.vocabulary import Vocabulary

_SHAPE = (
    "hidden_size",
    "num_hidden_layers",
    "num_attention_heads",
    "max_position_embeddings",
    "type_vocab_size",
    "hidden_act",
)
_DEFAULTS = {"initializer_range": 0.02, "layer_norm_eps": 1e-12}


@dataclass(frozen=True)
class Backbone:
    """`architecture` is PaddleNLP's configuration, but for the vocabulary's size."""

    architecture: dict[str, Any]
    vocabulary: Vocabulary
    weights: Path | None


def scratch_architecture(settings: Network) -> dict[str, Any]:
    shape = (settings.width, settings.layers, settings.heads, 512, 2, "relu")
    return architecture_of(dict(zip(_SHAPE, shape, strict=True)), settings)


def read_configuration(backbone: str) -> dict[str, Any]:
    path = backbone_file(backbone, "config.json", "model_config.json")
    config = read_json(path)
    # PaddleNLP's older checkpoints nest the encoder's configuration.
    config = (config.get("init_args") or [config])[0]
    if missing := [key for key in _SHAPE if key not in config]:
        raise InputError(f"{path}: not a BERT or ERNIE configuration: it lacks {missing[0]}")
    if config["hidden_act"] not in ("relu", "gelu") or config["type_vocab_size"] < 2:
        raise InputError(f"{path}: a backbone needs relu or gelu, and two segment types or more")
    return config


def architecture_of(config: dict[str, Any], settings: Network) -> dict[str, Any]:
    """A configuration's shape, with as many layers as the recipe keeps."""
    architecture = {key: config.get(key, value) for key, value in _DEFAULTS.items()}
    architecture |= {key: config[key] for key in _SHAPE}
    architecture["intermediate_size"] = config.get("intermediate_size", 4 * config["hidden_size"])
    layers = config["num_hidden_layers"]
    if (settings.layers or 0) > layers:
        raise InputError(f"model.layers={settings.layers}, but {settings.backbone} has {layers}")
    return architecture | {"num_hidden_layers": settings.layers or layers}


def weights_file(backbone: str) -> Path:
    return backbone_file(backbone, "model.safetensors", "model_state.pdparams")


def backbone_file(backbone: str, *names: str) -> Path:
    """The first of `names` that the backbone has."""
    folder = Path(backbone).expanduser()
    reason = f"it has no {' or '.join(names)}"
    for name in names:
        if folder.is_dir():
            if (folder / name).is_file():
                return folder / name
            continue
        try:
            return Path(hf_hub_download(backbone, name))
        except (LocalEntryNotFoundError, HFValidationError, OSError) as error:
            if isinstance(error, LocalEntryNotFoundError) or not isinstance(
                error, EntryNotFoundError
            ):
                reason = "it is not a folder, and could not be downloaded from huggingface.co"
    raise InputError(
        f"backbone {backbone}: {reason}. Set model.backbone to a local folder or a Hub id"
    )
