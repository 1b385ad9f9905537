"""How much of a predicate a question says: by its name, a synonym, or an example of asking."""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from dialogue_kit.questions.language import (
    LANGUAGES,
    SLOT,
    Relation,
    Wording,
    is_minor,
    is_question,
    phrases,
    spoken_predicate,
)
from dialogue_kit.text import fold, has_han

# What a word counts for if it only resembles another: "homepage" and "page", "vol" and "volume".
_RESEMBLANCE = 0.7
_SHARED_LETTERS = 4
_PREPOSITIONS = ("in", "to", "at", "on", "for", "from")
# An entity's parts and services have these of their own.
_HELD_BY_PARTS = ("address", "price", "phone", "hours", "height", "weight", "length", "size")
_NUMBER = re.compile(r"\d+|第[一二三四五六七八九十]+")


class Overlap(NamedTuple):
    """Each is from 0 to 1.

    said, whole: the share of the name's units that the question has, and whether they are in a row.
    example: how well a synonym or an example of its relation is said.
    words: [words], how much of each of the question's is explained by either.
    """

    said: float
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
            if said := max(len(label.find(one)) for one in _naming_phrases(relation)):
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
    # 开门 asks for the hours, so it does not say half of 门票.
    is_other = relation_of(predicate) not in ("", *relations_asked(question))
    taken = mark_relations(question) * is_other
    for place, (unit, owner) in enumerate(zip(wording.units, wording.owners, strict=True)):
        word = wording.words[owner]
        if place in whole or not (
            is_minor(word) or (taken[owner] == 1 and word not in label.words)
        ):
            table[:-1, place] = [_resemblance(unit, other) for other in own]
    said = table.max(axis=1, initial=0).sum() / max(len(own), 1)
    explained, example = table.max(axis=0), 0.0
    for relation, share in relations_of(predicate).items():
        for places in relations_asked(question).get(relation, ()):
            # "name" in the question and in "brand name" is overlap, and is counted there.
            if explained[places].min() < 1 or share == 1:
                example = max(example, share)
            explained[places] = 1
    words = share_of_words(wording, explained)
    return Overlap(said, float(bool(whole)), example, words)


def says_predicate(question: str, predicates: Iterable[str]) -> bool:
    """Whether a question has the words for one of the predicates, or for any common relation."""
    overlaps = (measure_overlap(question, predicate) for predicate in predicates)
    return bool(relations_asked(question)) or any(one.said > 0.5 for one in overlaps)


def find_residue(text: str, predicates: Iterable[str]) -> list[str]:
    """The words of a text that are not minor, nor those of a predicate or a common relation."""
    shares = [measure_overlap(text, predicate).words for predicate in set(predicates)]
    explained = np.max([mark_relations(text), *shares], axis=0)
    pairs = zip(Wording.of(text).words, explained, strict=True)
    return [word for word, share in pairs if share < 0.5 and not is_minor(word)]


@lru_cache(maxsize=4096)
def mark_relations(question: str, but: str = "") -> np.ndarray:
    """[words]: how much of each asks for some common relation, `but` one."""
    wording = Wording.of(question)
    units = np.zeros(len(wording.units))
    for relation, found in relations_asked(question).items():
        if relation != but:
            units[np.concatenate(found)] = 1
    return share_of_words(wording, units)


def share_of_words(wording: Wording, units: np.ndarray) -> np.ndarray:
    """[words]: the mean over each word of a figure for each unit."""
    owners = np.array(wording.owners, "int64")
    return np.bincount(owners, units) / np.bincount(owners)


def find_role(question: str, predicate: str) -> int:
    """1 if the word order makes the entity the predicate's subject, -1 if its object, else 0."""
    overlap, label = measure_overlap(question, predicate), label_of(predicate).words
    kinds, last = ["noun"], "".join(label[-1:])
    if last == "by":
        kinds = ["passive"]
    elif last in _PREPOSITIONS:
        kinds = ["preposition"] if overlap.whole else []
    elif len(label) == 1 and last.endswith(("s", "ed")) and overlap.whole:
        kinds.append("verb")
    text = _outline(question, overlap.words)
    orders = [one.orders[kind] for one in LANGUAGES for kind in kinds if kind in one.orders]
    is_subject = any(_fits(frame, text) for order in orders for frame in order.subject)
    is_object = any(_fits(one.format(last), text) for order in orders for one in order.object)
    return is_subject - is_object


def leads_onward(question: str, explained: np.ndarray) -> bool:
    """Whether the question asks something further of what is `explained`: "the U of its P"."""
    text = _outline(question, explained)
    return any(_fits(frame, text) for language in LANGUAGES for frame in language.onward_frames)


def asks_of_part(
    question: str, predicate: str, values: str, is_part: Callable[[str], bool]
) -> bool:
    """Whether it asks the predicate of something at the entity: a parking fee, the cafe's hours."""
    relation = relation_of(predicate)
    if relation not in _HELD_BY_PARTS or measure_overlap(question, predicate).words.sum() == 0:
        return False
    # jieba takes some such compounds for one word: 邮箱地址.
    for word in Wording.of(question).words:
        if len(word) == 4 and word[2:] in label_of(predicate).words:
            question = question.replace(word, f"{word[:2]} {word[2:]}")
    wording, explained = Wording.of(question), measure_overlap(question, predicate).words
    # A relation's own frames are looser, and give way to the predicate's very name.
    kinds = ("any",) if measure_overlap(question, predicate).whole else ("any", relation)
    is_no_part = [
        is_kind or len(word) < 2 or word in fold(values) or is_minor(word) or not is_part(word)
        for word, is_kind in zip(wording.words, wording.mark_kinds(), strict=True)
    ]
    frames = [
        frame
        for language in LANGUAGES
        for kind in kinds
        for frame in language.part_frames.get(kind, ())
    ]
    # Other minor words may come between, as in 索道大概多少钱.
    kept = {word for frame in frames for word in frame.split()}
    symbols = _outline(question, np.maximum(explained, is_no_part)).split()
    if "X" not in symbols:
        symbols.insert(0, "X")
    text = f" {' '.join(symbol for symbol in symbols if symbol in kept)} "
    return explained.max(initial=0) >= 0.5 and any(_fits(frame, text) for frame in frames)


def has_other_number(question: str, predicate: str) -> bool:
    """Whether each has a number and they differ: "population in 2020" and population_2010."""
    asked, own = (set(_NUMBER.findall(text)) for text in (question, spoken_predicate(predicate)))
    return bool(asked and own) and asked.isdisjoint(own)


def _outline(question: str, explained: np.ndarray) -> str:
    """Its minor words, with X for the entity, P for what is explained, and U for the rest."""
    symbols: list[str] = []
    for word, share in zip(Wording.of(question).words, explained, strict=True):
        symbol = word if is_minor(word) else "P" if share >= 0.5 else "U"
        if word == SLOT or (word in phrases("pronouns") and SLOT not in question):
            symbol = "X"
        if symbols[-1:] != [symbol]:
            symbols.append(symbol)
    return f" {' '.join(symbols)} $ "


@cache
def _naming_phrases(relation: Relation) -> list[str]:
    """Its names, and the ways to ask that are words of their own: 坐落于 is an address."""
    asks = [one for one in relation.asks if len(one) > 1 and not is_question(one.replace("_", " "))]
    return [*relation.names, *relation.also_named, *asks]


def _fits(frame: str, outline: str) -> bool:
    return f" {frame} " in outline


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
    shared = next((at for at, letter in enumerate(shorter) if letter != longer[at]), len(shorter))
    begins = shared == len(shorter) or shared >= max(_SHARED_LETTERS, 0.75 * len(shorter))
    ends = len(shorter) >= _SHARED_LETTERS and longer.endswith(shorter)
    return _RESEMBLANCE if begins or ends else 0
