"""What the checked chat answers beyond one entity's own facts, and what it declines."""

from types import SimpleNamespace

import pytest

from dialogue_kit.nn.sentence_encoder import find_encoder
from dialogue_kit.questions.scorer import Scorer
from pk_chat.chat.checked import CheckedConversation
from pk_chat.chat.comparison import compare_values
from pk_chat.conversation import Memory
from pk_chat.graph import open_graph
from pk_chat.graph.importing import import_file
from pk_chat.settings import load_recipe

TRIPLES = """subject,predicate,object
Brisa FC,coach,Tomas Reig
Brisa FC,stadium,Campo Norte
Brisa FC,founded,1921
Alder United,coach,Mae Whitlock
Juno Paz,plays for,Brisa FC
Juno Paz,height,191 cm
Kit Arden,plays for,Brisa FC
Kit Arden,height,178 cm
Tomas Reig,nationality,Spanish
Tomas Reig,father,Pau Reig
Lemon Tart,ingredient,lemon
Lemon Tart,ingredient,butter
Shortbread,ingredient,butter
Shortbread,ingredient,flour
雾港灯塔,设计师,林望舒
雾港灯塔,门票,20元
雾港灯塔,开放时间,9:00-17:00
雾港灯塔,简介,雾港灯塔与水立方同年建成。
青石桥,设计师,林望舒
林望舒,毕业院校,青溪学院
云岭长城,门票,45元
Old Mill,ticket price,4 pounds
Old Mill,built,1790
Old Mill,nearby,Fen Abbey
Old Mill,cites,Mill Notes
Old Mill,opening hours,9:00 to 17:00
Old Mill,visitors 2010,5000
Kestrel Tower,ticket price,9 pounds
Kestrel Tower,built,1902
Juno Paz,birth date,1990-11-02
Kit Arden,birth date,1990-03-20
林望舒,生于,青溪镇
云岭省男子排球队,主教练,柏崇岭
云岭科技师范大学,校长,岑立本
Kestrel Bridge,height,40 m
雾港大桥,高度,40米
雾港大桥,电话,5550100
雾港大桥,地址,海堤路1号
Lone Film,director,Zed Marsh
Lone Film,writer,Zed Marsh
Zed Marsh,birthplace,Leeds
The Others,director,Ana Sol
""" + "".join(f"Atlas,code {number},{number}\n" for number in range(300))


@pytest.fixture(scope="module", params=["overlap", "encoder"])
def blank(request, tmp_path_factory):
    encoder = find_encoder() if request.param == "encoder" else None
    if request.param == "encoder" and not encoder:
        pytest.skip("the sentence encoder could not be downloaded")
    folder = tmp_path_factory.mktemp("questions")
    crowd = "".join(f"Member {number},club,Rowing Guild\n" for number in range(600))
    (folder / "g.csv").write_text(f"{TRIPLES}Atlas,wingspan,31 metres\n{crowd}", encoding="utf-8")
    import_file(folder / "g.csv", str(folder / "g.db"))
    model = SimpleNamespace(
        recipe=load_recipe("cpu"), candidates=lambda *_, **__: [], switch_probability=lambda *_: 0
    )
    with open_graph(str(folder / "g.db")) as store:
        yield CheckedConversation(model, store, Scorer(encoder and encoder.encode))


def last_answer(blank, lines):
    chat = blank.resume([], Memory())
    return [chat.answer(line) for line in lines.split(" / ")][-1]


@pytest.mark.parametrize(
    ("lines", "said", "predicates"),
    [
        ("Who plays for Brisa FC?", "Juno Paz, Kit Arden play for Brisa FC.", "plays for"),
        ("Tell me about Mae Whitlock", "Alder United", "coach"),
        ("Whose father is Pau Reig?", "Tomas Reig", "father"),
        ("What nationality is the coach of Brisa FC?", "Spanish", "coach|nationality"),
        ("雾港灯塔的设计师毕业于哪所学校？", "青溪学院", "设计师|毕业院校"),
        ("林望舒设计了几座建筑？", "共有2个", "设计师"),
        ("How many people have the club Rowing Guild?", "has 600.", "club"),
        ("Is Kit Arden taller than Juno Paz?", "of Juno Paz is the greater", "height"),
        ("How are Juno Paz and Kit Arden related?", "Brisa FC", "plays for"),
        ("Does Kit Arden play for Alder United?", "Kit Arden plays for Brisa FC", "plays for"),
        ("霧港燈塔的門票是多少？", "20元", "门票"),
        ("What is the wingspan of Atlas?", "31 metres", "wingspan"),
        ("Who coaches Brisa FC? / What is his nationality?", "Spanish", "nationality"),
        ("云岭男排的主教练是谁？", "云岭省男子排球队的主教练是柏崇岭", "主教练"),
        ("What is the entrance fee at Old Mill?", "4 pounds", "ticket price"),
        ("What is the approximate height of Kestrel Bridge?", "40 m", "height"),
        ("What is the official height of Kestrel Bridge?", "40 m", "height"),
        ("What is the standard ticket price of Old Mill?", "4 pounds", "ticket price"),
        ("What are the daily opening hours of Old Mill?", "9:00", "opening hours"),
        ("雾港大桥的实际高度是多少", "40米", "高度"),
        ("雾港大桥的完整地址是什么", "海堤路", "地址"),
        ("雾港大桥的办公电话是多少", "5550100", "电话"),
        ("雾港灯塔的正常开放时间是什么", "9:00", "开放时间"),
        ("Who directed Lone Film? / What about The Others?", "Ana Sol", "director"),
        ("雾港灯塔 / 这里收取门票吗", "20元", "门票"),
        ("谁知道雾港灯塔的开放时间", "9:00-17:00", "开放时间"),
        ("雾港灯塔 / 这座灯塔多少钱", "20元", "门票"),
        ("雾港灯塔的门票和开放时间", "9:00-17:00", "门票|开放时间"),
    ],
)
def test_a_question_gets_the_facts_along_its_path(blank, lines, said, predicates):
    answer = last_answer(blank, lines)
    assert said in answer.reply
    assert {fact.predicate for fact in answer.triples} == set(predicates.split("|"))


def test_the_encoder_tells_a_part_that_is_no_example(blank):
    scorer = blank.paths.scorer
    assert {scorer.is_part(word) for word in ("garage", "食堂")} == {bool(scorer.encode)}


def test_two_entities_share_only_some_values(blank):
    answer = last_answer(blank, "What ingredients do Lemon Tart and Shortbread both have?")
    assert [fact.object for fact in answer.triples] == ["butter", "butter"]


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("Who is the tallest player of Brisa FC?", "I cannot answer that"),
        ("Why was Brisa FC founded?", "I cannot answer that"),
        ("Who is the father of Pau Reig?", "does not have that fact"),
        ("What is the salary of the coach of Brisa FC?", "does not have that fact"),
        ("Brisa FC / who coaches real madrid", 'nothing on "real madrid"'),
        ("雾港灯塔 / 埃菲尔铁塔", "没有“埃菲尔铁塔”"),
        ("雾港灯塔 / 我还想去长城", "云岭长城"),
        ("雾港灯塔 / 水立方几点开门", "没有“水立方”"),
        ("雾港灯塔 / 厕所几点开门", "没有这项信息"),
        ("What is the parking fee at Old Mill?", "does not have that fact"),
        ("How much is parking at Old Mill?", "does not have that fact"),
        ("What are the cafe opening hours at Old Mill?", "does not have that fact"),
        ("How many visitors did Old Mill have in 2020?", "does not have that fact"),
        ("Who built Old Mill?", "does not have that fact"),
        ("雾港灯塔的缆车票价是多少", "没有这项信息"),
        ("雾港灯塔 / 停车多少钱", "没有这项信息"),
        ("雾港灯塔怎么用", "没有这项信息"),
        ("云岭大学的校长是谁", "没有“云岭大学”"),
    ],
)
def test_what_the_graph_cannot_answer_gets_no_other_fact(blank, lines, said):
    answer = last_answer(blank, lines)
    assert said in answer.reply and not answer.triples


@pytest.mark.parametrize(
    ("question", "verdict"),
    [
        ("Which is cheaper, Old Mill or Kestrel Tower?", "of Old Mill is the smaller."),
        ("Which is less expensive, Kestrel Tower or Old Mill?", "of Old Mill is the smaller."),
        ("Which is older, Old Mill or Kestrel Tower?", "of Old Mill is the earlier."),
        ("Is Old Mill newer than Kestrel Tower?", "of Kestrel Tower is the later."),
        ("Who is younger, Kit Arden or Juno Paz?", "of Juno Paz is the later."),
        ("雾港灯塔和云岭长城哪个更便宜", "雾港灯塔的门票数值更小。"),
    ],
)
def test_a_comparison_names_the_one_that_was_asked_for(blank, question, verdict):
    assert last_answer(blank, question).reply.endswith(verdict)


@pytest.mark.parametrize(
    ("question", "predicate", "values", "verdict"),
    [
        ("who is older", "age", ["7", "60"], (1, "greater")),
        ("谁更大", "出生日期", ["1961年4月", "1961年3月9日"], (1, "earlier")),
        ("哪个更大", "容量", ["1200", "1500"], (1, "greater")),
        ("who is older", "age", ["105", "101"], (0, "greater")),
        ("哪个树龄更大", "树龄", ["800年", "1200年"], (1, "greater")),
        ("哪个更老", "树龄", ["800年", "1200年"], (1, "greater")),
        ("哪个更久", "历史", ["800年", "1200年"], None),
        ("哪个更久", "统治时间", ["300年", "400年"], None),
        ("who is older", "birth date", ["May 1950", "May 1960"], None),
        ("who is older", "born", ["c. 1450", "c. 1500"], None),
        ("谁更大", "出生日期", ["约1450年", "约1500年"], None),
        ("which is better", "rank", ["1", "2"], None),
        ("which is older", "built", ["300 BC", "200 BC"], None),
        ("which is taller", "height", ["2 m", "150 cm"], None),
    ],
)
def test_values_are_compared_only_where_the_way_is_plain(question, predicate, values, verdict):
    assert compare_values(question, predicate, values) == verdict


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("What is near Old Mill?", "Old Mill (nearby): Fen Abbey."),
        ("When was Old Mill built?", "Old Mill (built): 1790."),
        ("What does Old Mill cite?", "Old Mill (cites): Mill Notes."),
        ("When is Old Mill open?", "The opening hours of Old Mill are 9:00 to 17:00."),
        ("林望舒生于哪里", "林望舒生于青溪镇。"),
    ],
)
def test_a_predicate_is_put_where_a_noun_belongs_only_if_it_is_one(blank, question, reply):
    assert last_answer(blank, question).reply == reply


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("What is near Old Mill? / What else is nearby?", []),
        ("雾港灯塔的设计师是谁 / 她还设计了什么", [("青石桥", "设计师", "林望舒")]),
        (
            "When was Kestrel Tower built? / What else?",
            [("Kestrel Tower", "ticket price", "9 pounds")],
        ),
        ("When was Kestrel Tower built? / What else? / Tell me more", []),
        ("Who directed Lone Film? / What else?", [("Lone Film", "writer", "Zed Marsh")]),
        ("Who directed Lone Film? / What else? / What else?", []),
        ("Where was Zed Marsh born? / What else?", [("Lone Film", "director", "Zed Marsh")]),
        ("云岭长城的门票 / 还有，门票是多少钱", [("云岭长城", "门票", "45元")]),
    ],
)
def test_what_else_gives_only_what_has_not_been_said(blank, lines, said):
    answer = last_answer(blank, lines)
    assert list(answer.triples) == said and (said or "nothing beyond" in answer.reply)


def test_what_else_goes_on_with_a_long_list(blank):
    first = last_answer(blank, "Which people have the club Rowing Guild?").triples
    second = last_answer(blank, "Which people have the club Rowing Guild? / Who else?").triples
    assert len({*first, *second}) == 24


def test_each_example_of_what_can_be_asked_is_answered(blank):
    _, questions = last_answer(blank, "Brisa FC / What can I ask?").reply.split(": ")
    answers = [last_answer(blank, question) for question in questions.split("?")[:-1]]
    assert [answer.triples[0].predicate for answer in answers] == ["coach", "founded", "stadium"]


@pytest.mark.parametrize(
    ("says", "generated"),
    [
        ("The height of Juno Paz is 191 cm.", True),
        ("The height of Juno Paz is191 cm.", False),
        ("The you of Juno Paz is 191 cm.", False),
        ("Juno Paz height height is 191 cm.", False),
    ],
)
def test_the_models_sentence_must_keep_its_words_and_spaces(blank, monkeypatch, says, generated):
    monkeypatch.setattr(blank.responder, "candidates", lambda *_, **__: [says])
    answer = last_answer(blank, "How tall is Juno Paz?")
    assert (answer.reply, answer.generated) == ("The height of Juno Paz is 191 cm.", generated)
