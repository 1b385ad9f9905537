"""The facts that a user's question asks for."""

import re
from collections.abc import Sequence

from dialogue_kit.records import Fact
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.kinds import Kind
from ernie_gen_rec.planning.listening import asks, clauses

# Other ways to ask for a predicate than by its name.
_ASKED = {
    "生日": "生日|出生日期|(?:哪天|哪年|什么时候)出?生|多大了",
    "出生地": "出生地|哪里人|哪儿人|哪的人|老家|在哪.?出生|来自哪",
    "身高": "身高|多高",
    "体重": "体重|多重",
    "属相": "属相|属什么|生肖",
    "主演": "主演|谁演|演员有|参演",
    "演唱": "主唱|谁.?唱",
    "导演": "导演|谁导|谁拍",
    "类型": "类型|什么片|题材",
    "国家地区": "哪国|哪个国家|国家地区|地区",
    "评分": "评分|几分|多少分",
    "地址": "地址|在哪[里儿]?[呢啊呀？?]*$|位置在|什么位置",
    "人均价格": "人均|价格|多少钱|消费|贵不贵|贵吗",
    "成分": "成分|什么做的|食材",
    "日期": "几号|日期|什么日子",
    "特色菜": "特色菜|招牌",
    **{predicate: predicate for predicate in ("星座", "血型", "口碑")},
}
_ANY_ASKED = re.compile("|".join(_ASKED.values()))
# All that may stand before the predicate in a question about the entity in hand.
_NO_SUBJECT = re.compile(
    "(?:你|您)?(?:知不)?知道|请问|我想|你?(?:能|可以)?(?:告诉我|[给跟]我[说讲]+)|[问说]一?下|对了|具体|一点|大概|好奇|今天|现在|几月|是不是|还有"
    "|[这那]么?一?[个部首家道间]?|电影|影片|片子|歌曲?|音乐|店|餐厅|什么|哪[个种些]|[他她它]们?|[的是有都还谁啥里面儿家在不嗯哦啊呀哇也个菜]|一[部首个]"
)
_POINTING = re.compile("[他她它]|[这那]是?一?[个部首家道间]")
_AND_THE = re.compile("那?.{2,4}呢")
_WEATHER = re.compile("天气(?!.*[吃听看玩])|气温|温度|几度|多少度|冷不冷|热不热|下雨")
_OTHER_DAY = re.compile("[明后昨前]天|下周|周末")
# The subject under which the corpus files the date.
_TODAY = "聊天"
# These turn up in questions that do not ask for them. The time to give is the situation's.
_VAGUE = ("喜欢", "喜好", "时间")


def forecasts(catalogue: Catalogue) -> list[Fact]:
    return [fact for fact in catalogue.facts if "气温" in fact.object]


def asked_facts(utterance: str, catalogue: Catalogue, recent: Sequence[str]) -> list[Fact] | None:
    """Of an entity that it names, or else of a `recent` one. None if it asks for no fact."""
    questions = [one for one in clauses(utterance) if asks(one) or _AND_THE.fullmatch(one)]
    if questions:
        # A list may begin a clause earlier: 她的身高，血型是多少？
        questions += [one for one in clauses(utterance) if catalogue.named(one)]
    if any(map(_WEATHER.search, questions)):
        return [] if _OTHER_DAY.search(utterance) else forecasts(catalogue)[:1]
    predicates = [
        name for name, pattern in _ASKED.items() if any(re.search(pattern, q) for q in questions)
    ]
    subjects = catalogue.named(utterance)
    if not subjects and not any(map(_has_own_subject, questions)):
        # "It" may be the latest work, and is never an earlier one.
        works = [name for name in recent if catalogue.kinds.get(name) in (Kind.FILM, Kind.SONG)]
        subjects = (*(name for name in recent if name not in works[1:]), _TODAY)
    for name in subjects:
        own = {fact.predicate: None for fact in catalogue.praise(name) if len(fact.predicate) > 1}
        spelled = [one for one in own if one not in _VAGUE and one in " ".join(questions)]
        wanted = dict.fromkeys([*predicates, *spelled])
        found = (_with_predicate(catalogue, name, predicate) for predicate in wanted)
        if facts := [some[0] for some in found if some]:
            return facts
    return [] if predicates else None


def _has_own_subject(question: str) -> bool:
    """As in 你的生日, or a title that the knowledge lacks: it must not get another's facts."""
    found = _ANY_ASKED.search(question)
    before = question[: found.start()] if found else ""
    return bool(_NO_SUBJECT.sub("", before)) and not _POINTING.search(before)


def _with_predicate(catalogue: Catalogue, name: str, predicate: str) -> list[Fact]:
    if predicate not in ("主演", "演唱"):
        return [fact for fact in catalogue.about.get(name, ()) if fact.predicate == predicate]
    if catalogue.kinds.get(name) == Kind.STAR:
        return []
    credits = [fact for fact in catalogue.facts if fact.predicate == predicate]
    return [fact for fact in credits if fact.subject == name] + [
        Fact(name, predicate, fact.subject) for fact in credits if fact.object == name
    ]
