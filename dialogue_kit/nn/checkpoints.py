"""Tensors on disk: a run's, as safetensors, which run no code, and a pretrained backbone's.

PaddleNLP's own loaders skip what they cannot map, layer norms and the masked-LM head included.
Here every tensor is accounted for.
"""

import json
import pickle
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import paddle
from paddle import Tensor, nn
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from dialogue_kit.errors import InputError
from dialogue_kit.files import replacing

# Each part of a `Transformer`, and its names in PyTorch's BERT, in PaddleNLP's ERNIE and
# UnifiedTransformer, and in ErnieForGeneration. Runs of format 1 have the last two's.
_OWNER = re.compile(r"^(?:plato\.)?(?:bert\.|ernie\.|unified_transformer\.|structure\.)?")
_LAYER = re.compile(r"(?:encoder\.layers?|encoder_stack\.block)\.(\d+)\.(.*)")
_LAYER_PARTS = {
    "query": r"attention\.self\.query|self_attn\.q_proj|attn\.q",
    "key": r"attention\.self\.key|self_attn\.k_proj|attn\.k",
    "value": r"attention\.self\.value|self_attn\.v_proj|attn\.v",
    "output": r"attention\.output\.dense|self_attn\.out_proj|attn\.o",
    "attention_norm": r"attention\.output\.LayerNorm|norm1|ln1",
    "expand": r"intermediate\.dense|linear1|ffn\.i",
    "contract": r"output\.dense|linear2|ffn\.o",
    "feed_forward_norm": r"output\.LayerNorm|norm2|ln2",
}
_HEAD = r"(?:cls\.predictions|lm_head)\."
_PARTS = {
    "embeddings.words": r"embeddings\.word_embeddings|word_emb",
    "embeddings.positions": r"embeddings\.position_embeddings|pos_emb",
    "embeddings.types": r"embeddings\.token_type_embeddings|sent_emb",
    "norm": r"embeddings\.(?:LayerNorm|layer_norm|norm)|encoder\.norm|ln",
    "head": _HEAD + r"transform(?:\.dense)?|mlm",
    "head_norm": _HEAD + r"(?:transform\.LayerNorm|layer_norm)|mlm_ln",
    "earlier": "earlier",
    **{f"embeddings.{table}": table for table in ("fields", "groups", "roles", "turns")},
}
_WORDS = "embeddings.words.weight"
_KINDS = {"weight": "weight", "gamma": "weight", "bias": "bias", "beta": "bias"}
_HEAD_BIAS = re.compile(_HEAD + r"(?:decoder[._])?bias|mlm_bias")
# Sentence-level heads, a buffer, and the output matrix, which is tied to the embeddings.
_NOT_NEEDED = re.compile(
    rf"pooler\..*|cls\.seq_relationship\..*|embeddings\.position_ids|{_HEAD}decoder[._]weight"
)


class Account(NamedTuple):
    """The model's tensors that were `loaded` or left `fresh`, and the file's that went `unused`."""

    loaded: list[str]
    fresh: list[str]
    unused: list[str]

    def __str__(self) -> str:
        fresh = "; it has no masked-LM head, so that starts fresh" if self.fresh else ""
        return f"{len(self.loaded)} tensors loaded, {len(self.unused)} not needed{fresh}"


class StoredEmbedding(nn.Layer):
    """A checkpoint's word embeddings, left in its safetensors file. Only rows in use are read."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        names = [name for name in _read(path) if transformer_name(name) == _WORDS]
        if not names:
            raise InputError(f"{path}: no tensor for {_WORDS}")
        self.rows = safe_open(path, "np").get_slice(names[0])

    def forward(self, ids: Tensor) -> Tensor:
        rows = [self.rows[index : index + 1] for index in ids.numpy().tolist()]
        return paddle.to_tensor(np.concatenate(rows), "float32")


def save_arrays(path: Path, arrays: dict[str, np.ndarray], notes: Mapping[str, Any]) -> None:
    """Write arrays and their notes in one file, so that a kill leaves the old pair or the new."""
    with replacing(path) as unfinished:
        try:
            save_file(arrays, unfinished, metadata={"notes": json.dumps(notes)})
        except SafetensorError as error:
            raise InputError(f"{path}: cannot be written: {error}") from None


def load_arrays(path: Path) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    with _opened(path) as (file, notes):
        return {name: file.get_tensor(name) for name in file.keys()}, notes  # noqa: SIM118


def save_tensors(path: Path, tensors: Mapping[str, Tensor], notes: Mapping[str, Any]) -> None:
    save_arrays(path, {name: tensor.numpy() for name, tensor in tensors.items()}, notes)


def load_tensors(path: Path, tensors: Mapping[str, Tensor]) -> dict[str, Any]:
    """Fill `tensors` from a file that holds exactly those, and return its notes."""
    with _opened(path) as (file, notes):
        stored = {name if name in tensors else _from_format_1(name): name for name in file.keys()}  # noqa: SIM118
        if odd := sorted(set(stored) ^ set(tensors)):
            raise InputError(f"{path}: does not fit the run's model, at {odd[0]}")
        for name, tensor in tensors.items():
            _assign(tensor, file.get_tensor(stored[name]), f"{path}: {name}")
        return notes


def load_grown(path: Path, tensors: Mapping[str, Tensor]) -> None:
    """Fill `tensors` from a run that had fewer tokens or labels. What is new stays as it is."""
    for name, array in load_arrays(path)[0].items():
        own = name if name in tensors else _from_format_1(name)
        tensor, values = tensors[own], tensors[own].numpy()
        if own.endswith("embeddings.positions.weight"):
            array = _extend_positions(array, len(values))
        values[tuple(map(slice, array.shape))] = array
        tensor.set_value(values)


def load_pretrained(transformer: nn.Layer, path: Path, known_tokens: int) -> Account:
    """Only a masked-LM head that is absent as a whole may stay fresh; any other gap is an error.

    Embeddings past the backbone's `known_tokens` start near the mean of the others, and
    positions past its last start as copies of its last ones.
    """
    readers, parameters = _read(path), dict(transformer.named_parameters())
    # PyTorch keeps a linear layer as [out, in], Paddle as [in, out].
    from_torch = any(".LayerNorm." in name for name in readers)
    loaded, unused = set(), []
    for name, read in readers.items():
        target = transformer_name(name)
        if not target and not _NOT_NEEDED.fullmatch(_OWNER.sub("", name)):
            raise InputError(f"{path}: the model has no place for the tensor {name}")
        if target not in parameters:
            unused.append(name)
            continue
        array = read()
        if target in (_WORDS, "head_bias"):
            if len(array) < known_tokens:
                raise InputError(
                    f"{path}: {name} has {len(array)} rows, but vocab.txt has {known_tokens}"
                )
            array = _grow(array[:known_tokens], parameters[target].numpy())
        elif target == "embeddings.positions.weight":
            array = _extend_positions(array, parameters[target].shape[0])
        elif from_torch and array.ndim == 2 and not target.startswith("embeddings."):
            array = array.T
        _assign(parameters[target], array, f"{path}: {name}")
        loaded.add(target)
    ours = re.compile(r"earlier|embeddings\.(?!words|positions|types)")
    fresh = [name for name in parameters if name not in loaded and not ours.match(name)]
    if fresh and fresh != [name for name in parameters if name.startswith("head")]:
        raise InputError(f"{path}: no tensor for {fresh[0]} ({len(fresh)} missing in all)")
    return Account(sorted(loaded), fresh, unused)


def transformer_name(name: str) -> str:
    """What a `Transformer` calls a checkpoint's tensor; blank if it has no such part."""
    name = _OWNER.sub("", name)
    if _HEAD_BIAS.fullmatch(name):
        return "head_bias"
    module, _, kind = name.rpartition(".")
    prefix, parts = "", _PARTS
    if layer := _LAYER.fullmatch(module):
        prefix, module, parts = f"layers.{layer[1]}.", layer[2], _LAYER_PARTS
    for part, pattern in parts.items():
        if re.fullmatch(pattern, module) and kind in _KINDS:
            return f"{prefix}{part}.{_KINDS[kind]}"
    return ""


def _from_format_1(name: str) -> str:
    """The optimiser's state has a prefix, such as `mean/`, before its parameter's name."""
    prefix, slash, parameter = name.rpartition("/")
    own = transformer_name(parameter)
    return f"{prefix}{slash}transformer.{own}" if own else name


def _assign(tensor: Tensor, array: np.ndarray, origin: str) -> None:
    if list(array.shape) != list(tensor.shape):
        raise InputError(f"{origin} has shape {list(array.shape)}, not {list(tensor.shape)}")
    tensor.set_value(np.ascontiguousarray(array, dtype="float32"))


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, dict[str, Any]]]:
    # safetensors reports a file that may not be read as missing.
    path.open("rb").close()
    try:
        with safe_open(path, "np") as file:
            yield file, json.loads(file.metadata()["notes"])
    except SafetensorError as error:
        raise InputError(f"{path}: damaged: {error}") from None


def _read(path: Path) -> dict[str, Callable[[], np.ndarray]]:
    """A function for each tensor, so that one that is not needed stays on disk."""
    try:
        if path.suffix == ".safetensors":
            file = safe_open(path, "np")
            return {name: partial(file.get_tensor, name) for name in file.keys()}  # noqa: SIM118
        arrays = paddle.load(str(path), return_numpy=True)
    except (SafetensorError, TypeError, ValueError, EOFError, pickle.UnpicklingError) as error:
        raise InputError(f"{path}: cannot be read as weights: {error}") from None
    return {
        name: partial(np.asarray, one)
        for name, one in arrays.items()
        if isinstance(one, np.ndarray)
    }


def _grow(rows: np.ndarray, fresh: np.ndarray) -> np.ndarray:
    if rows.shape[1:] != fresh.shape[1:]:
        return rows  # `_assign` reports the mismatch
    return np.concatenate([rows, rows.mean(axis=0) + fresh[len(rows) :]])


def _extend_positions(rows: np.ndarray, count: int) -> np.ndarray:
    """Copying a run of positions keeps what the layers know of neighbours."""
    if count <= len(rows):
        return rows
    return np.concatenate([rows, rows.take(np.arange(len(rows) - count, 0), axis=0, mode="wrap")])
