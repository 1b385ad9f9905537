import numpy as np
import pytest

from dialogue_kit.text import unsegment
from dialogue_kit.vocabulary import SPECIAL_TOKENS, CopyVocabulary, Vocabulary

WORDPIECE = Vocabulary(
    [*SPECIAL_TOKENS, "[unused1]", "唱", "play", "##ing", "let", "go", "20", "##18"], wordpiece=True
)


@pytest.mark.parametrize(
    ("segmented", "plain"),
    [
        ("20 18 年   1 月", "2018年1月"),
        ("1979 - 1 - 18", "1979-1-18"),
        ("听 Let It Go ( Live ) 吧 ！", "听Let It Go (Live)吧！"),
        ("  I like  jazz ,\tdon't you ?\n", "I like jazz, don't you?"),
    ],
)
def test_segmented_and_plain_text_are_spelled_alike(segmented, plain):
    assert unsegment(segmented) == unsegment(plain) == plain


@pytest.mark.parametrize("seed", range(20))
def test_plain_tokens_lose_nothing(seed):
    parts = ["the", "The", " ", " ", "好", "😀", "[SEP]", "##", "7", "é", "\n", "，"]
    text = "".join(np.random.default_rng(seed).choice(parts, 30))
    vocabulary = Vocabulary().expanded(["in the 好"] * 50, min_count=1, limit=99)
    extended = CopyVocabulary(vocabulary)
    ids = extended.encode(vocabulary.tokenize(text))
    assert vocabulary.detokenize(extended.decode(ids)) == unsegment(text)
    assert min(ids) >= len(SPECIAL_TOKENS)


def test_frequent_words_are_tokens_and_rare_ones_are_spelled():
    vocabulary = Vocabulary().expanded(["in the sea"] * 50 + ["in Oslo"], min_count=1, limit=99)
    assert vocabulary.tokenize("in the Oslo") == ["in", " the", *" Oslo"]


def test_expansion_appends_the_commonest_missing_tokens():
    grown = WORDPIECE.expanded(["唱 丙 乙", "乙丙甲丙丁丁唱"], min_count=2, limit=2)
    assert grown.tokens == [*WORDPIECE.tokens, "丙", "丁"]


def test_wordpiece_keeps_unknown_characters_and_restores_copied_case():
    tokens = WORDPIECE.tokenize("2018 唱 Let Go Playing 鑫 playz")
    assert tokens == ["20", "##18", "唱", "let", "go", "play", "##ing", "鑫", "play", "##z"]
    assert WORDPIECE.detokenize(tokens, ["Let Go"]) == "2018唱Let Go playing鑫playz"


def test_only_the_end_token_of_the_reserved_ones_can_be_written():
    assert [WORDPIECE.tokens[index] for index in WORDPIECE.unwritable] == [
        "[PAD]",
        "[CLS]",
        "[MASK]",
        "[UNK]",
        "[unused1]",
    ]
