import pytest
from planning_scenes import CINEMA, DINNER, HELLO, MUSIC, plan_after, scenario

from dialogue_kit.corpora.goals import goal_about
from dialogue_kit.records import Background, Fact, Goal

STAR = (
    scenario(
        ["周远 身高 180cm", "周远 血型 B型", "周远 星座 白羊座"], "寒暄", "关于明星的聊天 周远"
    ),
    *HELLO,
    ("周远是个好歌手。", "关于明星的聊天"),
)


@pytest.mark.parametrize(
    ("words", "predicates"),
    [
        ("他有一米七五没", ["身高"]),
        ("他A型还是B型啊", ["血型"]),
        ("他是啥座的呀", ["星座"]),
        ("难怪，个子真高", []),
    ],
)
def test_a_fact_is_asked_for_without_its_predicates_name(words, predicates):
    assert [fact.predicate for fact in plan_after(*STAR, words).facts] == predicates


def test_a_remark_on_a_fact_does_not_ask_for_it_again():
    assert not plan_after(*STAR, "嗯", ("周远是白羊座。", "问答"), "我也是白羊座").facts


def test_a_predicate_that_the_subject_lacks_is_not_answered_by_a_like_word():
    assert plan_after(*MUSIC, "评分多少？").lacks == "no_fact"


@pytest.mark.parametrize("question", ["刘德华生日是哪天？", "流浪地球评分多少？"])
def test_an_unknown_subject_does_not_get_anothers_fact(question):
    plan = plan_after(*CINEMA[:-1], ("沈知秋很棒。", "关于明星的聊天"), "嗯", CINEMA[-1], question)
    assert plan.lacks == "no_fact"


def test_a_question_is_about_the_item_in_its_own_clause():
    (fact,) = plan_after(*CINEMA, "长街灯火不错，雾港来信评分多少？").facts
    assert fact.object == "8.1"


def test_an_empty_value_and_a_wordless_question_get_no_fact():
    assert plan_after(*DINNER, "地址是什么？").lacks == "no_fact"
    assert not plan_after(*DINNER, "😀？").facts


def test_a_forecast_is_todays_and_of_the_place_that_was_named():
    facts = "成都 2018-10-17 雨,气温12℃", "成都 2018-10-18 晴,气温25℃", "北京 2018-10-18 雪,气温2℃"
    background = scenario(facts, "寒暄", situation="聊天日期:2018-10-18")
    plans = (
        plan_after(background, *HELLO, f"{one}天气怎么样？") for one in ("今天", "北京", "上海")
    )
    assert ["".join(fact.object[0] for fact in one.facts) for one in plans] == ["晴", "雪", ""]
    assert plan_after(background, *HELLO, "我要去长城，今天天气怎么样？").facts


@pytest.mark.parametrize(
    ("question", "is_answered"),
    [
        ("Who is the Director?", True),
        ("What is its rating in China?", True),
        ("Who is the director of Moby Dick?", False),
    ],
)
def test_an_english_name_that_the_knowledge_lacks_is_another_subject(question, is_answered):
    background = Background(
        goals=(Goal("Greetings"), goal_about("Movie recommendation", ["Harbor Letters"])),
        knowledge=(
            Fact("Harbor Letters", "director", "Ann Lee"),
            Fact("Harbor Letters", "rating", "8"),
        ),
    )
    plan = plan_after(background, ("I recommend Harbor Letters.", "Movie recommendation"), question)
    assert bool(plan.facts) == is_answered


def test_a_guess_at_a_credit_is_answered_and_an_open_question_gets_another_work():
    assert [fact.object for fact in plan_after(*MUSIC, "周远唱的吗？").facts] == ["周远"]
    assert plan_after(*MUSIC, "周远还唱过啥？").goal.topic == "旧时光"
