"""A topic-switch classifier on features of what the last turns name and ask.

With a few hundred real switches to learn from, the transformer memorises their entities. This
small network sees no words, so it cannot.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dialogue_kit.console import say
from dialogue_kit.records import Turn
from dialogue_kit.runs import Run
from dialogue_kit.training.settings import Training
from pk_chat.chat.mentions import is_unknown_entity
from pk_chat.chat.questions import has_pronoun, match_predicates, relation_name
from pk_chat.chat.side_models import reservoir_sample, train_side_model
from pk_chat.examples import Material
from pk_chat.hints import CUE_COUNT, CUED_TURNS, NAME_LIKE, switch_cues
from pk_chat.keywords.extractors import rule_keywords
from pk_chat.knowledge import Knowledge
from pk_chat.scenes import Check

# The transformer's logit counts for this much beside the classifier's.
TRANSFORMER_WEIGHT = 0.25

_TURN_FEATURES = 7
_FEATURES = CUE_COUNT + _TURN_FEATURES * CUED_TURNS + 2
_WIDTH = 32
_QUOTATION = 8
# A value of these is never an entity, though 免费 or 全天开放 looks like a name.
_LITERAL_RELATIONS = ("price", "hours", "duration", "phone", "address", "description", "kind")
_LABELS_OF_A_CORPUS = 2000
_NEGATIVES = 0.1
# A corpus in which people really change entity counts this many times: the rest are easy.
_REAL_WEIGHT = 4


def switch_run(folder: Path) -> Run:
    return Run(folder / "judge")


class SwitchClassifier(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.hidden, self.output = nn.Linear(_FEATURES, _WIDTH), nn.Linear(_WIDTH, 1)

    def forward(self, features: np.ndarray) -> Tensor:
        """features: [utterances, features]. Returns each one's logit of a switch."""
        return self.output(F.relu(self.hidden(paddle.to_tensor(features)))).flatten()


def switch_features(history: Sequence[Turn], knowledge: Knowledge, utterance: str) -> np.ndarray:
    texts = [*(turn.text for turn in history[1 - CUED_TURNS :]), utterance]
    features = switch_cues(texts, knowledge)
    for text in [*reversed(texts), *[""] * CUED_TURNS][:CUED_TURNS]:
        features += _turn_features(text, knowledge)
    features.append(
        any(is_unknown_entity(keyword, knowledge) for keyword in rule_keywords(utterance))
    )
    features.append(any(relation_name(fact.predicate) == "neighbours" for fact in knowledge))
    return np.array(features, "float32")


def _turn_features(text: str, knowledge: Knowledge) -> list[float]:
    """Whether a turn names other entities or a neighbour, quotes a value, and what it asks for."""
    rest = text
    for subject in {fact.subject for fact in knowledge} - {""}:
        rest = rest.replace(subject, " ")
    links = [
        f
        for f in knowledge
        if NAME_LIKE.fullmatch(f.object) and relation_name(f.predicate) not in _LITERAL_RELATIONS
    ]
    named = [fact for fact in links if fact.object in rest]
    values = "\n".join(fact.object for fact in knowledge)
    stretches = (text[at : at + _QUOTATION] for at in range(len(text) - _QUOTATION + 1))
    asked = match_predicates(rest, sorted({fact.predicate for fact in knowledge}))
    asks_for_link = any(fact.predicate in asked for fact in links)
    return [
        len(named) == 1,
        len(named) > 1,
        any(relation_name(fact.predicate) == "neighbours" for fact in named),
        any(stretch in values for stretch in stretches),
        asks_for_link,
        bool(asked) and not asks_for_link,
        has_pronoun(text),
    ]


class _SwitchTask:
    def __init__(self) -> None:
        self.model = SwitchClassifier()
        self.weights = {"switch": 1.0}
        self.hidden_matrices: list[str] = []

    def counts(self, row: np.ndarray) -> dict[str, int]:
        return {"switch": 1}

    def losses(self, rows: Sequence[np.ndarray]) -> dict[str, Tensor]:
        table = np.stack(rows)
        logits, labels = self.model(table[:, :-1]), paddle.to_tensor(table[:, -1])
        return {"switch": F.binary_cross_entropy_with_logits(logits, labels, reduction="sum")}


def train_switch_classifier(
    materials: Sequence[Material], folder: Path, *, steps: int, seed: int
) -> None:
    """Train, or resume, the classifier of the run in `folder`. Data with no switch gives none."""
    rows = []
    for material in materials:
        labels = reservoir_sample(_labels(material, seed), _LABELS_OF_A_CORPUS, Random(seed))
        is_real = not material.generated and any(one.switches and said for _, one, said in labels)
        examples = [
            np.append(
                switch_features(history, check.knowledge, check.text), np.float32(check.switches)
            )
            for history, check, _ in labels
        ]
        rows += examples * _REAL_WEIGHT if is_real else examples
    if len({float(row[-1]) for row in rows}) < 2:
        return
    say(f"training the topic-switch classifier on {len(rows):,} utterances")
    settings = Training(steps=steps, batch_size=128, learning_rate=0.01, weight_decay=0.1)
    train_side_model(_SwitchTask, rows, switch_run(folder), settings, seed=seed)


def _labels(material: Material, seed: int) -> Iterator[tuple[Sequence[Turn], Check, bool]]:
    """Each label with its history, and whether the utterance was really said."""
    generator = np.random.default_rng(seed)
    for turns, _, checks in material.scenes:
        for check in checks:
            history = turns[max(check.at - CUED_TURNS, 0) : check.at]
            yield history, check, True
            also = not check.switches and generator.random() < _NEGATIVES
            if also and (negative := material.topics.negative(check, generator)):
                yield history, negative, False
