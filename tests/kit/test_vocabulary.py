import numpy as np
import pytest

from dialogue_kit.text import unsegment
from dialogue_kit.vocabulary import SPECIAL_TOKENS, CopyVocabulary, SpacedVocabulary, Vocabulary

WORDPIECE = Vocabulary(
    [*SPECIAL_TOKENS, "[unused1]", "唱", "play", "##ing", "let", "go", "20", "##18"], wordpiece=True
)


@pytest.mark.parametrize(
    ("segmented", "plain"),
    [
        ("20 18 年   1 月", "2018年1月"),
        ("1979 - 1 - 18", "1979-1-18"),
        ("20 18 - 5 - 20   10 : 30", "2018-5-20 10:30"),
        ("1985 - 20 05 年", "1985-2005年"),
        ("『 A.B ( 1 ) 』", "『A.B (1)』"),
        ("电话 是 6601 2233 。", "电话是6601 2233。"),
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


VALUES = [
    *("1982-6-1 8:30", "2024-05-20 10:30", "2024-5-1 20:00", "6601 2233 6601 4455", "20 30"),
    *("+44 20 7946 0958", "100, 200", "12% 15%", "5 -3", "６６０１ ２２３３", "A 12 B 7"),
    *("Mate 60 512GB", "Unit 4 12 Mill Lane"),
]
VOCABULARIES = [Vocabulary(), SpacedVocabulary(), WORDPIECE]


@pytest.mark.parametrize("value", VALUES)
def test_a_writers_spaces_between_words_and_numbers_stay(value):
    for text in (value, f"答案是{value}。", f"It is {value}."):
        assert unsegment(text) == text


@pytest.mark.parametrize("seed", range(5))
def test_a_second_unsegment_changes_nothing(seed):
    parts = ["20", "1", "18", "a", "is", "-", ".", "(", "_", "好", "，", " ", " ", " ", "\u3000"]
    for choice in np.random.default_rng(seed).choice(parts, (400, 12)):
        once = unsegment("".join(choice))
        assert unsegment(once) == once


@pytest.mark.parametrize("vocabulary", VOCABULARIES)
@pytest.mark.parametrize("value", [*VALUES, "剧情 爱情", "周一至周五 9:00 - 17:00", "青石路 12 号"])
def test_a_copied_value_is_spaced_as_it_was_written(vocabulary, value):
    sources = ["雾港来信", "资料", value, "雾港来信的资料是什么？"]
    tokens = vocabulary.tokenize(f"答案是{value}。")
    for written in (tokens, [token for token in tokens if token != " "]):
        assert vocabulary.detokenize(written, sources) == f"答案是{value}。"


@pytest.mark.parametrize("vocabulary", VOCABULARIES)
def test_a_segmenters_spaces_do_not_reach_the_reply(vocabulary):
    sources = ["雾港 来信", "评论", "又 暖 又 心酸 ， 值得 看", *["我是没有分过词的一句话"] * 30]
    tokens = vocabulary.tokenize("雾港 来信 又 暖 又 心酸 ， 值得 看")
    assert vocabulary.detokenize(tokens, sources) == "雾港来信又暖又心酸，值得看"


@pytest.mark.parametrize(
    ("written", "sources", "reply"),
    [
        ("It is212 metres.", ["212 metres"], "It is 212 metres."),
        ("An MP3 file.", ["3", "MP3"], "An MP3 file."),
        ("It is 3120.", ["1 2"], "It is 3120."),
        ("It is 12.", ["1 2", "12"], "It is 12."),
    ],
)
def test_a_copied_number_is_parted_from_its_neighbours_only(written, sources, reply):
    assert SpacedVocabulary().detokenize(list(written), sources) == reply


def test_wordpieces_are_joined_into_english_contractions():
    tokens = ["i", "'", "m", "sure", "it", "’", "s", "'", "so", "'"]
    assert WORDPIECE.detokenize(tokens) == "i'm sure it’s ' so '"
