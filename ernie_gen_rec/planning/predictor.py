"""The learned part of planning: which goal a reply had, and which the next one will have."""

import itertools
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dialogue_kit.corpora.goals import goal_about
from dialogue_kit.intents.classifier import Classifier, shipped_classifier
from dialogue_kit.nn.checkpoints import load_arrays, save_arrays
from dialogue_kit.records import Background, Dialogue, Goal, Sample, Turn
from dialogue_kit.text import mark_pauses, unsegment
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.domain import Domain
from ernie_gen_rec.planning.familiarity import Familiarity
from ernie_gen_rec.planning.features import (
    hash_features,
    next_type_features,
    spoken_type_features,
    topic_features,
)
from ernie_gen_rec.planning.intents import hide_names
from ernie_gen_rec.planning.language import Role
from ernie_gen_rec.planning.state import DialogueState

_BUCKETS = 2**15

# A goal may last as many bot turns as this share of the corpus's goals of its type do.
_USUAL = 0.95
_MODELS = ("spoken", "coming", "topic")
_REMEMBERED_STATES = 256


class Linear(NamedTuple):
    """Logistic regression on named features, which are hashed so that no corpus text is kept."""

    # [buckets, classes]. Every example has the empty feature, whose row is the bias.
    weights: np.ndarray

    @classmethod
    def fit(
        cls, examples: Iterable[tuple[Sequence[str], int]], classes: int, *, strength: float
    ) -> "Linear":
        """A class that no example has is never predicted. `strength` is scikit-learn's C."""
        from scipy.sparse import csr_matrix
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        rows, labels = zip(
            *((hash_features(some, _BUCKETS), label) for some, label in examples), strict=True
        )
        seen = np.unique(labels)
        weights = np.zeros((_BUCKETS, classes), "float32")
        weights[hash_features([], _BUCKETS), np.setdiff1d(np.arange(classes), seen)] = -1e4
        if len(seen) > 1:
            used, columns = np.unique(np.concatenate(rows), return_inverse=True)
            starts = np.cumsum([0, *map(len, rows)])
            matrix = csr_matrix((np.ones(len(columns), "float32"), columns, starts))
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                model = LogisticRegression(C=strength, fit_intercept=False).fit(matrix, labels)
            # For two classes there is one row of weights, which is the second's.
            weights[np.ix_(used, seen[-len(model.coef_) :])] = model.coef_.T
        return cls(weights)

    def log_probabilities(self, features: Sequence[str]) -> np.ndarray:
        scores = self.weights[hash_features(features, _BUCKETS)].sum(axis=0)
        return scores - np.logaddexp.reduce(scores)


@dataclass(frozen=True)
class Predictor:
    types: list[str]
    usual_stay: dict[str, int]
    spoken: Linear
    coming: Linear
    # One score for any entity, from its place in the dialogue, so unseen items work.
    topic: Linear
    domain: Domain
    # Whether the corpus's bot ever says goodbye before its user does.
    may_close: bool
    familiarity: Familiarity
    # It is saved apart, since a planner may have none of its own.
    classifier: Classifier = field(default_factory=shipped_classifier)
    _states: dict[tuple[Catalogue, tuple[Turn, ...]], DialogueState] = field(
        default_factory=dict, init=False
    )

    @classmethod
    def fit(
        cls,
        dialogues: Sequence[Dialogue],
        types: list[str],
        read_all: Callable[[], Iterable[Dialogue]],
    ) -> "Predictor":
        """dialogues: with a goal on every bot turn, and only the goals that a model is shown.

        read_all: gives all that the model was trained on, labelled or not.
        """
        stays: dict[str, list[int]] = {}
        for dialogue in dialogues:
            goals = (turn.goal for turn in dialogue.turns if turn.is_bot and turn.goal)
            for goal_type, run in itertools.groupby(goal.type for goal in goals):
                stays.setdefault(goal_type, []).append(len(list(run)))

        domain = Domain().learn(dialogues)

        def fit(features: Callable[[DialogueState, str], list[str]], strength: float) -> Linear:
            examples = (
                (features(state, reply), types.index(goal.type))
                for state, reply, goal in _labelled_turns(dialogues, domain)
            )
            return Linear.fit(examples, len(types), strength=strength)

        topics = (
            (topic_features(state, goal.type, name), int(option.topic == goal.topic))
            for state, _, goal in _labelled_turns(dialogues, domain)
            for name, option in _options(state.catalogue, goal.type)
        )
        return cls(
            types,
            {name: int(np.quantile(some, _USUAL, method="higher")) for name, some in stays.items()},
            fit(spoken_type_features, 3),
            fit(lambda state, _: next_type_features(state), 0.3),
            Linear.fit(topics, 2, strength=1),
            domain,
            any(
                turn.is_bot and turn.goal != before.goal and domain.role(turn.goal) == Role.GOODBYE
                for dialogue in dialogues
                for before, turn in itertools.pairwise(dialogue.turns)
                if turn.goal
            ),
            Familiarity.fit(read_all, domain),
        )

    @classmethod
    def load(cls, path: Path) -> "Predictor":
        arrays, notes = load_arrays(path)
        spoken, coming, topic = (Linear(arrays[name]) for name in _MODELS)
        # An older planner has no domain, and learns one from each scenario. The words that it has
        # heard are among the features to which it gave a weight.
        domain = Domain.from_json(**notes["domain"]) if "domain" in notes else Domain()
        heard = arrays["heard"] if "heard" in arrays else coming.weights.any(axis=1)
        familiarity = Familiarity(heard, notes.get("novelty_limit", Familiarity.limit))
        models = notes["types"], notes["usual_stay"], spoken, coming, topic
        return cls(*models, domain, notes.get("may_close", True), familiarity)

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name).weights for name in _MODELS}
        arrays["heard"] = self.familiarity.heard
        notes = {"types": self.types, "usual_stay": self.usual_stay, "may_close": self.may_close}
        notes |= {"domain": self.domain.to_json(), "novelty_limit": self.familiarity.limit}
        save_arrays(path, arrays, notes)

    def track(self, background: Background, history: Sequence[Turn]) -> DialogueState:
        """The state after these turns, which goes on from that of the exchange before."""
        catalogue, turns = Catalogue.of(background, self.domain), tuple(history)
        earlier = self._states.pop((catalogue, turns[:-2]), None)
        state = earlier.copy() if earlier else DialogueState(catalogue, self.classifier)
        for turn in turns[-2:] if earlier else turns:
            text = _words(turn)
            if turn.is_bot:
                state.observe_bot(text, self.type_of(state, text))
            else:
                state.observe_user(text)
                state.novelty.append(self.familiarity.measure_novelty(catalogue, text))
        self._states[catalogue, turns] = state
        if len(self._states) > _REMEMBERED_STATES:
            del self._states[next(iter(self._states))]
        return state

    def prepare(self, samples: Iterable[Sample]) -> None:
        """Have the sentence encoder read the samples' last turns together."""
        asked = (one for one in samples if one.history and not one.history[-1].is_bot)
        self.classifier.prepare(self._last_exchange(one.background, one.history) for one in asked)

    def _last_exchange(self, background: Background, history: Sequence[Turn]) -> tuple[str, str]:
        catalogue = Catalogue.of(background, self.domain)
        line = next((_words(turn) for turn in reversed(history) if turn.is_bot), "")
        return hide_names(_words(history[-1]), catalogue), hide_names(line, catalogue)

    def label(self, dialogue: Dialogue) -> Dialogue:
        """The dialogue's known turns, with the goals that the bot's words suggest."""
        turns = dialogue.known_turns
        steps = self.track(dialogue.background, turns).steps
        # As in the corpus, a goal that offers several items has the last for its topic.
        runs = (list(run) for _, run in itertools.groupby(steps, lambda step: step.type))
        goals = (run[-1] for run in runs for _ in run)
        turns = tuple(replace(turn, goal=next(goals)) if turn.is_bot else turn for turn in turns)
        return Dialogue(dialogue.background, turns)

    def covers(self, background: Background) -> bool:
        """Whether a dialogue's goals are of the kind that was learned."""
        return any(goal.type in self.usual_stay for goal in background.goals)

    def type_of(self, state: DialogueState, reply: str) -> str:
        # The corpus has nothing like the templates that only keep the conversation going.
        if state.steps and reply in state.catalogue.language.idle_replies:
            return state.current.type
        scores = self.spoken.log_probabilities(spoken_type_features(state, reply))
        return self.types[int(scores.argmax())]

    def next_types(self, state: DialogueState, head: np.ndarray | None) -> dict[str, float]:
        """Each type's probability, likeliest first. head: the goal head's log-probabilities."""
        scores = self.coming.log_probabilities(next_type_features(state))
        if head is not None:
            scores = (scores + head) / 2
        chances = np.exp(scores - np.logaddexp.reduce(scores))
        return {self.types[at]: float(chances[at]) for at in np.argsort(-chances, kind="stable")}

    def goals_of_type(self, state: DialogueState, goal_type: str) -> list[Goal]:
        """The type with each topic that it could have, likeliest first."""

        def score(option: tuple[str, Goal]) -> float:
            return self.topic.log_probabilities(topic_features(state, goal_type, option[0]))[1]

        options = sorted(_options(state.catalogue, goal_type), key=score, reverse=True)
        return [goal for _, goal in options]


def _words(turn: Turn) -> str:
    return unsegment(turn.text if turn.is_bot else mark_pauses(turn.text))


def _options(catalogue: Catalogue, goal_type: str) -> Iterator[tuple[str, Goal]]:
    yield "", Goal(goal_type)
    for name in catalogue.links:
        if (goal := goal_about(goal_type, [name])).topic:
            yield name, goal


def _labelled_turns(
    dialogues: Iterable[Dialogue], domain: Domain
) -> Iterator[tuple[DialogueState, str, Goal]]:
    """Each bot turn, with the state before it, which is updated in place."""
    for dialogue in dialogues:
        state = DialogueState(Catalogue(dialogue.background, domain))
        for turn in dialogue.turns:
            text = _words(turn)
            if not turn.is_bot:
                state.observe_user(text)
            elif turn.goal:
                yield state, text, turn.goal
                state.observe_bot(text, turn.goal.type)
