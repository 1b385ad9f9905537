import pytest

from dialogue_kit.metrics import facts_used
from dialogue_kit.records import Fact

KNOWLEDGE = (
    Fact("沈青禾", "生日", "1931 - 4 - 7"),
    Fact("沈青禾", "获奖", "北湾 影展 银帆奖 最佳 女配角"),
    Fact("沈青禾", "获奖", "北湾 影展 银帆奖 最佳 女主角"),
    Fact("沈青禾", "属相", "羊"),
    Fact("纸船", "评分", "6.5"),
    Fact("远山", "评分", "6.5"),
    Fact("纸船", "领域", "电影"),
    Fact("纸船", "简介", ""),
    Fact("纸船", "新闻", "剧组昨天在海边小镇重新开机，当地居民送来了热汤，导演说冬天之前一定拍完"),
    Fact("", "", "I grow tomatoes on my roof."),
)


@pytest.mark.parametrize(
    ("text", "used"),
    [
        ("她是1931年04月7日出生的", [0]),
        ("她拿过北湾影展银帆奖的最佳女主角", [2]),
        ("她 属 羊", [3]),
        ("我想吃羊肉", []),
        ("远山有6.5分", [5]),
        ("票价16.5元", []),
        ("这部电影不错", []),
        ("听说剧组昨天在海边小镇开机了，她属羊", [3, 8]),
        ("Yes, i grow tomatoes on the roof", [9]),
        ("", []),
    ],
)
def test_facts_used(text, used):
    assert facts_used(text, KNOWLEDGE) == [KNOWLEDGE[index] for index in used]
