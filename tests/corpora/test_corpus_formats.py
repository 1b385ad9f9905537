from pathlib import Path

import pytest

from dialogue_kit.corpora import describe, read_dialogues
from dialogue_kit.records import Background, Dialogue, Fact, Goal, Turn

EXAMPLES = Path(__file__).parents[2] / "data" / "examples"
HELLO, FILM, GOODBYE = Goal("寒暄"), Goal("电影推荐", "渡口", ("渡口",)), Goal("再见")
PLAN = "[1] 寒暄 ( Bot 主动 ) --> [2] 电影 推荐 ( 介绍 『 渡口 』 ) --> [3] 再见"
DIRECTOR, RATING = Fact("渡口", "导演", "沈 青禾"), Fact("渡口", "评分", "8.4")


def roles(dialogue):
    return "".join("B" if turn.is_bot else "U" for turn in dialogue.turns)


def goals(dialogue):
    return [turn.goal for turn in dialogue.turns]


def test_durecdial_conversation(read):
    record = {
        "goal": PLAN,
        "situation": " 周六 清早 ",
        "user_profile": {"姓名": " 陆 小满", "喜欢 的 电影": ["灯塔", "山雀"]},
        "knowledge": [RATING, DIRECTOR, RATING, ["渡口", "获奖", ""]],
        "conversation": ["[1] 早   啊", "早", "[2] 看 渡口 吧", "[3] 走 了"],
    }
    background = Background(
        (HELLO, FILM, GOODBYE),
        "周六 清早",
        (("姓名", "陆 小满"), ("喜欢的电影", "灯塔"), ("喜欢的电影", "山雀")),
        (RATING, DIRECTOR, Fact("渡口", "获奖", "")),
    )
    turns = (
        Turn("早   啊", True, HELLO),
        Turn("早", False, HELLO),
        Turn("看 渡口 吧", True, FILM),
        Turn("走 了", False, GOODBYE),
    )
    assert read(record) == [Dialogue(background, turns)]


@pytest.mark.parametrize(
    ("conversation", "expected"),
    [
        (["[1] 一", "[2] 二", "[2] 三"], [HELLO, FILM, GOODBYE]),
        (["一", "二", "[3] 三"], [HELLO, HELLO, GOODBYE]),
        (["[1] 一", "[7] 二"], [HELLO, None]),
        (["一", "二"], [HELLO, None]),
    ],
)
def test_durecdial_irregular_markers(read, conversation, expected):
    assert goals(read({"goal": PLAN, "conversation": conversation})[0]) == expected


def test_durecdial_contest_request(read):
    record = {
        "goal": [["[1] 寒暄 --> ...... --> [3] 电影 推荐 ( 『 渡口 』 ) --> [4] 再见"]],
        "history": ["[1] 一", "[2] 二", "[3] 三", "四"],
    }
    bare, unmarked, marked, opening = read(
        record,
        {**record, "response": "五"},
        {**record, "response": "[4] 五"},
        {**record, "history": [], "response": "一"},
    )
    assert (bare.is_request, bare.reference, roles(bare)) == (True, None, "BUBU")
    assert goals(bare) == [HELLO, None, FILM, FILM]
    assert unmarked.reference == Turn("五", True)
    assert marked.reference == Turn("五", True, GOODBYE)
    assert opening.reference == Turn("一", True, HELLO)


def test_durecdial_history_with_listed_goals(read):
    [dialogue] = read(
        {
            "goal": [["寒暄", "", "寒暄"], ["电影 推荐", "", "渡口"]],
            "history": ["[1] 一", "二", "[2] 三", "四"],
            "response": "",
        }
    )
    assert dialogue.background.goals == (HELLO, FILM, GOODBYE)
    assert (goals(dialogue), dialogue.reference) == ([HELLO, HELLO, None, None], None)


def test_durecdial2_chinese(read):
    [dialogue] = read(
        {
            "goal": "[1] 寒暄-->[2] 电影 推荐 ( 灯塔渡口 )-->[3] 再见",
            "conversation": ["[1] 一", "[2] 二", "三", "四"],
            "goal_type_list": ["寒暄", "电影 推荐", "电影 推荐", "再见"],
            "goal_topic_list": ["寒暄", "灯塔", "渡口", "再见"],
            "knowledge": [[], [RATING], [RATING, DIRECTOR], []],
        }
    )
    offer = Goal("电影推荐", "渡口", ("灯塔", "渡口"))
    assert (roles(dialogue), goals(dialogue)) == ("BUBU", [HELLO, offer, offer, GOODBYE])
    assert dialogue.background.knowledge == (DIRECTOR, RATING)
    assert dialogue.turns[2].facts == (RATING, DIRECTOR)


def test_durecdial2_english(read):
    fact = Fact("Ada Reed", "Sings", "Late Tide")
    [dialogue] = read(
        {
            "goal": "[1] Q&A(Ada Reed)-->[2]Say goodbye",
            "conversation": ["[1] Whose song is Late Tide?", "Ada Reed's.", "[2] Cheers."],
            "goal_type_list": ["Q&A", "Q&A", "Say goodbye"],
            "goal_topic_list": ["Late Tide", "Late Tide", "Say goodbye"],
            "knowledge": [[], fact, []],
        }
    )
    assert dialogue.turns[1] == Turn(
        "Ada Reed's.", True, Goal("Q&A", "Late Tide", ("Late Tide",)), (fact,)
    )
    assert dialogue.background.goals[1] == Goal("Say goodbye")


def test_duconv(read):
    shared = {"goal": [["START", "渡口", "沈 青禾"], DIRECTOR, RATING], "knowledge": [RATING]}
    whole, request = read(
        {**shared, "conversation": ["一", "二", "三"]},
        {**shared, "history": ["一", "二"], "response": "三"},
    )
    assert [(goal.type, goal.topic) for goal in whole.background.goals] == [
        ("话题", "渡口"),
        ("话题", "沈青禾"),
    ]
    assert whole.background.knowledge == (RATING, DIRECTOR)
    assert (roles(whole), goals(whole)) == ("BUB", [None] * 3)
    assert list(request.samples()) == list(whole.samples())[1:]


def test_kdconv(read):
    rating, director = (
        dict(zip(("name", "attrname", "attrvalue"), fact, strict=True))
        for fact in (RATING, DIRECTOR)
    )
    messages = [
        {"message": "一"},
        {"message": "二", "attrs": [rating]},
        {"message": "三", "attrs": [director, rating]},
    ]
    [original] = read([{"name": "渡口", "messages": messages}])
    assert (roles(original), original.turns[1].facts) == ("UBU", (RATING,))
    assert original.background.knowledge == (DIRECTOR, RATING)
    [flat] = read({"knowledge": [RATING, DIRECTOR], "conversation": ["一", "二", "三"]})
    assert (roles(flat), flat.background.knowledge) == ("UBU", (RATING, DIRECTOR))


def test_persona_conversation_is_read_for_each_speaker(read, save):
    record = {
        "p1_persona": ["我 养 鹅"],
        "p2_persona": ["我 修 钟"],
        "conversation": ["p1 : 一", "P2：二", "p2 : 三", "四"],
    }
    first, second = read(record)
    assert (roles(first), first.background.profile) == ("BUUB", (("", "我 养 鹅"),))
    assert (roles(second), second.background.profile) == ("UBBU", (("", "我 修 钟"),))
    assert [turn.text for turn in first.turns] == ["一", "二", "三", "四"]
    assert describe(save(record)) == {"format": "persona", "dialogues": 1, "samples": 4}


def test_persona_request(read):
    record = {"goal": [], "profile": {"persona_0": "我 养 鹅"}, "history": ["一"], "response": "二"}
    background = Background(profile=(("", "我 养 鹅"),))
    assert read(record) == [Dialogue(background, (Turn("一", False),), True, Turn("二", True))]


@pytest.mark.parametrize(
    ("knowledge", "facts"),
    [
        ([1, 5], ()),
        ([1, "5"], ()),
        (["", ""], ()),
        (["鹅 会 看家", ""], (Fact("", "", "鹅 会 看家"),)),
    ],
)
@pytest.mark.parametrize("history", ["一\t二", ["一", "二"]])
def test_chitchat_request(read, knowledge, facts, history):
    [dialogue] = read({"history": history, "response": "三", "knowledge": knowledge})
    assert dialogue.known_turns == (Turn("一", True), Turn("二", False), Turn("三", True))
    assert dialogue.background.knowledge == facts


def test_lccc_ends_with_the_bot(read):
    records = [{"conversation": ["嗯"] * n, "goal": [], "knowledge": []} for n in (2, 3)]
    assert [roles(dialogue) for dialogue in read(*records)] == ["UB", "BUB"]


def test_plain_labels(read):
    [dialogue] = read(
        {
            "goals": ["寒暄", {"type": "电影 推荐", "topic": "渡口"}],
            "profile": {"年龄": 30, "姓名": None},
            "knowledge": ["周一闭馆", ["渡口", "评分", 8.4]],
            "turns": [
                {"role": "Bot", "text": "一"},
                {"role": "bot", "text": "二", "goal": 2, "facts": [DIRECTOR]},
                "三",
            ],
        }
    )
    assert dialogue.background == Background(
        (HELLO, FILM), "", (("年龄", "30"),), (Fact("", "", "周一闭馆"), RATING, DIRECTOR)
    )
    assert (roles(dialogue), goals(dialogue)) == ("BBU", [None, FILM, FILM])


def test_plain_texts_alternate(read):
    whole, request = read({"turns": ["一", "二"]}, {"history": ["一", "二"], "goals": ["寒暄"]})
    assert (roles(whole), roles(request), request.is_request) == ("UB", "BU", True)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("dialogues.jsonl", ("plain", 3, 8)),
        ("requests.jsonl", ("plain", 2, 2)),
        ("durecdial.txt", ("durecdial", 1, 4)),
        ("duconv.txt", ("duconv", 1, 2)),
    ],
)
def test_examples(name, expected):
    assert tuple(describe(EXAMPLES / name).values()) == expected
    assert len(list(read_dialogues(EXAMPLES / name))) == expected[1]
