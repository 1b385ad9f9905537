"""A topic-switch classifier on features of what the last turns name and ask.

With a few hundred real switches to learn from, the transformer memorises their entities. This
small network sees no words, so it cannot.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Self

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dialogue_kit.console import say
from dialogue_kit.names import Span, find_names
from dialogue_kit.nn.checkpoints import load_arrays
from dialogue_kit.nn.model import Output
from dialogue_kit.questions.language import (
    Wording,
    focus_question,
    has_pronoun,
    is_question,
    remove_filler,
)
from dialogue_kit.questions.overlap import measure_overlap, relation_of, says_predicate
from dialogue_kit.recipes import Training
from dialogue_kit.records import Turn
from dialogue_kit.runs import Run
from pk_chat.chat.detection import EntityMention, is_part_of_a_value, is_unknown_entity
from pk_chat.chat.side_models import SideModel, reservoir_sample, train_side_model
from pk_chat.dataset import Corpus
from pk_chat.keywords.extractors import rule_keywords
from pk_chat.knowledge import Knowledge
from pk_chat.matching import HINTED_TURNS, NAME_LIKE, SWITCH_HINTS, all_grams, grams, switch_hints
from pk_chat.rows import SwitchLabel

# The transformer's logit counts for this much beside the classifier's.
TRANSFORMER_WEIGHT = 0.25

_TURN_FEATURES = 7
_UPTAKE_FEATURES = 8 * HINTED_TURNS + 6
_FEATURES = SWITCH_HINTS + _TURN_FEATURES * HINTED_TURNS + 2 + _UPTAKE_FEATURES
_WIDTH = 64
_FIRST_SHAPE = (_FEATURES - _UPTAKE_FEATURES, 32)
# Many features say nearly the same, and without dropout the few switches pick one by chance.
_DROPOUT = 0.25
_QUOTATION = 8
_NAME_CHARACTERS = 24
_NUMBER = re.compile(r"\d+")
# A value of these is never an entity, though 免费 or 全天开放 looks like a name.
_LITERAL_RELATIONS = ("price", "hours", "duration", "phone", "address", "description", "kind")
_LABELS_OF_A_CORPUS = 2000
_NEGATIVES = 0.1
# A corpus in which people really change entity counts this many times: the rest are easy.
_REAL_WEIGHT = 4


def switch_run(folder: Path) -> Run:
    return Run(folder / "judge")


class SwitchClassifier(SideModel):
    def __init__(
        self, features: int = _FEATURES, width: int = _WIDTH, dropout: float = _DROPOUT
    ) -> None:
        super().__init__()
        self.features, self.dropout = features, nn.Dropout(dropout)
        self.hidden, self.output = nn.Linear(features, width), nn.Linear(width, 1)
        self.loss_weights = {"switch": 1.0}

    @classmethod
    def build(cls, run: Run) -> Self:
        """A run of an earlier release has a smaller network, on the first of the features."""
        saved = next(filter(Path.exists, (run.weights, run.state)), None)
        hidden = load_arrays(saved)[0].get("hidden.weight") if saved else None
        is_earlier = hidden is not None and hidden.shape == _FIRST_SHAPE
        return cls(*_FIRST_SHAPE, dropout=0) if is_earlier else cls()

    def forward(self, rows: Sequence[np.ndarray]) -> Output:
        """rows: each utterance's features, and then its label."""
        table = np.stack(rows)
        logits, labels = self.logits(table[:, :-1]), paddle.to_tensor(table[:, -1])
        return Output(
            {"switch": F.binary_cross_entropy_with_logits(logits, labels, reduction="sum")}
        )

    def logits(self, features: np.ndarray) -> Tensor:
        """features: [utterances, features]. Returns each one's logit of a switch."""
        inputs = self.dropout(paddle.to_tensor(features[:, : self.features]))
        return self.output(F.relu(self.hidden(inputs))).flatten()


def switch_features(history: Sequence[Turn], knowledge: Knowledge, utterance: str) -> np.ndarray:
    texts = [*(turn.text for turn in history[1 - HINTED_TURNS :]), utterance]
    features = switch_hints(texts, knowledge)
    newest_first = [*reversed(texts), *[""] * HINTED_TURNS][:HINTED_TURNS]
    for text in newest_first:
        features += _turn_features(text, knowledge)
    features.append(
        any(is_unknown_entity(keyword, knowledge) for keyword in rule_keywords(utterance))
    )
    features.append(any(relation_of(fact.predicate) == "neighbours" for fact in knowledge))
    return np.array(features + _uptake_features(newest_first, knowledge), "float32")


def _turn_features(text: str, knowledge: Knowledge) -> list[float]:
    """Whether a turn names other entities or a neighbour, quotes a value, and what it asks for."""
    rest = text
    for subject in {fact.subject for fact in knowledge} - {""}:
        rest = rest.replace(subject, " ")
    links = [
        f
        for f in knowledge
        if NAME_LIKE.fullmatch(f.object) and relation_of(f.predicate) not in _LITERAL_RELATIONS
    ]
    named = [fact for fact in links if fact.object in rest]
    values = "\n".join(fact.object for fact in knowledge)
    stretches = (text[at : at + _QUOTATION] for at in range(len(text) - _QUOTATION + 1))
    question = focus_question(rest)
    overlaps = {fact.predicate: measure_overlap(question, fact.predicate) for fact in knowledge}
    asked = {name for name, one in overlaps.items() if one.said > 0.5 or one.example >= 0.5}
    asks_for_link = any(fact.predicate in asked for fact in links)
    return [
        len(named) == 1,
        len(named) > 1,
        any(relation_of(fact.predicate) == "neighbours" for fact in named),
        any(stretch in values for stretch in stretches),
        asks_for_link,
        bool(asked) and not asks_for_link,
        has_pronoun(text),
    ]


def _uptake_features(texts: Sequence[str], knowledge: Knowledge) -> list[float]:
    """Whether a linked entity is only mentioned, or is taken up. texts: the newest first.

    To take one up is to name it again, to go on about it, or to say what the facts do not hold.
    """
    known = all_grams(part for fact in knowledge for part in fact)
    numbers = {number for fact in knowledge for number in _NUMBER.findall(" ".join(fact))}
    features: list[float] = []
    names = []
    for text in texts:
        spans = _find_links(text, knowledge)
        names.append({text[start:end] for start, end in spans})
        after = text[spans[-1][1] :] if spans else ""
        features += [
            len(names[-1]) == 1,
            len(names[-1]) > 1,
            is_question(text),
            is_question(after),
            min(len(Wording.of(after).content) / 5, 1),
            not numbers.issuperset(_NUMBER.findall(text)),
            min(len(grams(remove_filler(text)) - known) / 15, 1),
            len(Wording.of(text).content) <= 1,
        ]
    now, last, earlier = names
    predicates = {fact.predicate for fact in knowledge}
    asks_for_fact = is_question(texts[0]) and says_predicate(focus_question(texts[0]), predicates)
    return [
        *features,
        bool(now & last),
        bool(now & earlier),
        bool(last & earlier),
        bool(now) and not (last or earlier),
        bool(last or earlier) and not now and asks_for_fact,
        not any(names),
    ]


def _find_links(text: str, knowledge: Knowledge) -> list[Span]:
    """Where a text names a linked entity, and not as a part of the subject or of an address."""
    subjects = {fact.subject for fact in knowledge}
    links = {
        fact.object
        for fact in knowledge
        if 1 < len(fact.object) <= _NAME_CHARACTERS
        and relation_of(fact.predicate) not in _LITERAL_RELATIONS
    }
    return [
        (start, end)
        for start, end in find_names(text, [*sorted(subjects), *sorted(links)])
        if text[start:end] not in subjects
        and not is_part_of_a_value(EntityMention(text[start:end], start), text, knowledge)
    ]


def train_switch_classifier(
    corpora: Sequence[Corpus], folder: Path, *, steps: int, seed: int
) -> None:
    """Train, or resume, the classifier of the run in `folder`. Data with no switch gives none."""
    rows = []
    for corpus in corpora:
        labels = reservoir_sample(_labels(corpus, seed), _LABELS_OF_A_CORPUS, Random(seed))
        is_real = not corpus.generated and any(one.switches and said for _, one, said in labels)
        examples = [
            np.append(
                switch_features(history, label.knowledge, label.text), np.float32(label.switches)
            )
            for history, label, said in labels
            # Made-up switches stand in for real ones, and beside those they only mislead.
            if said or not is_real
        ]
        rows += examples * _REAL_WEIGHT if is_real else examples
    if len({float(row[-1]) for row in rows}) < 2:
        return
    say(f"training the topic-switch classifier on {len(rows):,} utterances")
    settings = Training(steps=steps, batch_size=128, learning_rate=0.01, weight_decay=0.1)
    train_side_model(SwitchClassifier, rows, switch_run(folder), settings, seed=seed)


def _labels(corpus: Corpus, seed: int) -> Iterator[tuple[Sequence[Turn], SwitchLabel, bool]]:
    """Each label with its history, and whether the utterance was really said."""
    generator = np.random.default_rng(seed)
    for turns, _, labels in corpus.examples:
        for label in labels:
            history = turns[max(label.at - HINTED_TURNS, 0) : label.at]
            yield history, label, True
            also = not label.switches and generator.random() < _NEGATIVES
            if also and (negative := corpus.entities.negative(label, generator)):
                yield history, negative, False
