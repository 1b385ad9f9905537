from dataclasses import replace

import pytest
from planning_tools import example, plan_after, synthetic

from dialogue_kit.intents.examples import Act
from dialogue_kit.records import Fact, Goal, Turn
from ernie_gen_rec.planning.checks import check
from ernie_gen_rec.planning.moves import Do
from ernie_gen_rec.planning.plan import Plan
from ernie_gen_rec.planning.policy import Policy
from ernie_gen_rec.planning.templates import template_reply

GREETED = ("林小满，晚上好！", "你好")
OFFERED = (*GREETED, "沈知秋是青禾电影节最佳女主角。", "真厉害", "推荐电影《雾港来信》。")
DINING = example(
    goals=(Goal("寒暄"), Goal("兴趣点推荐", "望江楼", ("望江楼",)), Goal("再见")),
    profile=(),
    knowledge=(
        Fact("望江楼", "地址", "青山路8号"),
        Fact("望江楼", "人均价格", "47"),
        Fact("聚福园", "地址", "白塔街21号"),
    ),
)


def faults(reply, plan):
    return {move.do for move in check(reply, plan).forbidden}


@pytest.mark.parametrize(
    ("utterance", "good", "bad"),
    [
        ("好呀", "地址是青山路8号，人均价格是47", "人均价格是青山路8号"),
        ("好呀", "人均47元", "人均8元，在青山路8号"),
        ("好呀", "它在青山路8号", "它在白塔街21号"),
        ("人均多少？", "47元", "47，青山路8号"),
    ],
)
def test_a_value_is_stated_only_under_its_own_predicate_and_subject(utterance, good, bad):
    plan = plan_after(*GREETED, "推荐你去望江楼。", utterance, background=DINING)
    plan = replace(plan, goal=plan.state.current)
    assert not faults(good, plan) and Do.MISSTATE in faults(bad, plan)


def test_a_work_goes_to_its_own_star_and_kind():
    other = (Fact("陆青山", "主演", "远山"), Fact("陆青山", "星座", "白羊座"))
    background = example(knowledge=(*example().knowledge, *other))
    plan = plan_after("晚上好", "推荐一部电影吧", background=background)
    assert not faults("推荐沈知秋的电影《雾港来信》", plan)
    for reply in ("推荐陆青山的电影《雾港来信》", "推荐歌曲《雾港来信》"):
        assert faults(reply, plan) == {Do.MISSTATE}


def test_the_user_and_the_star_keep_their_genders():
    assert faults("林先生，晚上好", plan_after()) == {Do.ADDRESS}
    assert not faults("林女士，晚上好", plan_after())
    assert not faults("你是先生还是女士？", plan_after())
    plan = plan_after(*GREETED, "嗯", "沈知秋生日是哪天？")
    assert faults("他的生日是1982年6月14日", plan) == {Do.REFER}
    assert check("她的生日是1982年6月14日", plan).passes


def test_a_refused_item_is_not_taken_back_by_a_later_yes():
    refused = (*OFFERED, "今天不想看电影", "好的，那就先不了。")
    assert plan_after(*refused, "好，听你的").state.refused
    assert not plan_after(*refused, "算了，就看这个吧").state.refused


def test_no_to_a_booking_keeps_the_place_and_books_nothing():
    asked = (*GREETED, "推荐你去望江楼。", "就这家了", "要帮你预订吗？", "不用了谢谢")
    plan = plan_after(*asked, background=DINING)
    assert not plan.state.refused and Do.BOOK in faults("已为你预订", plan)


def test_a_refused_dish_is_no_reason_for_a_place():
    background = replace(
        DINING,
        profile=(("不喜欢的美食", "烤鱼"),),
        knowledge=(*DINING.knowledge, Fact("望江楼", "特色菜", "烤鱼")),
    )
    reply = template_reply(plan_after(*GREETED, background=background, patience=1))
    assert "望江楼" in reply and "烤鱼" not in reply


def test_the_bot_says_when_it_has_nothing_more_or_no_answer():
    assert "没有可以推荐" in template_reply(plan_after(*GREETED, "嗯", "给我推荐一首歌吧"))
    plan = plan_after(*OFFERED, "片长多久？")
    assert plan.is_unlike_corpus and "答不上来" in template_reply(plan)
    assert template_reply(plan_after(*OFFERED, "豆瓣几分")) == "雾港来信的评分是8.1。"


def test_a_question_about_a_stars_works_gets_one():
    plan = plan_after(*OFFERED[:3], "她还演过什么？")
    assert plan.goal.topic == "雾港来信" and plan.insists


def test_news_that_was_announced_is_told_when_the_user_agrees():
    news = "沈知秋上周宣布将出演话剧《北岸》，这是她十年来第一次回到舞台，首演定在明年春天。"
    goals = (Goal("寒暄"), Goal("新闻推荐", "沈知秋的新闻", ("沈知秋",)), Goal("再见"))
    background = example(goals=goals, profile=(), knowledge=(Fact("沈知秋", "新闻", news),))
    state = plan_after(*GREETED, background=background).state.copy()
    state.observe_bot("沈知秋还有一件事，要听听吗？", "新闻推荐")
    state.observe_user("好啊")
    assert template_reply(Policy(synthetic()[0], 8).apply_rules(state)).endswith(news)


def test_a_user_unlike_the_corpus_gets_facts_quoted_exactly():
    cut = "推荐《雾港来信》，一封迟到了二十年的信，看得人又暖"
    usual, casual = (plan_after("晚上好", one).state for one in ("你好", "刚遛完狗瘫沙发上刷手机"))
    assert casual.is_unfamiliar and not usual.is_unfamiliar
    usual, casual = (Plan(one, one.catalogue.target, insists=True) for one in (usual, casual))
    assert check(cut, usual).passes and faults(cut, casual) == {Do.GARBLE}
    assert check(cut + "又心酸", casual).passes


def test_a_state_that_goes_on_from_an_earlier_one_is_the_same_as_a_fresh_one():
    turns = [Turn(text, at % 2 == 0) for at, text in enumerate((*OFFERED, "不想看"))]
    stepwise, fresh = (replace(synthetic()[0]) for _ in range(2))
    states = [stepwise.track(example(), turns[:end]) for end in (0, 2, 4, 6)]
    assert states[-1] == fresh.track(example(), turns)
    assert states[1] == fresh.track(example(), turns[:2])


def test_a_question_about_an_offer_is_no_refusal_however_it_is_heard(monkeypatch):
    state = plan_after(*OFFERED[:4]).state.copy()
    state.observe_bot(OFFERED[4], "电影推荐")
    monkeypatch.setattr(state, "_classify", lambda text: Act.REFUSE)
    state.observe_user("网上打几分啊")
    assert not state.refused and [fact.object for fact in state.question.facts] == ["8.1"]
