import json

import numpy as np
import pytest
from chat_tools import fresh_model

from dialogue_kit.corpora import read_dialogues
from dialogue_kit.records import Background, Dialogue, Fact, Goal, Probe, Turn
from pk_chat.chat.side_models import load_side_model
from pk_chat.chat.templates import CHINESE, ENGLISH, generate_examples
from pk_chat.chat.topic_switch import (
    SwitchClassifier,
    switch_features,
    switch_run,
    train_switch_classifier,
)
from pk_chat.corpora import Corpora
from pk_chat.dataset import Corpus, Entities, ExampleDataset, entity_changes, make_example
from pk_chat.graph.importing import import_file
from pk_chat.knowledge import as_knowledge
from pk_chat.matching import Field
from pk_chat.rows import Example, SwitchLabel, Target
from pk_chat.settings import load_recipe

FEE, NEAR = Fact("云塔", "门票", "5元"), Fact("云塔", "周边", "石桥")
HOURS = Fact("石桥", "开放时间", "全天")
TOUR = (
    Turn("云塔多少钱？", False),
    Turn("5元。", True, facts=(FEE,)),
    Turn("附近呢？", False),
    Turn("有石桥。", True, facts=(NEAR,)),
    Turn("那里几点开？", False),
    Turn("全天。", True, facts=(HOURS,)),
    Turn("谢谢", False),
    Turn("不客气", True),
)
TRACKED = Dialogue(Background(knowledge=(FEE, NEAR, HOURS)), TOUR)


def example(dialogue, training=True):
    return make_example(dialogue, lambda _: (), training=training)


def test_goals_situation_and_profile_become_knowledge_but_hidden_goals_do_not():
    goals = tuple(Goal(f"类{n}", f"题{n}") for n in range(5))
    profile = (("喜欢", "茶"), ("喜欢", "雨"), ("", "我 养 猫"))
    second_fee = Fact("云塔", "门票", "学生 2 元")
    assert as_knowledge(Background(goals, "在 家", profile, (FEE, second_fee, NEAR))) == (
        Fact("#1", "类0", "题0"),
        Fact("#2", "类3", "题3"),
        Fact("#3", "类4", "题4"),
        Fact("", "", "在家"),
        Fact("", "", "我养猫"),
        Fact("", "喜欢", "茶、雨"),
        FEE,
        NEAR,
        Fact("云塔", "门票", "学生2元"),
    )


@pytest.mark.parametrize("recipe", ["paper", "cpu"])
def test_a_long_title_does_not_crowd_out_the_value(recipe):
    layout = fresh_model(recipe).layout
    knowledge = (Fact("甲" * 900, "乙" * 900, "丙丁戊己庚辛"),)
    (row, *_) = layout.prompt_rows([Turn("甲", False)], knowledge)
    value = row.vocabulary.decode(row.ids[row.inputs["fields"] == Field.OBJECT])
    assert "".join(value) == "丙丁戊己庚辛"


def test_a_reply_that_is_cut_does_not_teach_the_end_token():
    layout = fresh_model("paper").layout
    rows = [
        layout.training_row(Example((Turn("甲" * n, True),), (Target(0, ()),))) for n in (11, 13)
    ]
    assert [row.vocabulary.decode(row.targets.labels) for row in rows] == [
        ["甲"] * 11 + ["[SEP]"],
        ["甲"] * 12,
    ]


def test_follow_ups_and_thanks_stay_and_a_reply_about_another_entity_switches():
    assert list(entity_changes(TOUR)) == [(2, "云塔", False), (4, "云塔", True), (6, "石桥", False)]
    _, targets, labels = example(TRACKED)
    assert [set(target.knowledge) for target in targets] == [{FEE, NEAR}] * 2 + [{HOURS}] * 2
    assert (set(labels[1].knowledge), labels[1].switches) == ({FEE, NEAR}, True)


def test_labels_do_not_choose_the_knowledge_outside_training():
    assert {target.knowledge for target in example(TRACKED, training=False).targets} == {
        (FEE, NEAR, HOURS)
    }


def test_the_real_changes_of_entity_in_kdconv_are_a_fifth_of_its_utterances(corpora):
    dialogues = read_dialogues(corpora / "kdconv" / "travel_dev.json")
    labels = [change.switches for one in dialogues for change in entity_changes(one.turns)]
    assert (sum(labels), len(labels)) == (84, 440)


def test_a_request_trains_its_reply_and_its_probes():
    probes = (Probe("然后呢", False), Probe("换个话题", True))
    request = Dialogue(Background(), TOUR[6:7] * 3, True, Turn("好", True), probes)
    _, targets, labels = example(request)
    assert [target.at for target in targets] == [3]
    assert labels == (SwitchLabel(2, (), "然后呢", False), SwitchLabel(2, (), "换个话题", True))


def test_negatives_are_about_another_entity_and_some_ask_the_same_question():
    entities = Entities()
    entities.hear("石桥几点开？", (HOURS,))
    entities.hear("云塔在哪？", (FEE,))
    entities.hear("你好", (HOURS,))
    generator = np.random.default_rng(0)
    drawn = {
        entities.negative(SwitchLabel(0, (FEE,), "云塔多少钱？"), generator) for _ in range(100)
    }
    assert drawn == {
        None,
        *(SwitchLabel(0, (FEE,), text, True) for text in ("石桥多少钱？", "石桥几点开？")),
    }


@pytest.mark.parametrize("recipe", ["paper", "cpu"])
def test_every_reply_and_label_of_a_long_dialogue_is_in_exactly_one_row(recipe):
    whole = example(Dialogue(TRACKED.background, TOUR * 7))
    examples = ExampleDataset(
        [Corpus([whole], Entities())], fresh_model(recipe).layout, training=True
    )
    parts = [examples.example(index)[0] for index in range(len(examples.lengths))]
    assert len(parts) > 1
    assert tuple(target for part in parts for target in part.targets) == whole.targets
    assert tuple(label for part in parts for label in part.labels) == whole.labels


def test_balance_repeats_a_small_corpus_in_training_only():
    layout = fresh_model("cpu", "mixing.balance=0.5").layout
    materials = [Corpus([example(TRACKED)] * count, Entities()) for count in (1, 9)]
    sizes = [
        len(ExampleDataset(materials, layout, training=flag).lengths) for flag in (True, False)
    ]
    assert sizes == [3 + 9, 1 + 9]


def test_generated_answers_come_from_the_facts_given_and_switches_are_labelled():
    entities = [
        (FEE, NEAR),
        (HOURS, Fact("石桥", "地址", "河边")),
        (Fact("Old Mill", "fee", "4 pounds"), Fact("Old Mill", "locatedIn", "Saltmere")),
    ]
    examples = list(generate_examples(entities, 300, 0))
    assert examples == list(generate_examples(entities, 300, 0))
    set_phrases = {
        text
        for language in (CHINESE, ENGLISH)
        for text in (language.no_fact, *(answer for _, answer in language.small_talk))
    }
    for turns, targets, labels in examples:
        for target, label in zip(targets, labels, strict=True):
            answer, name = turns[target.at].text, target.knowledge[0].subject
            assert answer in set_phrases or any(fact.object in answer for fact in target.knowledge)
            assert label.switches == (label.knowledge[0].subject != name)
            assert not label.switches or name.lower() in label.text.lower()
    assert len({turn.text for one in examples for turn in one.turns if not turn.is_bot}) > 500


def test_the_judge_tells_a_neighbour_that_is_taken_up_from_one_that_is_only_in_an_address():
    knowledge = (Fact("云塔", "地址", "河东区石桥路5号"), NEAR)
    history = [Turn("附近呢？", False), Turn("有石桥。", True)]

    def is_named_again(utterance):
        return bool(switch_features(history, knowledge, utterance)[-6])

    assert is_named_again("石桥我去过。")
    assert not is_named_again("云塔在河东区石桥路5号。")


def test_the_judge_is_trained_on_the_graphs_facts_beside_those_that_a_dialogue_uses(tmp_path):
    table, graph, corpus = tmp_path / "g.csv", str(tmp_path / "g.db"), tmp_path / "tour.json"
    table.write_text("subject,predicate,object\n云塔,周边,淼湖\n", encoding="utf-8")
    import_file(table, graph)
    used = [{"name": "云塔", "attrname": "门票", "attrvalue": "5元"}]
    messages = [{"message": "多少钱？"}, {"message": "5元。", "attrs": used}] * 2
    corpus.write_text(json.dumps([{"name": "云塔", "messages": messages}]))
    real = Corpora([corpus], [corpus], graph).switch_corpora(load_recipe("cpu"))[0]
    ((_, (target, _), (label,)),) = real.examples
    assert label.knowledge == (FEE, Fact("云塔", "周边", "淼湖")) and target.knowledge == (FEE,)


def test_the_cue_judge_learns_that_taking_up_a_neighbour_switches_whatever_its_name(tmp_path):
    material = Corpus([example(TRACKED)] * 20, Entities())
    train_switch_classifier([material], tmp_path, steps=60, seed=0)
    judge = load_side_model(SwitchClassifier, switch_run(tmp_path))
    knowledge = (Fact("鑫阁", "门票", "9元"), Fact("鑫阁", "周边", "淼湖"))
    history = [Turn("鑫阁多少钱？", False), Turn("9元。", True), Turn("附近呢？", False)]
    taken_up = switch_features([*history, Turn("有淼湖。", True)], knowledge, "那里几点开？")
    follow_up = switch_features(history[:2], knowledge, "附近呢？")
    assert (judge.logits(np.stack([taken_up, follow_up])).numpy() > 0).tolist() == [True, False]
