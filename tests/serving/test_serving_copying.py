import random

import pytest

from dialogue_kit.records import Fact
from dialogue_kit.serving.attribution import attribute_to_facts


@pytest.mark.parametrize(
    ("marked", "facts"),
    [
        ("他生于<0:1974年08月>。", ["林 小满|生日|1974 - 8 - 26"]),
        ("今天是<0:2018年7月10日>", ["聊天|日期|20 18 - 7 - 10"]),
        ("😀𠮷《<0:纸鸢>》有<1:8.1>分，<0:顾远舟>拍的", ["纸鸢|导演|顾 远舟", "纸鸢|评分|8 . 1"]),
        ("大家说<0:看得人又暖又心酸>，真的", ["信|评论|迟到 的 信件 ， 看 得 人 又 暖 又 心酸"]),
        ("是<0:爱情><0:剧情>片", ["纸鸢|类型|剧情 爱情"]),
        ("It is <0:6 Pounds>, not 16 or 6.5.", ["Mill|price|6 pounds"]),
        ("Call <0:0571-1234 5678>.", ["Mill|phone|0571-1234 5678"]),
        ("Millers like <0:Old Mill>", ["Old Mill|use|mill flour daily"]),
        ("<1:石桥公园北侧>，近<0:石桥公园>", ["塔|周边|石桥公园", "塔|地址|石桥公园北侧"]),
        ("没有事实", []),
    ],
)
def test_copied_words_are_marked_with_their_fact(marked, facts):
    reply = marked.replace("<0:", "").replace("<1:", "").replace(">", "")
    pieces = attribute_to_facts(reply, [Fact(*fact.split("|")) for fact in facts])
    assert "".join(text if at is None else f"<{at}:{text}>" for text, at in pieces) == marked


def test_pieces_always_make_up_the_reply():
    generator = random.Random(0)

    def text(longest):
        return "".join(generator.choices("甲乙年 a1.,½ﬁ😀\0", k=generator.randint(0, longest)))

    for _ in range(500):
        reply, facts = text(20), [Fact(text(2), "", text(8)) for _ in range(3)]
        assert "".join(piece.text for piece in attribute_to_facts(reply, facts)) == reply
