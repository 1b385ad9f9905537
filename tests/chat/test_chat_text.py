from random import Random

import pytest
from paddlenlp.transformers import UnifiedTransformerTokenizer

from dialogue_kit.records import Fact
from dialogue_kit.vocabulary import (
    SPECIAL_TOKENS,
    SentencePieceVocabulary,
    SpacedVocabulary,
    Vocabulary,
)
from pk_chat.postprocessing import can_fill, fill_placeholders, respell

VALUES = [
    "American Journal of Science",
    "https://www.ajsonline.org/a?b=1",
    "J. W. Rold",
    "0002-9599",
]


@pytest.fixture(scope="module")
def plato_files(corpora):
    return [
        corpora / "vocab" / f"unified_transformer_cn_{end}" for end in ("vocab.txt", "spm.model")
    ]


def through(vocabulary, text):
    return vocabulary.detokenize(vocabulary.tokenize(text), VALUES)


@pytest.mark.parametrize("value", VALUES)
def test_copied_english_keeps_its_spaces_and_case_from_scratch(value):
    vocabulary = SpacedVocabulary().expanded(VALUES * 50, min_count=1, limit=100)
    for reply in (f"它是{value}，对吧？", f"It is {value}."):
        assert through(vocabulary, reply) == reply


def test_a_word_that_opens_a_fact_is_the_token_that_a_reply_needs():
    vocabulary = SpacedVocabulary().expanded(["basalt"] * 50, min_count=1, limit=100)
    (token,) = vocabulary.tokenize("basalt")
    assert vocabulary.tokenize("是basalt")[-1] == vocabulary.tokenize("It is basalt")[-1] == token


@pytest.mark.parametrize("value", VALUES)
def test_copied_english_is_restored_after_uncased_wordpiece(value):
    vocabulary = Vocabulary([*SPECIAL_TOKENS, "american", "##s"], wordpiece=True)
    reply = f"它是{value}。"
    assert respell(through(vocabulary, reply), VALUES) == reply


@pytest.mark.parametrize("value", VALUES)
def test_copied_english_is_restored_after_sentencepiece(plato_files, value):
    reply = f"知道，它是{value}，你呢？"
    assert (
        respell(through(SentencePieceVocabulary.from_files(*plato_files), reply), VALUES) == reply
    )


def test_sentencepiece_gives_paddlenlps_ids_and_survives_saving(plato_files, tmp_path):
    stock = UnifiedTransformerTokenizer(*map(str, plato_files))
    SentencePieceVocabulary.from_files(*plato_files).save(tmp_path / "vocabulary.json")
    ours = Vocabulary.load(tmp_path / "vocabulary.json")
    text = "你好，“故宫”的门票是60元吗？Café au lait 很好喝—真的！"
    expected = stock.convert_tokens_to_ids(stock._tokenize(text, is_split_into_words=False))
    assert [ours.ids.get(token, ours.unknown) for token in ours.tokenize(text)] == expected
    assert (len(ours), ours.start, ours.end) == (30004, stock.cls_token_id, stock.sep_token_id)


def test_respelling_changes_only_case_and_spaces():
    random = Random(0)
    for _ in range(300):
        reply, source = ("".join(random.choices("abAB 1.甲", k=20)) for _ in range(2))
        assert "".join(respell(reply, [source]).lower().split()) == "".join(reply.lower().split())
    assert respell("a scandal", ["SCAN", "dal"]) == "a scandal"


def test_placeholders_take_the_value_that_they_stand_for():
    knowledge = [Fact("x", "definition", r"A \1 rock."), Fact("x", "Abstract", "We\nsample.")]
    assert (
        fill_placeholders("看:[ABSTRACT] [INTRODUCTIO]", knowledge) == r"看:We sample. A \1 rock."
    )
    assert fill_placeholders("[ introduction ] [1]", knowledge) == r"A \1 rock. [1]"
    assert can_fill("[ABSTRACT]", knowledge) and not can_fill("看[CITED]", knowledge)
    assert fill_placeholders("看[CITED]", knowledge) == "看"
