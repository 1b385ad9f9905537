"""Fit the weights of the question scorer, with the sentence encoder and without it.

    python benchmarks/calibrate.py --out dialogue_kit/questions/weights.yaml

It learns from the model-written calibration.yaml and calibration_zh.txt. In the second, a subject's
other facts are drawn at random. Every question also counts once with its answer taken away, which
teaches "none".
"""

import argparse
import csv
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import yaml
from scipy.optimize import minimize

from dialogue_kit import runtime
from dialogue_kit.console import say
from dialogue_kit.questions.scorer import Hop, Scorer, language_of
from pk_chat.chat.detection import EntityFinder, EntityMention
from pk_chat.chat.paths import PathFinder
from pk_chat.graph import open_graph
from pk_chat.graph.importing import import_file
from pk_chat.graph.names import name_key
from pk_chat.keywords import keyword_methods

FACTS_OF_A_SUBJECT = 8
# What a question counts for with its answer taken away, and the penalty on squared weights.
ABSENT = 0.25
PENALTY = 5e-5
DIFFERENCE = 1.5e-3
LANGUAGES = ("zh", "en")
# These can only speak for a candidate, and the other features only against it.
EVIDENCE = {
    *("said", "whole", "example", "any_overlap", "sentence_cosine", "heard", "explained_share"),
    *("weaker_hop", "both_said", "hop_order", "returns_same", "returns_other", "type_fits"),
    *("value_said", "asks_for_class", "open_and_sole"),
}
# These all but settle a candidate, though too few examples show it.
AT_MOST = {
    "wrong_way": -8,
    "blind_hop": -5,
    "asks_of_part": -8,
    "other_number": -5,
    "type_is_number": -5,
}
AT_LEAST = {"open_and_sole": 4.5}


class Question(NamedTuple):
    """An empty path means that the graph has no answer."""

    text: str
    entity: str
    path: tuple[Hop, ...]


class Choice(NamedTuple):
    """Each candidate's features, and which are right: none, for "none"."""

    rows: list[dict[str, float]]
    right: list[bool]
    weight: float
    language: str


def read_examples() -> tuple[list, list[Question]]:
    # BaseLoader leaves dates and numbers as text.
    examples = yaml.load(
        Path(__file__).with_name("calibration.yaml").read_text("utf-8"), yaml.BaseLoader
    )
    triples = [
        (subject, predicate, value)
        for subject, facts in examples["facts"].items()
        for predicate, values in facts.items()
        for value in values.split("|")
    ]
    questions = []
    for key, wordings in examples["questions"].items():
        entity, _, hops = key.partition(": ")
        path = tuple(Hop(hop.lstrip("~"), "~" in hop) for hop in hops.split(" > ") if hop != "none")
        questions += [Question(one.format(entity), entity, path) for one in wordings.split(" | ")]
    return triples, questions


def read_single_facts() -> tuple[list, list[Question]]:
    lines = Path(__file__).with_name("calibration_zh.txt").read_text("utf-8").splitlines()
    random, rows = Random(0), [line.split(" | ") for line in lines if not line.startswith("#")]
    triples, questions = [], []
    for subject, predicate, value, *wordings in rows:
        others = dict(row[1:3] for row in random.sample(rows, FACTS_OF_A_SUBJECT - 1))
        triples += [(subject, *fact) for fact in (others | {predicate: value}).items()]
        questions += [Question(one.format(subject), subject, (Hop(predicate),)) for one in wordings]
    return triples, questions


def list_choices(triples: list, questions: list[Question], scorer: Scorer) -> Iterator[Choice]:
    """Each set of questions weighs 1 in all."""
    with tempfile.TemporaryDirectory() as folder:
        table, graph = Path(folder, "triples.csv"), str(Path(folder, "graph.db"))
        with table.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("subject", "predicate", "object"), *triples])
        import_file(table, graph)
        with open_graph(graph) as store:
            finder, paths = EntityFinder(store, keyword_methods()), PathFinder(store, scorer)
            for text, entity, path in questions:
                mentions = [one for one in finder.find_mentions(text) if one.nodes]
                if name_key(entity) not in name_key(text):
                    mentions.append(EntityMention("", nodes=finder.linker.exact(entity)))
                readings = paths.list_readings(text, mentions)
                right = [(one.node.name, one.candidate.path) == (entity, path) for one in readings]
                candidates = [one.candidate for one in readings]
                if not candidates:
                    continue
                weight, language = 1 / len(questions), language_of(candidates[0])
                if any(right) or not path:
                    yield Choice(scorer.features(candidates), right, weight, language)
                rest = [one for one in candidates if one.path[: len(path)] != path]
                if rest and any(right):
                    yield Choice(
                        scorer.features(rest), [False] * len(rest), ABSENT * weight, language
                    )


def fit(choices: list[Choice]) -> dict[str, dict[str, float]]:
    """Maximum likelihood, under a softmax over each question's candidates and "none".

    A penalty keeps the languages' weights near each other, and each feature keeps its sign.
    """
    names = sorted({name for one in choices for row in one.rows for name in row if row[name]})
    rows = [row for one in choices for row in (*one.rows, {})]
    table = np.array([[row.get(name, 0) for name in names] for row in rows], float)
    right = np.array([mark for one in choices for mark in (*one.right, not any(one.right))])
    owners = np.repeat(np.arange(len(choices)), [len(one.rows) + 1 for one in choices])
    counts = np.array([one.weight for one in choices])
    languages = np.array([one.language for one in choices])[owners, None]
    table = np.hstack([table * (languages == language) for language in LANGUAGES])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(table @ weights)
        total, wanted = np.bincount(owners, odds), np.bincount(owners, odds * right)
        slopes = counts[owners] * odds * (1 / total[owners] - right / wanted[owners])
        apart = weights - np.roll(weights, len(names))
        penalty = PENALTY * weights @ weights + DIFFERENCE * apart @ apart / 2
        gradient = slopes @ table + 2 * PENALTY * weights + 2 * DIFFERENCE * apart
        return counts @ np.log(total / wanted) + penalty, gradient

    bounds = [
        (AT_LEAST.get(name, 0), None) if name in EVIDENCE else (None, AT_MOST.get(name, 0))
        for name in names
    ]
    bounds *= len(LANGUAGES)
    found = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return {
        language: {name: float(weight) for name, weight in zip(names, own, strict=True) if weight}
        for language, own in zip(LANGUAGES, found.round(1).reshape(len(LANGUAGES), -1), strict=True)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    runtime.start()
    from dialogue_kit.nn.sentence_encoder import SentenceEncoder

    sources = read_examples(), read_single_facts()
    weights = {}
    for name, scorer in (("encoder", Scorer(SentenceEncoder().encode)), ("overlap", Scorer())):
        say(f"fitting the weights for {name}")
        weights[name] = fit([one for source in sources for one in list_choices(*source, scorer)])
    header = (
        "# The weights of the features in scorer.py. benchmarks/calibrate.py writes this file.\n"
    )
    given.out.write_text(header + yaml.safe_dump(weights), encoding="utf-8")


if __name__ == "__main__":
    main()
