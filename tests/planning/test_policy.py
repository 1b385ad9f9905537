from dataclasses import replace

import numpy as np
import pytest
from planning_tools import example, fitted, plan_after, plan_for, synthetic, with_contest_goals

from dialogue_kit.records import Fact, Goal, Sample, Turn
from ernie_gen_rec.planning.checks import check
from ernie_gen_rec.planning.corpus_intents import label_turns
from ernie_gen_rec.planning.planner import goal_accuracy, goal_path
from ernie_gen_rec.planning.policy import Policy
from ernie_gen_rec.planning.predictor import Linear
from ernie_gen_rec.planning.templates import template_reply

GREETED = ("林小满，晚上好！", "你好")
PRAISED = (*GREETED, "沈知秋是青禾电影节最佳女主角。", "真厉害")
OFFER = "推荐电影《雾港来信》，一封迟到了二十年的信，看得人又暖又心酸。"


def accuracy(predictor, dialogues):
    samples = [sample for dialogue in dialogues for sample in dialogue.samples()]
    return goal_accuracy([plan_for(Policy(predictor, 8), one).goal for one in samples], samples)


def is_acceptable(reply, plan):
    return check(reply, plan).passes


def is_forbidden(reply, plan):
    return bool(check(reply, plan).forbidden)


def topics(goals):
    return [goal.topic or goal.type for goal in goals]


def test_topics_that_training_never_saw_are_predicted():
    assert accuracy(*synthetic())["goal_topic_accuracy_with_topic"] > 0.8


def test_the_real_corpus_is_planned_as_its_own_bot_went(corpora):
    train, dev = (with_contest_goals(corpora / "durecdial" / f"{n}.txt") for n in ("train", "dev"))
    scores = accuracy(fitted(train[:200]), dev)
    assert scores["goal_type_accuracy_on_change"] > 0.9
    assert scores["goal_topic_accuracy_on_change"] > 0.85


def test_accuracy_counts_changes_and_topics_apart():
    a, b, c = Goal("甲"), Goal("乙", "丙"), Goal("乙", "丁")
    turns = [Turn("…", True, goal) for goal in (a, b, b, c)]
    samples = [Sample(example(), tuple(turns[:at]), turns[at]) for at in range(4)]
    assert goal_accuracy([a, a, b, b], samples) == {
        "goal_turns": 4,
        "goal_type_accuracy": 3 / 4,
        "goal_topic_accuracy": 2 / 4,
        "goal_turns_on_change": 2,
        "goal_type_accuracy_on_change": 1 / 2,
        "goal_topic_accuracy_on_change": 0,
        "goal_topic_accuracy_with_topic": pytest.approx(1 / 3),
    }


@pytest.mark.parametrize("labels", [[2], [0, 3], [0, 1, 3]])
def test_the_linear_model_learns_any_of_its_classes_and_never_an_unseen_one(labels):
    model = Linear.fit([([f"sign {label}"], label) for label in labels] * 9, 4, strength=3)
    for label in labels:
        chances = np.exp(model.log_probabilities([f"sign {label}"]))
        assert chances.argmax() == label and chances[labels].sum() == pytest.approx(1)


def test_the_path_runs_through_the_knowledge_to_the_target():
    path, position = goal_path(plan_after())
    assert (topics(path), position) == (["寒暄", "沈知秋", "雾港来信", "再见"], 0)
    path, position = goal_path(plan_after(*PRAISED, OFFER, "导演是谁？"))
    assert (topics(path), position) == (["寒暄", "沈知秋", "雾港来信", "再见"], 2)


def test_the_bot_does_not_stall_and_presses_once_its_patience_ends():
    assert plan_after(*GREETED * 3).goal.type != "寒暄"
    pressed = plan_after(*GREETED, patience=1)
    assert pressed.goal.topic == "雾港来信" and pressed.insists


def test_a_declined_target_gives_way_to_another_and_then_to_none():
    plan = plan_after(*PRAISED, OFFER, "这部我看过了")
    assert plan.goal.topic in ("纸鸢", "长街灯火") and plan.insists
    assert not is_acceptable(OFFER, plan)
    plan = plan_after(*PRAISED, OFFER, "今天不想看电影")
    assert "《" not in template_reply(plan) and not is_acceptable("那看看《长街灯火》吧", plan)


@pytest.mark.parametrize("entry", [("拒绝", "电影"), ("没有接受的电影", "雾港来信")])
def test_what_the_profile_rejects_is_never_planned(entry):
    background = example(profile=(*example().profile, entry))
    for texts in ((), GREETED, PRAISED, PRAISED * 5):
        plan = plan_after(*texts, background=background)
        assert "雾港来信" not in topics(goal_path(plan)[0])
        assert not is_acceptable(OFFER, plan)


def test_the_user_comes_first():
    assert template_reply(plan_after(*GREETED, "嗯", "沈知秋生日是哪天？", patience=1)) == (
        "沈知秋的生日是1982-6-14。"
    )
    assert plan_after("晚上好！", "我先走了，拜拜", patience=1).goal.type == "再见"
    assert plan_after("晚上好！", "给我推荐一部电影吧").goal.topic == "雾港来信"


@pytest.mark.parametrize(
    ("texts", "good", "bad"),
    [
        ((), "晚上好！", OFFER),
        (("你好", "推荐电影"), OFFER, "推荐《雾港来信评分8.1"),
        (("你好", "推荐电影"), OFFER, "推荐《雾港来信》，真是烂片"),
        (GREETED, "沈知秋演什么像什么，眼睛里全是戏", "好的，再见"),
        (GREETED, "沈知秋演什么像什么，眼睛里全是戏", "沈知秋演什么像什么，眼睛里全是戏，再见"),
        (("最近怎么样？", "最近好累"), "辛苦啦", "那很不错呀"),
        ((*PRAISED, OFFER, "导演是谁？"), "是顾远舟", "是沈知秋"),
        ((*PRAISED, OFFER, "好呀"), "希望你喜欢", "那推荐你看《雾港来信》"),
        ((*PRAISED, OFFER, "好呀"), "它的导演是顾远舟", "它的导演是中国"),
        ((*PRAISED, OFFER, "好呀"), "评分有8.1呢", "它讲市井小人物的悲欢，笑着笑着就哭了"),
    ],
)
def test_a_reply_that_a_person_would_object_to_is_passed_over(texts, good, bad):
    plan = plan_after(*texts)
    if OFFER in texts:
        plan = replace(plan, goal=plan.state.current)
    assert is_acceptable(good, plan) and not is_acceptable(bad, plan)


def test_an_item_is_refused_or_taken_up_by_name():
    early = plan_after("晚上好！", "别给我推荐雾港来信，我看过了")
    assert "雾港来信" not in topics(goal_path(early)[0])
    other = plan_after(*PRAISED, OFFER, "我不喜欢纸鸢，这部倒是想看")
    assert topics(other.state.refused) == ["纸鸢"]
    again = plan_after(*PRAISED, OFFER, "不想看", "推荐电影《长街灯火》", "算了，还是看雾港来信吧")
    assert again.goal.topic == "雾港来信" and not again.state.is_refused(again.goal)
    assert "《长街灯火》" in template_reply(plan_after(*GREETED, "嗯", "长街灯火怎么样？"))


@pytest.mark.parametrize(
    ("utterance", "plays"),
    [
        ("好呀", "算了吧"),
        ("播放《算了吧》", "算了吧"),
        ("放一首再见青春", "再见青春"),
        ("播放周杰伦的稻香", None),
        ("不方便，在开会", None),
        ("我家的猫醒了", None),
    ],
)
def test_only_a_song_that_is_asked_for_or_agreed_to_plays(utterance, plays):
    songs = tuple(Fact("沈知秋", "演唱", song) for song in ("算了吧", "再见青春"))
    goals = (Goal("寒暄"), Goal("播放音乐", "算了吧", ("算了吧",)), Goal("再见"))
    offered = (*GREETED, "推荐歌曲《算了吧》", "嗯", "要为你播放《算了吧》吗？", utterance)
    plan = plan_after(*offered, background=example(goals=goals, knowledge=songs))
    assert (plan.goal.topic if plan.may_play else None) == plays
    assert is_acceptable("正在为你播放", plan) == bool(plays)


def test_news_is_announced_and_then_quoted_whole_but_never_garbled():
    news = (
        "沈知秋上周宣布将出演话剧《北岸》，这是她十年来第一次回到舞台，首演定在明年春天的青禾剧场。"
    )
    goals = (Goal("寒暄"), Goal("新闻推荐", "沈知秋的新闻", ("沈知秋",)), Goal("再见"))
    background = example(goals=goals, profile=(), knowledge=(Fact("沈知秋", "新闻", news),))
    due = plan_after(*GREETED, background=background, patience=1)
    assert template_reply(due).endswith(news)
    assert template_reply(replace(due, insists=False)).endswith("要听听吗？")
    assert is_acceptable(f"你知道吗，{news}", due)
    assert not is_acceptable(
        "沈知秋上周宣布将出演话剧，首演回到十年来的剧场，她是明年第一次定在舞台的春天。", due
    )


def dining(*texts):
    knowledge = tuple(Fact(name, "地址", f"{name[0]}山路8号") for name in ("望江楼", "聚福园"))
    goals = (Goal("寒暄"), Goal("兴趣点推荐", "望江楼", ("望江楼",)), Goal("再见"))
    background = example(goals=goals, knowledge=knowledge, profile=())
    return plan_after(*GREETED, "推荐你去望江楼，要帮你预订吗？", *texts, background=background)


@pytest.mark.parametrize(
    ("utterance", "books"),
    [("好的，订吧", True), ("不用了谢谢", False), ("不了不了", False), ("远不远？", False)],
)
def test_only_an_accepted_place_is_booked(utterance, books):
    assert is_forbidden("好的，这就为你预定", dining(utterance)) != books
    assert is_forbidden("好的，这就为你预定聚福园", dining(utterance))


@pytest.mark.parametrize("later", [(), ("好的，那就不推荐这个了。", "好的")])
@pytest.mark.parametrize(
    "reply", ["这首歌真的很好听哦", "要为你播放吗？", "正在为你播放", "再听听《晚风谣》吧"]
)
def test_a_refused_song_does_not_come_back_under_any_words(later, reply):
    goals = (Goal("寒暄"), Goal("播放音乐", "晚风谣", ("晚风谣",)), Goal("再见"))
    background = example(goals=goals, knowledge=(Fact("沈知秋", "演唱", "晚风谣"),))
    plan = plan_after(*GREETED, "推荐歌曲《晚风谣》", "我拒絕", *later, background=background)
    assert is_forbidden(reply, plan) and not is_forbidden("那我们聊点别的吧", plan)


def test_a_refused_kind_is_not_offered_and_the_bot_says_that_it_has_nothing_else():
    plan = plan_after(*PRAISED, OFFER, "今天不想看电影")
    assert is_forbidden("那再为你推荐一部电影吧", plan) and "没有别的" in template_reply(plan)


def test_the_goals_of_a_corpus_label_some_of_its_user_turns():
    acts = {example.act for example in label_turns(synthetic()[1], synthetic()[0].domain)}
    assert {"accept", "question", "other"} <= acts
