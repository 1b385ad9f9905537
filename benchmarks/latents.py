"""Whether z pays in PK-Chat's `cpu` recipe: four latent values against one, in equal minutes.

    python benchmarks/latents.py DATA --runs DIR [key=value...]

DATA holds duconv/ and ga_dialogue/. Both are trained on, and scored on their dev files.
"""

import argparse
from pathlib import Path

from dialogue_kit import runtime
from dialogue_kit.console import print_result
from dialogue_kit.files import read_json, read_lines
from dialogue_kit.metrics import evaluate_replies
from dialogue_kit.metrics.bootstrap import paired_test
from dialogue_kit.metrics.counts import dialogue_counts
from dialogue_kit.prediction import predict, read_samples
from pk_chat.settings import load_recipe

SHARED = (
    "training.minutes=7 training.processes=1 training.evaluations=1 mixing.corpus_dialogues=0"
    " keywords.tagger_steps=0 objective.cue_judge_steps=0 decoding.samples=16"
)
VARIANTS = {
    "four": "model.latent_values=4 objective.prior_weight=0.05 objective.divergence_weight=0.02",
    "one": "model.latent_values=1 objective.prior_weight=0 objective.divergence_weight=0",
}
CORPORA = ("duconv", "ga_dialogue")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=Path, required=True)
    parser.add_argument("settings", nargs="*", metavar="key=value")
    given = parser.parse_intermixed_args()
    runtime.start()
    from pk_chat.corpora import Corpora
    from pk_chat.responder import Responder
    from pk_chat.train import train

    training, dev = (
        [given.data / one / name for one in CORPORA] for name in ("train.txt", "dev.txt")
    )
    settings = [*SHARED.split(), *given.settings]
    result = {"settings": settings}
    for name, own in VARIANTS.items():
        train(
            load_recipe("cpu", [*own.split(), *settings]), Corpora(training, dev), given.runs / name
        )
        result[name] = {"training": read_json(given.runs / name / "summary.json")}
    for corpus, path in zip(CORPORA, dev, strict=True):
        samples, counts = list(read_samples(path)), []
        for name in VARIANTS:
            if not (file := given.runs / name / f"{corpus}_replies.txt").exists():
                predict(Responder.load(given.runs / name), path, file)
            replies = [line for _, line in read_lines(file)]
            result[name][corpus] = evaluate_replies(replies, samples, "plato")
            counts.append(dialogue_counts(replies, samples, "plato")["f1"])
        result[f"four - one, {corpus} f1"] = paired_test(*counts)
    print_result(result, as_json=True)


if __name__ == "__main__":
    main()
