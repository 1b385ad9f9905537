import pytest

from dialogue_kit.metrics import evaluate_replies
from dialogue_kit.metrics.goals import due_target, mentions
from dialogue_kit.records import Background, Dialogue, Goal, Turn

CHAT, SONG = Goal("寒暄"), Goal("音乐推荐", "远方")


def samples_of(*turns):
    return list(Dialogue(Background(goals=(CHAT, SONG, Goal("再见"))), turns).samples())


def test_only_the_turn_that_first_raises_the_target_is_judged():
    samples = samples_of(
        Turn("你 从 远方 来 吗", True, CHAT),
        Turn("想 听 歌 吗", True, SONG),
        Turn("推荐 《 远 方 》", True, SONG),
        Turn("远方 很 好听", True, SONG),
    )
    assert list(map(due_target, samples)) == ["", "", "远方", ""]
    hit = evaluate_replies(["", "", "听听远方吧", ""], samples)
    miss = evaluate_replies(["远方", "远方", "听听近处吧", "远方"], samples)
    assert (hit["target_success"], miss["target_success"], hit["target_samples"]) == (1, 0, 1)


def test_a_target_that_the_user_raises_has_no_turn():
    samples = samples_of(Turn("放 远方", False), Turn("好 ， 远方", True))
    assert "target_success" not in evaluate_replies(["远方"], samples)


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("看 过 20 46 吗", "2046", True),
        ("是 休 · 劳瑞", "休劳瑞", True),
        ("Try IRON man!", "Iron Man", True),
        ("A supper", "Up", False),
        ("好！", "！", False),
    ],
)
def test_mentions(text, name, expected):
    assert mentions(text, name) == expected
