"""Runs of released formats, kept without their tensors, which are drawn from their names."""

import json
import zlib

import numpy as np
from safetensors.numpy import save_file

from dialogue_kit.runs import Run


def with_tensors(folder):
    run, described = Run(folder), json.loads((folder / "tensors.json").read_text())
    tensors = {}
    for name, shape in described["shapes"].items():
        values = np.random.RandomState(zlib.crc32(name.encode())).normal(0, 0.5, shape)
        tensors[name] = (abs(values) if name.startswith("square/") else values).astype("float32")
    save_file(tensors, run.state, {"notes": json.dumps(described["notes"])})
    weights = {name: tensor for name, tensor in tensors.items() if "/" not in name}
    save_file(weights, run.weights, {"notes": '{"step": 1}'})
    return run
