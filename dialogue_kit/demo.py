"""The whole job on a synthetic corpus, which needs no download."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dialogue_kit.console import say
from dialogue_kit.files import write_json
from dialogue_kit.synthetic import write_corpus


def demonstrate(
    corpus: str,
    folder: Path,
    train: Callable[[Path, Path], None],
    test: Callable[[Path, Path], dict[str, Any]],
) -> dict[str, Any]:
    """Train and score in `folder`, which also gets the corpus, under `synthetic`.

    train: is given the training and dev files. test: the test file, and one for its replies.
    """
    say(f"This is a demo on synthetic {corpus} dialogues. Its scores say nothing about real data.")
    # The folder must not be written to until training has accepted it as a run.
    with tempfile.TemporaryDirectory() as temporary:
        data = Path(temporary)
        write_corpus(corpus, data)
        train(data / "train.txt", data / "dev.txt")
    write_corpus(corpus, folder / "synthetic")
    scores = {"data": "synthetic"}
    scores |= test(folder / "synthetic" / "test.txt", folder / "test_replies.txt")
    write_json(folder / "scores.json", scores)
    return scores
