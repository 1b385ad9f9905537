"""Loading a checkpoint into a PaddleNLP model, accounting for every tensor.

PaddleNLP's own loaders skip what they cannot map, layer norms and the masked-LM head included.
"""

import pickle
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import paddle
from paddle import Tensor
from safetensors import SafetensorError
from safetensors.numpy import load_file

from dialogue_kit.checkpoints import assign
from dialogue_kit.errors import InputError

# Each part of a model, and the names that PyTorch and PaddleNLP give it in a checkpoint.
_BLOCK = r"encoder\.layers?\.(?P<layer>\d+)\."
_PARTS = {
    "words": r"embeddings\.word_embeddings",
    "positions": r"embeddings\.position_embeddings",
    "segments": r"embeddings\.token_type_embeddings",
    "embedding_norm": r"embeddings\.(?:LayerNorm|layer_norm)",
    "projection": _BLOCK + r"(?:attention\.self|self_attn)\.(?P<letter>[qkv])\w+",
    "output": _BLOCK + r"(?:attention\.output\.dense|self_attn\.out_proj)",
    "attention_norm": _BLOCK + r"(?:attention\.output\.LayerNorm|norm1)",
    "expand": _BLOCK + r"(?:intermediate\.dense|linear1)",
    "contract": _BLOCK + r"(?:output\.dense|linear2)",
    "final_norm": _BLOCK + r"(?:output\.LayerNorm|norm2)",
    "encoder_norm": r"encoder\.norm",
    "head": r"(?:cls\.predictions|lm_head)\.transform(?:\.dense)?",
    "head_norm": r"(?:cls\.predictions|lm_head)\.(?:transform\.LayerNorm|layer_norm)",
}
_KINDS = {"weight": "weight", "gamma": "weight", "bias": "bias", "beta": "bias"}
_HEAD_BIAS = re.compile(r"(?:cls\.predictions|lm_head)\.(?:decoder[._])?bias")
# Sentence-level heads, a buffer, and the output matrix, which is tied to the embeddings.
_NOT_NEEDED = re.compile(
    r"pooler\..*|cls\.seq_relationship\..*|embeddings\.position_ids"
    r"|(?:cls\.predictions|lm_head)\.decoder[._]weight"
)


class Account(NamedTuple):
    """The model's tensors that were `loaded` or left `fresh`, and the file's that went `unused`."""

    loaded: list[str]
    fresh: list[str]
    unused: list[str]

    def __str__(self) -> str:
        fresh = "; it has no masked-LM head, so that starts fresh" if self.fresh else ""
        return f"{len(self.loaded)} tensors loaded, {len(self.unused)} not needed{fresh}"


def load_checkpoint(
    parameters: Mapping[str, Tensor], names: Mapping[str, str], path: Path, known_tokens: int
) -> Account:
    """Only a masked-LM head that is absent as a whole may stay fresh; any other gap is an error.

    names: the model's name for each part that it has, and for `head_bias`, with {layer} and
        {letter} to fill in.
    Embeddings past the backbone's `known_tokens` start near the mean of the others.
    """
    arrays = _read(path)
    # PyTorch keeps a linear layer as [out, in], Paddle as [in, out].
    from_torch = any(".LayerNorm." in name for name in arrays)
    loaded, unused = set(), []
    for name, array in arrays.items():
        short = re.sub(r"^(?:bert|ernie|unified_transformer)\.", "", name)
        part, target = _target(short, names)
        if not target and not _NOT_NEEDED.fullmatch(short):
            raise InputError(f"{path}: the model has no place for the tensor {name}")
        if target not in parameters:
            unused.append(name)
            continue
        if part in ("words", "head_bias"):
            if len(array) < known_tokens:
                raise InputError(
                    f"{path}: {name} has {len(array)} rows, but vocab.txt has {known_tokens}"
                )
            array = _grown(array[:known_tokens], parameters[target].numpy())
        elif from_torch and array.ndim == 2 and part not in ("positions", "segments"):
            array = array.T
        assign(parameters[target], array, f"{path}: {name}")
        loaded.add(target)
    fresh = [name for name in parameters if name not in loaded]
    head = names["head"], names["head_norm"], names["head_bias"]
    if fresh and fresh != [name for name in parameters if name.startswith(head)]:
        raise InputError(f"{path}: no tensor for {fresh[0]} ({len(fresh)} missing in all)")
    return Account(sorted(loaded), fresh, unused)


def _target(name: str, names: Mapping[str, str]) -> tuple[str, str]:
    """A checkpoint's tensor as its part and the model's name for it; blank if it has none."""
    if _HEAD_BIAS.fullmatch(name):
        return "head_bias", names["head_bias"]
    module, _, kind = name.rpartition(".")
    for part, pattern in _PARTS.items():
        if (match := re.fullmatch(pattern, module)) and kind in _KINDS and part in names:
            return part, f"{names[part].format(**match.groupdict())}.{_KINDS[kind]}"
    return "", ""


def _read(path: Path) -> dict[str, np.ndarray]:
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        arrays = paddle.load(str(path), return_numpy=True)
    except (SafetensorError, TypeError, ValueError, EOFError, pickle.UnpicklingError) as error:
        raise InputError(f"{path}: cannot be read as weights: {error}") from None
    return {name: array for name, array in arrays.items() if isinstance(array, np.ndarray)}


def _grown(rows: np.ndarray, fresh: np.ndarray) -> np.ndarray:
    if rows.shape[1:] != fresh.shape[1:]:
        return rows  # `assign` reports the mismatch
    return np.concatenate([rows, rows.mean(axis=0) + fresh[len(rows) :]])
