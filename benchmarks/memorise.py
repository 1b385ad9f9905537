"""Whether a `paper` recipe can learn a few real dialogues by heart, and give them back.

    python benchmarks/memorise.py ernie_gen_rec|pk_chat FILE --dialogues N --run DIR [key=value...]

It trains on the first N lines of FILE and answers the same ones through the recipe's own search.
This checks that training and decoding fit together at full size. It says nothing of quality.
"""

import argparse
import importlib
import tempfile
from itertools import islice
from pathlib import Path

from dialogue_kit import runtime
from dialogue_kit.console import print_result
from dialogue_kit.files import read_json, read_lines, write_text
from dialogue_kit.metrics import evaluate_replies
from dialogue_kit.prediction import read_samples

SHARED = [
    "model.backbone=google-bert/bert-base-chinese",
    *("training.evaluations=1", "training.processes=1"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("package", choices=("ernie_gen_rec", "pk_chat"))
    parser.add_argument("file", type=Path)
    parser.add_argument("--dialogues", type=int, required=True)
    parser.add_argument("--run", type=Path, required=True)
    parser.add_argument("settings", nargs="*", metavar="key=value")
    given = parser.parse_intermixed_args()
    runtime.start()
    training = importlib.import_module(f"{given.package}.train")
    responder = importlib.import_module(f"{given.package}.responder")

    settings = [*SHARED, *given.settings]
    with tempfile.TemporaryDirectory() as folder:
        few, lines = Path(folder, "few.txt"), islice(read_lines(given.file), given.dialogues)
        write_text(few, "".join(f"{line}\n" for _, line in lines))
        recipe = training.Recipe.load("paper", settings)
        training.train(recipe, training.Corpora([few], [few]), given.run)
        samples = list(read_samples(few))
    replies = list(responder.Responder.load(given.run).replies(samples))
    write_text(given.run / "replies.txt", "".join(f"{reply}\n" for reply in replies))
    result = {
        "f1": evaluate_replies(replies, samples)["f1"],
        "dialogues": given.dialogues,
        "replies": len(replies),
        "settings": settings,
        "training": read_json(given.run / "summary.json"),
    }
    print_result(result, as_json=True)


if __name__ == "__main__":
    main()
