import inspect
import json
import re
from pathlib import Path

import pytest
from planning_tools import PlainBot, example, synthetic

from dialogue_kit.corpora import read_dialogues
from dialogue_kit.intents.classifier import normalize
from dialogue_kit.intents.examples import read_turns
from dialogue_kit.outputs import Output
from dialogue_kit.records import Goal
from dialogue_kit.text import unsegment
from ernie_gen_rec.responder import Answer
from ernie_gen_rec.scenarios import Scenario, read_scenarios
from ernie_gen_rec.selfplay import selfplay
from ernie_gen_rec.selfplay.referee import Referee
from ernie_gen_rec.selfplay.world import read_words

OFFER = "推荐你看《雾港来信》"
ASKED = Scenario(
    example(goals=(Goal("问答", "沈知秋", ("沈知秋",)), *example().goals[1:])),
    False,
    "沈知秋生日是哪天？",
    "是1982年6月14日",
)


class Scripted:
    def __init__(self, *replies):
        self.replies = replies

    def answers(self, samples):
        for sample in samples:
            turn = sum(turn.is_bot for turn in sample.history)
            yield Answer(self.replies[min(turn, len(self.replies) - 1)], (), (), None)


def play(bot, tmp_path, *scenarios, seed=0):
    out = Output(tmp_path / "t.jsonl", "file of transcripts")
    return selfplay(bot, scenarios or [Scenario(example(), True)], out, seed=seed)


@pytest.mark.parametrize(
    ("replies", "success", "turns"),
    [
        (["你好", OFFER], 1, 2),
        ([OFFER], 0, None),
        (["你好", "你喜欢她吗？她演过《雾港来信》"], 0, None),
        (["你好", "我不推荐《雾港来信》"], 0, None),
        (["你好", "推荐《纸鸢》《长街灯火》《雾港来信》"], 0, None),
        (["嗯", OFFER], 0, None),
        (["你好", "推荐你看《长街灯火》"], 0, None),
        (["你好"] * 11 + [OFFER], 1, 12),
        (["你好"] * 12 + [OFFER], 0, None),
    ],
)
def test_only_a_timely_recommendation_of_the_target_succeeds(tmp_path, replies, success, turns):
    scores = play(Scripted(*replies), tmp_path)
    assert (scores["target_success"], scores["turns"]) == (success, turns)
    assert scores["too_early"] == (replies[0] != "你好")


def test_the_opening_question_must_be_answered_first(tmp_path):
    assert play(Scripted("是1982年6月14日", OFFER), tmp_path, ASKED)["target_success"] == 1
    assert play(Scripted("不知道", OFFER), tmp_path, ASKED)["target_success"] == 0
    assert play(Scripted(f"1982年6月14日，{OFFER}"), tmp_path, ASKED)["target_success"] == 0


def test_repeats_inventions_and_refused_offers_are_counted(tmp_path):
    scenario = Scenario(example(profile=(("拒绝", "电影"),)), True)
    scores = play(
        Scripted("你好", "你好", "看《远山》吧", "推荐《纸鸢》", "再见", "拜拜"), tmp_path, scenario
    )
    assert scores["bot_turns"] == 6
    assert scores["repeated"] == scores["invented"] == scores["unwanted"] == 1 / 6


def test_a_scenario_without_a_target_is_counted_apart(tmp_path):
    aimless = Scenario(example(goals=(Goal("寒暄"), Goal("再见"))), True)
    scores = play(Scripted("你好", OFFER), tmp_path, aimless, Scenario(example(), True))
    assert (scores["target_success"], scores["with_target"], scores["without_target"]) == (1, 1, 1)
    transcripts = map(json.loads, (tmp_path / "t.jsonl").read_text().splitlines())
    assert [one["success"] for one in transcripts] == [None, True]


@pytest.mark.parametrize("seed", range(3))
def test_the_plan_alone_reaches_targets_and_respects_refusals(tmp_path, seed):
    scenarios = [Scenario(one.background, one.turns[0].is_bot) for one in synthetic()[1]]
    scores = play(PlainBot(), tmp_path, *scenarios, seed=seed)
    assert scores["declines"] and scores["digressions"] and scores["answered"] == 1
    assert scores["target_success"] >= 0.95
    assert scores["unwanted"] == scores["invented"] == scores["too_early"] == 0


def test_the_referee_accepts_the_corpus_own_recommendations(corpora):
    path, verdicts = corpora / "durecdial" / "dev.txt", []
    for scenario, dialogue in zip(read_scenarios(path), read_dialogues(path), strict=True):
        referee = Referee(scenario)
        for turn in dialogue.turns:
            (referee.observe_bot if turn.is_bot else referee.observe_user)(unsegment(turn.text))
        verdicts += [referee.succeeded] * bool(referee.target)
    assert sum(verdicts) > 0.9 * len(verdicts)


@pytest.mark.parametrize("again", ["这部电影真的很值得看", "好的，这就为你播放"])
def test_a_refused_item_counts_when_it_comes_back_without_its_name(tmp_path, again):
    scenario = Scenario(example(profile=(("拒绝", "电影"),)), True)
    scores = play(Scripted("你好", "推荐《纸鸢》", again, "再见"), tmp_path, scenario)
    assert scores["unwanted"] * scores["bot_turns"] == 2
    assert bool(scores["unconsented"]) == ("播放" in again)


def test_the_user_and_the_referee_borrow_nothing_from_the_planner():
    def texts(value):
        if isinstance(value, str):
            return {normalize(value).strip("?")}
        return set().union(*map(texts, value.values() if isinstance(value, dict) else value))

    phrases = {text.replace("{it}", "") for text in texts(read_words("phrases"))}
    assert phrases & texts([turn.text for turn in read_turns()]) == set()
    for path in Path(inspect.getfile(Referee)).parent.glob("*.py"):
        assert not re.search(r"(from|import) \S*(planning|intents|questions)", path.read_text())
