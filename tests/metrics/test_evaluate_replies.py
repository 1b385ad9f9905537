import numpy as np
import pytest

from dialogue_kit.corpora import read_dialogues
from dialogue_kit.errors import InputError
from dialogue_kit.metrics import evaluate_replies, score
from dialogue_kit.metrics.bootstrap import interval
from dialogue_kit.records import Background, Dialogue, Fact, Sample, Turn
from dialogue_kit.text import unsegment


def test_each_measure_on_a_worked_example():
    director, genre = Fact("纸船", "导演", "沈青禾"), Fact("纸船", "类型", "喜剧")
    background = Background(knowledge=(director, genre))
    references = [
        Turn("导演 是 沈青禾", True),
        Turn("很 好笑", True, facts=(genre,)),
        Turn("看 了 3 遍", True),
        Turn("再见", True),
    ]
    replies = ["是沈青", "喜剧", "看看看《远山》", "9点见"]
    result = evaluate_replies(replies, [Sample(background, (), turn) for turn in references])
    scores = score(replies, [turn.text for turn in references], "lin2021")
    assert result == {
        **scores,
        "samples": 4,
        "f1_interval": [scores["f1"]] * 2,
        "knowledge_f1": 2 * (2 + 2) / (3 + 3 + 2 + 2),
        "knowledge_samples": 2,
        "invented": 0.5,
        "reference_invented": 0.25,
        "stutter": 0.25,
        "reference_stutter": 0,
    }


@pytest.mark.parametrize("has_knowledge", [True, False])
def test_the_bootstrap_draws_whole_dialogues(has_knowledge):
    def interval(turns):
        samples, replies = [], []
        for index in range(20):
            knowledge = (Fact("", "", str(index)),) * has_knowledge
            samples += Dialogue(
                Background(knowledge=knowledge), (Turn("甲", True),) * turns
            ).samples()
            replies += ["甲乙"[index % 2]] * turns
        return evaluate_replies(replies, samples)["f1_interval"]

    low, high = interval(1)
    assert low < 0.4 < 0.6 < high
    assert interval(10) == [low, high]


def test_the_interval_agrees_with_the_binomial():
    counts = np.array([[2, 2]] * 300 + [[0, 2]] * 700)
    margin = 1.96 * (0.3 * 0.7 / 1000) ** 0.5
    assert interval(counts) == pytest.approx([0.3 - margin, 0.3 + margin], abs=0.003)


def test_samples_need_references():
    with pytest.raises(InputError, match="1 of 1 samples have no reference"):
        evaluate_replies(["你好"], [Sample(Background(), ())])


@pytest.mark.parametrize("corpus", ["durecdial", "duconv"])
def test_real_references_rarely_invent_or_stutter(corpora, corpus):
    dialogues = read_dialogues(corpora / corpus / "dev.txt")
    samples = [sample for dialogue in dialogues for sample in dialogue.samples()]
    result = evaluate_replies([unsegment(sample.reference.text) for sample in samples], samples)
    assert result["f1"] == 1
    assert result["invented"] == result["reference_invented"] < 0.02
    assert result["stutter"] == result["reference_stutter"] < 0.005
    assert result["knowledge_samples"] > len(samples) / 3
