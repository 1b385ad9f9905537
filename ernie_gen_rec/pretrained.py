"""Loading a BERT or ERNIE checkpoint into ErnieForGeneration, accounting for every tensor.

PaddleNLP's own loaders skip what they cannot map, layer norms and the masked-LM head included.
"""

import pickle
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import paddle
from paddle import nn
from safetensors import SafetensorError
from safetensors.numpy import load_file

from dialogue_kit.checkpoints import assign
from dialogue_kit.errors import InputError

# A checkpoint's module, as PyTorch or PaddleNLP names it, and ErnieForGeneration's.
_BLOCK, _OUR_BLOCK = r"encoder\.layers?\.(\d+)\.", r"encoder_stack.block.\1."
_MODULES = {
    r"embeddings\.word_embeddings": "word_emb",
    r"embeddings\.position_embeddings": "pos_emb",
    r"embeddings\.token_type_embeddings": "sent_emb",
    r"embeddings\.(?:LayerNorm|layer_norm)": "ln",
    _BLOCK + r"(?:attention\.self|self_attn)\.([qkv])\w+": _OUR_BLOCK + r"attn.\2",
    _BLOCK + r"(?:attention\.output\.dense|self_attn\.out_proj)": _OUR_BLOCK + r"attn.o",
    _BLOCK + r"(?:attention\.output\.LayerNorm|norm1)": _OUR_BLOCK + r"ln1",
    _BLOCK + r"(?:intermediate\.dense|linear1)": _OUR_BLOCK + r"ffn.i",
    _BLOCK + r"(?:output\.dense|linear2)": _OUR_BLOCK + r"ffn.o",
    _BLOCK + r"(?:output\.LayerNorm|norm2)": _OUR_BLOCK + r"ln2",
    r"cls\.predictions\.transform(?:\.dense)?": "mlm",
    r"cls\.predictions\.(?:transform\.LayerNorm|layer_norm)": "mlm_ln",
}
_KINDS = {"weight": "weight", "gamma": "weight", "bias": "bias", "beta": "bias"}
_OUTPUT_BIAS = re.compile(r"cls\.predictions\.(?:decoder[._])?bias")
# Sentence-level heads, a buffer, and the output matrix, which is tied to the embeddings.
_NOT_NEEDED = re.compile(
    r"pooler\..*|cls\.seq_relationship\..*|embeddings\.position_ids|cls\.predictions\.decoder[._]weight"
)


class Account(NamedTuple):
    """The model's tensors that were `loaded` or left `fresh`, and the file's that went `unused`."""

    loaded: list[str]
    fresh: list[str]
    unused: list[str]


def load_pretrained(ernie: nn.Layer, path: Path, known_tokens: int) -> Account:
    """Only a masked-LM head that is absent as a whole may stay fresh; any other gap is an error.

    Embeddings past the backbone's `known_tokens` start near the mean of the others.
    """
    arrays = _read(path)
    # PyTorch keeps a linear layer as [out, in], Paddle as [in, out].
    from_torch = any(".LayerNorm." in name for name in arrays)
    parameters = dict(ernie.named_parameters())
    loaded, unused = set(), []
    for name, array in arrays.items():
        short = re.sub(r"^(?:bert|ernie)\.", "", name)
        target = _target(short)
        if target is None and not _NOT_NEEDED.fullmatch(short):
            raise InputError(f"{path}: ErnieForGeneration has no place for the tensor {name}")
        if target not in parameters:
            unused.append(name)
            continue
        if target in ("word_emb.weight", "mlm_bias"):
            if len(array) < known_tokens:
                raise InputError(
                    f"{path}: {name} has {len(array)} rows, but vocab.txt has {known_tokens}"
                )
            array = _grown(array[:known_tokens], parameters[target].numpy())
        elif from_torch and array.ndim == 2 and "_emb" not in target:
            array = array.T
        assign(parameters[target], array, f"{path}: {name}")
        loaded.add(target)
    fresh = [name for name in parameters if name not in loaded]
    if fresh and fresh != [name for name in parameters if name.startswith("mlm")]:
        raise InputError(f"{path}: no tensor for {fresh[0]} ({len(fresh)} missing in all)")
    return Account(sorted(loaded), fresh, unused)


def _read(path: Path) -> dict[str, np.ndarray]:
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        arrays = paddle.load(str(path), return_numpy=True)
    except (SafetensorError, TypeError, ValueError, EOFError, pickle.UnpicklingError) as error:
        raise InputError(f"{path}: cannot be read as weights: {error}") from None
    return {name: array for name, array in arrays.items() if isinstance(array, np.ndarray)}


def _target(name: str) -> str | None:
    if _OUTPUT_BIAS.fullmatch(name):
        return "mlm_bias"
    module, _, kind = name.rpartition(".")
    for pattern, target in _MODULES.items():
        if (match := re.fullmatch(pattern, module)) and kind in _KINDS:
            return f"{match.expand(target)}.{_KINDS[kind]}"
    return None


def _grown(rows: np.ndarray, fresh: np.ndarray) -> np.ndarray:
    if rows.shape[1:] != fresh.shape[1:]:
        return rows  # `assign` reports the mismatch
    return np.concatenate([rows, rows.mean(axis=0) + fresh[len(rows) :]])
