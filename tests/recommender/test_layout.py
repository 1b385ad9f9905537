from dataclasses import replace

import numpy as np
import pytest
from ernie_tools import GOALS, random_dialogue, rows_of, tiny_model

from dialogue_kit.records import Background, Dialogue, Fact, Goal, Turn
from ernie_gen_rec.dataset import DialogueDataset, NameSwapper, drop_unused_facts
from ernie_gen_rec.flows import Flow, add_flows
from ernie_gen_rec.inputs import Field, pointer_hints, visible
from ernie_gen_rec.model import Recommender
from ernie_gen_rec.settings import Input

SMALL = Dialogue(
    Background(
        (Goal("推荐", "晚灯"),),
        "夜里",
        (("姓名", "阿 竹"),),
        (Fact("晚灯", "评分", "8 . 1"), Fact("晚灯", "年", "9")),
    ),
    (Turn("你 好", False), Turn("听 晚灯", True), Turn("评分 呢", False), Turn("8 . 1", True)),
)


def text_of(row):
    return "".join(row.vocabulary.decode(row.ids)).replace("[SEP]", "|").replace("[CLS]", ">")


def bucket_texts(facts, **settings):
    model = tiny_model("paper", *(f"input.{name}={value}" for name, value in settings.items()))
    context = model.layout.context(Background(knowledge=tuple(facts)))
    return [["".join(fact.tokens) for fact in bucket] for bucket in context.buckets]


def test_the_turn_layout_has_a_row_for_each_bot_turn():
    first, second = rows_of(tiny_model("paper"), SMALL)
    assert text_of(first) == ">推荐晚灯|夜里|姓名阿竹|晚灯年9|晚灯评分8.1|你好|>听晚灯"
    assert text_of(second) == ">推荐晚灯|夜里|姓名阿竹|晚灯年9|晚灯评分8.1|你好|听晚灯|评分呢|>8.1"
    assert second.inputs["positions"].tolist() == list(range(len(second)))
    assert second.inputs["types"].tolist() == [0] * (len(second) - 4) + [1] * 4


def test_the_packed_layout_has_one_row():
    (row,) = rows_of(tiny_model("demo"), SMALL)
    assert text_of(row) == ">推荐晚灯|夜里|姓名阿竹|晚灯年9|晚灯评分8.1|>你好>听晚灯>评分呢>8.1"
    assert [row.vocabulary.decode(row.ids[s.start + 1 :][: s.length]) for s in row.replies] == [
        list("听晚灯"),
        list("8.1"),
    ]


@pytest.mark.parametrize(
    ("form", "kept"), [("contest", [0, 3, 4]), ("ends", [0, 3]), ("full", [0, 1, 2, 3, 4])]
)
def test_only_the_chosen_goals_are_visible(form, kept):
    shown = visible(Background(tuple(GOALS)), Input(goals=form))
    assert shown.goals == tuple(GOALS[index] for index in kept)
    assert visible(shown, Input(goals=form)) == shown


def test_buckets_fill_shortest_first_and_cut_a_fact_over_capacity():
    facts = [Fact("", "", text) for text in ("丙丙丙丙", "甲", "戊" * 20, "乙乙", "丁丁丁丁")]
    assert bucket_texts(facts, bucket_capacity=10) == [
        ["甲", "乙乙", "丙丙丙丙"],
        ["丁丁丁丁"],
        ["戊" * 9],
    ]
    assert bucket_texts(facts, bucket_capacity=10, knowledge_order="file", max_buckets=1) == [
        ["丙丙丙丙", "甲"]
    ]
    assert bucket_texts([]) == [[]]


def test_relevance_gives_every_predicate_a_fact_before_any_gets_two():
    facts = [Fact("甲", "评", "短"), Fact("甲", "评", "也短"), Fact("甲", "址", "很长的一条街")]
    assert bucket_texts(facts, knowledge_order="relevance") == [
        ["甲评短", "甲址很长的一条街", "甲评也短"]
    ]


@pytest.mark.parametrize("seed", range(10))
def test_buckets_hold_every_fact_once_within_capacity(seed):
    generator = np.random.default_rng(seed)
    facts = [Fact("", "", chr(0x4E00 + index) * generator.integers(1, 30)) for index in range(40)]
    buckets = bucket_texts(facts, bucket_capacity=50)
    assert [text for bucket in buckets for text in bucket] == sorted(
        (fact.object for fact in facts), key=len
    )
    assert all(sum(len(text) + 1 for text in bucket) <= 50 for bucket in buckets)


@pytest.mark.parametrize("layout", ["turn", "packed"])
def test_overlong_input_fits_the_positions_and_keeps_goals_and_the_last_turn(layout):
    background = replace(
        SMALL.background, situation="夜" * 900, knowledge=(Fact("甲", "乙", "丙" * 900),)
    )
    turns = (
        *(Turn("丁" * 700, at % 2 == 1) for at in range(6)),
        Turn("最后一问", False),
        Turn("戊" * 700, True),
    )
    model = tiny_model("paper", f"input.layout={layout}", "input.reply_tokens=80")
    rows = rows_of(model, Dialogue(background, turns))
    assert all(
        row.inputs["positions"].max() + 1 < 512 and not slot.complete
        for row in rows
        for slot in row.replies
    )
    assert "推荐晚灯" in text_of(rows[-1]) and "最后一问" in text_of(rows[-1])


@pytest.mark.parametrize("recipe", ["paper", "demo"])
def test_every_bot_turn_of_a_long_dialogue_is_trained_on_once(recipe):
    model, dialogue = tiny_model(recipe, "input.history_tokens=40"), random_dialogue(0, turns=200)
    examples = DialogueDataset([dialogue], model.config, training=True)
    rows = [examples.row(index, None) for index in range(len(examples.lengths))]
    assert [row.mask.turns[slot.start] for row in rows for slot in row.replies] == list(
        range(0, 200, 2)
    )
    assert max(map(len, rows)) < 200


def test_entities_are_whole_spans_and_user_turns_have_their_own_flow():
    model = tiny_model("demo", "objective.span_share=1", "objective.user_weight=1")
    one = DialogueDataset([SMALL], model.config, training=True).row(0, np.random.default_rng(0))
    seen = one.mask.until[one.targets.tokens] - one.starts[one.targets.replies] - 1
    assert seen[one.flows == Flow.SPAN].tolist() == [0, 1, 1, 3, 0, 0, 0, 3]
    assert one.vocabulary.decode(one.targets.labels[one.flows == Flow.USER]) == [
        *"你好",
        "[SEP]",
        *"评分呢",
        "[SEP]",
    ]


def test_a_request_is_scored_on_its_reference_alone():
    model = tiny_model("demo")
    request = Dialogue(SMALL.background, SMALL.turns[:3], True, SMALL.turns[3])
    row = DialogueDataset([request], model.config, training=False).row(0, None)
    assert [row.mask.turns[slot.start] for slot in row.replies] == [3]


def test_hints_mark_what_earlier_turns_said():
    (row,) = rows_of(tiny_model("demo"), SMALL)
    said = [("".join(row.vocabulary.decode(row.ids[hints[0] > 0]))) for hints in pointer_hints(row)]
    assert said == ["", "晚灯晚灯晚灯评分"]
    asked = pointer_hints(row)[1, 4] * (row.inputs["fields"] == Field.OBJECT)
    assert "".join(row.vocabulary.decode(row.ids[asked > 0])) == "8.1"


def test_swapped_names_change_everywhere_at_once():
    def about(name):
        goal = Goal("推荐", name, (name,))
        return Dialogue(
            Background((goal,), knowledge=(Fact(name, "评分", "8"),)),
            (Turn(f"听{name}吧", True, goal),),
        )

    names = NameSwapper()
    for name in ("晚灯", "早潮"):
        names.add(about(name).background)
    assert {names.swap(about("晚灯"), np.random.default_rng(seed)) for seed in range(10)} == {
        about("晚灯"),
        about("早潮"),
    }


def test_a_used_fact_is_never_dropped():
    used = SMALL.background.knowledge[:1]
    dialogue = replace(SMALL, turns=(Turn("8.1", True, facts=used),))
    kept = {
        drop_unused_facts(dialogue, 1, np.random.default_rng(seed)).background.knowledge
        for seed in range(20)
    }
    assert kept == {used, SMALL.background.knowledge}


@pytest.mark.parametrize("order", ["shortest", "relevance"])
def test_training_rows_are_the_rows_of_prediction_in_every_bucket(order):
    model = tiny_model("paper", "input.bucket_capacity=24", f"input.knowledge_order={order}")
    dialogues = [random_dialogue(seed) for seed in range(5)]
    examples = DialogueDataset(dialogues, model.config, training=True)
    expected = [text_of(row) for dialogue in dialogues for row in rows_of(model, dialogue)]
    assert len(expected) > 15
    assert [
        text_of(examples.row(i, None)).replace("[MASK]", "") for i in range(len(examples))
    ] == expected


def late_turn():
    """A full bucket, a long profile and a long history, in a new run of the paper's recipe."""
    knowledge = tuple(Fact("甲", "乙", "丙" * 33) for _ in range(10))
    background = Background((Goal("丁", "戊己"),), "", (("姓名", "庚" * 98),), knowledge)
    turns = tuple(Turn("辛" * 39, at % 2 == 1) for at in range(6))
    config = Recommender.fit_config(tiny_model("paper", "input.reply_tokens=80").config)
    return Dialogue(background, turns), config


def test_the_papers_source_has_512_tokens_with_the_goals_the_whole_bucket_and_the_last_turns():
    dialogue, config = late_turn()
    first, _, last = rows_of(Recommender(config), dialogue)
    assert last.source_length == 512 and "庚" * 98 in text_of(first)
    fact, turn = "甲乙" + "丙" * 33 + "|", "辛" * 39 + "|"
    assert (
        text_of(last)
        == ">丁戊己|姓名" + "庚" * 50 + "|" + fact * 10 + turn[-14:] + turn * 2 + ">" + "辛" * 39
    )
    assert (
        add_flows(last).inputs["positions"].max() < config.architecture["max_position_embeddings"]
    )


def test_the_share_of_each_field_that_is_cut_is_counted():
    dialogue, config = late_turn()
    request = Dialogue(dialogue.background, dialogue.turns[:5], True, dialogue.turns[5])
    assert DialogueDataset([request], config, training=False).cut_shares() == pytest.approx(
        {
            "goals": 0,
            "profile": 1 - 52 / 100,
            "knowledge": 0,
            "history": 1 - (13 + 2 * 39) / 195,
            "replies": 0,
        }
    )
