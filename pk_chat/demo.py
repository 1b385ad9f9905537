"""PK-Chat's demo, on generated geoscience dialogues."""

from pathlib import Path
from typing import Any

from dialogue_kit.demo import demonstrate
from dialogue_kit.prediction import predict, show_replies
from dialogue_kit.reports.recording import Recorder
from pk_chat.corpora import Corpora
from pk_chat.evaluation import evaluate
from pk_chat.placeholders import readable
from pk_chat.responder import Responder
from pk_chat.settings import Recipe
from pk_chat.train import train


def run_demo(recipe: Recipe, folder: Path, *, overwrite: bool = False) -> dict[str, Any]:
    def learn(training: Path, dev: Path) -> None:
        train(recipe, Corpora([training], [dev]), folder, overwrite=overwrite)

    def test(corpus: Path, out: Path) -> dict[str, Any]:
        recorder = Recorder(folder)
        responder = Responder.load(folder)
        predict(responder, corpus, out)
        show_replies(corpus, out, 5, readable)
        return evaluate(responder, corpus, replies=out, recorder=recorder)

    return demonstrate("geoscience", folder, learn, test)
