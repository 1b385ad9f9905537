import tracemalloc

import pytest

from dialogue_kit.metrics import evaluate_replies
from dialogue_kit.metrics.counts import dialogue_counts, goal_type_counts
from dialogue_kit.records import Background, Dialogue, Fact, Goal, Turn
from dialogue_kit.spool import SpooledSamples


def dialogues(count, facts=1):
    for number in range(count):
        knowledge = tuple(Fact(f"城{at}", "门票", f"{at}元") for at in range(facts))
        turns = [Turn(f"第{at}句", bool(at % 2), Goal(f"类{at}")) for at in range(number % 5)]
        yield Dialogue(Background(situation=str(number), knowledge=knowledge), tuple(turns))


def test_spooled_samples_behave_as_a_list_of_them():
    expected = [sample for one in dialogues(12) for sample in one.samples()]
    samples = SpooledSamples(dialogues(12))
    assert len(samples) == len(expected) and list(samples) == list(samples) == expected
    assert [samples[at] for at in range(-len(samples), len(samples))] == expected * 2
    assert samples[1::3] == expected[1::3]
    with pytest.raises(IndexError):
        samples[len(expected)]


def test_scoring_holds_no_backgrounds():
    def peak_bytes(count):
        tracemalloc.start()
        samples = SpooledSamples(dialogues(count, facts=200))
        replies = ["第1句"] * len(samples)
        for measure in (dialogue_counts, goal_type_counts):
            measure(replies, samples, "lin2021")
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert evaluate_replies(replies, samples) == evaluate_replies(replies, list(samples))
        return peak

    small = peak_bytes(10)
    assert peak_bytes(60) < 1.5 * small
