import json
import math
import random
from pathlib import Path

import pytest

from dialogue_kit.cli import main
from dialogue_kit.errors import InputError
from dialogue_kit.metrics import PROTOCOLS, character_f1, plato_knowledge, score
from dialogue_kit.metrics.protocols import plato_scores, plato_tokens, sentence_bleu

CASES = json.loads(Path(__file__).with_name("official_scores.json").read_text("utf-8"))["cases"]
NAMES = ("f1", "bleu1", "bleu2", "dist1", "dist2")

# (input, protocol, the official scores that it must give)
OFFICIAL = [
    *(
        (name, "lic", case["baidu"])
        for name, case in CASES.items()
        if "baidu" in case and "empty" not in name
    ),
    *((name, "lin2021", CASES["zh_chars"]["baidu"]) for name in ("zh_words", "zh_chars")),
    *(
        (name, "plato", CASES[name]["plato"])
        for name in CASES
        # These three are in Chinese words, which the protocol splits further.
        if name not in ("zh_words", "zh_empty_hypothesis", "double_space")
    ),
]


def assert_scores(result, expected):
    assert {name: result[name] for name in expected} == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("name", "protocol", "expected"), OFFICIAL)
def test_library_and_command_give_the_official_scores(name, protocol, expected, tmp_path, capsys):
    case = CASES[name]
    assert_scores(score(case["hypotheses"], case["references"], protocol), expected)

    paths = [tmp_path / "hypotheses", tmp_path / "references"]
    for path in paths:
        path.write_text("\n".join(case[path.name]) + "\n", encoding="utf-8")
    main(["score", *map(str, paths), "--protocol", protocol, "--json"])
    assert_scores(json.loads(capsys.readouterr().out), expected)


@pytest.mark.parametrize("name", CASES)
def test_plato_formulas_on_the_given_tokens(name):
    case = CASES[name]
    sides = [[line.split(" ") for line in case[side]] for side in ("hypotheses", "references")]
    assert_scores(plato_scores(*sides), case["plato"])
    for hypothesis, reference, expected in zip(*sides, case["plato_sentences"], strict=True):
        assert sentence_bleu(hypothesis, reference) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", ["en_mixed", "en_empty_hypothesis"])
def test_plato_knowledge(name):
    case = CASES[name]
    result = plato_knowledge(case["hypotheses"], case["knowledge"], case["stop_words"])
    assert_scores(result, case["plato_knowledge"])


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("I do not know, it's well-made!", "i don't know , it's well-made !"),
        ("we do n't go to the Café", "we don't go to the cafe"),
        ("我爱 Live版2009。", "我 爱 live 版 2009 。"),
        ("", ""),
    ],
)
def test_plato_tokens(text, tokens):
    assert plato_tokens(text) == tokens.split(" ")


def test_an_empty_reply_is_a_miss():
    case = CASES["zh_empty_hypothesis"]
    result = score(case["hypotheses"], case["references"], "lic")
    # 7 characters match; the replies have 15 and the references 8 + 7.
    assert result["f1"] == pytest.approx(2 * 7 / (15 + 15))
    assert result["f1"] < case["baidu"]["f1"]
    assert_scores(score(case["hypotheses"][1:], case["references"][1:], "lic"), case["baidu"])


def test_defined_where_the_official_script_crashes():
    short, disjoint = CASES["no_trigram"], CASES["no_overlap"]
    penalty = math.exp(1 - 5 / 3)
    assert_scores(
        score(short["hypotheses"], short["references"], "lic"),
        {"f1": 0.75, "bleu1": penalty, "bleu2": penalty, "dist1": 2 / 3, "dist2": 1},
    )
    assert_scores(
        score(disjoint["hypotheses"], disjoint["references"], "lic"),
        {"f1": 0, "bleu1": 0, "bleu2": 0, "dist1": 1, "dist2": 1},
    )


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_nothing_but_empty_text_scores_zero(protocol):
    assert_scores(score(["", " "], ["你好", ""], protocol), {"f1": 0, "bleu1": 0, "bleu2": 0})


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_encoding_of_accents_and_spaces_changes_nothing(protocol):
    references = ["a small café"]
    expected = score(references, references, protocol)
    assert score(["a\u00a0small\tcafe\u0301"], references, protocol) == expected


def test_lic_segments_only_the_unsegmented_side_and_says_so():
    result = score(["我喜欢安静的音乐。"], ["我 喜欢 安静 的 音乐 。"], "lic")
    assert result["bleu2"] == pytest.approx(1)
    assert "|hyp:jieba|ref:space|" in result["signature"]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_order_of_pairs_changes_nothing(protocol):
    generator = random.Random(0)
    lines = [" ".join(generator.choices("甲乙丙ab,", k=generator.randrange(8))) for _ in range(60)]
    pairs = list(zip(lines[:30], lines[30:], strict=True))
    expected = score(*zip(*pairs, strict=True), protocol)
    generator.shuffle(pairs)
    assert_scores(score(*zip(*pairs, strict=True), protocol), {n: expected[n] for n in NAMES})


def test_character_f1_equals_crossing_characters_off():
    generator = random.Random(0)
    for _ in range(200):
        a, b = ("".join(generator.choices("甲乙丙a ", k=generator.randrange(9))) for _ in "ab")
        left = list(b.replace(" ", ""))
        total = len(a.replace(" ", "")) + len(left)
        hits = 0
        for character in a:
            if character in left:
                left.remove(character)
                hits += 1
        assert character_f1(a, b) == character_f1(b, a) == (2 * hits / total if total else 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a"], ["a", "b"], "lic"), "1 replies for 2 references"),
        (([], [], "lic"), "no replies"),
        ((["a"], ["a"], "bleu"), "lic, lin2021, plato"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        score(*arguments)


@pytest.mark.parametrize("protocol", ["lin2021", "plato"])
def test_english_f1_counts_words(protocol):
    unrelated = score(["Their cats are sleeping."], ["Please bring the crates."], protocol)
    assert unrelated["f1"] == 0 and "|f1:word|" in unrelated["signature"]
    assert score(["It's a Rock!"], ["it ' s a dark rock ."], protocol)["f1"] == 2 * 4 / 9
    mixed = score(["ab", "好"], ["ba", "好"], protocol)
    assert mixed["f1"] == 1 and "|f1:char|" in mixed["signature"]
