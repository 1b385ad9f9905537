"""The recommender's demo, on a synthetic DuRecDial or DuConv."""

from pathlib import Path
from typing import Any, Literal

from dialogue_kit.demo import demonstrate
from dialogue_kit.prediction import predict, show_replies
from dialogue_kit.reports.recording import Recorder
from ernie_gen_rec.evaluation import evaluate
from ernie_gen_rec.preparation import Corpora
from ernie_gen_rec.responder import Responder
from ernie_gen_rec.settings import Recipe
from ernie_gen_rec.train import train


def run_demo(
    corpus: Literal["durecdial", "duconv"], recipe: Recipe, folder: Path, *, overwrite: bool = False
) -> dict[str, Any]:
    def learn(training: Path, dev: Path) -> None:
        train(recipe, Corpora([training], dev), folder, overwrite=overwrite)

    def test(samples: Path, out: Path) -> dict[str, Any]:
        recorder = Recorder(folder)
        responder = Responder.load(folder)
        predict(responder, samples, out)
        show_replies(samples, out, 5)
        return evaluate(responder, samples, replies=out, recorder=recorder)

    return demonstrate(corpus, folder, learn, test)
