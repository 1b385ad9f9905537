import pytest
from planning_tools import example

from dialogue_kit.intents.classifier import shipped_classifier
from dialogue_kit.records import Background, Fact
from dialogue_kit.text import mark_pauses
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.intents import read_question
from ernie_gen_rec.planning.state import DialogueState

REFUSALS = """
那部我早看过 不喜欢，换一部电影 不用了 看过了，不好看 看过了，虽然不错但不会再看了
难听死了 没意思 太无聊了 不太行 不要这个 无感 我不看恐怖片 我不吃辣 太贵了
下次吧 没时间看 还有别的电影吗 我不是她的粉丝 我那么不喜欢她 我对鱼过敏
不方便，在开会 等会儿吧 我不想看，我喜欢喜剧 有没有别的类型的？
"""
NO_REFUSALS = """
没听过，听起来挺好 看过，真是经典，还想再看 不用客气 我特别推荐这部 怎么会不喜欢呢
太划算了 我打算了解一下 算了，就看这个吧 不，我很喜欢 别说，还真不错 别提多喜欢了
好的，不用别的 换个心情也好 谁不喜欢呢 我不是不喜欢 好看得不想睡觉 我都不想等了
不想出门，正好在家看电影 我不喜欢加班，正好看电影放松 你看过吗？ 我朋友看过，我也想看
看过预告，很期待 这个我去过，很满意 太好了，不用再推荐了，就看这部 想不想看都行
"""
FAREWELLS = """
我走了 我要睡了 睡觉去了 我得去开会了 先这样吧 明天见 88 拜了 撤了
不聊了，回头再聊 好的，再见！
"""
NO_FAREWELLS = """
我先下载下来看看 怎么不说了 我有空聊天 聊到这个我就来劲 先别说再见 推荐一首晚安曲
《再见》这首歌不错
"""


def heard(utterance, offer="推荐你看《雾港来信》。"):
    state = DialogueState(Catalogue(example(profile=())))
    state.observe_bot(offer, "电影推荐")
    state.observe_user(utterance)
    return state


def test_refusals_are_told_from_what_only_sounds_like_one():
    def refuses(utterance):
        return heard(utterance).just_declined

    assert [one for one in REFUSALS.split() if not refuses(one)] == []
    assert [one for one in NO_REFUSALS.split() if refuses(one)] == []


def test_farewells_are_told_from_what_only_sounds_like_one():
    assert [one for one in FAREWELLS.split() if not heard(one).leaves] == []
    assert [one for one in NO_FAREWELLS.split() if heard(one).leaves] == []


@pytest.mark.parametrize(
    ("utterances", "refused", "wished"),
    [
        ("今晚不想看电影 对电影没兴趣 别给我推荐电影了", {"电影"}, None),
        (
            "不想看这部电影 我不喜欢恐怖电影 我不喜欢去电影院 我不想听他的歌 我不喜欢唱歌",
            set(),
            None,
        ),
        ("电影有什么好看的 我给你推荐一部电影 我有点不懂音乐 这部电影有什么看点吗", set(), None),
        ("推荐电影 我想看电影 有好看的电影吗 介绍一部电影 不想出门只想看电影", set(), "电影"),
        ("不想看电影想听歌", {"电影"}, "音乐"),
        ("我饿了，吃什么好 这种天气吃什么好？", set(), "美食"),
        ("附近哪家店好吃", set(), "兴趣点"),
        ("讲个新闻 沈知秋最近有什么新闻吗？", set(), "新闻"),
    ],
)
def test_a_whole_kind_is_refused_or_wished_for(utterances, refused, wished):
    for state in map(heard, utterances.split()):
        assert (state.refused_kinds, state.requested_kind) == (refused, wished), state.utterance


@pytest.mark.parametrize(
    ("utterance", "recent", "answers"),
    [
        ("导演是谁，评分多少？", ["雾港来信", "沈知秋"], ["顾远舟", "8.1"]),
        ("她生日是哪天", ["雾港来信", "沈知秋"], ["1982-6-14"]),
        ("豆瓣几分", ["雾港来信", "沈知秋"], ["8.1"]),
        ("网上评分高不高啊", ["沈知秋", "雾港来信"], ["8.1"]),
        ("《远山》评分多少？", ["雾港来信"], []),
        ("那评分呢", ["雾港来信"], ["8.1"]),
        ("《纸鸢》是谁演的？", [], ["沈知秋"]),
        ("导演是谁？", ["长街灯火", "雾港来信"], []),
        ("远山的导演是谁？", ["雾港来信"], []),
        ("你的生日是哪天？", ["沈知秋"], []),
        ("是吗？原来今天是她生日", ["沈知秋"], None),
    ],
)
def test_a_question_gets_the_facts_of_the_right_entity(utterance, recent, answers):
    question = read_question(utterance, Catalogue(example()), tuple(recent), shipped_classifier())
    assert (question and [fact.object for fact in question.facts]) == answers


def test_kinds_come_from_predicates_whichever_way_a_credit_runs():
    knowledge = [
        ("山海", "主演", "白鹿"),
        ("白鹿", "星座", "处女座"),
        ("白鹿", "演唱", "晚风 (Live)"),
        ("望江楼 鱼馆", "特色菜", "烤鱼"),
    ]
    catalogue = Catalogue(Background(knowledge=tuple(Fact(*fact) for fact in knowledge)))
    assert catalogue.kinds == {
        "白鹿": "明星",
        "山海": "电影",
        "晚风(Live)": "音乐",
        "望江楼鱼馆": "兴趣点",
        "烤鱼": "美食",
    }
    assert catalogue.named("吹着晚风看山海，想起白鹿和《山海经》") == ("白鹿",)
    assert catalogue.named("播放晚风，再看《山海》") == ("晚风(Live)", "山海")


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("那我数羊去了 晚安", "那我数羊去了，晚安"),
        ("26 别问啦 我想听歌", "26，别问啦，我想听歌"),
        ("今天天气 怎么样", "今天天气 怎么样"),
        ("我 喜欢 巴尔扎克和小裁缝 。", "我 喜欢 巴尔扎克和小裁缝 。"),
        ("not this one", "not this one"),
    ],
)
def test_a_typed_space_is_a_pause_and_a_segmenters_is_not(text, marked):
    assert mark_pauses(text) == marked
