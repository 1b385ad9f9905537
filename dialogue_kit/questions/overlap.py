"""How much of a predicate a question says: by its name, a synonym, or an example of asking."""

from functools import lru_cache
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from dialogue_kit.questions.language import (
    ENGLISH,
    LANGUAGES,
    SLOT,
    Wording,
    is_minor,
    phrases,
    spoken_predicate,
)
from dialogue_kit.text import has_han

# What a word counts for if it only resembles another: "homepage" and "page", "vol" and "volume".
_RESEMBLANCE = 0.7
_SHARED_LETTERS = 4
_PREPOSITIONS = ("in", "to", "at", "on", "for", "from")


class Overlap(NamedTuple):
    """Each is from 0 to 1.

    said, pairs, whole: the share of the name's units in the question, of its pairs, and all of it.
    example: how well a synonym or an example of its relation is said.
    words: [words], how much of each of the question's is explained by either.
    """

    said: float
    pairs: float
    whole: float
    example: float
    words: np.ndarray


@lru_cache(maxsize=8192)
def label_of(predicate: str) -> Wording:
    name = spoken_predicate(predicate)
    # Tables space out short Chinese names to align them: 作 者.
    return Wording.of(name.replace(" ", "") if has_han(name) else name)


@lru_cache(maxsize=8192)
def relations_of(predicate: str) -> dict[str, float]:
    """The common relations that a predicate's name holds, each with its share of that name."""
    label, shares = label_of(predicate), dict[str, float]()
    size = len(_naming_units(label))
    for language in LANGUAGES:
        for name, relation in language.relations.items():
            if said := max(len(label.find(one)) for one in relation.names):
                shares[name] = max(shares.get(name, 0), min(said / size, 1))
    # "date of birth" is no mere date.
    return {name: share for name, share in shares.items() if share == max(shares.values())}


def relation_of(predicate: str) -> str:
    """The common relation that makes up half of a predicate's name or more, or blank."""
    return next((name for name, share in relations_of(predicate).items() if share >= 0.5), "")


@lru_cache(maxsize=4096)
def relations_asked(question: str) -> dict[str, list[list[int]]]:
    """For each common relation that a question may ask for, the units of each phrase that does."""
    wording, asked = Wording.of(question), dict[str, list[list[int]]]()
    found = [
        (name, places)
        for language in LANGUAGES
        for name, relation in language.relations.items()
        for places in map(wording.find, relation.names + relation.asks)
        # One character inside a longer word, as 贵 is in 贵州, says nothing.
        if len(places) > 1 or (places and wording.owners.count(wording.owners[places[0]]) == 1)
    ]
    for name, places in found:
        # 多长时间 does not ask for 多长.
        if not any(set(places) < set(longer) for _, longer in found):
            asked.setdefault(name, []).append(places)
    return asked


@lru_cache(maxsize=4096)
def measure_overlap(question: str, predicate: str) -> Overlap:
    wording, label = Wording.of(question), label_of(predicate)
    own = _naming_units(label)
    whole = wording.find("_".join(own)) if own else []
    table = np.zeros((len(own) + 1, len(wording.units)))  # a spare row, for a name with no units
    for place, (unit, owner) in enumerate(zip(wording.units, wording.owners, strict=True)):
        if place in whole or not is_minor(wording.words[owner]):
            table[:-1, place] = [_resemblance(unit, other) for other in own]
    said = table.max(axis=1, initial=0).sum() / max(len(own), 1)
    heard = set(zip(wording.units, wording.units[1:], strict=False))
    pairs = [pair in heard for pair in zip(own, own[1:], strict=False)]
    explained, example = table.max(axis=0), 0.0
    for relation, share in relations_of(predicate).items():
        for places in relations_asked(question).get(relation, ()):
            # "name" in the question and in "brand name" is overlap, and is counted there.
            if explained[places].min() < 1 or share == 1:
                example = max(example, share)
            explained[places] = 1
    words = share_of_words(wording, explained)
    return Overlap(said, np.mean(pairs) if pairs else said, float(bool(whole)), example, words)


def share_of_words(wording: Wording, units: np.ndarray) -> np.ndarray:
    """[words]: the mean over each word of a figure for each unit."""
    owners = np.array(wording.owners, "int64")
    return np.bincount(owners, units) / np.bincount(owners)


def find_role(question: str, predicate: str) -> int:
    """1 if the word order makes the entity the predicate's subject, -1 if its object, else 0."""
    wording, label = Wording.of(question), label_of(predicate)
    explained, pronouns = measure_overlap(question, predicate).words, phrases("pronouns")
    symbols: list[str] = []
    for word, share in zip(wording.words, explained, strict=True):
        symbol = "P" if share >= 0.5 and not is_minor(word) else word
        if word == SLOT or (word in pronouns and SLOT not in question):
            symbol = "X"
        if symbols[-1:] != [symbol]:
            symbols.append(symbol)
    text, last = f" {' '.join(symbols)} $ ", "".join(label.words[-1:])
    frames = {
        "subject": [frame for language in LANGUAGES for frame in language.subject_frames],
        "object": [frame for language in LANGUAGES for frame in language.object_frames],
    }
    if last == "by":
        frames = ENGLISH.passive_frames
    elif last in _PREPOSITIONS or (last.endswith(("ed", "es")) and last in wording.words):
        frames = ENGLISH.verb_frames
    is_subject, is_object = (
        any(_fits(frame, text) for frame in frames[role]) for role in ("subject", "object")
    )
    return is_subject - is_object


def _fits(frame: str, text: str) -> bool:
    """A `*` in a frame stands for any words."""
    start, _, end = frame.partition(" * ")
    _, found, rest = text.partition(f" {start} ")
    return bool(found) and (not end or f" {end} " in rest)


def _naming_units(label: Wording) -> list[str]:
    """A name's units, without such English words as "has" and "by" if it has others."""
    pairs = zip(label.units, (label.words[owner] for owner in label.owners), strict=True)
    kept = [unit for unit, word in pairs if has_han(word) or len(word) > 3 or not is_minor(word)]
    return kept or list(label.units)


def _resemblance(said: str, named: str) -> float:
    if said == named:
        return 1
    shorter, longer = sorted((said, named), key=len)
    if len(shorter) < _SHARED_LETTERS - 1 or not shorter.isalpha():
        return 0
    shared = len(commonprefix([said, named]))
    begins = shared == len(shorter) or shared >= max(_SHARED_LETTERS, 0.75 * len(shorter))
    ends = len(shorter) >= _SHARED_LETTERS and longer.endswith(shorter)
    return _RESEMBLANCE if begins or ends else 0
