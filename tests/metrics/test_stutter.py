import random

import pytest

from dialogue_kit.metrics import stutters
from dialogue_kit.metrics.repeats import _periodic_runs


@pytest.mark.parametrize(
    "reply",
    [
        "你看看看吧",
        "很好很好很好",
        "这部电影这部电影不错",
        "这部 电影 这部电影",
        "值得一看，值得一看。",
        "《纸船》《纸船》《纸船》",
        "是1931年1931年的",
        "The the boat",
        "i like it, i like it",
        "哈" * 20,
    ],
)
def test_stutters(reply):
    assert stutters(reply, [])


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "谢谢，我看看",
        "哈哈哈哈",
        "我去了解了解",
        "好的，好的。",
        "嗯。。。。。。",
        "高高兴兴",
        "2020年有100000人",
        "20 20 年 11 - 11 - 11",
        "我喜欢沈青禾，沈青禾的戏很好",
        "a very very ripe banana",
    ],
)
def test_ordinary_speech(reply):
    assert not stutters(reply, [])


def test_a_quotation_is_spared_but_not_lengthened():
    sources = ["转 转 转 的 风车"]
    assert not stutters("推荐转转转的风车", sources)
    assert stutters("推荐转转转转的风车", sources)
    assert stutters("小风车小风车", ["小风车", "小风车"])


def test_runs_equal_a_brute_force_search():
    generator = random.Random(0)
    for _ in range(300):
        text = "".join(generator.choices("abc"[: generator.choice((2, 3))], k=14))
        expected = set()
        for start in range(len(text)):
            for period in range(1, (len(text) - start) // 2 + 1):
                unit, end = text[start : start + period], start + period
                while end < len(text) and text[end] == text[end - period]:
                    end += 1
                is_leftmost = not start or text[start - 1] != unit[-1]
                if is_leftmost and end - start >= 2 * period and unit not in (unit * 2)[1:-1]:
                    expected.add((start, end, period))
        assert set(_periodic_runs(list(text))) == expected
