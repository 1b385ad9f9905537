import pytest
from planning_tools import example

from dialogue_kit.records import Background, Fact
from ernie_gen_rec.planning import listening
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.kinds import Kind


@pytest.mark.parametrize(
    ("utterance", "declines", "kinds"),
    [
        ("那部我早看过", True, set()),
        ("没听过，听起来挺好", False, set()),
        ("看过，真是经典，还想再看", False, set()),
        ("今晚不想看电影", True, {Kind.FILM}),
        ("我不想看这部电影", True, set()),
        ("我不想听他的歌", True, set()),
        ("不喜欢，换一部电影", True, set()),
        ("不用了", True, set()),
        ("不用客气", False, set()),
        ("我特别推荐这部", False, set()),
        ("怎么会不喜欢呢", False, set()),
    ],
)
def test_a_refusal_of_one_item_is_told_from_one_of_its_kind(utterance, declines, kinds):
    assert listening.declines(utterance) == declines
    assert listening.declined_kinds(utterance) == kinds


@pytest.mark.parametrize(
    ("utterance", "recent", "answers"),
    [
        ("导演是谁，评分多少？", ["雾港来信", "沈知秋"], ["顾远舟", "8.1"]),
        ("她生日是哪天", ["雾港来信", "沈知秋"], ["1982-6-14"]),
        ("《纸鸢》是谁演的？", [], ["沈知秋"]),
        ("导演是谁？", ["长街灯火", "雾港来信"], []),
        ("《远山》的导演是谁？", ["雾港来信"], []),
        ("是吗？原来今天是她生日", ["沈知秋"], []),
    ],
)
def test_a_question_gets_the_facts_of_the_right_entity(utterance, recent, answers):
    facts = listening.asked_facts(utterance, Catalogue(example()), recent)
    assert [fact.object for fact in facts] == answers


def test_kinds_come_from_predicates_whichever_way_a_credit_runs():
    knowledge = [
        ("山海", "主演", "白鹿"),
        ("白鹿", "星座", "处女座"),
        ("白鹿", "演唱", "晚风 (Live)"),
        ("望江楼 鱼馆", "特色菜", "烤鱼"),
    ]
    catalogue = Catalogue(Background(knowledge=tuple(Fact(*fact) for fact in knowledge)))
    assert catalogue.kinds == {
        "白鹿": Kind.STAR,
        "山海": Kind.FILM,
        "晚风(Live)": Kind.SONG,
        "望江楼鱼馆": Kind.PLACE,
        "烤鱼": Kind.DISH,
    }
    assert catalogue.named("吹着晚风看山海，想起白鹿") == ("白鹿",)
    assert catalogue.named("《晚风》和《山海》") == ("晚风(Live)", "山海")
