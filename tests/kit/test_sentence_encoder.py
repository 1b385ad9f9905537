import numpy as np
import pytest

from dialogue_kit.errors import InputError
from dialogue_kit.nn import sentence_encoder
from dialogue_kit.nn.sentence_encoder import find_encoder
from dialogue_kit.questions.scorer import Scorer


@pytest.fixture
def encoder():
    return find_encoder() or pytest.skip("the sentence encoder could not be downloaded")


def test_a_translation_is_nearer_than_another_sentence(encoder):
    english, chinese, other = encoder.encode(["Who wrote it?", "这是谁写的？", "It is raining."])
    assert english @ chinese > 0.8 > 0.3 > english @ other


def test_a_vector_does_not_depend_on_its_batch(encoder):
    rows = [encoder.tokenize(text) for text in ("tall", "a longer text " * 40)]
    np.testing.assert_allclose(encoder._run(rows)[0], encoder._run(rows[:1])[0], atol=1e-5)


def test_text_gets_the_ids_of_the_models_own_tokenizer(encoder):
    assert encoder.tokenize("Hello world") == [0, 35378, 8999, 2]
    assert encoder.tokenize("𠀀") == [0, 6, 3, 2]
    assert len(encoder.tokenize("word " * 100)) == 64


def test_the_table_of_words_is_not_held_in_memory(encoder):
    held = [one for one in encoder.transformer.parameters() if one._is_initialized()]
    assert 20e6 < sum(int(one.size) for one in held) < 25e6


def test_the_encoder_finds_a_predicate_that_shares_no_word(encoder):
    question, predicates = "What is its salary?", ["wage", "colour", "depth"]
    assert Scorer().choose(question, predicates) == []
    assert Scorer(encoder.encode).choose(question, predicates) == ["wage"]


def test_without_the_download_there_is_a_note_and_no_encoder(monkeypatch, capsys):
    def refuse(*_):
        raise InputError("the Hub is away")

    monkeypatch.setattr(sentence_encoder, "model_file", refuse)
    assert find_encoder.__wrapped__() is None
    note = capsys.readouterr().err
    assert "by their words alone" in note and "the Hub is away" in note
