"""Tensors on disk, as safetensors: loading them runs no code."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from paddle import Tensor
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from dialogue_kit.errors import InputError
from dialogue_kit.files import replacing


def save_arrays(path: Path, arrays: dict[str, np.ndarray], notes: Mapping[str, Any]) -> None:
    """Write arrays and their notes in one file, so that a kill leaves the old pair or the new."""
    with replacing(path) as partial:
        try:
            save_file(arrays, partial, metadata={"notes": json.dumps(notes)})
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
        if odd := sorted(set(file.keys()) ^ set(tensors)):
            raise InputError(f"{path}: does not fit the run's model, at {odd[0]}")
        for name, tensor in tensors.items():
            assign(tensor, file.get_tensor(name), f"{path}: {name}")
        return notes


def assign(tensor: Tensor, array: np.ndarray, origin: str) -> None:
    if list(array.shape) != list(tensor.shape):
        raise InputError(f"{origin} has shape {list(array.shape)}, not {list(tensor.shape)}")
    tensor.set_value(np.ascontiguousarray(array, dtype="float32"))


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, dict[str, Any]]]:
    try:
        with safe_open(path, "np") as file:
            yield file, json.loads(file.metadata()["notes"])
    except SafetensorError as error:
        raise InputError(f"{path}: damaged: {error}") from None
