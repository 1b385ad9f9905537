import random

import pytest

from dialogue_kit.metrics import Evidence, input_texts
from dialogue_kit.records import Background, Fact, Goal, Sample, Turn


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        ("1931-4-7", "她生于1931年4月7日"),
        ("1931 - 04 - 07", "4月7号"),
        ("1931.4.7", "1931年04月"),
        ("20 31 年", "2031年"),
        ("2031", "20 31 年"),
        ("2031", "2 0 3 1 年"),
        ("2031-4-20 21:30", "20日21点30分"),
        ("６．５", "6.50分"),
        ("412.0万", "412万"),
        ("12,500 seats", "12500"),
        ("12，500", "500"),
        ("纸船 与 灯塔 2", "看看《纸船与灯塔2》"),
        ("Paper Boat：归来", "『 paper boat: 归来 』"),
        ("", "没有数字，也没有《》"),
    ],
)
def test_spelling_does_not_matter(source, reply):
    assert Evidence([source]).invented_items(reply) == []


@pytest.mark.parametrize(
    ("sources", "reply", "items"),
    [
        (["1931"], "31年，193", ["31", "193"]),
        (["20 31 年"], "20岁，31岁", ["20", "31"]),
        (["6.5"], "6分，5分，65分", ["6", "5", "65"]),
        (["6", "5"], "6.5分", ["6.5"]),
        (["100"], "10或1", ["10", "1"]),
        (["3-12"], "312", ["312"]),
        (["纸船", "灯塔"], "《纸船灯塔》", ["纸船灯塔"]),
        (["纸船20", "2"], "《纸船2》", ["纸船2"]),
        (["boathouse"], "『boat』和『boat』", ["boat"]),
    ],
)
def test_a_part_or_a_patchwork_is_invented(sources, reply, items):
    assert Evidence(sources).invented_items(reply) == items


def test_the_input_is_the_background_and_history_without_labels():
    background = Background(
        goals=(Goal("电影推荐", "纸船", ("纸船", "灯塔")),),
        situation="21:00",
        profile=(("年龄", "33"),),
        knowledge=(Fact("远山", "评分", "6.5"),),
    )
    history = (Turn("订 4 个 人", False, Goal("电影推荐", "雾港")),)
    sample = Sample(background, history, Turn("77", True))
    evidence = Evidence(input_texts(sample))
    assert evidence.invented_items("《灯塔》《远山》《雾港》21、33、6.5、4、77") == ["雾港", "77"]


def test_numbers_match_exactly_those_given():
    generator = random.Random(0)
    for _ in range(200):
        given = generator.sample(range(130), 20)
        said = generator.sample(range(130), 5)
        evidence = Evidence(["-".join(f"{number:02}" for number in given)])
        found = evidence.invented_items("和".join(map(str, said)))
        assert found == [str(number) for number in said if number not in given]
