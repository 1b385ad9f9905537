"""The chat loop on each store, with a stand-in for the model that says and judges as it is told."""

from types import SimpleNamespace

import pytest

from dialogue_kit.nn.sentence_encoder import find_encoder
from dialogue_kit.questions.scorer import Scorer
from pk_chat.chat.checked import CheckedConversation
from pk_chat.conversation import Conversation
from pk_chat.settings import load_recipe

TRIPLES = """subject,predicate,object,subject_id
云岭古塔,门票,40元,
云岭古塔,地址,杭州市东河路9号石桥公园北侧,
云岭古塔,周边景点,石桥公园,
云岭古塔,简介,云岭古塔是一座七层砖塔，立在东河边的小山上，远近都能望见。塔内藏有铜钟一口，每到黄昏敲响。山下有茶园和竹林，春天游人最多，秋天则可以看到满山红叶和归来的候鸟，冬天很安静。,
石桥公园,门票,免费,
石桥公园,电话,0571-1234 5678,
Old Mill,ticket price,4.50 pounds,
Old Mill,architect,Edith Marlowe,
Kestrel Tower,ticket price,9 pounds,
钟楼,门票,含在云岭古塔的门票内,
Her,director,Spike Jonze,
Time,director,Kim Ki-duk,
电话,发明者,贝尔,
水,沸点,100度,
Mercury,orbit,88 days,planet
Mercury,moons,none,planet
Mercury,atomic number,80,element
"""


@pytest.fixture(scope="module", params=["overlap", "encoder"])
def scorer(request):
    if request.param == "overlap":
        return Scorer()
    if not (encoder := find_encoder()):
        pytest.skip("the sentence encoder could not be downloaded")
    return Scorer(encoder.encode)


@pytest.fixture
def model():
    return SimpleNamespace(
        recipe=load_recipe("cpu"),
        says=[],
        switch=0.0,
    )


@pytest.fixture
def ask(graph, model, scorer):
    return conversation(graph, model, scorer)


@pytest.fixture
def ask_file(sqlite_graph, model, scorer):
    """For what does not depend on the store."""
    return conversation(sqlite_graph, model, scorer)


def conversation(graph, model, scorer):
    graph.add(TRIPLES)
    model.candidates = lambda *_, **__: model.says
    model.switch_probability = lambda *_: model.switch
    return CheckedConversation(model, graph.open(), scorer).answer


def test_a_conversation_follows_its_entity_and_says_what_the_graph_lacks(ask):
    script = [
        ("你好", None, False, "名字"),
        ("云岭古塔在哪里？", "云岭古塔", True, "杭州市东河路9号"),
        ("那门票呢", "云岭古塔", False, "40元"),
        ("电话是多少？", "云岭古塔", False, "没有这项信息"),
        ("那石桥公园呢？", "石桥公园", True, "0571-1234 5678"),
        ("埃菲尔铁塔的门票是多少？", None, True, "没有“埃菲尔铁塔”"),
        ("那电话呢？", None, False, "名字"),
        ("how much is ＯＬＤ mill?", "Old Mill", True, "4.50 pounds"),
        ("Who designed it?", "Old Mill", False, "Edith Marlowe"),
        (
            "What is the ticket price of Kestral Tower?",
            "Kestrel Tower",
            True,
            "of Kestrel Tower is 9",
        ),
        ("What is the atomic number of Mercury?", "Mercury", True, "80"),
        ("How many moons does Mercury have?", "Mercury", True, "none"),
        ("How much does Big Ben cost?", None, True, 'nothing on "Big Ben"'),
    ]
    for utterance, entity, switched, said in script:
        answer = ask(utterance)
        assert (answer.entity, answer.switched) == (entity, switched), utterance
        assert said in answer.reply, utterance
        assert all(fact.object in answer.reply for fact in answer.triples)


@pytest.mark.parametrize("switch", [0.0, 1.0])
@pytest.mark.parametrize("utterance", ["那门票呢", "学生要多少钱？", "谢谢", "周末几点关门？"])
def test_a_follow_up_stays_whatever_the_judge_says(ask_file, model, switch, utterance):
    ask_file("云岭古塔在哪里？")
    ask_file("门票呢")
    ask_file("门票呢")
    model.switch = switch
    assert ask_file(utterance).entity == "云岭古塔"


@pytest.mark.parametrize(("switch", "entity"), [(0.0, "云岭古塔"), (1.0, "石桥公园")])
def test_the_judge_decides_whether_the_user_takes_up_what_the_bot_named(
    ask_file, model, switch, entity
):
    assert "石桥公园" in ask_file("云岭古塔附近有什么？").reply
    model.switch = switch
    assert ask_file("那里门票多少？").entity == entity


def test_a_namesake_in_another_city_is_not_the_graphs(ask_file):
    assert ask_file("杭州石桥公园的门票").entity is None
    assert ask_file("杭州云岭古塔的门票").entity == "云岭古塔"


@pytest.mark.parametrize("switch", [0.0, 1.0])
@pytest.mark.parametrize(
    ("first", "second", "entity", "said"),
    [
        ("Old Mill", "Is it open on Sunday?", "Old Mill", "not have that fact"),
        ("Old Mill", "What is the price in Euros?", "Old Mill", "4.50"),
        ("Old Mill", "What time did it open?", "Old Mill", "not have that fact"),
        ("Old Mill", "How much is Kestrel Tower? Thanks!", "Kestrel Tower", "9 pounds"),
        ("Old Mill", "Who directed Her?", "Her", "Spike Jonze"),
        ("Old Mill", "I am going to Stonehenge. How much is it?", None, "Stonehenge"),
        ("Old Mill", "How much is Kestrel Library?", None, "Kestrel Library"),
        ("Old Mill", "How much is Kestrel Tower Hotel?", None, "Kestrel Tower Hotel"),
        ("云岭古塔", "我想去埃菲尔铁塔，它在哪里？", None, "埃菲尔铁塔"),
        ("云岭古塔", "云岭古塔医院在哪？", None, "云岭古塔医院"),
        ("云岭古塔", "云岭古塔的厕所在哪？", "云岭古塔", "没有这项信息"),
        ("云岭古塔", "石桥公园门票多少钱？谢谢", "石桥公园", "免费"),
        ("云岭古塔", "那水的沸点呢？", "水", "100度"),
        ("钟楼", "云岭古塔的门票多少钱？", "云岭古塔", "40元"),
        ("石桥公园", "电话呢？", "石桥公园", "0571"),
    ],
)
def test_wording_that_could_mislead(ask_file, model, switch, first, second, entity, said):
    ask_file(first)
    model.switch = switch
    answer = ask_file(second)
    assert answer.entity == entity and said in answer.reply


def test_a_long_value_is_quoted_by_the_sentence(ask_file):
    assert (
        ask_file("你知道云岭古塔吗？").reply
        == "云岭古塔是一座七层砖塔，立在东河边的小山上，远近都能望见。"
    )
    assert ask_file("塔内藏有铜钟吗？").reply == "塔内藏有铜钟一口，每到黄昏敲响。"
    assert ask_file("老板是谁？").triples == ()


@pytest.mark.parametrize(
    ("says", "generated"),
    [
        ("门票是40元呀。", True),
        ("门票是140元。", False),
        ("门票是-40元。", False),
        ("门票是40元40元。", False),
        ("门票是40元，儿童免费。", False),
        ("石桥公园的门票是40元。", False),
        ("图谱里没有这项信息。", False),
    ],
)
def test_the_models_reply_is_used_only_if_it_says_the_fact_and_no_more(
    ask_file, model, says, generated
):
    ask_file("云岭古塔")
    model.says = [says]
    answer = ask_file("门票呢？")
    assert (answer.reply, answer.generated) == (
        says if generated else "它的门票是40元。",
        generated,
    )


def test_a_remark_gets_no_invented_answer(ask_file, model):
    ask_file("云岭古塔")
    model.says = ["它是清代规模最大的一座王府。", "你好！", "云岭古塔是一座七层砖塔。"]
    assert ask_file("谢谢").reply == "不客气。"
    assert ask_file("我先撤了").reply == "再见！"
    assert ask_file("真不错").reply == "云岭古塔是一座七层砖塔。"
    assert ask_file("真不错").reply == "还想了解什么？"


def test_the_papers_chat_obeys_its_judge_and_says_whatever_the_model_writes(sqlite_graph, model):
    sqlite_graph.add(TRIPLES)
    given = []
    model.reply = lambda background, _: given.append(background.knowledge) or "门票是999元。"
    model.switch_probability = lambda *_: model.switch
    ask = Conversation(model, sqlite_graph.open()).answer
    for switch, utterance, entity in [
        (0.0, "云岭古塔的门票是多少？", "云岭古塔"),
        (0.0, "石桥公园的门票是多少？", "云岭古塔"),
        (1.0, "石桥公园的门票是多少？", "石桥公园"),
        (1.0, "谢谢", None),
    ]:
        model.switch = switch
        answer = ask(utterance)
        assert (answer.entity, answer.reply, answer.generated) == (entity, "门票是999元。", True)
    assert {fact.predicate for fact in given[0]} == {"门票", "地址", "周边景点", "简介"}
    assert given[-1] == ()
