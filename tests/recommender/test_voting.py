import tracemalloc

import numpy as np
import pytest
from ernie_tools import random_text, tiny_model

from dialogue_kit.metrics import character_f1
from dialogue_kit.records import Background, Fact, Turn
from dialogue_kit.search import Candidate, Hypothesis, mutual_f1, rank_by_vote
from ernie_gen_rec.responder import Responder


@pytest.mark.parametrize("seed", range(5))
def test_mutual_f1_is_the_mean_f1_against_every_other_sample(seed):
    generator = np.random.default_rng(seed)
    candidates = [
        Candidate(random_text(generator), 0, int(generator.integers(1, 4))) for _ in range(5)
    ]
    texts = [candidate.text for candidate in candidates for _ in range(candidate.votes)]
    expected = [
        (sum(character_f1(one.text, text) for text in texts) - 1) / (len(texts) - 1)
        for one in candidates
    ]
    assert mutual_f1(candidates) == pytest.approx(expected)


def test_the_model_score_breaks_the_tie_of_two_candidates():
    assert rank_by_vote([Candidate("甲乙", -2), Candidate("乙丙丁", -1)]) == ["乙丙丁", "甲乙"]


def answering(monkeypatch, texts, *overrides):
    """A responder whose search finds one of `texts` for each bucket in turn."""
    responder, remaining = (
        Responder(tiny_model("paper", "input.bucket_capacity=8", *overrides)),
        iter(texts),
    )
    monkeypatch.setattr(
        responder,
        "_search",
        lambda batch: [
            [Hypothesis(tuple(row.vocabulary.encode(next(remaining))))] for row, _ in batch
        ],
    )
    background = Background(
        knowledge=tuple(Fact("晚灯", "评分", f"{at}分") for at in range(len(texts)))
    )
    return responder.reply(background, [Turn("你好", False)])


def test_each_bucket_gives_a_reply_and_the_most_agreed_wins(monkeypatch):
    assert answering(monkeypatch, ["甲乙", "乙丙", "丙丁"]) == "乙丙"


def test_the_winner_is_deduplicated_unless_that_is_off(monkeypatch):
    assert answering(monkeypatch, ["这部电影这部电影好"]) == "这部电影好"
    assert (
        answering(monkeypatch, ["这部电影这部电影好"], "decoding.deduplicate=false")
        == "这部电影这部电影好"
    )


def test_a_grounded_reply_is_preferred_where_there_is_one(monkeypatch):
    texts = ["晚灯有9分", "晚灯有9分", "晚灯有1分"]
    assert answering(monkeypatch, texts) == "晚灯有9分"
    assert answering(monkeypatch, texts, "decoding.prefer_grounded=true") == "晚灯有1分"
    assert answering(monkeypatch, texts[:2], "decoding.prefer_grounded=true") == "晚灯有9分"


def test_a_character_outside_the_vocabulary_is_copied():
    model = tiny_model("demo", "input.reply_tokens=1")
    model.pointer.gate.bias.set_value(np.array([-50], "float32"))
    assert "鑫" not in model.vocabulary.ids
    assert Responder(model).reply(Background(knowledge=(Fact("", "", "鑫"),)), []) == "鑫"


def test_an_abandoned_sample_neither_votes_nor_wins():
    rivals = [Candidate("甲乙", -1), Candidate("丙丁", -2)]
    assert rank_by_vote([*rivals, Candidate("丙戊", -3, votes=3)])[-1] == "甲乙"
    assert rank_by_vote([*rivals, Candidate("丙戊", 0, votes=3, abandoned=True)]) == [
        "甲乙",
        "丙丁",
        "丙戊",
    ]


def test_the_vote_needs_no_table_of_all_pairs():
    generator = np.random.default_rng(0)
    candidates = [Candidate(random_text(generator), 0) for _ in range(3000)]
    tracemalloc.start()
    try:
        mutual_f1(candidates)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < len(candidates) ** 2
