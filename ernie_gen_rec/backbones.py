"""Finding a backbone: its shape, vocabulary and weights file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError, HFValidationError, LocalEntryNotFoundError

from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json
from dialogue_kit.vocabulary import Vocabulary
from ernie_gen_rec.settings import SCRATCH, Model

_SHAPE = (
    "hidden_size",
    "num_hidden_layers",
    "num_attention_heads",
    "max_position_embeddings",
    "type_vocab_size",
    "hidden_act",
)
_ERNIE_NAMES = ("ernie-1.0", "ernie-1.0-base-zh")


@dataclass(frozen=True)
class Backbone:
    """`architecture` is ErnieForGeneration's configuration, but for the vocabulary's size."""

    architecture: dict[str, Any]
    vocabulary: Vocabulary
    weights: Path | None


def find_backbone(settings: Model) -> Backbone:
    """Scratch, a local folder, or a Hub id, which is downloaded once."""
    common = {"initializer_range": 0.02, "layer_norm_eps": 1e-12}
    if settings.backbone == SCRATCH:
        assert settings.width
        shape = dict(
            zip(
                _SHAPE,
                (settings.width, settings.layers, settings.heads, 512, 2, "relu"),
                strict=True,
            )
        )
        return Backbone(
            common | shape | {"intermediate_size": 4 * settings.width}, Vocabulary(), None
        )

    name = Model().backbone if settings.backbone in _ERNIE_NAMES else settings.backbone
    path = _file(name, "config.json", "model_config.json")
    config = read_json(path)
    # PaddleNLP's older checkpoints nest the encoder's configuration.
    config = (config.get("init_args") or [config])[0]
    if missing := [key for key in _SHAPE if key not in config]:
        raise InputError(f"{path}: not a BERT or ERNIE configuration: it lacks {missing[0]}")
    if config["hidden_act"] not in ("relu", "gelu") or config["type_vocab_size"] < 2:
        raise InputError(f"{path}: a backbone needs relu or gelu, and two segment types or more")
    architecture = {key: config.get(key, value) for key, value in common.items()}
    architecture |= {key: config[key] for key in _SHAPE}
    architecture["intermediate_size"] = config.get("intermediate_size", 4 * config["hidden_size"])
    if settings.layers:
        if settings.layers > config["num_hidden_layers"]:
            raise InputError(
                f"model.layers={settings.layers}, but {name} has {config['num_hidden_layers']}"
            )
        architecture["num_hidden_layers"] = settings.layers
    vocabulary = Vocabulary.from_wordpiece_file(_file(name, "vocab.txt"))
    return Backbone(
        architecture, vocabulary, _file(name, "model.safetensors", "model_state.pdparams")
    )


def _file(backbone: str, *names: str) -> Path:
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
