"""PK-Chat, PLATO and unidirectional PLATO at one budget, with a paired bootstrap.

    python benchmarks/baselines.py english|ga DATA --runs DIR --out DIR [key=value...]

DATA holds dailydialog/, personachat/, ga_dialogue/ and vocab/plato_stopwords.txt. Each model is
its own recipe, with the settings below. The same command resumes.
"""

import argparse
from pathlib import Path

import numpy as np

from dialogue_kit import runtime
from dialogue_kit.files import read_json, read_lines, write_json
from dialogue_kit.metrics import evaluate_replies
from dialogue_kit.metrics.bootstrap import dialogue_starts, paired_test
from dialogue_kit.metrics.counts import dialogue_counts
from dialogue_kit.prediction import predict, read_samples
from pk_chat.settings import load_recipe

RECIPES = ("paper", "plato", "plato_unidirectional")
SHARED = (
    "model.attention_dropout=0 model.latent_values=3 objective.divergence_weight=0.1"
    " input.history_turns=3 training.epochs=null training.warmup=0.05"
    " training.decay=linear training.clip_norm=1 training.processes=1 training.evaluations=1"
    " keywords.tagger_steps=0"
    # All three rank alike, so that only the pointer, the switch loss and attention differ.
    " objective.selection_weight=0 decoding.rank=likelihood"
)
# The settings, and each corpus's training, dev and test files.
STUDIES = {
    "english": (
        "model.backbone=sentence-transformers/all-MiniLM-L6-v2 model.dropout=0"
        " input.history_tokens=40 input.utterance_tokens=30 input.reply_tokens=30"
        " mixing.balance=0.3 objective.bag_of_words_weight=0.2 training.batch_size=24"
        " training.steps=700 training.learning_rate=7e-4 training.weight_decay=0.01"
        " decoding.method=sample decoding.samples=3 decoding.temperature=0.8",
        {
            "dailydialog": [f"dialogues_{split}.txt" for split in ("train", "validation", "test")],
            "personachat": ["train.txt", "dev.txt", "test.txt"],
        },
    ),
    "ga": (
        "model.backbone=scratch model.layers=2 model.width=128 model.heads=4"
        " model.structure_embeddings=true vocabulary.new_tokens=4000 input.history_tokens=80"
        " input.fact_tokens=60 training.batch_size=12 training.steps=600"
        " training.optimizer=muon training.learning_rate=5e-3 training.weight_decay=0.1"
        " decoding.beams=1",
        {"ga_dialogue": ["train.txt", "dev.txt", "test.txt"]},
    ),
}


def score(path, samples, stop_words):
    """The scores of a file of replies, and for each measure its counts by dialogue."""
    from pk_chat.responder import knowledge_overlap

    replies = [line for _, line in read_lines(path)]
    overlap = knowledge_overlap(replies, samples, stop_words)
    scores = evaluate_replies(replies, samples, "plato")
    scores |= {f"plato_knowledge_{name}": value for name, value in overlap.items()}
    scores["distinct_replies"] = len(set(replies))
    knowledge = [
        (knowledge_overlap([reply], [sample], stop_words)["f1"], 1)
        for reply, sample in zip(replies, samples, strict=True)
    ]
    counts = dialogue_counts(replies, samples, "plato")
    counts["plato_knowledge_f1"] = np.add.reduceat(knowledge, dialogue_starts(samples))
    return scores, counts


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("study", choices=STUDIES)
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("settings", nargs="*", metavar="key=value")
    given = parser.parse_intermixed_args()
    runtime.start()
    from pk_chat.corpora import Corpora
    from pk_chat.responder import Responder
    from pk_chat.train import train

    own, corpora = STUDIES[given.study]
    settings = [*SHARED.split(), *own.split(), *given.settings]
    files = [[given.data / corpus / name for name in names] for corpus, names in corpora.items()]
    training, dev, tests = zip(*files, strict=True)
    for name in RECIPES:
        train(load_recipe(name, settings), Corpora(training, dev), given.runs / name)

    words = read_lines(given.data / "vocab" / "plato_stopwords.txt")
    stop_words = {line.strip() for _, line in words} - {""}
    for corpus, test in zip(corpora, tests, strict=True):
        samples, result, counts = list(read_samples(test)), {"settings": settings}, {}
        for name in RECIPES:
            run = given.runs / name
            if not (replies := run / f"{corpus}_replies.txt").exists():
                predict(Responder.load(run), test, replies)
            result[name], counts[name] = score(replies, samples, stop_words)
            result[name]["training"] = read_json(run / "summary.json")
        for first, second in (RECIPES[:2], RECIPES[1:]):
            result[f"{first} - {second}"] = {
                measure: paired_test(counts[first][measure], counts[second][measure])
                for measure in counts[first]
            }
        write_json(given.out / f"{corpus}.json", result)


if __name__ == "__main__":
    main()
