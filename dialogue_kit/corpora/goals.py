"""DuRecDial's goals, and the `[k]` marker with which an utterance opens goal k.

Goals are written `[1] type ( description ) --> [2] ...`, or listed as `[type, "", topic]`.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from dialogue_kit.corpora.fields import as_filled_text, as_list, as_triple
from dialogue_kit.errors import InputError
from dialogue_kit.records import Fact, Goal
from dialogue_kit.text import unsegment

MAX_GOALS = 99

GOODBYE = Goal("再见")
GREETINGS = {"寒暄", "Greetings"}
_NEWS_RECOMMENDATION = "新闻推荐"
_NEWS_SUFFIX = "的新闻"
WITHOUT_TOPIC = {
    *GREETINGS,
    *("再见", "问天气", "问时间", "问日期", "天气信息推送"),
    *("问User姓名", "问User性别", "问User年龄", "问User爱好"),
    *("Say goodbye", "Ask about weather", "Ask about time", "Ask about date"),
    "Weather notification",
    *(f"Ask about user's {what}" for what in ("name", "gender", "age", "hobbies")),
}
# These name their topic and then an answer or a dish. Other goals lead up to their topic.
_TOPIC_FIRST = {"问答", "兴趣点推荐", "Q&A", "POI recommendation"}
_FILM_DETAILS = {"国家地区", "导演", "类型", "口碑"}
# The corpus quotes field names in the same brackets as items.
_FIELD_NAMES = {
    *("参考知识", "聊天主题", "聊天时间", "聊天日期", "就餐时间", "就餐人数"),
    *("人均价格", "地址", "评分", "主演"),
    *_FILM_DETAILS,
}

# Only an arrow that leads to a goal divides goals: quoted news may hold others.
_ARROW = re.compile(r"-->(?=\s*[\[.…])")
_HIDDEN = re.compile(r"[.…][.…\s]*")
_STEP = re.compile(r"\[\s*(\d{1,2})\s*\]([^(（]*)(?:[(（](.*))?", re.DOTALL)
_QUOTED = re.compile("『([^『』]*)』")
_REJECTION_REASONS = re.compile("拒绝原因可以是『[^『』]*』")
_LEADER = re.compile(r"(bot|user|用户)\s*主\s*动", re.IGNORECASE)

# The corpus sometimes lacks one bracket. `[ 3 个 字 ]` and `[2046]` are text.
_MARKER = re.compile(
    r"(?:[\[［]\s*(\d{1,2})(?:\s*[\]］]|(?!\d)(?![^\[\]]*\]))|(\d{1,2})\s*\])\s*",
)


@dataclass(frozen=True)
class Plan:
    goals: tuple[Goal, ...]
    # The goals whose place is known, by the number that their `[k]` marker has.
    numbered: dict[int, Goal]
    bot_opens: bool


def read_plan(value: Any, knowledge: tuple[Fact, ...] = ()) -> Plan:
    """A record's `goal`, in any of its forms."""
    while isinstance(value, list) and len(value) == 1 and not _is_listed_goal(value[0]):
        value = value[0]
    if isinstance(value, list) and value:
        return _listed_plan(value, knowledge)
    return _written_plan(as_filled_text(value, "'goal'"))


def goal_about(goal_type: str, items: Iterable[str]) -> Goal:
    """The goal of this type that names these items. Both are unsegmented."""
    named = [item for item in items if item and item != goal_type]
    if goal_type in WITHOUT_TOPIC or not named:
        return Goal(goal_type)
    if goal_type.startswith("新闻"):
        # What follows the star is the text of the news.
        star = named[0].removesuffix(_NEWS_SUFFIX)
        topic = star + _NEWS_SUFFIX if goal_type == _NEWS_RECOMMENDATION else star
        return Goal(goal_type, topic, (star,))
    topic = named[0] if goal_type in _TOPIC_FIRST else named[-1]
    return Goal(goal_type, topic, tuple(dict.fromkeys(named)))


def name_of(goal: Goal) -> str:
    """The entity that a goal's topic stands for. News goes by the name of its star."""
    return goal.entities[0] if goal.type.startswith("新闻") and goal.entities else goal.topic


def _is_listed_goal(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 3


def _listed_plan(value: list[Any], knowledge: tuple[Fact, ...]) -> Plan:
    """The first and the last-but-one goal. The last is always a goodbye, and is left out."""
    goals = []
    for number, item in enumerate(as_list(value, "'goal'", MAX_GOALS), 1):
        goal_type, middle, topic = as_triple(item, f"'goal' item {number}")
        if middle or not goal_type:
            raise InputError(f"'goal' item {number} must be [type, \"\", topic]")
        goals.append(goal_about(unsegment(goal_type), [unsegment(topic)]))
    goals[-1] = _with_accepted_film(goals[-1], knowledge)
    if goals[-1] != GOODBYE:
        goals.append(GOODBYE)
    return Plan(tuple(goals), {1: goals[0]}, bot_opens=goals[0].type in GREETINGS)


def _with_accepted_film(goal: Goal, knowledge: tuple[Fact, ...]) -> Goal:
    """Where two films are offered, the list names the first, which the user turns down.

    The user asks about the accepted film, so the knowledge has details of that one alone.
    """
    if goal.type != "电影推荐":
        return goal
    films = {unsegment(f.subject) for f in knowledge if unsegment(f.predicate) in _FILM_DETAILS}
    return goal_about(goal.type, [goal.topic, *films]) if len(films) == 1 else goal


def _written_plan(text: str) -> Plan:
    steps = [step.strip() for step in _ARROW.split(text)]
    numbered: dict[int, Goal] = {}
    for step in steps:
        if _HIDDEN.fullmatch(step):
            continue
        number, goal = _read_step(step)
        if number in numbered:
            raise InputError(f"two goals are numbered [{number}]")
        numbered[number] = goal
    if not numbered:
        raise InputError("'goal' shows no goal")
    goals = tuple(numbered.values())
    leader = _LEADER.search(steps[0])
    bot_opens = leader[1].lower() == "bot" if leader else goals[0].type in GREETINGS
    return Plan(goals, numbered, bot_opens)


def _read_step(step: str) -> tuple[int, Goal]:
    match = _STEP.fullmatch(step)
    if not match or not match[2].strip() or "-->" in _QUOTED.sub("", step):
        raise InputError(
            f"goals must read '[1] type ( description ) --> [2] ...', up to [{MAX_GOALS}]; "
            f"found {step[:40]!r}"
        )
    return int(match[1]), _described_goal(unsegment(match[2]), unsegment(match[3] or ""))


def _described_goal(goal_type: str, description: str) -> Goal:
    if "『" not in description and not _LEADER.search(description):
        # DuRecDial 2.0 gives only the items.
        items = description[:-1] if description.endswith((")", "）")) else description
        return goal_about(goal_type, map(unsegment, items.split("、")))
    description = _REJECTION_REASONS.sub("", description)
    # A star whom the user turns to is named, but is not what the bot recommends.
    offer, _, diversion = description.partition("切换话题")
    goal = goal_about(goal_type, _quoted_items(offer))
    if not goal.topic or goal_type.startswith("新闻"):
        return goal
    entities = dict.fromkeys([*goal.entities, *_quoted_items(diversion)])
    return Goal(goal_type, goal.topic, tuple(entities))


def _quoted_items(text: str) -> list[str]:
    items = map(unsegment, _QUOTED.findall(text))
    return [item for item in items if not _FIELD_NAMES.issuperset(item.split("、"))]


def split_marker(utterance: str, name: str) -> tuple[int | None, str]:
    """The number of the goal that an utterance opens, if any, and its text."""
    number, start = None, 0
    while marker := _MARKER.match(utterance, start):
        number, start = int(marker[1] or marker[2]), marker.end()
    if start == len(utterance):
        raise InputError(f"{name} has a goal marker but no text")
    return number, utterance[start:]


def split_markers(utterances: list[str]) -> tuple[list[int | None], list[str]]:
    pairs = [split_marker(text, f"turn {number}") for number, text in enumerate(utterances, 1)]
    return [marker for marker, _ in pairs], [text for _, text in pairs]


def renumber_markers(markers: list[int | None], goal_count: int) -> list[int | None]:
    """Mend slips such as 1 2 2 4: with a marker for each goal, their order is enough."""
    if sum(marker is not None for marker in markers) != goal_count:
        return markers
    numbers = iter(range(1, goal_count + 1))
    return [None if marker is None else next(numbers) for marker in markers]


def goals_in_force(markers: list[int | None], numbered: dict[int, Goal]) -> list[Goal | None]:
    if all(marker is None for marker in markers):
        # Nothing says where the first goal ends.
        return [numbered.get(1) if index == 0 else None for index in range(len(markers))]
    goals, current = [], 1
    for marker in markers:
        current = current if marker is None else marker
        goals.append(numbered.get(current))
    return goals
