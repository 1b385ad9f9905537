"""The operators that one `paper` step launches in the dense form, apart from the backward pass.

On a GPU, launching them is what bounds a step. The count does not depend on width or device, so
this runs narrow models of each backbone's depth, with each recipe's batch size.
"""

import os
import tempfile
from pathlib import Path

os.environ["DIALOGUE_DENSE"] = "1"

from dialogue_kit import runtime

# ruff: noqa: E402
runtime.start()

import numpy as np
import paddle

import ernie_gen_rec.train
import pk_chat.train
from dialogue_kit.console import print_result
from dialogue_kit.synthetic import write_corpus
from dialogue_kit.training.optimizer import Updater

NARROW = ["model.backbone=scratch", "model.width=24", "model.heads=12", "training.steps=1"]
NARROW += ["training.processes=1", "training.cpu_pass_tokens=8192", "vocabulary.new_tokens=500"]


def count_operators(train, *arguments) -> dict[str, int]:
    """Train for one step, with Paddle's own counter on except while gradients are computed."""
    counts: dict[str, int] = {}
    update, backward = Updater.__call__, paddle.Tensor.backward

    def collect() -> None:
        for name, by_type in paddle.base.core.get_low_precision_op_list().items():
            counts[name] = counts.get(name, 0) + sum(map(int, by_type.split(",")))
        paddle.set_flags({"FLAGS_low_precision_op_list": 0})

    def counted_update(*given) -> np.ndarray:
        paddle.amp.debugging.enable_operator_stats_collection()
        totals = update(*given)
        collect()
        return totals

    def uncounted_backward(loss) -> None:
        collect()
        backward(loss)
        paddle.amp.debugging.enable_operator_stats_collection()

    Updater.__call__, paddle.Tensor.backward = counted_update, uncounted_backward
    train(*arguments)
    Updater.__call__, paddle.Tensor.backward = update, backward
    return dict(sorted(counts.items(), key=lambda item: -item[1]))


def main() -> None:
    result = {}
    # ERNIE 1.0 has 12 layers, and plato-mini 6.
    for name, package, corpus, settings in (
        ("ernie_gen_rec", ernie_gen_rec.train, "durecdial", ["model.layers=12"]),
        ("pk_chat", pk_chat.train, "geoscience", ["model.layers=6", "keywords.tagger_steps=0"]),
    ):
        with tempfile.TemporaryDirectory() as folder:
            write_corpus(corpus, Path(folder), dialogues=8)
            files = [Path(folder, "train.txt")]
            recipe = package.Recipe.load("paper", [*NARROW, *settings])
            counts = count_operators(
                package.train, recipe, package.Corpora(files, files), Path(folder, "run")
            )
        result[name] = {"operators": sum(counts.values()), "by_name": counts}
    print_result(result, as_json=True)


if __name__ == "__main__":
    main()
