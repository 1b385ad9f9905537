import random

import pytest

from dialogue_kit.deduplication import deduplicate
from dialogue_kit.metrics import stutters


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("这部电影这部电影很好很好很好", "这部电影很好"),
        ("我 喜欢 喜欢 它", "我 喜欢 它"),
        ("你看看看看吧", "你看看吧"),
        ("值得一看，值得一看。", "值得一看。"),
        ("好。值得一看，值得一看", "好。值得一看"),
        ("2020年2020年上映", "2020年上映"),
        ("我喜欢喜欢你我喜欢你", "我喜欢你"),
        ("推荐《纸船》《纸船》。", "推荐《纸船》。"),
        ("The the boat is is red.", "The boat is red."),
        ("I like it. I like it. Do you?", "I like it. Do you?"),
    ],
)
def test_collapses(reply, expected):
    assert deduplicate(reply, []) == expected


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "谢谢，哈哈哈哈。。。",
        "2020年卖了100000张",
        "20 20 年 12 - 12 - 12",
        "一步一步来，你是不是不想去",
        "a banana for the theatre, bye bye",
    ],
)
def test_spares(reply):
    assert deduplicate(reply, []) == reply


def test_keeps_as_many_copies_as_a_source_has():
    assert deduplicate("送你等你等你这首歌", iter(["等 你 等 你"])) == "送你等你等你这首歌"
    assert deduplicate("《等你等你等你》", iter(["等 你 等 你"])) == "《等你等你》"


def test_a_long_loop_collapses():
    assert deduplicate("这部电影不错，" * 3000, []) == "这部电影不错，"
    assert deduplicate("1 " * 3000, []) == "1 " * 3000


def test_only_deletes_and_leaves_no_stutter():
    generator = random.Random(0)
    pieces = ["看", "电影", "哈", "，", "。", " ", " the ", "20", "《", "不"]
    for _ in range(1000):
        reply = "".join(generator.choices(pieces[: generator.randint(2, 10)], k=16))
        result = deduplicate(reply, [])
        remaining = iter(reply)
        assert all(character in remaining for character in result)
        assert set(filter(str.isalnum, result)) == set(filter(str.isalnum, reply))
        assert not stutters(result, [])
        assert deduplicate(reply, [reply]) == reply
