import subprocess
import sys

import pytest

from dialogue_kit.text import is_unsegmented, restore_spaces


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["我喜欢安静的音乐", "好"], True),
        (["我喜欢这首 Paper Boat 你呢 想不想听"], True),
        (["我 喜欢 安静 的 音乐", "哈哈"], False),
        (["我 喜 欢"], False),
        (["plain English", ""], False),
        ([], False),
    ],
)
def test_is_unsegmented(lines, expected):
    assert is_unsegmented(lines) == expected


def test_jieba_loads_late_and_silently():
    program = (
        "import sys; from dialogue_kit.text import segment;"
        "assert 'jieba' not in sys.modules;"
        "assert segment('我喜欢  jazz') == ['我', '喜欢', 'jazz']"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_a_segmented_fact_is_not_respaced_because_the_user_types_without_spaces():
    sources = [
        "晴 , 无 持续 风向",
        "今天天气怎么样啊我想出门去玩一玩你觉得可以吗还是在家里待着比较好",
    ]
    assert restore_spaces("今天晴,无持续风向哦", sources) == "今天晴,无持续风向哦"
