"""PK-Chat, PLATO and unidirectional PLATO at one small budget, with a paired bootstrap.

    python benchmarks/baselines.py --train F --dev F --test F --stop-words F \\
        --runs DIR --out FILE [key=value...]

Each model is its recipe, from scratch, with the settings below. The same command resumes.
"""

import argparse
from pathlib import Path

import numpy as np

from dialogue_kit import runtime
from dialogue_kit.console import print_result
from dialogue_kit.files import read_json, read_lines, write_json
from dialogue_kit.metrics.bootstrap import dialogue_counts, dialogue_starts, paired_test
from dialogue_kit.prediction import predict, read_samples
from dialogue_kit.reports.recording import Recorder
from pk_chat.settings import load_recipe

RECIPES = ("paper", "plato", "plato_unidirectional")
SMALL = [
    *("model.backbone=scratch", "model.layers=2", "model.width=128", "model.heads=4"),
    *("model.attention_dropout=0", "model.latent_values=3", "objective.divergence_weight=0.1"),
    "model.structure_embeddings=true",
    *("vocabulary.new_tokens=4000", "input.history_turns=3", "input.history_tokens=80"),
    *("training.epochs=null", "training.steps=500", "training.batch_size=12"),
    *("training.optimizer=muon", "training.learning_rate=5e-3", "training.weight_decay=0.1"),
    *("training.warmup=0.05", "training.decay=linear", "training.clip_norm=1"),
    *("training.processes=1", "training.evaluations=1", "keywords.tagger_steps=0"),
    # All three rank alike, so that only the pointer, the switch loss and attention differ.
    *("objective.selection_weight=0", "decoding.rank=likelihood", "decoding.beams=1"),
]


def ratios_by_dialogue(replies, samples, stop_words):
    """For each measure, [dialogues, 2]: a numerator and a denominator that can be summed."""
    from pk_chat.responder import knowledge_overlap

    knowledge = [
        (knowledge_overlap([reply], [sample], stop_words)["f1"], 1)
        for reply, sample in zip(replies, samples, strict=True)
    ]
    return dialogue_counts(replies, samples, "plato") | {
        "plato_knowledge_f1": np.add.reduceat(knowledge, dialogue_starts(samples))
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for option in ("train", "dev", "test", "stop-words", "runs", "out"):
        parser.add_argument(f"--{option}", type=Path, required=True)
    parser.add_argument("settings", nargs="*", metavar="key=value")
    given = parser.parse_args()
    runtime.start()
    from pk_chat.cli import evaluate
    from pk_chat.corpora import Corpora
    from pk_chat.responder import Responder
    from pk_chat.train import train

    stop_words = {line.strip() for _, line in read_lines(given.stop_words)} - {""}
    samples, settings = list(read_samples(given.test)), [*SMALL, *given.settings]
    result, ratios = {"settings": settings}, {}
    for name in RECIPES:
        run = given.runs / name
        replies = run / f"{given.test.stem}_replies.txt"
        train(load_recipe(name, settings), Corpora([given.train], [given.dev]), run)
        recorder = Recorder(run)
        responder = Responder.load(run)
        predict(responder, given.test, replies)
        result[name] = evaluate(
            responder, given.test, replies=replies, stop_words=stop_words, recorder=recorder
        )
        result[name]["training"] = read_json(run / "summary.json")
        texts = [line for _, line in read_lines(replies)]
        ratios[name] = ratios_by_dialogue(texts, samples, stop_words)
    for first, second in (RECIPES[:2], RECIPES[1:]):
        result[f"{first} - {second}"] = {
            measure: paired_test(ratios[first][measure], ratios[second][measure])
            for measure in ratios[first]
        }
    write_json(given.out, result)
    print_result(result, as_json=True)


if __name__ == "__main__":
    main()
