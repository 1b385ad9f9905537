"""Finding a pretrained backbone's files, in a folder or from a server, and reading its shape."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from dialogue_kit import baidu, hub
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


@dataclass(frozen=True)
class Backbone:
    """`architecture` is PaddleNLP's configuration, but for the vocabulary's size."""

    architecture: dict[str, Any]
    vocabulary: Vocabulary
    weights: Path | None


class _Files(NamedTuple):
    config: dict[str, Any]
    tokens: Path
    weights: Path
    # A PLATO's SentencePiece model.
    pieces: Path | None = None


def find_backbone(settings: Network, scratch: type[Vocabulary] = Vocabulary) -> Backbone:
    """Scratch, a local folder, one of PaddleNLP's names or a Hub id, which is downloaded once."""
    name = settings.backbone
    if name == SCRATCH:
        shape = (settings.width, settings.layers, settings.heads, 512, 2, "relu")
        config = dict(zip(_SHAPE, shape, strict=True))
        return Backbone(_architecture(config, settings), scratch(), None)
    if name in baidu.RELEASES and not Path(name).is_dir():
        files = _find_release(baidu.RELEASES[name])
    else:
        files = _find_files(name, model_file)
    architecture = _architecture(files.config, settings)
    if not files.pieces:
        return Backbone(architecture, Vocabulary.from_wordpiece_file(files.tokens), files.weights)
    architecture |= {
        "normalize_before": files.config["normalize_before"],
        # UnifiedTransformerModel leaves its norms at Paddle's default epsilon.
        "layer_norm_eps": 1e-5,
        # It was trained with positions that run on through the whole input.
        "continuous_positions": True,
    }
    vocabulary = SentencePieceVocabulary.from_files(files.tokens, files.pieces)
    return Backbone(architecture, vocabulary, files.weights)


def _find_release(release: baidu.Release) -> _Files:
    """From either cache, then the Hub, then Baidu. All files come from one of them."""
    failures = []
    if release.hub_id:
        with suppress(FileNotFoundError):
            return _find_files(release.hub_id, _cached_file)
    if release.hub_id and not release.is_cached():
        try:
            return _find_files(release.hub_id, hub.download)
        except hub.DownloadError as error:
            failures.append(str(error))
    try:
        release.download()
    except hub.DownloadError as error:
        causes = "; ".join(dict.fromkeys([*failures, str(error)]))
        cure = hub.CURE if release.hub_id else "Check the network, or give a local folder"
        raise InputError(
            f"backbone {release.name} could not be downloaded: {causes}. {cure}"
        ) from None
    return _Files(release.config, *release.paths())


def _cached_file(model: str, *names: str) -> Path:
    if path := hub.find_local(model, *names):
        return path
    raise FileNotFoundError(names[0])


def _find_files(model: str, find: Callable[..., Path]) -> _Files:
    config = _read_configuration(find(model, "config.json", "model_config.json"))
    tokens = find(model, "vocab.txt")
    pieces = find(model, "spm.model") if "normalize_before" in config else None
    return _Files(config, tokens, find(model, "model.safetensors", "model_state.pdparams"), pieces)


def _read_configuration(path: Path) -> dict[str, Any]:
    match read_json(path):
        # PaddleNLP's older checkpoints nest the encoder's configuration.
        case {"init_args": [dict(config), *_]} | dict(config):
            pass
        case _:
            raise InputError(f"{path}: not a BERT or ERNIE configuration: it is no JSON object")
    if missing := [key for key in _SHAPE if key not in config]:
        raise InputError(f"{path}: not a BERT or ERNIE configuration: it lacks {missing[0]}")
    for key in (*_SHAPE, "intermediate_size"):
        if key != "hidden_act" and not isinstance(config.get(key, 0), int):
            raise InputError(f"{path}: {key} must be a whole number, not {config[key]!r}")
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
