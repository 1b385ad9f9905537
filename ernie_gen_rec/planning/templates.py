"""Template replies, for the turns where none of the model's carries out the plan."""

import re
from collections import Counter
from collections.abc import Sequence

from dialogue_kit.corpora.goals import name_of
from dialogue_kit.intents.examples import Act, Intent
from dialogue_kit.questions.language import spoken_predicate
from dialogue_kit.records import Fact
from dialogue_kit.text import HAN
from ernie_gen_rec.planning.checks import allows
from ernie_gen_rec.planning.language import Role
from ernie_gen_rec.planning.moves import Do, Move
from ernie_gen_rec.planning.plan import Plan

_QUOTED_CHARACTERS = 120
_COMFORTABLE_CHARACTERS = 20
# The corpus joins the parts of a value with `_`, and spells emoji as [words].
_MARKUP = re.compile(rf"(?<=[{HAN}])_|\[[{HAN}]+\]")
_SENTENCE_ENDS = ".。！？!?…"


def template_reply(plan: Plan, drafts: Sequence[str] = ()) -> str | None:
    """None where the goal has no plain form, and the model's likeliest reply will have to do.

    drafts: the model's candidates. The fact that most of them tried to tell is the one to quote.
    """
    state, name, language = plan.state, name_of(plan.goal), plan.state.catalogue.language
    forecasts = state.catalogue.forecasts
    tried = Counter(fact for draft in drafts for fact in state.catalogue.said(draft))
    if plan.facts:
        return _sentence(plan, *(_state_fact(plan, fact) for fact in plan.facts))
    if plan.lacks:
        return _idle(plan, plan.lacks)
    if plan.role == Role.GOODBYE:
        return _fill(plan, "goodbye") if plan.opens or state.leaves else acknowledge(plan)
    if plan.may_play and name:
        return _fill(plan, "play", name=name)
    if plan.role == Role.PLAY and not allows(plan, Move(Do.PROPOSE, name)):
        return acknowledge(plan)
    if (plan.opens or plan.insists) and name and (words := _introduce_topic(plan, tried)):
        return _lead_in(plan, words)
    if plan.opens and plan.goal.type in language.openings:
        return _lead_in(plan, language.openings[plan.goal.type])
    tells_more = plan.role == Role.CHAT or (state.act == Act.OPINION and plan.goal in state.offered)
    if tells_more and not state.just_declined and (reason := _reason(plan, tried)):
        return _lead_in(plan, _sentence(plan, *reason))
    if plan.role == Role.OTHER and plan.opens and any(map(tried.get, forecasts)):
        return _sentence(plan, _state_fact(plan, max(forecasts, key=tried.__getitem__)))
    return None if plan.opens and plan.role != Role.GREET else acknowledge(plan)


def acknowledge(plan: Plan) -> str:
    """A reply that offers nothing and states nothing."""
    state = plan.state
    if plan.role == Role.GREET and not state.steps:
        return _fill(plan, "greeting")
    if state.just_declined:
        is_out = any(map(state.is_refused, list(state.offered)[-1:]))
        return _idle(plan, "declined_all" if is_out and not plan.has_more else "declined")
    if state.act in (Act.LOW, Act.HIGH, Act.GREET):
        return _idle(plan, state.act, "listening")
    if state.act == Act.OPINION and plan.goal in state.offered:
        return _idle(plan, "opinion")
    if state.act.intent in (Intent.QUESTION, Intent.REQUEST):
        return _idle(plan, "unsure" if state.asks else "unable")
    if plan.goal in state.accepted and state.domain.offers_item(plan.goal):
        return _idle(plan, "accepted", "listening")
    return _idle(plan, "listening")


def _lead_in(plan: Plan, words: str) -> str:
    """The words, after a nod to a turn of the user's that they would otherwise talk past."""
    state = plan.state
    if state.just_declined:
        return _fill(plan, "change" if plan.opens else "instead", words=words)
    if plan.adds_another:
        return _fill(plan, "besides", words=words)
    if state.act in (Act.LOW, Act.HIGH):
        return _fill(plan, state.act, words=words)
    if plan.dodges:
        return _fill(plan, "unsure" if state.asks else "unable", words=words)
    if state.is_answering and state.act == Act.OTHER:
        return _fill(plan, "noted", words=words)
    is_aside = state.is_unfamiliar and state.act == Act.OTHER and state.utterance
    return _fill(plan, "aside", words=words) if is_aside else words


def _introduce_topic(plan: Plan, tried: Counter[Fact]) -> str | None:
    """The words that bring a goal's topic up."""
    state, domain, name = plan.state, plan.state.domain, name_of(plan.goal)
    if plan.role == Role.PLAY:
        return _fill(plan, "propose", name=name)
    if domain.is_news(plan.goal):
        news = [fact for fact in state.catalogue.news(name) if fact not in state.said]
        if not news:
            return None
        if not plan.insists and plan.role != Role.ORDER:
            # News is long, so the user is asked first.
            return _fill(plan, "announce", name=name)
        words = _truncate(max(news, key=tried.__getitem__).object)
        return _sentence(plan, _fill(plan, "news", name=name, words=words))
    if plan.role == Role.CHAT:
        reason = _reason(plan, tried)
        is_named = any(name in one for one in reason)
        return _sentence(plan, *([] if is_named else [_fill(plan, "chat", name=name)]), *reason)
    if plan.role != Role.RECOMMEND:
        return None
    own = domain.traits(domain.kind(plan.goal)).offer.format(name=name)
    return _sentence(plan, own or _fill(plan, "offer", name=name), *_reason(plan, tried))


def _reason(plan: Plan, tried: Counter[Fact]) -> list[str]:
    """Something new to say of the topic, if there is anything."""
    state, language = plan.state, plan.state.catalogue.language
    ranks = {predicate: rank for rank, predicate in enumerate(language.reasons)}
    facts = [
        fact
        for fact in state.catalogue.about.get(name_of(plan.goal), ())
        if fact not in state.said and state.catalogue.commends(fact)
        if not any(
            map(state.is_refused, state.catalogue.items_among(state.catalogue.named(fact.object)))
        )
        # Of a kind that a corpus brought, any fact may be a reason.
        if fact.predicate.lower() in ranks or state.domain.kind(plan.goal) in state.domain.slots
    ]
    facts.sort(
        key=lambda fact: (
            -tried[fact],
            ranks.get(fact.predicate.lower(), len(ranks)),
            abs(len(fact.object) - _COMFORTABLE_CHARACTERS),
        )
    )
    form = "reason" if plan.role == Role.RECOMMEND else "fact"
    return [_state_fact(plan, fact, form) for fact in facts[:1]]


def _state_fact(plan: Plan, fact: Fact, template: str = "fact") -> str:
    catalogue = plan.state.catalogue
    predicate, value = spoken_predicate(fact.predicate), _truncate(_MARKUP.sub("", fact.object))
    # A forecast has its date for a predicate.
    plain = catalogue.language.templates["forecast" if fact in catalogue.forecasts else template]
    form = catalogue.language.statements.get(predicate, plain)
    return form.format(subject=fact.subject, predicate=predicate, object=value)


def _truncate(text: str) -> str:
    """The whole sentences that fit in a reply."""
    if len(text) <= _QUOTED_CHARACTERS:
        return text
    whole = re.match(r".{20,}(?:[。！？!?]|\.(?= ))", text[:_QUOTED_CHARACTERS])
    return whole[0] if whole else text[:_QUOTED_CHARACTERS] + "…"


def _sentence(plan: Plan, *clauses: str) -> str:
    language = plan.state.catalogue.language
    text = language.comma.join(clauses)
    return text if text.endswith(tuple(_SENTENCE_ENDS)) else text + language.stop


def _fill(plan: Plan, template: str, **slots: str) -> str:
    return plan.state.catalogue.language.templates[template].format(**slots)


def _idle(plan: Plan, *names: str) -> str:
    """The first of these replies that the conversation has had least."""
    idle = plan.state.catalogue.language.idle
    return min((one for name in names for one in idle[name]), key=plan.state.replies.count)
