"""DuRecDial's goal types, and the entities of a dialogue's knowledge: kinds, links and mentions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import cached_property, lru_cache

from dialogue_kit.corpora.goals import goal_about
from dialogue_kit.metrics import facts_used
from dialogue_kit.metrics.knowledge import terms
from dialogue_kit.names import name_pattern
from dialogue_kit.records import Background, Fact, Goal
from dialogue_kit.text import unsegment, without_spaces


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

# Stands for an entity in masked text.
NAME = "@"

_SUBJECT_KINDS = {
    **dict.fromkeys(("生日", "星座", "血型", "身高", "体重", "属相", "出生地"), Kind.STAR),
    **dict.fromkeys(("成就", "简介", "获奖", Kind.NEWS), Kind.STAR),
    **dict.fromkeys(("导演", "国家地区", "口碑"), Kind.FILM),
    **dict.fromkeys(("地址", "人均价格", "特色菜", "订单量"), Kind.PLACE),
    "成分": Kind.DISH,
}
_OBJECT_KINDS = {"特色菜": Kind.DISH, "适合吃": Kind.DISH, "适合听": Kind.SONG}
# The corpus writes these both ways round: star and work, or work and star.
_CREDITS = {"主演": Kind.FILM, "演唱": Kind.SONG}
TITLE = re.compile("[《『]([^《》『』]*)[》』]")
_VERSION = re.compile(r"\s*[(（][^(（]*[)）]$")
_OPENING_QUOTES = '《『「“"'
_TITLE_IS_DUE = re.compile(f"[{_OPENING_QUOTES}]$|播放|推荐|喜欢|[一来放点]首|想[看听]")
_HEADLINE_TERMS = 28
_REMEMBERED_TEXTS = 256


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


class Catalogue:
    """All of its text is unsegmented."""

    def __init__(self, background: Background) -> None:
        self.goals, self.situation = background.goals, unsegment(background.situation)
        self.opening = self.goals[0] if self.goals else Goal("")
        self.profile = [(key, unsegment(value).strip("《》")) for key, value in background.profile]
        self.facts = tuple(Fact(*map(unsegment, fact)) for fact in background.knowledge)
        self.about: dict[str, list[Fact]] = defaultdict(list)
        for fact in self.facts:
            self.about[fact.subject].append(fact)
        self.kinds = self._kinds()
        liked = {value for _, value in self.profile}
        names = [
            *(name for goal in self.goals for name in goal.entities),
            *(fact.subject for fact in self.facts),
            *(fact.object for fact in self.facts if fact.object in liked),
            *self.kinds,
        ]
        # Each entity's neighbours, in the order of the knowledge.
        self.links: dict[str, dict[str, None]] = {name: {} for name in names if name}
        for subject, _, value in self.facts:
            if subject != value and subject in self.links and value in self.links:
                self.links[subject][value] = self.links[value][subject] = None
        self._spellings = {
            spelling: name
            for spell in (lambda name: _VERSION.sub("", name), str)
            for name in self.links
            if (spelling := _key(spell(name)))
        }
        self.named = lru_cache(_REMEMBERED_TEXTS)(self._named)
        self.said = lru_cache(_REMEMBERED_TEXTS)(self._said)

    @staticmethod
    @lru_cache(128)
    def of(background: Background) -> "Catalogue":
        return Catalogue(background)

    def is_a(self, name: str, kind: Kind) -> bool:
        return bool(self.news(name)) if kind == Kind.NEWS else self.kinds.get(name) == kind

    def news(self, name: str) -> list[Fact]:
        return [fact for fact in self.about.get(name, ()) if fact.predicate == Kind.NEWS]

    def attributes(self, name: str) -> list[Fact]:
        """The facts that say something of an entity, and do not merely link it to another."""
        facts = self.about.get(name, ())
        return [f for f in facts if f.object not in self.links and f.predicate != Kind.NEWS]

    def offers(self) -> Iterator[Goal]:
        """Every recommendation that the knowledge allows."""
        for name, kind in self.kinds.items():
            if kind != Kind.STAR:
                yield goal_for(kind, name)
            elif self.news(name):
                yield goal_for(Kind.NEWS, name)

    def has_title(self, title: str) -> bool:
        """Whether an entity has this title, with or without a version in brackets."""
        return any(_key(one) in self._spellings for one in (title, _VERSION.sub("", title)))

    def mask(self, text: str) -> str:
        """The text with `NAME` for each entity. Any other title is blotted out."""
        pieces = (NAME if name else piece for piece, name in self._pieces(text))
        return re.sub(f'[{_OPENING_QUOTES}]{NAME}[》』」”"]?', NAME, "".join(pieces))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return name_pattern(self._spellings)

    def _named(self, text: str) -> tuple[str, ...]:
        """The entities in a text, in order."""
        return tuple(dict.fromkeys(name for _, name in self._pieces(text) if name))

    def _pieces(self, text: str) -> Iterator[tuple[str, str]]:
        """Each name with its entity, and each other character. A long name hides a short one."""
        # 《晚风吹》 is another work than 晚风.
        text = TITLE.sub(lambda title: title[0] if self.has_title(title[1]) else "《某某》", text)
        text, at = _key(text), 0
        while at < len(text):
            spelling = match[0] if (match := self._pattern.match(text, at)) else ""
            name = self._spellings.get(spelling, "")
            # A short title is also an ordinary word, so it counts only where a title is due.
            shortest = 3 if self.kinds.get(name) in (Kind.FILM, Kind.SONG) else 2
            if len(spelling) < shortest and not _TITLE_IS_DUE.search(text[max(0, at - 2) : at]):
                spelling = name = ""
            yield spelling or text[at], name
            at += len(spelling) or 1

    def _said(self, text: str) -> tuple[Fact, ...]:
        return tuple(
            fact
            for fact in facts_used(text, self.facts)
            if fact.predicate != Kind.NEWS or _tells_news(text, fact.object)
        )

    def _kinds(self) -> dict[str, Kind]:
        kinds: dict[str, Kind] = {
            name_of(goal): Kind.STAR if kind == Kind.NEWS else kind
            for goal in self.goals
            if goal.topic and (kind := TOPIC_KINDS.get(goal.type))
        }
        known = {name for fact in self.facts for name in (fact.subject, fact.object)}
        for key, value in self.profile:
            if value in known and (kind := kind_in(key)) and kind != Kind.NEWS:
                kinds.setdefault(value, kind)
        # A film may have won awards too, so what marks a star is read last.
        for subject, predicate, value in sorted(
            self.facts, key=lambda fact: _SUBJECT_KINDS.get(fact.predicate) == Kind.STAR
        ):
            if predicate in _SUBJECT_KINDS:
                kinds.setdefault(subject, _SUBJECT_KINDS[predicate])
            # The corpus sometimes leaves the end of a forecast in front of the predicate.
            if kind := _OBJECT_KINDS.get(predicate[-3:]):
                kinds.setdefault(value, kind)
        for subject, predicate, value in self.facts:
            if predicate in _CREDITS and kinds.get(value) == Kind.STAR:
                kinds.setdefault(subject, _CREDITS[predicate])
            elif predicate in _CREDITS and kinds.setdefault(subject, Kind.STAR) == Kind.STAR:
                kinds.setdefault(value, _CREDITS[predicate])
        return {name: kind for name, kind in kinds.items() if name}


def _tells_news(text: str, news: str) -> bool:
    """A headline's worth of it only announces it."""
    return len(terms(text)) >= min(_HEADLINE_TERMS, len(terms(news)))


def _key(text: str) -> str:
    # Not `fold`: saved features read full-width punctuation as it is.
    return without_spaces(text.casefold())
