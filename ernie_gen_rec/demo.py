"""The whole job on a synthetic corpus, which needs no download."""

import tempfile
from pathlib import Path
from typing import Any, Literal

from dialogue_kit.console import say
from dialogue_kit.files import write_json
from dialogue_kit.synthetic import write_corpus
from ernie_gen_rec.prediction import evaluate, predict, show_replies
from ernie_gen_rec.preparation import Corpora
from ernie_gen_rec.responder import Responder
from ernie_gen_rec.settings import Recipe
from ernie_gen_rec.train import train


def run_demo(
    corpus: Literal["durecdial", "duconv"], recipe: Recipe, folder: Path, *, overwrite: bool = False
) -> dict[str, Any]:
    """Train, predict and score in `folder`, which also gets the corpus, under `synthetic`."""
    say(f"This is a demo on synthetic {corpus} dialogues. Its scores say nothing about real data.")
    # The folder must not be written to until training has accepted it as a run.
    with tempfile.TemporaryDirectory() as temporary:
        data = Path(temporary)
        write_corpus(corpus, data)
        train(recipe, Corpora([data / "train.txt"], data / "dev.txt"), folder, overwrite=overwrite)
    write_corpus(corpus, folder / "synthetic")
    test, out = folder / "synthetic" / "test.txt", folder / "test_replies.txt"
    responder = Responder.load(folder)
    predict(responder, test, out)
    show_replies(test, out, 5)
    scores = {"data": "synthetic"} | evaluate(responder, test, replies=out)
    write_json(folder / "scores.json", scores)
    return scores
