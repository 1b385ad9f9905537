import pytest

from dialogue_kit.corpora.goals import read_plan, split_marker
from dialogue_kit.records import Fact, Goal

STEPS = [
    ("寒暄 ( Bot 主动 ， 围绕 『 聊天 主题 』 )", Goal("寒暄")),
    ("问 User 姓名 ( Bot 主动 ， 打听 『 姓名 』 )", Goal("问User姓名")),
    (
        "问答 ( User 主动 ， 照 『 参考 知识 』 谈 『 顾 南枝 』 )",
        Goal("问答", "顾南枝", ("顾南枝",)),
    ),
    (
        "问答 ( User 主动 问 『 灯塔 』 ， 答 『 顾 南枝 』 )",
        Goal("问答", "灯塔", ("灯塔", "顾南枝")),
    ),
    (
        "电影 推荐 ( 先 『 灯塔 』 ， 拒绝 原因 可以 是 『 太 长 』 ； "
        "再 『 渡口 ( 上 ) 』 ， 谈 『 导演 、 评分 』 )",
        Goal("电影推荐", "渡口(上)", ("灯塔", "渡口(上)")),
    ),
    (
        "电影 推荐 ( 介绍 『 灯塔 』 ， User 切换 话题 到 『 沈 青禾 』 )",
        Goal("电影推荐", "灯塔", ("灯塔", "沈青禾")),
    ),
    (
        "兴趣点 推荐 ( 去 『 竹 里 馆 』 吃 『 笋 干 』 ， 谈 『 地址 』 )",
        Goal("兴趣点推荐", "竹里馆", ("竹里馆", "笋干")),
    ),
    (
        "新闻 推荐 ( 讲 『 顾 南枝 』 的 『 新片 --> 开机 』 )",
        Goal("新闻推荐", "顾南枝的新闻", ("顾南枝",)),
    ),
    ("新闻 点播 ( 讲 『 顾 南枝 』 的 『 没有 收尾 )", Goal("新闻点播", "顾南枝", ("顾南枝",))),
    ("音乐 推荐 ( 晚潮   ( Live ) )", Goal("音乐推荐", "晚潮(Live)", ("晚潮(Live)",))),
    ("音乐 推荐 （ 晚潮 、 早春 ）", Goal("音乐推荐", "早春", ("晚潮", "早春"))),
]


@pytest.mark.parametrize(("step", "goal"), STEPS)
def test_a_step_gives_one_goal_segmented_or_not(step, goal):
    text = f"[1] {step} --> [2] 再见"
    assert read_plan(text).goals == (goal, Goal("再见"))
    assert read_plan(text.replace(" ", "")).goals == (goal, Goal("再见"))


@pytest.mark.parametrize("depth", range(3))
def test_a_hidden_middle_keeps_the_numbers(depth):
    value = "[1] 寒暄 ( Bot 主动 )--> ...... --> [4] 播放 音乐 ( 放 『 晚潮 』 ) --> [5] 再见"
    for _ in range(depth):
        value = [value]
    assert read_plan(value).numbered == {
        1: Goal("寒暄"),
        4: Goal("播放音乐", "晚潮", ("晚潮",)),
        5: Goal("再见"),
    }


def test_listed_goals_agree_with_written_ones():
    listed = [["问 天气", "", "问 天气"], ["新闻 推荐", "", "顾 南枝 的 新闻"]]
    written = "[1] 问 天气 --> [2] 新闻 推荐 ( 『 顾 南枝 』 的 『 开机 』 ) --> [3] 再见"
    assert read_plan(listed).goals == read_plan(written).goals


@pytest.mark.parametrize(
    ("described", "entities"),
    [(["渡口"], ("灯塔", "渡口")), (["灯塔"], ("灯塔",)), (["渡口", "山雀"], ("灯塔",))],
)
def test_a_listed_film_gives_way_to_the_only_one_with_details(described, entities):
    knowledge = tuple(Fact(film, "国家 地区", "临溪") for film in described)
    plan = read_plan([["寒暄", "", "寒暄"], ["电影 推荐", "", "灯塔"]], knowledge)
    assert plan.goals[1] == Goal("电影推荐", entities[-1], entities)


@pytest.mark.parametrize(
    ("first", "bot_opens"),
    [
        ("寒暄", True),
        ("Greetings", True),
        ("问 天气", False),
        ("寒暄 ( 用户 主动 )", False),
        ("电影 推荐 ( Bot 主动 )", True),
    ],
)
def test_who_opens(first, bot_opens):
    assert read_plan(f"[1] {first} --> [2] 再见 ( Bot 主动 )").bot_opens == bot_opens


@pytest.mark.parametrize(
    ("utterance", "number", "text"),
    [
        ("[2] 好", 2, "好"),
        ("[2]好", 2, "好"),
        ("[ 2 ] 好", 2, "好"),
        ("[1] [1] 好", 1, "好"),
        ("[ 4 好", 4, "好"),
        ("4 ] 好", 4, "好"),
        ("[2] 3 个", 2, "3 个"),
        ("8 点", None, "8 点"),
        ("[2046] 好看", None, "[2046] 好看"),
        ("[ 3 只 猫 ] 好看", None, "[ 3 只 猫 ] 好看"),
    ],
)
def test_markers(utterance, number, text):
    assert split_marker(utterance, "turn 1") == (number, text)
