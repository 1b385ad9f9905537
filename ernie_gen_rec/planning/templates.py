"""Template replies, for the turns where none of the model's carries out the plan."""

import re
from collections import Counter
from collections.abc import Sequence

from dialogue_kit.corpora.goals import GOODBYE
from dialogue_kit.intents.examples import Act
from dialogue_kit.records import Fact
from ernie_gen_rec.planning.catalogue import (
    ASK_NEWS,
    ASK_SONG,
    PLAY,
    RECOMMENDS,
    STAR_CHAT,
    TOPIC_KINDS,
    Kind,
    name_of,
)
from ernie_gen_rec.planning.checks import UNFIT
from ernie_gen_rec.planning.plan import Plan, alternatives

_INTRODUCTIONS = {
    Kind.STAR: "说起{name}",
    Kind.FILM: "给你推荐一部电影《{name}》",
    Kind.SONG: "给你推荐一首歌《{name}》",
    Kind.DISH: "给你推荐一道菜，{name}",
    Kind.PLACE: "给你推荐一家店，{name}",
}
_STATEMENTS = {
    "演唱": "《{subject}》是{object}唱的",
    "评论": "有人评价说：{object}",
    "简介": "{subject}是{object}",
    "成就": "{subject}的成就有{object}",
    "获奖": "{subject}得过{object}",
    "日期": "今天是{object}",
    "口碑": "{subject}{object}",
}
_REASONS = ("成就", "获奖", "简介", "评论", "特色菜", "成分", "类型", "评分")
_QUOTED_CHARACTERS = 120
_COMFORTABLE_CHARACTERS = 20


def template_reply(plan: Plan, drafts: Sequence[str] = ()) -> str | None:
    """None where the goal has no plain form, and the model's likeliest reply will have to do.

    drafts: the model's candidates. The fact that most of them tried to tell is the one to quote.
    """
    state, goal = plan.state, plan.goal
    tried = Counter(fact for draft in drafts for fact in state.catalogue.said(draft))
    if plan.facts:
        return _sentence(*map(_statement, plan.facts))
    if plan.unanswerable:
        return "抱歉，我这里没有这方面的资料。"
    if goal == GOODBYE and (plan.opens or state.leaves):
        return "好的，再见。"
    if plan.may_play or (goal.type == ASK_SONG and plan.opens and goal.topic):
        return f"好的，为你播放《{goal.topic}》。"
    if (plan.opens or plan.insists) and name_of(goal) and (words := _introduce_topic(plan, tried)):
        if state.just_declined:
            return f"好的，{'那聊点别的' if plan.opens else '那换一个'}。{words}"
        return f"另外，再{words}" if plan.adds_another else words
    if goal.type == STAR_CHAT and not state.just_declined and (reason := _reason(plan, tried)):
        return _sentence(*reason)
    if plan.opens and goal != GOODBYE:
        return None
    return acknowledge(plan)


def acknowledge(plan: Plan) -> str:
    """A reply that offers nothing and states nothing."""
    return min(_acknowledgements(plan), key=plan.state.replies.count)


def _introduce_topic(plan: Plan, tried: Counter[Fact]) -> str | None:
    """The words that bring a goal's topic up."""
    state, goal, name = plan.state, plan.goal, name_of(plan.goal)
    kind = TOPIC_KINDS.get(goal.type)
    if goal.type == PLAY:
        return f"要为你播放《{name}》吗？"
    if kind == Kind.NEWS:
        news = [fact for fact in state.catalogue.news(name) if fact not in state.said]
        news.sort(key=lambda fact: -tried[fact])
        if news and not (plan.insists or goal.type == ASK_NEWS):
            # News is long, so the user is asked first.
            return f"我这里有一条{name}的新闻，要听听吗？"
        return _sentence(f"给你讲一条{name}的新闻：{_truncate(news[0].object)}") if news else None
    return (
        _sentence(_INTRODUCTIONS[kind].format(name=name), *_reason(plan, tried)) if kind else None
    )


def _acknowledgements(plan: Plan) -> list[str]:
    state = plan.state
    if state.just_declined and not alternatives(state):
        fitting = ["好的，那就不推荐了，我这里暂时也没有别的了。", "明白，那我们聊点别的。"]
    elif state.just_declined:
        fitting = ["好的，那就不推荐这个了。", "明白，那我们聊点别的。"]
    elif state.asks:
        fitting = ["这个我不太清楚呢。", "抱歉，这个我也不了解。"]
    elif state.act == Act.LOW:
        fitting = ["辛苦了，要照顾好自己呀。"]
    elif state.act == Act.HIGH:
        fitting = ["真好，替你高兴！"]
    elif (
        plan.goal in state.offered
        and not state.is_refused(plan.goal)
        and RECOMMENDS[plan.goal.type] != Kind.NEWS
    ):
        fitting = ["希望你会喜欢。"]
    else:
        fitting = []
    return [*fitting, "嗯嗯，是呢。", "好的，还想聊点什么吗？", "我在听呢，你接着说。"]


def _reason(plan: Plan, tried: Counter[Fact]) -> list[str]:
    """Something new to say of the topic, if there is anything."""
    state = plan.state
    facts = [
        fact
        for fact in state.catalogue.about.get(name_of(plan.goal), ())
        if fact.predicate in _REASONS and fact not in state.said
        if not UNFIT.search(fact.object)
    ]
    facts.sort(
        key=lambda fact: (
            -tried[fact],
            _REASONS.index(fact.predicate),
            abs(len(fact.object) - _COMFORTABLE_CHARACTERS),
        )
    )
    return [_statement(fact) for fact in facts[:1]]


def _statement(fact: Fact) -> str:
    # A forecast has its date for a predicate.
    form = "今天{subject}{object}" if "气温" in fact.object else "{subject}的{predicate}是{object}"
    said = fact._replace(object=_truncate(fact.object).replace("_", ""))
    return _STATEMENTS.get(fact.predicate, form).format(**said._asdict())


def _truncate(text: str) -> str:
    """The whole sentences that fit in a reply."""
    if len(text) <= _QUOTED_CHARACTERS:
        return text
    whole = re.match(r".{20,}[。！？!?]", text[:_QUOTED_CHARACTERS])
    return whole[0] if whole else text[:_QUOTED_CHARACTERS] + "…"


def _sentence(*clauses: str) -> str:
    text = "，".join(clauses)
    return text if text.endswith(tuple("。！？!?…")) else text + "。"
