import io
import json
import runpy
import sys
from pathlib import Path

import pytest
from planning_tools import fitted, plan_for

from dialogue_kit.corpora import read_dialogues
from dialogue_kit.outputs import Output
from dialogue_kit.records import Background, Dialogue, Fact, Goal, Sample, Turn
from ernie_gen_rec.cli import main
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.checks import check
from ernie_gen_rec.planning.domain import Domain
from ernie_gen_rec.planning.policy import Policy
from ernie_gen_rec.planning.predictor import Predictor
from ernie_gen_rec.planning.templates import template_reply
from ernie_gen_rec.responder import Answer
from ernie_gen_rec.scenarios import Scenario, read_scenario
from ernie_gen_rec.selfplay import selfplay

BOOKS = Path(__file__).parents[2] / "examples" / "books"


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    folder = tmp_path_factory.mktemp("books")
    runpy.run_path(str(BOOKS / "generate.py"))["main"](folder)
    return folder


def about(goal_type, topic):
    return Goal(goal_type, topic, (topic,))


def shelf(*titles):
    facts = [(title, "作者", "顾" + title[:2]) for title in titles]
    facts += [(title, "简介", f"一个发生在{title[-2:]}的故事") for title in titles]
    return tuple(Fact(*fact) for fact in facts)


def chinese_books(goal_type):
    dialogues = []
    for title in ("青山旧事", "白塔来客", "长河落日"):
        hello, offer, bye = goals = Goal("开场"), about(goal_type, title), Goal("告别")
        texts = ("你好呀", "你好", f"推荐你读《{title}》", "好的", "希望你喜欢", "再见", "再见")
        labels = (hello, hello, offer, offer, offer, bye, bye)
        turns = (Turn(text, at % 2 == 0, labels[at]) for at, text in enumerate(texts))
        dialogues.append(Dialogue(Background(goals, knowledge=shelf(title)), tuple(turns)))
    return dialogues


class TemplateBot:
    def __init__(self, dialogues):
        self.policy = Policy(fitted(dialogues), 8)

    def answers(self, samples):
        for sample in samples:
            yield Answer(template_reply(plan_for(self.policy, sample)), (), ())


def test_the_guide_gives_a_bot_that_offers_an_unseen_book_and_takes_a_refusal(
    books, capsys, monkeypatch
):
    run, files = books / "run", ["--train", books / "train.jsonl", "--dev", books / "dev.jsonl"]
    short = ["model.width=16", "training.steps=4", "training.evaluations=1", "input.reply_tokens=8"]
    main(list(map(str, ["train", "--recipe", "demo", *files, "--out", run, *short])))
    said = "Hi!\nNo thanks, not for me.\nWho wrote it?\nNot that one either.\nBye!\n"
    monkeypatch.setattr(sys, "stdin", io.StringIO(said))
    capsys.readouterr()
    main(["chat", str(run), str(BOOKS / "scenario.yaml"), "--json"])
    records = list(map(json.loads, capsys.readouterr().out.splitlines()))
    offer, other, answer, last, goodbye = (one["reply"] for one in records)
    assert "Salt and Starlight" not in (books / "train.jsonl").read_text()
    assert "Salt and Starlight" in offer and records[1]["intent"] == "refuse"
    assert "The Clockmaker's Debt" in other and "Salt" not in other
    assert "Piers Lindqvist" in answer and "nothing else" in last and "goodbye" in goodbye
    assert all(one["reply"].isascii() and one["opening"].isascii() for one in records)


@pytest.mark.parametrize("goal_type", ["图书推荐", "推荐图书", "荐书", "recommend_book"])
def test_a_goal_type_is_read_from_its_name_or_its_place(goal_type):
    bot, goals = TemplateBot(chinese_books(goal_type)), (Goal("开场"), about(goal_type, "雾港灯塔"))
    author = Fact("顾雾港", "简介", "住在海边的小说家")
    background = Background(goals, knowledge=(*shelf("雾港灯塔", "北岸纪事"), author))
    history = [Turn("你好呀", True)]
    for utterance in ("你好", "是吗", "不喜欢，换一本", "谁写的？", "算了，不想看", "再见"):
        history.append(Turn(utterance, False))
        history.append(Turn(next(bot.answers([Sample(background, tuple(history))])).reply, True))
    bridge, offer, other, answer, last, _ = (turn.text for turn in history[2::2])
    assert "住在海边的小说家" in bridge and "推荐" not in bridge
    assert "《雾港灯塔》" in offer and "《北岸纪事》" in other
    assert answer == "北岸纪事的作者是顾北岸。" and "没有别的" in last


def test_a_corpus_teaches_a_kind_that_a_scenario_does_not_aim_at(tmp_path):
    fitted(chinese_books("荐书")).save(tmp_path / "predictor")
    film = Fact("雾港来信", "导演", "顾远舟")
    background = Background((about("电影推荐", "雾港来信"),), knowledge=(film, *shelf("北岸纪事")))
    kinds = Catalogue(background, Predictor.load(tmp_path / "predictor").domain).kinds
    assert kinds == {"雾港来信": "电影", "北岸纪事": "荐书"}


def test_a_goal_that_follows_a_recommendation_up_still_shows_the_target():
    plan = (Goal("开场"), about("荐书", "青山旧事"), about("购买", "青山旧事"), Goal("告别"))
    domain = Domain().learn([Dialogue(Background(plan), ())])
    assert domain.target(Background(plan).contest_goals) == plan[1]


def test_selfplay_judges_a_new_kind(tmp_path):
    goals = (Goal("寒暄"), about("图书推荐", "雾港灯塔"), Goal("再见"))
    scenario = Scenario(Background(goals, knowledge=shelf("雾港灯塔", "北岸纪事")), True)
    out = Output(tmp_path / "t.jsonl", "file of transcripts")
    scores = selfplay(TemplateBot(chinese_books("图书推荐")), [scenario] * 4, out, seed=0)
    assert (scores["with_target"], scores["target_success"], scores["unwanted"]) == (4, 1, 0)


@pytest.mark.parametrize(
    ("reply", "passes"),
    [
        ("Try Salt and Starlight: two sisters sail a leaking boat across the Atlantic.", True),
        ("Try Salt and Starlight: two sisters sail a leaking boat across a lake.", False),
        ("Try Salt and Starlight, in which a young pilot loses a map.", False),
        ("Try Salt and Starlight by Owen Ivers. The genre is adventure.", False),
        ("Try Salt and Starlight. The price is 4.6.", False),
    ],
)
def test_an_english_reply_is_held_to_the_knowledge(books, reply, passes):
    policy = TemplateBot(list(read_dialogues(books / "dev.jsonl"))).policy
    history = (Turn("Hello!", True), Turn("Could you recommend a book?", False))
    plan = plan_for(policy, Sample(read_scenario(BOOKS / "scenario.yaml").background, history))
    assert check(reply, plan).passes == passes


def test_english_durecdial_is_planned_in_english(corpora):
    dialogues = list(read_dialogues(corpora / "formats" / "durecdial2_en.txt"))
    policy, offers = Policy(fitted(dialogues[:40]), 1), 0
    for dialogue in dialogues[40:]:
        history = (Turn("Hello!", True), Turn("Hi.", False))
        plan = plan_for(policy, Sample(dialogue.background, history))
        if target := plan.state.catalogue.target:
            offers += f"I recommend {target.topic}" in template_reply(plan)
    assert offers >= 5
