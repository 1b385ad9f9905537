"""One log-linear scorer over (entity, path) candidates, against "none of them".

A candidate's logit is a weighted sum of its `features`, and that of "none" is 0. The weights are in
weights.yaml, by language, with a sentence encoder and without; benchmarks/calibrate.py fits them.
"""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import yaml

from dialogue_kit.questions.language import (
    LANGUAGES,
    SLOT,
    Wording,
    focus_question,
    is_class,
    is_minor,
    phrases,
    split_question,
    split_units,
    stem,
)
from dialogue_kit.questions.overlap import (
    asks_of_part,
    find_role,
    has_other_number,
    label_of,
    leads_onward,
    mark_relations,
    measure_overlap,
    says_predicate,
    share_of_words,
)
from dialogue_kit.text import has_han

# Texts give their unit vectors: [texts, width].
Encode = Callable[[Sequence[str]], np.ndarray]
Features = dict[str, float]
T = TypeVar("T")

# The encoder reads this many predicates and words for one question. Overlap reads all.
_ENCODED_PREDICATES = 100
_ENCODED_WORDS = 40
# Between these cosines, a word goes from unrelated to a predicate to a synonym of it.
_UNRELATED, _SYNONYM = 0.2, 0.8
# A minor word that asks for a relation, as "where" does, needs this much explaining.
_MINOR_WEIGHT = 0.5
# A word is a thing if its nearest examples of parts are this much nearer than those of modifiers.
_PART_MARGIN = 0.1
_NEAREST_EXAMPLES = 3
_MAX_PARTS = 4
_FAINT = 0.1
_VALUE_CHARACTERS = 200


class Hop(NamedTuple):
    """`reverse`: from the object of a fact to its subject."""

    predicate: str
    reverse: bool = False


class Naming(NamedTuple):
    """Reasons to doubt that a question is about an entity, each from 0 to 1."""

    # By how much the question's longest name is longer.
    shorter_name: float = 0
    inexact_name: float = 0
    common_word: float = 0
    # It is only an object, and the question also names an entity that has facts.
    beside_entity: float = 0
    # Other edges spell the name as the question does, and this one does not: apple and Apple.
    other_spelling: float = 0


class Candidate(NamedTuple):
    """question: with `SLOT` for the entity's name. values: some that the path leads to."""

    question: str
    path: tuple[Hop, ...]
    values: tuple[str, ...] = ()
    naming: Naming = Naming()


class Match(NamedTuple):
    """A predicate against a question. `words`: how well it explains each of the question's."""

    sentence_cosine: float
    words: np.ndarray
    # The mean, over the words of the predicate's name, of each one's best cosine in the question.
    heard: float


class Scorer:
    def __init__(self, encode: Encode | None = None) -> None:
        self.encode = encode
        self.weights = _load_weights()["encoder" if encode else "overlap"]
        self._mean = cache(self._find_mean)

    def logits(self, candidates: Sequence[Candidate]) -> np.ndarray:
        """[candidates]. One above 0 is likelier than "none"."""
        logits = []
        for candidate, row in zip(candidates, self.features(candidates), strict=True):
            weights = self.weights[language_of(candidate)]
            logits.append(sum(weights.get(name, 0) * value for name, value in row.items()))
        return np.array(logits)

    def choose(self, question: str, predicates: Sequence[str]) -> list[str]:
        """The predicates of one entity that a question asks for, in its order."""

        def best(text: str) -> list[str]:
            logits = self.logits([Candidate(text, (Hop(name),)) for name in predicates])
            return [predicates[int(logits.argmax())]] if logits.max(initial=0) > 0 else []

        return read_parts(question, predicates, best)

    def features(self, candidates: Sequence[Candidate]) -> list[Features]:
        asked: dict[str, dict[str, None]] = {}
        for question, path, *_ in candidates:
            asked.setdefault(question, {}).update(dict.fromkeys(hop.predicate for hop in path))
        matches = {question: self.match(question, list(some)) for question, some in asked.items()}
        readers = {
            text: _Question(
                text,
                some,
                {
                    one.path[0]
                    for one in candidates
                    if one.question == text and not one.naming.other_spelling
                },
                self.is_part,
            )
            for text, some in matches.items()
        }
        return [readers[one.question].features(one) for one in candidates]

    def match(self, question: str, predicates: Sequence[str]) -> dict[str, Match]:
        wording = Wording.of(question)
        overlaps = {name: measure_overlap(question, name) for name in predicates}
        cosines = {name: np.zeros(1 + len(wording.words)) for name in predicates}
        heard = dict.fromkeys(predicates, 0.0)
        if self.encode:
            ranked = sorted(overlaps, key=lambda name: -overlaps[name].words.sum())
            names = ranked[:_ENCODED_PREDICATES]
            places = np.flatnonzero(_weigh_words(question))[-_ENCODED_WORDS:]
            kept = [w for at, w in enumerate(wording.words) if at in places or is_minor(w)]
            said = [_join(kept), *(wording.words[at] for at in places)]
            labels = {
                name: [_join(label_of(name).words), *label_of(name).content] for name in names
            }
            vectors = self._centre([*said, *(text for some in labels.values() for text in some)])
            table = vectors[len(said) :] @ vectors[: len(said)].T  # [label texts, said]
            ends = np.cumsum([len(some) for some in labels.values()])
            for name, rows in zip(names, np.split(table, ends), strict=False):
                cosines[name][[0, *(at + 1 for at in places)]] = rows[0]
                heard[name] = rows[len(rows) > 1 :].max(axis=1).mean()
        matches = {}
        for name, row in cosines.items():
            meant = np.clip((row[1:] - _UNRELATED) / (_SYNONYM - _UNRELATED), 0, 1)
            matches[name] = Match(row[0], np.maximum(overlaps[name].words, meant), heard[name])
        return matches

    def is_part(self, word: str) -> bool:
        """Whether there is evidence that a word is a thing, as "garage" is and "daily" is not."""
        if stem(word) in map(stem, phrases("parts")):
            return True
        if not self.encode:
            return False
        vector = self._centre([word])[0]
        part, modifier = (
            np.sort(examples @ vector)[-_NEAREST_EXAMPLES:].mean() for examples in self._examples
        )
        return part - modifier > _PART_MARGIN

    @cached_property
    def _examples(self) -> list[np.ndarray]:
        return [self._centre(phrases(kind)) for kind in ("parts", "modifiers")]

    def _centre(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors without what all short texts of a language share, which is much."""
        assert self.encode
        vectors = self.encode(texts) - [self._mean(has_han(text)) for text in texts]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def _find_mean(self, is_chinese: bool) -> np.ndarray:
        assert self.encode
        relations = LANGUAGES[not is_chinese].relations.values()
        return self.encode([one.names[0].replace("_", " ") for one in relations]).mean(axis=0)


class _Question:
    """What the candidates of one question share. Each array has a figure for each word."""

    def __init__(
        self, text: str, matches: dict[str, Match], firsts: set[Hop], is_part: Callable[[str], bool]
    ) -> None:
        self.firsts, self.is_part = firsts, cache(is_part)
        self.text, self.matches, self.wording = text, matches, Wording.of(text)
        words = self.wording.words
        self.weights, self.has_class = _weigh_words(text), any(map(is_class, words))
        table = np.array([match.words for match in matches.values()])
        self.explicable, self.total = table.max(axis=0), table.sum(axis=0)
        # "Describe" may lead in to any question.
        self.relational = mark_relations(text, but="description")
        self.weights = np.maximum(self.weights, _MINOR_WEIGHT * self.relational)
        self.same, self.other = self.wording.places("same"), self.wording.places("other")
        self.wants, self.counts = self.wording.wants(), self.wording.holds(phrases("counting"))
        self.has_degree = any(map(self.wording.places, ("greater", "smaller", "earlier", "later")))
        slots = [at for at, word in enumerate(words) if word == SLOT]
        self.slot = next(iter(slots or self.wording.places("pronouns")), None)

    def features(self, candidate: Candidate) -> Features:
        first, last = candidate.path[0], candidate.path[-1]
        explained = np.max([self.matches[hop.predicate].words for hop in candidate.path], axis=0)
        row = {"bias": 1.0, **candidate.naming._asdict()}
        hops = [self._hop_features(hop.predicate) for hop in candidate.path]
        if len(hops) == 1:
            row |= hops[0]
        else:
            row |= {name: (hops[0][name] + hops[1][name]) / 2 for name in hops[0]}
            row["sentence_cosine"] = max(one["sentence_cosine"] for one in hops)
            row |= self._two_hop_features(first, last)
            if last == Hop(first.predicate, not first.reverse):
                explained[self.same] = 1
        role = find_role(self.text, first.predicate) * (-1 if first.reverse else 1)
        # In "co-authors of X", X is an author too.
        row |= {"reverse": first.reverse, "wrong_way": role < 0 and not row.get("returns_same")}
        if first.reverse and len(hops) == 1:
            # "Which books are about X?" names no predicate, and X may have only one.
            is_open = not (self.wants or (self.relational * (1 - explained)).any())
            is_open &= not candidate.naming.other_spelling
            row["asks_for_class"] = self.has_class
            row["open_and_sole"] = is_open / max(len(self.firsts), 1)
        row |= self._value_features(candidate.values, last, explained)
        if len(hops) == 1 and not first.reverse:
            values = " ".join(candidate.values)[:_VALUE_CHARACTERS]
            row["asks_of_part"] = asks_of_part(self.text, first.predicate, values, self.is_part)
            row["other_number"] = has_other_number(self.text, first.predicate)
        # "Who is taller?" asks for a number after all.
        if row["example"] == 1 and (self.wants != "person" or self.has_degree):
            row.pop("type_is_number", None)
        row |= self._residue_features(explained, row["said"])
        return row | {"third_hop": (len(hops) - 1) * row["missed_relation"]}

    def _hop_features(self, predicate: str) -> Features:
        overlap, match = measure_overlap(self.text, predicate), self.matches[predicate]
        return {
            "said": overlap.said,
            "whole": overlap.whole,
            "example": overlap.example * (1 - overlap.said),
            "any_overlap": overlap.words.max(initial=0),
            "sentence_cosine": match.sentence_cosine,
            "heard": match.heard,
        }

    def _two_hop_features(self, first: Hop, second: Hop) -> Features:
        """Each hop needs a word of its own, and the first hop's is the nearer to the name."""
        returns = second == Hop(first.predicate, not first.reverse)
        near, far = (self._distinctive(hop.predicate) for hop in (first, second))
        pairs = np.minimum.outer(near, far)
        # Neighbours that say one predicate are one phrase: "ticket price".
        places = np.arange(len(near))
        apart = np.abs(places[:, None] - places) > (first.predicate == second.predicate)
        pairs = np.where(apart, pairs, 0)
        said = [measure_overlap(self.text, hop.predicate).words for hop in (first, second)]
        order = 0.0
        if self.slot is not None and pairs.any():
            distances = np.abs(
                np.cumsum(self.weights + 0.2) - np.cumsum(self.weights + 0.2)[self.slot]
            )
            one, other = np.unravel_index(
                (pairs + 0.01 * np.add.outer(near, far) * apart).argmax(), pairs.shape
            )
            order = np.sign(distances[other] - distances[one]) * pairs[one, other]
        return {
            "two_hops": 1,
            "weaker_hop": pairs.max(initial=0),
            "both_said": np.where(apart, np.minimum.outer(*said), 0).max(initial=0) == 1,
            "blind_hop": pairs.max(initial=0) < _FAINT and not (returns and self.same),
            "hop_order": 0 if returns else order,
            "second_reverse": second.reverse and not returns,
            "returns": returns,
            "returns_same": returns and bool(self.same),
            "returns_other": returns and bool(self.other),
        }

    def _distinctive(self, predicate: str) -> np.ndarray:
        """A word that suits every predicate, as "book" does a book's, picks out none."""
        own = self.matches[predicate].words
        rivals = (self.total - own) / max(len(self.matches) - 1, 1)
        return np.maximum(own - rivals, measure_overlap(self.text, predicate).words)

    def _value_features(self, values: Sequence[str], last: Hop, explained: np.ndarray) -> Features:
        if not values:
            return {}
        text = " ".join(values)[:_VALUE_CHARACTERS]
        is_number = np.mean([any(map(str.isdigit, value)) for value in values]) > 0.5
        is_count = self.counts and (last.reverse or len(values) > 1)
        wants_number = self.wants in ("time", "number")
        known = _units_of(text)
        held = share_of_words(self.wording, np.array([u in known for u in self.wording.units]))
        return {
            "type_fits": wants_number and is_number,
            "type_lacks_number": wants_number and not (is_number or is_count),
            "type_is_number": self.wants in ("person", "place")
            and sum(map(str.isdigit, text)) > len(text) / 3,
            "value_said": min((self.weights * held * (1 - explained)).sum(), 1),
        }

    def _residue_features(self, explained: np.ndarray, said: float) -> Features:
        """What the question says that the path does not explain."""
        left = self.weights * (1 - explained)
        # A word just before the predicate's may make it another: parking fee, 厕所在哪.
        qualifier = (left[:-1] * explained[1:]).max(initial=0)
        return {
            "explained_share": (self.weights * explained).sum() / max(self.weights.sum(), 1),
            "unexplained": np.log1p(left.sum()),
            "unexplained_unnamed": min(left.sum(), 1) * (1 - said),
            "qualified": qualifier,
            "qualified_unnamed": qualifier * (1 - said),
            "missed_predicate": (self.weights * (self.explicable - explained)).max(initial=0),
            "missed_relation": (left * self.relational).max(initial=0),
            "leads_onward": leads_onward(self.text, explained),
            "missed_same": left[self.same].max(initial=0),
        }


def read_parts(question: str, predicates: Sequence[str], best: Callable[[str], list[T]]) -> list[T]:
    """What `best` finds for each part of "its phone and address", or else for the whole."""
    parts = [part for part in split_question(question) if says_predicate(part, predicates)]
    found = [one for part in parts[-_MAX_PARTS:] for one in best(part)] if len(parts) > 1 else []
    distinct = list(dict.fromkeys(found))
    return distinct if len(distinct) > 1 else best(focus_question(question)) or distinct


def language_of(candidate: Candidate) -> str:
    """Overlap in characters and in words needs different weights. Any other language gets "en"."""
    return "zh" if has_han(candidate.question) else "en"


@cache
def _load_weights() -> dict[str, dict[str, Features]]:
    return yaml.safe_load(Path(__file__).with_name("weights.yaml").read_text(encoding="utf-8"))


@lru_cache(maxsize=1024)
def _units_of(text: str) -> frozenset[str]:
    return frozenset(split_units(text))


@lru_cache(maxsize=1024)
def _weigh_words(question: str) -> np.ndarray:
    """[words]: how much each needs explaining. One Chinese character is seldom a whole word."""
    wording, weights = Wording.of(question), []
    rows = zip(wording.words, mark_relations(question), wording.mark_kinds(), strict=True)
    for word, relational, is_kind in rows:
        is_idle = is_minor(word) or (is_kind and not relational)
        weights.append(0 if is_idle else min(len(word) / 2, 1))
    return np.array(weights)


def _join(words: Sequence[str]) -> str:
    words = [word for word in words if word != SLOT]
    return ("" if any(map(has_han, words)) else " ").join(words)
