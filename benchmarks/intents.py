"""Fit the intent classifier that ships, or measure it, with and without the sentence encoder.

    python benchmarks/intents.py fit
    python benchmarks/intents.py score [--cases FILE] --out FILE

`score` holds out a fifth of the examples and of the bot's lines, and fits on the rest. --cases
scores the shipped weights too, on JSON Lines with `bot`, `user` and `label`.
"""

import argparse
import json
import zlib
from pathlib import Path
from random import Random

import numpy as np

from dialogue_kit import runtime
from dialogue_kit.console import print_result
from dialogue_kit.files import read_lines, sha256, write_json
from dialogue_kit.intents.classifier import WEIGHTS, Classifier, normalize
from dialogue_kit.intents.examples import (
    FILES,
    Intent,
    Relation,
    read_bot_lines,
    read_questions,
    read_turns,
)
from dialogue_kit.intents.training import fit_ngrams, fit_relations, fit_vectors
from dialogue_kit.text import has_han


def fit(encode):
    from dialogue_kit.nn.checkpoints import save_arrays

    lines, turns = list(read_bot_lines()), list(read_turns())
    kernel, vectors = fit_vectors(lines, turns, encode)
    experts = {"ngrams": fit_ngrams(lines, turns), "kernel": kernel, "vectors": vectors}
    experts["relations"] = fit_relations(list(read_questions()), kernel, encode)
    arrays = {
        f"{name}.{part}": np.ascontiguousarray(weights, "float16")
        for name, expert in experts.items()
        for part, weights in expert._asdict().items()
    }
    save_arrays(WEIGHTS, arrays, {path.name: sha256(path) for path in FILES})


def is_held_out(text):
    return zlib.crc32(normalize(text).encode()) % 5 == 0


def hold_out(encode):
    """A classifier, and cases of which it has seen neither the turn nor the line."""
    lines, turns, random = list(read_bot_lines()), list(read_turns()), Random(0)
    seen = [[one for one in some if not is_held_out(one[0])] for some in (lines, turns)]
    classifier = Classifier(fit_ngrams(*seen))
    classifier.kernel, classifier.vectors = fit_vectors(*seen, encode)
    cases = []
    for turn in turns:
        if is_held_out(turn.text):
            fitting = [
                text
                for text, context in lines
                if is_held_out(text) and turn.context in (None, context)
                if has_han(text) == has_han(turn.text)
            ]
            fitting = fitting or [text for text, context in lines if context == turn.context]
            cases.append((random.choice(fitting), turn.text, turn.act.intent))
    return classifier, cases


def measure_relations(encode):
    """On the held-out questions and remarks of questions.yaml and the other examples."""
    examples, classifier = list(read_questions()), Classifier()
    seen = [one for one in examples if not is_held_out(one[0])]
    classifier.relations = fit_relations(seen, classifier.kernel, encode)
    texts, true = zip(*(one for one in examples if is_held_out(one[0])), strict=True)
    asks = np.array(true) != Relation.NONE
    result = {"questions": int(asks.sum()), "others": int((~asks).sum())}
    for name, classifier.encode in (("ngrams", None), ("encoder", encode)):
        found = [max(one, key=one.get) for one in map(classifier.weigh_relations, texts)]
        right = np.array(found) == np.array(true)
        result[name] = {"questions": right[asks].mean(), "others": right[~asks].mean()}
    return result


def measure(classifier, cases, encode):
    result = {"turns": len(cases), "refusals": sum(case[2] == Intent.REFUSE for case in cases)}
    true = np.array([label for *_, label in cases])
    for name, classifier.encode in (("ngrams", None), ("encoder", encode)):
        classifier.classify.cache_clear()
        heard = np.array([classifier.classify(user, bot).intent for bot, user, _ in cases])
        refusals = heard[true == Intent.REFUSE]
        result[name] = {
            "accuracy": float(np.mean(heard == true)),
            "refusals_heard": float(np.mean(refusals == Intent.REFUSE)),
            "refusals_taken_as_accepting": float(np.mean(refusals == Intent.ACCEPT)),
            "false_refusals": float(np.mean(heard[true != Intent.REFUSE] == Intent.REFUSE)),
        }
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("fit")
    score = commands.add_parser("score")
    score.add_argument("--cases", type=Path)
    score.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    runtime.start()
    from dialogue_kit.nn.sentence_encoder import SentenceEncoder

    encode = SentenceEncoder().encode
    if given.command == "fit":
        fit(encode)
        return
    result = {"held_out": measure(*hold_out(encode), encode)}
    result["relations"] = measure_relations(encode)
    if given.cases:
        records = [json.loads(line) for _, line in read_lines(given.cases) if line.strip()]
        cases = [(one["bot"] or "", one["user"], one["label"]) for one in records]
        result["cases"] = measure(Classifier(), cases, encode) | {"sha256": sha256(given.cases)}
    write_json(given.out, result)
    print_result(result, as_json=True)


if __name__ == "__main__":
    main()
