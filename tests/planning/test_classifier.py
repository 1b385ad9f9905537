import numpy as np
import pytest

from dialogue_kit.files import sha256
from dialogue_kit.intents.classifier import WEIGHTS, Classifier, encode_on_demand
from dialogue_kit.intents.examples import FILES, Act, read_turns
from dialogue_kit.nn.checkpoints import load_arrays
from dialogue_kit.nn.sentence_encoder import find_encoder
from dialogue_kit.records import Turn

OFFER, FACT = "要不要看《北岸》？挺好看的。", "他出生在杭州。"


@pytest.fixture(scope="module", params=["ngrams", "encoder"])
def classifier(request):
    if request.param == "encoder" and not find_encoder():
        pytest.skip("the sentence encoder could not be downloaded")
    return Classifier(encode=encode_on_demand if request.param == "encoder" else None)


def test_the_shipped_weights_were_fitted_on_the_shipped_examples():
    assert load_arrays(WEIGHTS)[1] == {path.name: sha256(path) for path in FILES}


def test_every_example_has_words_and_every_act_has_examples():
    turns = list(read_turns())
    assert all(turn.text.strip() for turn in turns) and {turn.act for turn in turns} == set(Act)


@pytest.mark.parametrize(
    ("line", "turn", "intent"),
    [
        (OFFER, "我拒绝", "refuse"),
        (OFFER, "這種電影我沒興趣，換一部", "refuse"),
        (OFFER, "好的", "accept"),
        (FACT, "好的", "other"),
        (OFFER, "豆瓣几分", "question"),
        ("还有别的需要吗？", "没有了", "leave"),
        ("", "放一首《再见》", "request"),
        ("Would you like to watch Heat?", "Nah, I don't like that one", "refuse"),
        ("Would you like to watch Heat?", "Sure, sounds great!", "accept"),
        (FACT, " ", "other"),
        (FACT, "哈" * 2000, "other"),
    ],
    ids=lambda text: text[:12],
)
def test_a_turn_is_read_in_the_light_of_the_last_line(classifier, line, turn, intent):
    assert classifier.find_intent([Turn(line, True), Turn(turn, False)]) == intent


def test_the_mood_of_a_greeting_is_heard(classifier):
    moods = [classifier.classify(one, "今天怎么样？") for one in ("唉，考砸了", "我升职啦")]
    assert moods == [Act.LOW, Act.HIGH]


def test_only_a_turn_of_the_user_has_an_intent(classifier):
    assert classifier.find_intent([]) is classifier.find_intent([Turn(OFFER, True)]) is None


def test_the_encoder_is_asked_only_in_doubt_and_may_be_missing():
    asked = []
    classifier = Classifier(encode=lambda texts: asked.append(texts[0]) or np.empty(0))
    assert classifier.classify("再见") == Act.LEAVE
    assert classifier.classify("彳亍口巴", OFFER) == Classifier().classify("彳亍口巴", OFFER)
    assert asked == ["彳亍口巴"]


def test_the_turns_of_a_batch_are_encoded_in_one_call():
    calls = []
    classifier = Classifier(encode=lambda texts: calls.append(texts) or np.empty(0))
    classifier.prepare([("彳亍口巴", OFFER), ("再见", OFFER), ("歪比巴卜", FACT)])
    assert len(calls) == 1 and {"彳亍口巴", "歪比巴卜"} <= set(calls[0]) and "再见" not in calls[0]
