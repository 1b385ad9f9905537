"""What the bot plays, books and offers follows what the user has said of each item."""

import pytest
from planning_scenes import CINEMA, DINNER, HELLO, MUSIC, SONGS, plan_after, scenario

from ernie_gen_rec.planning.checks import check
from ernie_gen_rec.planning.moves import Do
from ernie_gen_rec.planning.templates import template_reply


def forbidden(reply, plan):
    return {move.do for move in check(reply, plan).forbidden}


def refused(plan):
    state = plan.state
    return {goal.topic for goal in state.catalogue.offers if state.is_refused(goal)}


def test_of_two_songs_in_a_turn_the_wanted_one_is_played():
    assert (
        template_reply(plan_after(*MUSIC, "不要晚风谣，播放旧时光")) == "好的，为你播放《旧时光》。"
    )


@pytest.mark.parametrize(
    ("words", "played"),
    [
        ("来一首晚风谣", "晚风谣"),
        ("放一首《旧时光》", "旧时光"),
        ("我不想听歌", None),
        ("今天好累啊", None),
        ("晚风谣是谁唱的？", None),
    ],
)
def test_an_opening_order_is_played_only_if_the_user_gives_it(words, played):
    plan = plan_after(scenario(SONGS, "音乐点播 晚风谣", "音乐推荐 旧时光"), words)
    assert (plan.goal.topic if plan.may_play else None) == played


def test_a_later_question_does_not_turn_a_booking_into_a_proposal():
    plan = plan_after(*DINNER, "人均多少？")
    assert Do.BOOK in forbidden("47元，已经为你预订好了，还有别的需要吗？", plan)
    assert not forbidden("47元，需要为你预订吗？", plan)


def test_a_refusal_beside_a_question_is_heard():
    plan = plan_after(*DINNER, "不想去，你先说说人均多少？")
    assert refused(plan) == {"望江楼"}
    assert refused(plan_after(*DINNER, "听着不错，人均多少？")) == set()


@pytest.mark.parametrize(
    "turns",
    [
        ("周远是什么星座？", ("周远是白羊座。", "问答"), "这首歌我不想听"),
        ("放一下", ("好的，为你播放《晚风谣》。", "播放音乐"), "不好听，不想听了"),
        ("不错", ("要为你播放《晚风谣》吗？", "播放音乐"), "不想听这首歌"),
    ],
)
def test_a_song_is_refused_under_any_goal(turns):
    assert refused(plan_after(*MUSIC, *turns)) == {"晚风谣"}


def test_every_item_of_a_refusal_is_refused():
    assert refused(plan_after(*CINEMA, "雾港来信和长街灯火我都不想看")) == {"雾港来信", "长街灯火"}


def test_naming_a_refused_item_does_not_take_the_refusal_back():
    declined = *CINEMA, "不想看这部", ("好的，那就先不了。", "电影推荐")
    assert "雾港来信" in refused(plan_after(*declined, "推荐个比雾港来信好看的"))
    asked = plan_after(*declined, "雾港来信评分多少？")
    assert not forbidden("雾港来信的评分是8.1", asked)
    assert forbidden("雾港来信的评分是8.1，推荐你看看这部电影", asked) == {Do.URGE}


def test_asking_for_one_film_leaves_the_others_refused():
    turns = "我不想看电影", ("好的，那就先不了。", "电影推荐"), "给我介绍一下《长街灯火》吧"
    assert refused(plan_after(*CINEMA, *turns)) == {"雾港来信"}


def test_a_request_in_talk_of_a_dish_is_for_a_place_to_eat_it():
    facts = "烤鱼 成分 草鱼", "望江楼 特色菜 烤鱼"
    background = scenario(facts, "寒暄", "兴趣点推荐 望江楼")
    plan = plan_after(background, *HELLO, ("今天适合吃烤鱼。", "美食推荐"), "哪有卖的")
    assert plan.goal.topic == "望江楼"


def test_the_model_does_not_speak_as_if_a_refused_star_were_liked():
    plan = plan_after(*CINEMA[:-1], ("沈知秋很棒。", "关于明星的聊天"), "别聊她了，没兴趣")
    assert plan.goal.topic == "雾港来信" and plan.is_unlike_corpus


@pytest.mark.parametrize("words", ["嗯 拜", "还下雨啊，那我早点睡了，晚安"])
def test_a_farewell_is_heard_after_other_words(words):
    assert plan_after(*CINEMA, words).goal.type == "再见"


def test_a_refusal_spares_an_item_that_is_not_in_its_list():
    assert "旧时光" not in refused(plan_after(*MUSIC, "我不想听《晚风谣》我想听《旧时光》"))


def test_a_farewell_does_not_cancel_the_request_before_it():
    assert plan_after(*MUSIC, "播放《晚风谣》，我要睡了").may_play


def test_an_offer_that_was_answered_is_not_reopened_by_later_talk():
    asked = "沈知秋的生日是哪天？", ("是1982年6月14日。", "问答")
    taken = plan_after(*CINEMA, "好的，我去看", ("好的。", "电影推荐"), *asked, "不对吧")
    assert refused(taken) == set()


def test_asking_for_a_table_takes_the_restaurant():
    assert not forbidden("好的，这就为你预订。", plan_after(*DINNER, "帮我订三个人的位子"))
