"""DuRecDial's goal types, and the kinds of thing that they are about."""

from collections.abc import Sequence
from enum import StrEnum

from dialogue_kit.corpora.goals import goal_about
from dialogue_kit.records import Goal


class Kind(StrEnum):
    """Each value is the corpus's word for it, in profiles and in goal types."""

    STAR = "明星"
    FILM = "电影"
    SONG = "音乐"
    DISH = "美食"
    PLACE = "兴趣点"
    NEWS = "新闻"


GREETING, ANSWER, STAR_CHAT, PLAY = "寒暄", "问答", "关于明星的聊天", "播放音乐"
ASK_WEATHER, ASK_DATE, ASK_TIME = "问天气", "问日期", "问时间"
ASK_SONG, ASK_NEWS = "音乐点播", "新闻点播"
# Only the user opens these.
REQUESTS = {ANSWER, ASK_WEATHER, ASK_DATE, ASK_TIME, ASK_SONG, ASK_NEWS}
RECOMMENDS = {f"{kind}推荐": kind for kind in Kind if kind != Kind.STAR}
TOPIC_KINDS = RECOMMENDS | {
    STAR_CHAT: Kind.STAR,
    PLAY: Kind.SONG,
    ASK_SONG: Kind.SONG,
    ASK_NEWS: Kind.NEWS,
}
_OTHER_WORDS = {
    Kind.FILM: ("影片",),
    Kind.SONG: ("歌曲", "歌"),
    Kind.DISH: ("菜品",),
    Kind.PLACE: ("poi", "餐厅", "餐馆", "饭店"),
}


def kind_in(word: str) -> Kind | None:
    """The kind that a profile's key or value ends with: 喜欢的电影, poi."""
    endings = {kind: (kind, *_OTHER_WORDS.get(kind, ())) for kind in Kind}
    return next((kind for kind in Kind if word.lower().endswith(endings[kind])), None)


def goal_for(kind: Kind, name: str) -> Goal:
    """The goal that brings an entity up. News goes by the name of its star."""
    return goal_about(STAR_CHAT if kind == Kind.STAR else f"{kind}推荐", [name])


def name_of(goal: Goal) -> str:
    """The entity that a goal's topic stands for."""
    return goal.entities[0] if goal.type.startswith(Kind.NEWS) and goal.entities else goal.topic


def target_of(goals: Sequence[Goal]) -> Goal | None:
    """The recommendation that a conversation leads to. A song is recommended before it plays."""
    for goal in reversed(goals):
        if goal.topic and (goal.type in RECOMMENDS or goal.type == PLAY):
            return goal_for(TOPIC_KINDS[goal.type], name_of(goal))
    return None
