from dataclasses import replace
from itertools import accumulate, pairwise
from random import Random

import pytest

from dialogue_kit.prediction import read_samples
from dialogue_kit.records import Background, Fact, Goal, Sample, Turn
from dialogue_kit.text import segment, unsegment
from ernie_gen_rec.submission.contest import SUBTASKS
from ernie_gen_rec.submission.words import cut_into_words

TITLE = "我们的小小灯塔"


def sample_of(*history, **background):
    return Sample(Background(**background), tuple(Turn(text, False) for text in history))


@pytest.mark.parametrize(
    "background",
    [
        {"goals": (Goal("推荐", TITLE, (TITLE,)),)},
        {"knowledge": (Fact(TITLE, "评分", "8"),)},
        {"knowledge": (Fact("甲", "主演", TITLE),)},
        {"profile": (("喜欢的电影", TITLE),)},
    ],
)
def test_a_name_stays_whole_in_its_own_sample_only(background):
    reply, history = f"推荐{TITLE}吧", "我 想 看 一部 新 的 片子"
    assert (
        cut_into_words(reply, sample_of(history, **background), "durecdial") == f"推荐 {TITLE} 吧"
    )
    assert TITLE not in cut_into_words(reply, sample_of(history), "durecdial").split()
    assert TITLE not in segment(reply)


def test_a_name_keeps_the_spaces_that_the_input_gives_it():
    sample = sample_of(
        goals=(Goal("话题", TITLE, (TITLE,)),),
        knowledge=(Fact("我们的 小小灯塔", "领域", "电 影"),),
    )
    assert cut_into_words(f"推荐{TITLE}吧", sample, "duconv") == "推荐 我们的 小小灯塔 吧"


@pytest.mark.parametrize(
    ("subtask", "words"),
    [("durecdial", "他 也 是 1999 年 看过"), ("duconv", "他 也是 1999年 看 过")],
)
def test_each_subtask_has_its_segmenters_habits(subtask, words):
    assert cut_into_words("他也是1999年看过", sample_of(), subtask) == words


def test_the_history_shows_how_a_phrase_is_cut():
    assert cut_into_words("我也爱跑步", sample_of("你 爱跑步 吗"), "persona") == "我 也 爱跑步"


def test_a_name_is_not_cut_out_of_a_longer_word_or_number():
    sample = sample_of("你 好", knowledge=(Fact("Sun", "评分", "8.5"), Fact("学生", "年", "201")))
    assert cut_into_words("Sunday大学生18.55和2019", sample, "durecdial") == (
        "Sunday 大学生 18.55 和 2019"
    )


def test_sentences_of_an_unsegmented_input_are_not_taken_for_words():
    sample = sample_of("今天的天气怎么样", knowledge=(Fact("甲", "天气", "今天的天气非常好"),))
    assert cut_into_words("今天的天气非常好", sample, "durecdial") == "今天 的 天气 非常 好"


def test_the_reference_is_not_read():
    sample = sample_of("你 好")
    told = replace(sample, reference=Turn(f"推荐 {TITLE}", True))
    assert cut_into_words(TITLE, told, "duconv") == cut_into_words(TITLE, sample, "duconv")


@pytest.mark.parametrize("subtask", SUBTASKS)
def test_no_character_changes_and_no_gap_closes(subtask):
    random = Random(0)

    def text():
        return "".join(
            random.choices("也是看过年分18.aB(*\\，é\u0301😀   ", k=random.randint(0, 14))
        )

    for _ in range(300):
        facts = tuple(Fact(text(), text(), text()) for _ in range(3))
        reply = text() + random.choice(facts).object + text()
        words = cut_into_words(reply, sample_of(text(), knowledge=facts), subtask)
        assert words == " ".join(words.split())
        assert "".join(words.split()) == "".join(reply.split())
        assert set(accumulate(map(len, reply.split()))) <= set(accumulate(map(len, words.split())))


@pytest.mark.parametrize(
    ("subtask", "name", "least"),
    [
        ("duconv", "duconv/dev.txt", 0.95),
        ("durecdial", "durecdial/dev.txt", 0.99),
        ("persona", "lic2021/samples/Persona_sample.txt", 0.92),
    ],
)
def test_most_words_of_real_references_are_recovered(corpora, subtask, name, least):
    found = total = 0
    for sample in read_samples(corpora / name):
        text = sample.reference.text
        theirs, ours = (
            set(pairwise(accumulate(map(len, line.split()), initial=0)))
            for line in (text, cut_into_words(unsegment(text), sample, subtask))
        )
        found, total = found + len(theirs & ours), total + len(theirs)
    assert found / total > least
