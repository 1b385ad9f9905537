"""Short trials of the `cpu` recipe on DuRecDial, compared on dev. Finished trials are not rerun."""

import argparse
import subprocess
import sys
from pathlib import Path

from dialogue_kit.console import print_result
from dialogue_kit.corpus_files import find_corpus
from dialogue_kit.files import read_json

BASE = (
    "training.minutes=2 training.evaluations=1 training.learning_rate=3e-3"
    " training.warmup=0.05 training.weight_decay=0.1 model.layers=4 model.width=192"
    " planning.enabled=false"
)
# What each trial changes. {data} is the folder of corpora.
TRIALS = {
    "base": "",
    "higher-rate": "training.learning_rate=8e-3",
    "adamw": "training.optimizer=adamw training.learning_rate=1e-3",
    "3x256": "model.layers=3 model.width=256",
    "3x128": "model.layers=3 model.width=128",
    "joint-background": "input.isolate_items=false",
    "shortest-first": "input.knowledge_order=shortest",
    "swap-names": "augmentation.swap_names=0.5",
    "first-stage": "--external {data}/duconv/train.txt --external {data}/kdconv/film_train.json",
    "bert-slice": (
        "model.backbone=google-bert/bert-base-chinese model.layers=2 model.width=null"
        " model.heads=null training.learning_rate=5e-4"
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds durecdial/, duconv/ and kdconv/")
    parser.add_argument("trials", nargs="*", default=list(TRIALS))
    parser.add_argument("--out", type=Path, default=Path("runs/tuning"))
    given = parser.parse_args()
    corpus = find_corpus(given.data / "durecdial", "durecdial")
    files = [part for path in corpus.train for part in ("--train", path)]
    files += [part for path in corpus.dev for part in ("--dev", path)]
    result = {}
    for name in given.trials:
        changes = [part.format(data=given.data) for part in f"{BASE} {TRIALS[name]}".split()]
        command = ["train", "--recipe", "cpu", *files, "--out", given.out / name]
        subprocess.run([sys.executable, "-m", "ernie_gen_rec", *command, *changes], check=True)
        summary = read_json(given.out / name / "summary.json")
        result[name] = {
            "changes": TRIALS[name],
            "steps": summary["steps"],
            "dev_loss": summary["best_loss"],
        }
    print_result(result, as_json=True)


if __name__ == "__main__":
    main()
