"""The learned part of planning: which goal a reply had, and which the next one will have.

Saved predictors hold the hashes of feature names, so a changed name is a new format.
"""

import itertools
import re
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dialogue_kit.corpora.goals import goal_about, name_of
from dialogue_kit.intents.classifier import Classifier, shipped_classifier
from dialogue_kit.intents.examples import Act
from dialogue_kit.metrics.protocols import ngrams
from dialogue_kit.nn.checkpoints import load_arrays, save_arrays
from dialogue_kit.questions.language import is_question
from dialogue_kit.records import Background, Dialogue, Goal, Sample, Turn
from dialogue_kit.text import UNIT, unsegment
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.domain import Domain
from ernie_gen_rec.planning.intents import hide_names
from ernie_gen_rec.planning.language import Role
from ernie_gen_rec.planning.state import DialogueState

_BUCKETS, _HEARD_BUCKETS = 2**15, 2**19

# A goal may last as many bot turns as this share of the corpus's goals of its type do.
_USUAL = 0.95
_MODELS = ("spoken", "coming", "topic")

_READ_UNITS = 60
_LONG_STAY = 5
_REMEMBERED_STATES = 256
# A turn is judged as if it had this many more pairs, all familiar, since a few say little.
_SHORT_TURN, _MIN_UNHEARD = 2, 0.25
_WORDS = re.compile(r"(?:[^\W\d]| )+")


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
            *((_hash_features(some), label) for some, label in examples), strict=True
        )
        seen = np.unique(labels)
        weights = np.zeros((_BUCKETS, classes), "float32")
        weights[_hash_features([]), np.setdiff1d(np.arange(classes), seen)] = -1e4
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
        scores = self.weights[_hash_features(features)].sum(axis=0)
        return scores - np.logaddexp.reduce(scores)


def _hash_features(features: Iterable[str], buckets: int = _BUCKETS) -> list[int]:
    return sorted({zlib.crc32(name.encode()) % buckets for name in ("", *features)})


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
    # [buckets]: whether any of the corpus's users said a pair of words with this hash.
    heard: np.ndarray
    # It is saved apart, since a planner may have none of its own.
    classifier: Classifier = field(default_factory=shipped_classifier)
    _states: dict[tuple[Catalogue, tuple[Turn, ...]], DialogueState] = field(
        default_factory=dict, init=False
    )

    @classmethod
    def fit(cls, dialogues: Sequence[Dialogue], types: list[str]) -> "Predictor":
        """dialogues: with a goal on every bot turn, and only the goals that a model is shown."""
        stays: dict[str, list[int]] = {}
        for dialogue in dialogues:
            goals = (turn.goal for turn in dialogue.turns if turn.is_bot and turn.goal)
            for goal_type, run in itertools.groupby(goal.type for goal in goals):
                stays.setdefault(goal_type, []).append(len(list(run)))

        domain, heard = Domain().learn(dialogues), np.zeros(_HEARD_BUCKETS, bool)
        for state, *_ in _labelled_turns(dialogues, domain):
            heard[_hash_features(_ngrams("user", state, state.utterance), len(heard))] = True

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
            heard,
        )

    @classmethod
    def load(cls, path: Path) -> "Predictor":
        arrays, notes = load_arrays(path)
        spoken, coming, topic = (Linear(arrays[name]) for name in _MODELS)
        # An older planner has no domain, and learns one from each scenario. The words that it has
        # heard are among the features to which it gave a weight.
        domain = Domain.from_json(**notes["domain"]) if "domain" in notes else Domain()
        heard = arrays["heard"] if "heard" in arrays else coming.weights.any(axis=1)
        models = notes["types"], notes["usual_stay"], spoken, coming, topic
        return cls(*models, domain, notes.get("may_close", True), heard)

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name).weights for name in _MODELS} | {"heard": self.heard}
        notes = {"types": self.types, "usual_stay": self.usual_stay, "may_close": self.may_close}
        save_arrays(path, arrays, notes | {"domain": self.domain.to_json()})

    def track(self, background: Background, history: Sequence[Turn]) -> DialogueState:
        """The state after these turns, which goes on from that of the exchange before."""
        catalogue, turns = Catalogue.of(background, self.domain), tuple(history)
        earlier = self._states.pop((catalogue, turns[:-2]), None)
        state = earlier.copy() if earlier else DialogueState(catalogue, self.classifier)
        for turn in turns[-2:] if earlier else turns:
            text = unsegment(turn.text)
            if turn.is_bot:
                state.observe_bot(text, self.type_of(state, text))
            else:
                state.observe_user(text)
                self._observe_novelty(state, text)
        self._states[catalogue, turns] = state
        if len(self._states) > _REMEMBERED_STATES:
            del self._states[next(iter(self._states))]
        return state

    def hear(self, background: Background, history: Sequence[Turn]) -> Act:
        """What the last turn does, which is the user's."""
        return self.classifier.classify(*self._last_exchange(background, history))

    def prepare(self, samples: Iterable[Sample]) -> None:
        """Have the sentence encoder read the samples' last turns together."""
        asked = (one for one in samples if one.history and not one.history[-1].is_bot)
        self.classifier.prepare(self._last_exchange(one.background, one.history) for one in asked)

    @cached_property
    def _unheard_share(self) -> float:
        return max(1 - float(self.heard.mean()), _MIN_UNHEARD)

    def _observe_novelty(self, state: DialogueState, utterance: str) -> None:
        """The share of its pairs of words that the corpus's users never said, net of collisions."""
        pairs = [one for one in _ngrams("user", state, utterance, [2]) if _WORDS.fullmatch(one)]
        unheard = np.count_nonzero(~self.heard[_hash_features(pairs, len(self.heard))])
        state.novelty.append(unheard / self._unheard_share / (len(pairs) + _SHORT_TURN))

    def _last_exchange(self, background: Background, history: Sequence[Turn]) -> tuple[str, str]:
        catalogue = Catalogue.of(background, self.domain)
        line = next((turn.text for turn in reversed(history) if turn.is_bot), "")
        turn, line = (hide_names(unsegment(text), catalogue) for text in (history[-1].text, line))
        return turn, line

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
            text = unsegment(turn.text)
            if not turn.is_bot:
                state.observe_user(text)
            elif turn.goal:
                yield state, text, turn.goal
                state.observe_bot(text, turn.goal.type)


def spoken_type_features(state: DialogueState, reply: str) -> list[str]:
    """For telling the goal of a reply that has been written."""
    catalogue, before = state.catalogue, state.current.type
    things = [
        f"names {catalogue.kinds.get(name)} {name in state.named}"
        for name in catalogue.named(reply)
    ]
    things += [
        f"says {catalogue.kinds.get(fact.subject)} {detail} {fact in state.said}"
        for fact in catalogue.said(reply)
        for detail in ("", fact.predicate)
    ]
    opening = catalogue.goals[0].type if catalogue.goals and not before else ""
    return [
        f"after {before} {opening}",
        *things,
        *(f"{thing} after {before}" for thing in things or ["nothing"]),
        *_ngrams("reply", state, reply),
    ]


def next_type_features(state: DialogueState) -> list[str]:
    """For predicting the goal of a reply that is yet to be written."""
    catalogue, utterance = state.catalogue, state.utterance
    goals, target = catalogue.goals, catalogue.target
    types = [step.type for step in state.steps]
    now = state.current.type
    place = f"{now} {min(state.stay, _LONG_STAY)}"
    offered = target in state.offered
    last_reply = state.last_reply
    waiting = {kind for name, kind in catalogue.kinds.items() if name not in state.named}
    # Some facts hint at a goal to come, for as long as they are unsaid.
    unsaid = [fact.predicate for fact in catalogue.facts if fact not in state.said]
    hints = catalogue.language.cues["hinting"]
    signs = [
        "",
        f"opened {goals[0].type if goals else ''}",
        f"ends {[goal.type for goal in goals[-2:]]} {offered}",
        f"shown next {next((goal.type for goal in goals if goal.type not in types), '')}",
        f"came by {list(dict.fromkeys(types))[-3:]}",
        f"asked {is_question(last_reply[-4:])} {bool(catalogue.said(last_reply))}",
        f"user {state.asks} {state.just_declined} {state.leaves}",
        f"names {[str(catalogue.kinds.get(name)) for name in catalogue.named(utterance)][:2]}",
        *(f"waiting {kind}" for kind in waiting),
        *(f"unsaid {one}" for one in unsaid if one.lower().startswith(hints)),
    ]
    return [
        *(f"{context} {sign}" for sign in signs for context in ("", now, place)),
        *_ngrams("user", state, utterance),
        *_ngrams("bot", state, last_reply, start=-12),
    ]


def topic_features(state: DialogueState, goal_type: str, name: str) -> list[str]:
    """For judging one entity, or none, as the topic of a goal of this type."""
    if not name:
        return [f"none {goal_type}"]
    catalogue = state.catalogue
    goals, links = catalogue.goals, catalogue.links[name]
    target = catalogue.target or Goal("")
    kind = catalogue.kinds.get(name)
    same_kind = [one for one in reversed(state.named) if catalogue.kinds.get(one) == kind]
    facts = catalogue.about.get(name, ())
    signs = [
        f"kind {kind}",
        f"latest {kind} {same_kind[:1] == [name]} {name in state.named}",
        f"user named {name in catalogue.named(state.utterance)}",
        f"current {name == name_of(state.current)} {state.current.type == goal_type}",
        f"refused {any(name == name_of(goal) for goal in state.refused)}",
        f"target {name == name_of(target)} {target.type}",
        f"near target {kind} {name_of(target) in links}",
        f"near opening {kind} {bool(goals) and name_of(goals[0]) in links}",
        f"facts {len(facts).bit_length()}",
        f"asked {kind} {sum(step.type == goal_type for step in state.steps)}",
        *(
            f"shown {place == 0} {goal.type == goal_type} {name == name_of(goal)}"
            for place, goal in enumerate(goals)
            if name in goal.entities
        ),
        *(f"has {predicate}" for predicate in {fact.predicate for fact in facts}),
        *(f"profile {key}" for key, value in catalogue.profile if value == name),
    ]
    return [*signs, *(f"{goal_type} {sign}" for sign in signs)]


def _ngrams(
    label: str, state: DialogueState, text: str, sizes: Sequence[int] = (1, 2), start: int = 0
) -> Iterator[str]:
    """Of characters, or of words where they are spaced, with names and numbers masked."""
    text, space = re.sub(r"\d+", "0", state.catalogue.mask(text)), state.catalogue.language.space
    units = ["^", *(UNIT.findall(text) if space else text)[start:][:_READ_UNITS], "$"]
    for size in sizes:
        yield from (f"{label} {space.join(one)}" for one in ngrams(units, size))
