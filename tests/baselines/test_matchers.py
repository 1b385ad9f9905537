import numpy as np
import pytest
from baseline_tools import DIALOGUES, responder_of, tiny_baseline
from ernie_tools import random_dialogue

from dialogue_kit.records import Background, Dialogue, Fact, Goal, Turn
from ernie_gen_rec.baselines.candidates import Neighbours, Templates
from ernie_gen_rec.settings import MATCHERS


def film(title, **facts):
    return Background(
        (Goal("话题", title),), knowledge=tuple(Fact(title, *p) for p in facts.items())
    )


def test_a_template_is_filled_from_the_new_dialogue_or_else_skipped():
    replies = "《 红高粱 》 是 张艺谋 拍 的", "红高粱 得 了 金熊奖", "你 看过 吗"
    background, store = film("红高粱", 导演="张艺谋", 获奖="金熊奖"), {}
    for reply in replies:
        for file, entry in Templates.entries(Dialogue(background, (Turn(reply, True),))):
            store.setdefault(file, []).append(entry)
    drawn = Templates(store).draw(film("小城之春", 导演="费穆"), (), np.random.default_rng(0))
    assert set(drawn) == {"《小城之春》是费穆拍的", "你看过吗"}


def test_mgcg_r_says_only_what_training_said():
    said = {turn.text for dialogue in DIALOGUES for turn in dialogue.turns if turn.is_bot}
    samples = [sample for seed in range(10, 14) for sample in random_dialogue(seed).samples()]
    replies = set(responder_of(tiny_baseline("mgcg_r")).replies(samples))
    assert len(replies) > 1 and replies <= said


@pytest.mark.parametrize("network", MATCHERS)
def test_the_true_reply_is_never_a_negative_and_every_part_is_trained(network):
    model = tiny_baseline(network)
    dataset = model.dataset(DIALOGUES, training=True)
    rows = [dataset.row(index, np.random.default_rng(index)) for index in range(len(dataset))]
    for row in rows:
        assert len({pair.ids.tobytes() for pair in row.pairs}) == len(row.pairs) == 4
    model.train()
    model(rows).losses["match"].backward()
    idle = [name for name, one in model.named_parameters() if one.grad is None]
    assert all(name.startswith("transformer.head") for name in idle)


@pytest.mark.parametrize("network", MATCHERS)
def test_the_candidate_with_the_best_odds_is_the_reply(network, monkeypatch):
    model, seen = tiny_baseline(network), []
    row = model.row
    monkeypatch.setattr(model, "row", lambda *given: seen.append(given) or row(*given))
    sample = list(random_dialogue(20).samples())[-1]
    reply = responder_of(model).reply(sample.background, sample.history)
    ((split, history, replies),) = seen
    odds = [np.diff(model.logits([row(split, history, [one])]).numpy())[0, 0] for one in replies]
    assert len(replies) > 5 and reply == replies[np.argmax(odds)]


def test_every_opening_of_the_training_data_is_a_candidate_for_an_opening():
    openings = [f"{name}你好" for name in "甲乙丙"]
    store = {"replies": []}
    for opening in openings:
        turns = Turn(opening, True), Turn("走了", False), Turn("再见", True)
        store["replies"] += [line for _, line in Neighbours.entries(Dialogue(Background(), turns))]
    drawn = Neighbours(store).draw(Background(), (), np.random.default_rng(0))
    assert set(list(drawn)[:3]) == set(openings)


def test_templates_number_only_the_topics_that_are_shown():
    goals = tuple(Goal("聊", topic) for topic in ("甲甲", "乙乙", "丙丙", "丁丁"))
    dialogue = Dialogue(Background(goals), (Turn("说丙丙", True),))
    model = tiny_baseline("norm_retrieval", dialogues=[dialogue])
    assert responder_of(model).reply(dialogue.background, ()) == "说丙丙"
