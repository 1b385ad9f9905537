"""A PK-Chat run of each released format must open, reply and resume as when it was released."""

import json
import shutil
from pathlib import Path

import pytest
from run_formats import with_tensors

from dialogue_kit.prediction import read_samples
from dialogue_kit.records import Fact
from pk_chat.corpora import Corpora
from pk_chat.keywords.tagger import Tagger
from pk_chat.responder import Responder
from pk_chat.settings import load_recipe
from pk_chat.train import train

FORMAT_1 = Path(__file__).parent / "format_1"


def behaviour(folder):
    run, corpus = with_tensors(folder), folder / "dialogues.jsonl"
    for side in ("tagger", "judge"):
        with_tensors(folder / side)
    responder, question = Responder.load(folder), "Old Mill的门票是多少？"
    texts = [*responder.replies(read_samples(corpus)), *Tagger.load(folder).keywords(question)]
    knowledge = (Fact("云塔", "门票", "5元"),)
    figures = [responder.perplexity(corpus), responder.switch_probability([], knowledge, question)]
    train(load_recipe(str(run.recipe)), Corpora([corpus], [corpus]), folder)
    return {"texts": texts, "figures": [*figures, json.loads(run.summary.read_text())["best_loss"]]}


def test_format_1(tmp_path):
    expected = json.loads((FORMAT_1 / "expected.json").read_text())
    found = behaviour(shutil.copytree(FORMAT_1, tmp_path / "run"))
    assert found["texts"] == expected["texts"]
    assert found["figures"] == pytest.approx(expected["figures"], rel=1e-3)
