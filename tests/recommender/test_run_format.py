"""A run of each released format must open, reply and resume as it did when it was released.

The folder holds an unfinished run but for its tensors, which are drawn from their names.
"""

import json
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from dialogue_kit.prediction import replies_to
from dialogue_kit.runs import Run
from ernie_gen_rec.evaluation import perplexity
from ernie_gen_rec.preparation import Corpora
from ernie_gen_rec.responder import Responder
from ernie_gen_rec.settings import load_recipe
from ernie_gen_rec.train import train

FORMAT_1 = Path(__file__).parent / "format_1"


def restored(folder):
    run = Run(shutil.copytree(FORMAT_1, folder))
    described = json.loads((folder / "tensors.json").read_text())
    tensors = {}
    for name, shape in described["shapes"].items():
        values = np.random.RandomState(zlib.crc32(name.encode())).normal(0, 0.5, shape)
        tensors[name] = (abs(values) if name.startswith("square/") else values).astype("float32")
    save_file(tensors, run.state, {"notes": json.dumps(described["notes"])})
    weights = {name: tensor for name, tensor in tensors.items() if "/" not in name}
    save_file(weights, run.weights, {"notes": '{"step": 1}'})
    return run


def behaviour(run):
    corpus, responder = run.folder / "dialogues.jsonl", Responder.load(run.folder)
    before = {
        "replies": list(replies_to(responder, corpus)),
        "perplexity": perplexity(responder, corpus),
    }
    train(load_recipe(str(run.recipe)), Corpora([corpus], corpus), run.folder)
    return before | {"resumed_loss": json.loads(run.summary.read_text())["best_loss"]}


def test_format_1(tmp_path):
    expected = json.loads((FORMAT_1 / "expected.json").read_text())
    found = behaviour(restored(tmp_path / "run"))
    assert found.pop("replies") == expected.pop("replies")
    assert found == pytest.approx(expected, rel=1e-3)
