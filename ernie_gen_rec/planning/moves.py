"""What a candidate reply does, read from its words. `checks.py` holds that against the plan."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum, auto
from functools import lru_cache, partial
from typing import NamedTuple

from dialogue_kit.corpora.goals import name_of
from dialogue_kit.intents.classifier import shipped_classifier
from dialogue_kit.intents.examples import Intent
from dialogue_kit.metrics import facts_used, stutters
from dialogue_kit.metrics.knowledge import terms
from dialogue_kit.metrics.protocols import clipped_matches, ngrams
from dialogue_kit.questions.language import is_question
from dialogue_kit.records import Fact
from ernie_gen_rec.planning.catalogue import GENDERS, TITLE, Catalogue
from ernie_gen_rec.planning.intents import clauses, hide_names, split_by_kind
from ernie_gen_rec.planning.language import NAME, Role
from ernie_gen_rec.planning.plan import Plan

_SAME_REPLY = 0.85
# After this many terms of its own, this share of a retelling must be the news's own words.
_LEAD_IN, _FAITHFUL = 14, 0.85
# Slips of punctuation, and a title's bracket that is left open.
_BROKEN = re.compile("[。！？，][，,]|[《》『』]")
_PROPER_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")
# This many terms in a row are a quotation, and this many are never said twice in one reply.
_STRETCH, _PASSAGE = 4, 9
_PUNCTUATION = re.compile(r"[^\w\s']|_")
# Later in a reply, a cheerful word is about something else than the user's news.
_MOOD_TERMS = 7

_terms = lru_cache(1024)(terms)


class Do(StrEnum):
    # Of an entity. A reply that names none may still mean the latest item.
    MENTION = auto()
    OFFER = auto()
    # Speaks up for an item, under any goal.
    URGE = auto()
    PROPOSE = auto()
    PLAY = auto()
    BOOK = auto()
    # Of a fact.
    TELL = auto()
    # Offers an item of this kind, or of any, and does not name it.
    PROMISE = auto()
    # Of a gender: the user's, or a third person's.
    ADDRESS = auto()
    REFER = auto()
    PART = auto()
    CHEER = auto()
    COMFORT = auto()
    REPEAT = auto()
    # Runs an item down, or offers several at once.
    UNDERSELL = auto()
    # Gives a value under another predicate or subject than its own.
    MISSTATE = auto()
    # Mangles a title, some news or its own punctuation, or makes up a name or a number.
    GARBLE = auto()


class Move(NamedTuple):
    do: Do
    about: str | Fact = ""


def read_moves(reply: str, plan: Plan) -> set[Move]:
    """reply: unsegmented."""
    state, catalogue = plan.state, plan.state.catalogue
    due = [fact for fact in plan.facts if facts_used(reply, [fact])]
    told = [fact for fact in catalogue.said(reply) if fact.object not in catalogue.links]
    words = _own_words(reply, told, catalogue)
    if catalogue.language.says("birthday", words):
        # "It is her birthday" tells that fact, though it gives no date.
        facts = (fact for name in _find_persons(reply, plan) for fact in catalogue.attributes(name))
        due += [
            fact for fact in facts if catalogue.is_today(fact.object) and fact not in plan.facts
        ]
    moves = {Move(Do.TELL, fact) for fact in (*due, *told)}
    moves.update(_read_items(reply, words, told, plan), _read_manner(reply, words, plan))
    signs = {
        Do.REPEAT: any(_is_alike(reply, one) for one in state.replies),
        Do.MISSTATE: _has_wrong_predicate(reply, told, plan)
        or _has_wrong_subject(reply, words, told, plan),
        Do.GARBLE: _is_garbled(reply, told, plan),
    }
    return moves | {Move(do) for do, is_shown in signs.items() if is_shown}


def _find_persons(reply: str, plan: Plan) -> list[str]:
    """Whom "he" or "she" may mean: anyone that the reply names, or else the latest."""
    catalogue = plan.state.catalogue
    earlier = (*(fact.subject for fact in plan.facts), name_of(plan.goal), *plan.state.recent)
    named = list(filter(catalogue.is_person, catalogue.named(reply)))
    return named or list(filter(catalogue.is_person, earlier))[:1]


def _is_alike(reply: str, other: str) -> bool:
    ours, theirs = _terms(reply), _terms(other)
    return 2 * clipped_matches(ours, theirs) >= _SAME_REPLY * (len(ours) + len(theirs))


def _own_words(reply: str, told: Sequence[Fact], catalogue: Catalogue) -> str:
    """Masked, and without the clauses that it quotes from a fact."""
    words = catalogue.mask(reply)
    for fact in told:
        for quotation in clauses(catalogue.mask(fact.object)):
            words = words.replace(quotation, "")
    return words


def _read_items(reply: str, words: str, told: Sequence[Fact], plan: Plan) -> Iterator[Move]:
    state, catalogue, says = plan.state, plan.state.catalogue, plan.state.catalogue.language.says
    names, offers = catalogue.named(reply), state.offers_in(reply, plan.goal)
    items = list(filter(catalogue.is_item, names))
    meant = items or state.latest_item
    yield from (Move(Do.MENTION, name) for name in names)
    points, urges = says("pointing", words), says("offering", words)
    if points or any(fact.subject in meant for fact in told):
        yield from (Move(Do.MENTION, name) for name in meant)
    if plan.role == Role.RECOMMEND:
        yield from (Move(Do.OFFER, name_of(goal)) for goal in offers)
    is_faint = state.has_been_unfamiliar and not all(map(catalogue.commends, told))
    if state.domain.offers_item(plan.goal) and (
        len(offers) > 1 or is_faint or says("damning", reply)
    ):
        yield Move(Do.UNDERSELL)
    if urges and (items or points):
        yield from (Move(Do.URGE, name) for name in meant)
    if urges and not items:
        kinds = [kind for kind, _ in split_by_kind(words, catalogue)]
        yield from (Move(Do.PROMISE, kind) for kind in kinds or [""])
    for cue, do in (("playing", Do.PLAY), ("booking", Do.BOOK)):
        for clause in filter(partial(says, cue), clauses(words)):
            move = Do.PROPOSE if is_question(clause) else do
            yield from (Move(move, one) for one in meant or [plan.goal.topic])


def _read_manner(reply: str, words: str, plan: Plan) -> Iterator[Move]:
    catalogue, language = plan.state.catalogue, plan.state.catalogue.language
    # A turn has many candidates, so n-grams alone read them.
    said = clauses(hide_names(reply, catalogue))
    is_polite_end = plan.role == Role.GOODBYE and language.says("parting", words)
    if is_polite_end or any(shipped_classifier().is_sure(one, Intent.LEAVE) for one in said):
        yield Move(Do.PART)
    if language.says("cheering", language.space.join(terms(words)[:_MOOD_TERMS])):
        yield Move(Do.CHEER)
    if language.says("comforting", words):
        yield Move(Do.COMFORT)
    # A reply that has both asks which the user is.
    addressed = [one for one in GENDERS if language.says(f"{one}_address", words)]
    if len(addressed) == 1:
        yield Move(Do.ADDRESS, addressed[0])
    for gender in GENDERS:
        if language.says(f"{gender}_pronoun", words):
            genders = {catalogue.gender(name) for name in _find_persons(reply, plan)}
            if genders and genders.isdisjoint((None, gender)):
                yield Move(Do.REFER, gender)


def _has_wrong_predicate(reply: str, told: Sequence[Fact], plan: Plan) -> bool:
    """As in "the price is" and then the address, or in a bare value that was not asked for."""
    catalogue = plan.state.catalogue
    text, asked = reply.lower(), {fact.object for fact in plan.facts}
    if asked and any(f.object not in asked and f.predicate.lower() not in text for f in told):
        return True
    quoted = " ".join(fact.object for fact in told).lower()
    claims = [one for one in catalogue.claim_pattern.finditer(text) if one[0] not in quoted]
    for claim, following in zip(claims, [*claims[1:], None], strict=False):
        rest = reply[claim.start() : following and following.start()]
        facts = [
            fact for fact in (*plan.facts, *catalogue.facts) if claim[1] in fact.predicate.lower()
        ]
        credited = {fact.subject for fact in facts if catalogue.is_item(fact.object)}
        if not facts_used(rest, facts) and credited.isdisjoint(catalogue.named(rest)):
            return True
    return False


def _has_wrong_subject(reply: str, words: str, told: Sequence[Fact], plan: Plan) -> bool:
    """As in one item's fact in talk of another, or one person's work given to another."""
    catalogue, says = plan.state.catalogue, plan.state.catalogue.language.says
    quoted, owners = " ".join(fact.object for fact in told), {fact.subject for fact in told}
    names = [name for name in catalogue.named(reply) if name in owners or name not in quoted]
    items, persons = list(filter(catalogue.is_item, names)), _find_persons(reply, plan)
    asked = [fact.subject for fact in plan.facts]
    in_hand = asked or [name_of(plan.goal), *plan.state.latest_item]
    for fact in told:
        subjects = items or in_hand
        if catalogue.is_person(fact.subject):
            subjects = [*persons, *([] if set(persons) & set(names) else in_hand)]
        facts = (one for name in subjects for one in catalogue.about.get(name, ()))
        if fact.subject in catalogue.kinds and all(one.object != fact.object for one in facts):
            return True
    # A song is not "this film", and neither is a person.
    kinds = {kind for kind, _ in split_by_kind(words, catalogue) if catalogue.domain.is_item(kind)}
    meant = items or [fact.subject for fact in plan.facts if fact.subject in catalogue.kinds]
    if kinds and meant and kinds.isdisjoint(map(catalogue.kinds.get, meant)):
        return True
    if not (set(persons) & set(names) or any(says(f"{one}_pronoun", words) for one in GENDERS)):
        return False
    credits = [set(filter(catalogue.is_person, catalogue.links[item])) for item in items]
    return bool(persons) and any(some and some.isdisjoint(persons) for some in credits)


def _is_garbled(reply: str, told: Sequence[Fact], plan: Plan) -> bool:
    state, catalogue = plan.state, plan.state.catalogue
    heard = " ".join([*(fact.object for fact in told), *state.utterances])
    for title in TITLE.findall(reply):
        if catalogue.is_person(title) or not (catalogue.has_title(title) or title in heard):
            return True
    # Away from an entity, a number may be an hour, put another way than the situation has it.
    untitled = TITLE.sub("、", reply)
    names = "".join(f"《{name}》" for name in _PROPER_NAME.findall(untitled))
    invented = catalogue.evidence.invented_items(untitled + names if plan.goal.topic else names)
    if _BROKEN.search(untitled) or stutters(reply, [heard, *catalogue.named(reply)]):
        return True
    if any(
        catalogue.mask(one).count(NAME) > len(catalogue.named(one)) for one in clauses(untitled)
    ):
        return True
    passages = list(ngrams(_terms(untitled), _PASSAGE))
    if any(one not in heard for one in invented) or len(set(passages)) < len(passages):
        return True
    # News is about real people, so it is always held to its words.
    news = " ".join(fact.object for fact in told if catalogue.is_news(fact))
    if not news:
        return plan.is_strict and _misquotes(reply, [*told, *catalogue.attributes(plan.goal.topic)])
    retold, faithful = list(ngrams(terms(reply)[_LEAD_IN:], 4)), set(ngrams(terms(news), 4))
    return sum(one in faithful for one in retold) < _FAITHFUL * len(retold)


def _misquotes(reply: str, facts: Iterable[Fact]) -> bool:
    """Whether it has a stretch of a fact's clause, and not the whole clause."""
    said, quoted, whole = set(ngrams(_terms(reply), _STRETCH)), set(), set()
    for clause in (one for fact in facts for one in _PUNCTUATION.split(fact.object)):
        stretches = set(ngrams(_terms(clause), _STRETCH))
        quoted |= stretches & said
        if stretches <= said:
            whole |= stretches
    return quoted != whole
