"""Ranking an entity's facts against a question (Deng et al., section 2.3)."""

import re
from collections.abc import Sequence

from dialogue_kit.records import Fact
from pk_chat.knowledge import Knowledge, in_rounds
from pk_chat.overlap import grams, share_said, spoken_predicate
from pk_chat.phrases import SHORT_VALUE
from pk_chat.relations import relation_of
from pk_chat.wording import asking_clauses, clauses, content_of

_AND = re.compile(r"[和跟、]|以及|还有|\band\b")
_SENTENCE = re.compile(r".+?(?:[。！？]|[.!?](?= )|$)", re.DOTALL)
# Latitude and longitude answer one question together; more than that is a guess.
_TIED_PREDICATES = 2


def asked_predicates(question: str, predicates: Sequence[str]) -> list[str]:
    """The predicates that a question asks for, in its order. It must not hold the entity's name."""
    found: list[str] = []
    for some in (asking_clauses(question.lower()), clauses(question.lower())):
        for part in (part for clause in some for part in _AND.split(clause)):
            scores = {predicate: _score(part, predicate) for predicate in predicates}
            best = max(scores.values(), default=0)
            found += [one for one in scores if scores[one] == best > 0][:_TIED_PREDICATES]
        if found:
            break
    return list(dict.fromkeys(found))


def ranked_facts(question: str, facts: Sequence[Fact], recent: str = "") -> Knowledge:
    """Those asked for, those whose object was said in the `recent` turns, and then the rest."""
    asked = asked_predicates(question, list(dict.fromkeys(fact.predicate for fact in facts)))
    return tuple(
        sorted(
            in_rounds(facts),
            key=lambda fact: (fact.predicate not in asked, fact.object not in recent),
        )
    )


def quotation(question: str, facts: Sequence[Fact]) -> Fact | None:
    """The sentence of a long value that holds most of what a question is about, if any does."""
    wanted = grams(content_of(question))
    best, most = None, max(1, len(wanted) // 2)
    for fact in facts:
        for sentence in _SENTENCE.findall(fact.object) if len(fact.object) > SHORT_VALUE else ():
            if (shared := len(wanted & grams(sentence))) > most:
                best, most = fact._replace(object=sentence.strip()), shared
    return best


def _score(question: str, predicate: str) -> float:
    """A predicate's own name counts for more than a cue, and a longer match than a shorter."""
    name = spoken_predicate(predicate).lower()
    share = share_said(name, grams(question))
    if share == 1 or (len(name) == 1 and not name.isascii() and name in question):
        return 100 + len(name)
    relation = relation_of(predicate)
    cued = sum(len(cue[0]) for cue in relation.cues.finditer(question)) if relation else 0
    # Half of a name will do if it ends it: "price" for "ticket price", not "last" for "last page".
    partly = share > 0.5 or (share == 0.5 and grams(name.split()[-1]) <= grams(question))
    return cued + share if cued or partly else 0
