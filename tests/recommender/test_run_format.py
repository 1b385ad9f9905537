"""A run of each released format must open, reply and resume as it did when it was released.

The folder holds an unfinished run but for its tensors, which are drawn from their names.
"""

import json
import shutil
from pathlib import Path

import pytest
from run_formats import with_tensors

from dialogue_kit.prediction import read_samples
from ernie_gen_rec.preparation import Corpora
from ernie_gen_rec.responder import Responder
from ernie_gen_rec.settings import load_recipe
from ernie_gen_rec.train import train

FORMAT_1 = Path(__file__).parent / "format_1"


def behaviour(run):
    corpus, responder = run.folder / "dialogues.jsonl", Responder.load(run.folder)
    before = {
        "replies": list(responder.replies(read_samples(corpus))),
        "perplexity": responder.perplexity(corpus),
    }
    train(load_recipe(str(run.recipe)), Corpora([corpus], corpus), run.folder)
    return before | {"resumed_loss": json.loads(run.summary.read_text())["best_loss"]}


def test_format_1(tmp_path):
    expected = json.loads((FORMAT_1 / "expected.json").read_text())
    found = behaviour(with_tensors(shutil.copytree(FORMAT_1, tmp_path / "run")))
    assert found.pop("replies") == expected.pop("replies")
    assert found == pytest.approx(expected, rel=1e-3)
