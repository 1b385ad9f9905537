"""What the user's turn is about: the kinds of item that it names, and the facts that it asks for.

What it does with them is for the classifier in `dialogue_kit.intents` to say.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dialogue_kit.chinese import simplify
from dialogue_kit.intents.classifier import TITLE, Classifier
from dialogue_kit.intents.examples import Act, Intent, Relation
from dialogue_kit.questions.language import (
    SLOT,
    Wording,
    has_pronoun,
    is_class,
    is_filler,
    is_question,
)
from dialogue_kit.questions.overlap import mark_relations, measure_overlap
from dialogue_kit.questions.scorer import Scorer
from dialogue_kit.records import Fact
from dialogue_kit.text import HAN, tag_words
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.language import NAME

# A space parts clauses only in Chinese, and a full stop only before a space.
_CLAUSE_END = re.compile(
    rf"[，,。！!；;…~～]|(?<=[？?])|\.(?: |$)|(?<=[{HAN}])\s|\s(?=[{HAN}])",
)
# In English, a subject may end the question: who wrote Moby Dick? A place or a source is none.
_LATER_NAME = re.compile(r"\b(?!(?:on|in|at|from|the) )[a-z]+ (?:[A-Z][a-z]+ ?)+\W*$")
_NAME_CHARACTERS = 3
# How likely a relation must be: in a question, and in a turn that does not look like one.
_LIKELY_RELATION, _SURE_RELATION = 0.25, 0.5


class Question(NamedTuple):
    # Those that answer it. None do where the knowledge lacks what is asked.
    facts: tuple[Fact, ...] = ()
    # The kind of item that it asks for instead, as "what has she been in?" does.
    kind: str | None = None
    # Whether it looks like a question.
    has_form: bool = True


def clauses(words: str) -> list[str]:
    return [one.strip() for one in _CLAUSE_END.split(words) if one.strip(" ?？")]


def is_plain_question(text: str) -> bool:
    """By its form, beyond doubt: statements end in 呢 too."""
    return is_question(text.rstrip("呢。！"))


def ends_in_question(reply: str) -> bool:
    return any(map(is_question, clauses(reply)[-1:]))


def hide_names(text: str, catalogue: Catalogue) -> str:
    """The text as the classifier takes it. A name can read as any intent: 算了吧 is a song."""
    return catalogue.mask(text).replace(NAME, TITLE) if catalogue.named(text) else text


def lists_names(clause: str, catalogue: Catalogue) -> bool:
    """Whether its names are one list, so that what it says holds for all."""
    between = catalogue.mask(clause).split(NAME)[1:-1]
    return all(one.strip() in ("", *catalogue.language.cues["joining"]) for one in between)


def split_by_kind(words: str, catalogue: Catalogue) -> Iterator[tuple[str, str]]:
    """Each kind that is named, with the words about it: 不想看电影, and then 想听歌."""
    kinds = catalogue.domain.kind_words
    for clause in clauses(simplify(words)):
        found = catalogue.language.find(tuple(kinds), clause)
        named, start = [(kinds[match[0]], match.end()) for match in found], 0
        for at, (kind, end) in enumerate(named, 1):
            if at == len(named) or named[at][0] != kind:
                yield kind, clause[start : end if at < len(named) else None]
                start = end


def names_unknown_song(words: str, catalogue: Catalogue, classifier: Classifier) -> bool:
    """Whether a request to play, with `NAME` for each entity, has a title that is none of them."""
    cues = catalogue.language.cues
    known = [*cues["play_request"], *cues["pointing"], *catalogue.domain.kind_words, NAME]
    requests = (one for one in clauses(simplify(words)) if classifier.classify(one) == Act.PLAY)
    rests = (catalogue.language.match_any(known).sub("", one).strip() for one in requests)
    return any(len(rest) > 1 and not is_filler(rest) for rest in rests)


@lru_cache(256)
def read_question(
    utterance: str, catalogue: Catalogue, recent: tuple[str, ...], classifier: Classifier
) -> Question | None:
    """About an entity that it names, or else a `recent` one. None if it asks for no fact."""
    language, heard = catalogue.language, _asking_clauses(utterance, catalogue, classifier)
    # What only has the form of a question is one if the knowledge answers it.
    asking = heard or [one for one in clauses(utterance)[-1:] if is_plain_question(one)]
    has_form = bool(asking)
    if not has_form and _asks_unmarked(hide_names(utterance, catalogue), classifier):
        asking = [utterance]
    if not (asking := [one for one in asking if Wording.of(one).words]):
        return None
    text = "，".join(one.rstrip("？?") + (language.space or "吗") for one in asking)
    text = catalogue.mask(text).replace(NAME, SLOT)
    if heard and language.says("weather", text) and not any(split_by_kind(text, catalogue)):
        return Question(_find_forecast(utterance, heard, catalogue))
    subjects = catalogue.named("，".join(asking)) or catalogue.named(utterance)
    if not subjects and not any(_has_own_subject(one, catalogue) for one in asking):
        subjects = _possible_subjects(recent, catalogue)
    facts_held = (
        one for one in catalogue.facts if one.subject in subjects or one.object in subjects
    )
    own = list(dict.fromkeys(one.predicate.lower() for one in facts_held))
    predicates = _choose(text, own, catalogue) if has_form else []
    if not set(predicates) & set(own):
        chances = classifier.weigh_relations(hide_names("，".join(asking), catalogue))
        least = _LIKELY_RELATION if has_form else _SURE_RELATION
        predicates = _guess(chances, least, own, catalogue) or predicates
    if not predicates:
        return None
    if _asks_for_works(text, catalogue) and (kind := _work(subjects, predicates, catalogue)):
        return Question(kind=kind)
    for name in subjects:
        found = (_facts_of(name, predicate, catalogue) for predicate in predicates)
        if facts := tuple(some[0] for some in found if some):
            return Question(facts, has_form=has_form)
    # 是周远唱的吗 names the person, and is about the item in hand.
    for name in list(filter(catalogue.is_item, recent))[:1]:
        credits = _facts_of(name, predicates[0], catalogue)
        if facts := tuple(one for one in credits if one.object in subjects):
            return Question(facts, has_form=has_form)
    return Question() if heard else None


def _asks_unmarked(turn: str, classifier: Classifier) -> bool:
    """Whether it asks for a fact that neither its form nor its intent shows, as 是O型不 does."""
    if classifier.classify(turn) not in (Act.OTHER, Act.QUESTION, Act.REQUEST):
        return False
    return classifier.weigh_relations(turn)[Relation.NONE] <= 1 - _SURE_RELATION


def _find_forecast(utterance: str, asking: Sequence[str], catalogue: Catalogue) -> tuple[Fact, ...]:
    """Today's, for the place that is named if there is one."""
    words = "，".join(one for one in asking if catalogue.language.says("weather", one))
    places = [name for name in catalogue.named(words) if name not in catalogue.kinds]
    places += [word for word, tag in tag_words(words) if tag == "ns"]
    found = [
        fact
        for fact in catalogue.forecasts
        if not places or any(one in fact.subject or fact.subject in one for one in places)
    ]
    found.sort(key=lambda fact: not catalogue.is_today(fact.predicate))
    return () if catalogue.language.says("other_day", utterance) else tuple(found[:1])


def _choose(question: str, own: Sequence[str], catalogue: Catalogue) -> list[str]:
    """The predicates that its words name, whether or not they are among the subject's `own`."""
    vague = catalogue.language.cues["vague"]
    known = dict.fromkeys(one for one in (*own, *catalogue.predicates, *vague) if len(one) > 1)
    known.pop(catalogue.language.news, None)
    chosen = [one for one in Scorer().choose(question, list(known)) if one not in vague]
    # Of two that are alike, as price and price per person are, the subject's is meant.
    return [next((name for name in own if one in name and one not in own), one) for one in chosen]


def _guess(
    chances: dict[Relation, float], least: float, own: Sequence[str], catalogue: Catalogue
) -> list[str]:
    """The subject's predicate for the likeliest relation, as 评分 is for 几颗星."""
    for relation in sorted(chances, key=chances.__getitem__, reverse=True):
        names = (one.replace("_", " ") for one in catalogue.language.relations.get(relation, ()))
        if chances[relation] >= least and (held := [one for one in names if one in own]):
            return held[:1]
    return []


def _asking_clauses(utterance: str, catalogue: Catalogue, classifier: Classifier) -> list[str]:
    def hear(text: str) -> Intent:
        return classifier.classify(hide_names(text, catalogue)).intent

    def asks(clause: str) -> bool:
        """By its form and its intent. In a turn that asks for something, either is enough."""
        if turn in (Intent.QUESTION, Intent.REQUEST):
            return is_question(clause) or hear(clause) == Intent.QUESTION
        return is_plain_question(clause) and hear(clause) == Intent.QUESTION

    turn = hear(utterance)
    asking = list(filter(asks, clauses(utterance)))
    if not asking or any(map(catalogue.named, asking)):
        return asking
    # A list may begin a clause earlier: 她的身高，血型是多少？
    return list(dict.fromkeys([*asking, *filter(catalogue.named, clauses(utterance))]))


def _possible_subjects(recent: Sequence[str], catalogue: Catalogue) -> tuple[str, ...]:
    """ "It" may be the latest item of a kind, and is never an earlier one."""
    latest = {catalogue.kinds.get(name): name for name in reversed(recent)}
    today = (name for name in catalogue.about if name.lower() in catalogue.language.cues["today"])
    kept = (one for one in recent if one in latest.values() or not catalogue.is_item(one))
    return (*kept, *today)


def _has_own_subject(question: str, catalogue: Catalogue) -> bool:
    """As in 你的生日, or a title that the knowledge lacks: it must not get another's facts.

    Other words before the predicate only qualify it, as 豆瓣 does 评分.
    """
    wording, asked, language = Wording.of(question), mark_relations(question), catalogue.language
    for predicate in catalogue.predicates:
        asked = np.maximum(asked, measure_overlap(question, predicate).words == 1)
    before = language.space.join(wording.words[: int(asked.argmax())])
    if "《" in question or before.endswith(language.cues["personal"]):
        return True
    if _LATER_NAME.search(question) and not has_pronoun(question):
        return True
    if has_pronoun(before) or language.says("near", before):
        return False
    # One character is a verb or a particle, and no name.
    content = "".join(one for one in Wording.of(before).content if not is_class(one))
    is_owner = before.endswith(language.cues["possessive"]) or wording.wants() == "person"
    return len(content) > 1 and (is_owner or _is_name(content))


def _is_name(words: str) -> bool:
    """Whether Chinese words end in a proper noun, or in a noun and are too long for a qualifier."""
    word, tag = tag_words(words)[-1]
    is_proper = tag.startswith(("nr", "ns")) and len(word) > 1
    return is_proper or (tag.startswith("n") and len(words) >= _NAME_CHARACTERS)


def _asks_for_works(question: str, catalogue: Catalogue) -> bool:
    """As 她还演过啥 does, and neither 谁演的 nor 是她演的吗, which are about the item in hand."""
    says = catalogue.language.says
    if Wording.of(question).wants() == "person" or says("pointing", question):
        return False
    has_kind = any(split_by_kind(question, catalogue))
    is_open = has_kind or says("what", question) or says("more", question)
    return is_open and (SLOT in question or has_pronoun(question))


def _work(subjects: Sequence[str], predicates: Sequence[str], catalogue: Catalogue) -> str | None:
    """The kind of item that these predicates link to a person among the subjects."""
    for fact in catalogue.facts:
        for person, work in ((fact.subject, fact.object), (fact.object, fact.subject)):
            is_credit = person in subjects and catalogue.is_person(person)
            if is_credit and catalogue.is_item(work) and fact.predicate.lower() in predicates:
                return catalogue.kinds[work]
    return None


def _facts_of(name: str, predicate: str, catalogue: Catalogue) -> list[Fact]:
    """A credit runs either way round, and is given as the work's."""
    facts = [
        fact for fact in catalogue.facts if fact.predicate.lower() == predicate and fact.object
    ]
    own = [fact for fact in facts if fact.subject == name]
    if catalogue.is_person(name):
        return [fact for fact in own if not catalogue.is_item(fact.object)]
    credits = (fact for fact in facts if fact.object == name and catalogue.is_person(fact.subject))
    return own + [Fact(name, fact.predicate, fact.subject) for fact in credits]
