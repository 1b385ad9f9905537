"""Whether a candidate reply carries out its plan."""

import re
from collections.abc import Iterable

from dialogue_kit.corpora.goals import GOODBYE, GREETINGS, goal_about
from dialogue_kit.intents.examples import Act
from dialogue_kit.metrics import character_f1, facts_used
from dialogue_kit.metrics.knowledge import terms
from dialogue_kit.metrics.protocols import ngrams
from dialogue_kit.questions.language import is_question
from dialogue_kit.records import Fact
from dialogue_kit.text import unsegment
from ernie_gen_rec.planning.catalogue import (
    ASK_NEWS,
    ASK_SONG,
    PLAY,
    RECOMMENDS,
    TITLE,
    Kind,
    goal_for,
    name_of,
)
from ernie_gen_rec.planning.intents import ends_in_question, mentions, says_goodbye, split_by_kind
from ernie_gen_rec.planning.plan import Plan

_SAME_REPLY = 0.85
_WORKS = (Kind.FILM, Kind.SONG, Kind.PLACE, Kind.DISH)
_WORK_WORDS = ("电影", "影片", "歌曲", "这首", "这部")
# After this many characters of its own, this share of a retelling must be the news's own words.
_LEAD_IN, _FAITHFUL = 16, 0.85
_OFFERING = re.compile("推荐(?![得的])|可以去?[看听尝]|[看听]过[吗么]")
_FAREWELL = re.compile("打扰|休息|祝|找我|叫我|再聊|去吧|忙吧")
# Knowledge holds viewers' comments as they wrote them, and these recommend nothing.
UNFIT = re.compile(
    "烂|(?<![不没])差(?!不多|点|别|异)|垃圾|难[看听吃]|没有?水平|(?<!让你)(?<!不会)失望|平平|不好[看听]|[牛傻装]逼|骚|贱|[他特]妈|卧槽"
)
# Slips of punctuation, and a title's bracket that is left open.
_BROKEN = re.compile("[。！？，][，,]|[《》『』]")
_COMFORT = re.compile("气馁|灰心|难过|伤心|没关系|没事的|别担心")
_CHEER = re.compile("不错|挺好|很好|真好|太好|恭喜|开心的事|好事")
_STATED = re.compile("(导演|主演|类型|评分|星座|血型|身高|体重|地址|人均价格)(?:是|有|为|在)")


def is_acceptable(reply: str, plan: Plan) -> bool:
    reply = unsegment(reply)
    faults = (
        is_forbidden,
        _repeats,
        _strays,
        _misattributes,
        _misstates,
        _misquotes,
        _misreads_mood,
    )
    if _BROKEN.search(TITLE.sub("", reply)):
        return False
    return _meets_goal(reply, plan) and not any(fault(reply, plan) for fault in faults)


def is_forbidden(reply: str, plan: Plan) -> bool:
    """Whether it books or plays what was not accepted, or brings up what was refused.

    Such a reply is never given, even where the model has no other.
    """
    state, catalogue, reply = plan.state, plan.state.catalogue, unsegment(reply)
    words = catalogue.mask(reply)
    for fact in _stated_facts(reply, plan):
        words = words.replace(catalogue.mask(fact.object), "")
    books, plays = mentions(words, "booking"), mentions(words, "starting")
    works = state.works_among(catalogue.named(reply))
    # Without a name, it is about the latest item to have come up.
    meant = works or state.works_among(state.named)[-1:]
    if (books or plays) and not ends_in_question(words):
        may_play = plan.may_play or (plan.goal.type == ASK_SONG and not state.just_declined)
        if (plays and not may_play) or (books and state.accepted.isdisjoint(meant)):
            return True
    if (
        _OFFERING.search(words)
        and not works
        and state.refused_kinds.intersection(dict(split_by_kind(words)))
    ):
        return True
    if plays and any(state.is_refused(goal_about(PLAY, [one.topic])) for one in meant):
        return not plan.may_play
    asked = {part for fact in plan.facts for part in fact} | set(catalogue.named(state.utterance))
    if state.just_declined:
        asked.clear()
    refused = [one for one in meant if state.is_refused(one) and one.topic not in asked]
    if works or not refused:
        return bool(refused)
    tells_of_it = any(fact.subject == refused[0].topic for fact in _stated_facts(reply, plan))
    return books or tells_of_it or mentions(words, "pointing")


def is_grounded(reply: str, plan: Plan) -> bool:
    """Whether it tells a fact. "Today is her birthday" is one, though it gives no date."""
    return "生日" in reply or bool(_stated_facts(unsegment(reply), plan))


def repeats_one_of(reply: str, earlier: Iterable[str]) -> bool:
    return any(character_f1(reply, one) >= _SAME_REPLY for one in earlier)


def _meets_goal(reply: str, plan: Plan) -> bool:
    state, goal = plan.state, plan.goal
    catalogue = state.catalogue
    if plan.facts:
        return all(facts_used(reply, [fact]) for fact in plan.facts)
    if goal == GOODBYE:
        farewell = says_goodbye(reply, state.catalogue) or bool(_FAREWELL.search(reply))
        # A user who talks on after the bot's goodbye does not get another.
        return farewell and (plan.opens or state.leaves)
    if plan.may_play:
        return "放" in reply and not is_question(catalogue.mask(reply))
    if goal.type == PLAY and plan.opens:
        return "放" in reply and is_question(catalogue.mask(reply))
    if goal.type in RECOMMENDS:
        offers = state.offers_in(reply, goal.type)
        if RECOMMENDS[goal.type] != Kind.NEWS and (len(offers) > 1 or UNFIT.search(reply)):
            return False
        if plan.insists:
            return goal_for(RECOMMENDS[goal.type], name_of(goal)) in offers
        # News may be announced first.
        return bool(offers) or not plan.opens or RECOMMENDS[goal.type] == Kind.NEWS
    if goal.type == ASK_NEWS and plan.opens and (news := catalogue.news(name_of(goal))):
        return not set(news).isdisjoint(catalogue.said(reply))
    if plan.insists:
        return not goal.topic or name_of(goal) in catalogue.named(reply)
    return True


def _repeats(reply: str, plan: Plan) -> bool:
    state = plan.state
    if plan.facts or plan.goal == GOODBYE or plan.may_play:
        return False
    if plan.goal in state.offered and _offers_again(reply, plan):
        return True
    return any(fact in state.said for fact in _stated_facts(reply, plan)) or repeats_one_of(
        reply, state.replies
    )


def _offers_again(reply: str, plan: Plan) -> bool:
    """Once an item is taken, the bot offers no other, and names it again only when asked."""
    state = plan.state
    if RECOMMENDS[plan.goal.type] == Kind.NEWS:
        return False
    offers = set(state.offers_in(reply, plan.goal.type))
    return bool(offers - {plan.goal} if state.asks else offers or _OFFERING.search(reply))


def _strays(reply: str, plan: Plan) -> bool:
    """Whether it says goodbye out of turn, or brings up what is not yet due."""
    state, goal = plan.state, plan.goal
    if says_goodbye(reply, state.catalogue) and goal != GOODBYE:
        return True
    catalogue = state.catalogue
    answered = {part for fact in plan.facts for part in fact}
    told = _stated_facts(reply, plan)
    for name in catalogue.named(reply):
        kind = catalogue.kinds.get(name)
        if kind not in _WORKS or name in answered or name in catalogue.named(state.utterance):
            continue
        if goal.type == PLAY and kind == Kind.SONG and name != goal.topic:
            return True
        quoted = any(name in fact.object for fact in told)
        is_due = goal.type in RECOMMENDS or name == goal.topic
        if not (name in state.named or quoted or is_due):
            return True
    return False


def _misattributes(reply: str, plan: Plan) -> bool:
    """Whether it tells a fact of one work while it talks of another."""
    catalogue = plan.state.catalogue
    named = [name for name in catalogue.named(reply) if catalogue.kinds.get(name) in _WORKS]
    subjects = {*named} or {name_of(plan.goal), name_of(plan.state.current)}
    return any(
        catalogue.kinds.get(fact.subject) in _WORKS
        and fact.subject not in subjects
        and fact.object not in {asked.object for asked in plan.facts}
        and not any(
            f.object == fact.object for name in subjects for f in catalogue.attributes(name)
        )
        for fact in _stated_facts(reply, plan)
    )


def _misstates(reply: str, plan: Plan) -> bool:
    """Whether it says "the director is" and then another thing, or takes a star for a work."""
    catalogue = plan.state.catalogue
    if plan.facts:
        of_a_star = catalogue.is_a(plan.facts[0].subject, Kind.STAR)
        return of_a_star and any(w in reply and w not in str(plan.facts) for w in _WORK_WORDS)
    said = {fact.predicate for fact in catalogue.said(reply)}
    return not said.issuperset(_STATED.findall(reply))


def _misquotes(reply: str, plan: Plan) -> bool:
    """Whether it garbles a title or news, which is about real people."""
    catalogue, told = plan.state.catalogue, _stated_facts(reply, plan)
    known = " ".join([*(fact.object for fact in told), plan.state.utterance])
    if any(not catalogue.has_title(one) and one not in known for one in TITLE.findall(reply)):
        return True
    if any(
        f"《{name}》" in reply and catalogue.is_a(name, Kind.STAR)
        for name in catalogue.named(reply)
    ):
        return True
    news = " ".join(fact.object for fact in told if fact.predicate == Kind.NEWS)
    retold, faithful = list(ngrams(terms(reply[_LEAD_IN:]), 4)), set(ngrams(terms(news), 4))
    return bool(news) and sum(one in faithful for one in retold) < _FAITHFUL * len(retold)


def _misreads_mood(reply: str, plan: Plan) -> bool:
    if plan.state.current.type not in GREETINGS:
        return False
    unfit = {Act.LOW: _CHEER, Act.HIGH: _COMFORT}.get(plan.state.act)
    return bool(unfit and unfit.search(reply[:8]))


def _stated_facts(reply: str, plan: Plan) -> list[Fact]:
    """The facts that a reply says, other than by naming an entity."""
    catalogue = plan.state.catalogue
    return [fact for fact in catalogue.said(reply) if fact.object not in catalogue.links]
