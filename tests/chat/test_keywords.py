import itertools

import numpy as np
import paddle
import pytest
from chat_tools import randomize

from dialogue_kit.questions.scorer import Scorer
from dialogue_kit.records import Fact
from dialogue_kit.text import jieba_tokenizer, tag_words
from pk_chat.chat.templates import generate_examples
from pk_chat.dataset import Corpus, Entities
from pk_chat.keywords import keyword_methods
from pk_chat.keywords.tagger import Tagger, label_names, train_tagger


@pytest.mark.parametrize("method", ["rules", "tfidf", "textrank"])
@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("请问青山森林公园的门票是多少？", "青山森林公园"),
        ("你知道月光植物园吗", "月光植物园"),
        ("What is the address of Heron Point Lighthouse?", "Heron Point Lighthouse"),
        ("thanks. how much is the tidewater aquarium?", "tidewater aquarium"),
    ],
)
def test_each_method_finds_a_name_in_either_language(method, text, name):
    assert name in keyword_methods()[method](text)[:4]


@pytest.mark.parametrize("text", ["", "？", "那它呢", "What about it?"])
def test_no_method_finds_a_name_in_filler(text):
    assert [method(text) for method in keyword_methods().values()] == [[], [], []]


def test_labels_mark_whole_names_and_the_longest_first():
    tags = label_names(
        "北京大学 and old mill, not Millstone", ["北京", "北京大学", "Old Mill", "Mill"]
    )
    assert tags[:, 2].tolist() == [1, 2, 2, 2, 0, 1, 2, 0, 0, 0]


def test_the_crfs_loss_and_best_path_equal_brute_force():
    tagger, generator = Tagger(), np.random.default_rng(0)
    randomize(tagger)
    features, lengths = generator.integers(5, size=(3, 4, 2)), np.array([4, 2, 1])
    tags, moves = generator.integers(3, size=(3, 4)), tagger.transitions.numpy()
    expected = 0
    for own, gold, length in zip(features, tags, lengths, strict=True):
        emitted = tagger.emissions(own[None, :length], np.array([length])).numpy()[0]
        scores = {
            path: emitted[range(length), path].sum()
            + sum(moves[p] for p in itertools.pairwise(path))
            for path in itertools.product(range(3), repeat=length)
        }
        expected += np.logaddexp.reduce(list(scores.values())) - scores[tuple(gold[:length])]
        assert tuple(tagger.best_tags(own[:length])) == max(scores, key=scores.get)
    with paddle.no_grad():
        loss = tagger.negative_log_likelihood(tagger.emissions(features, lengths), tags, lengths)
    assert float(loss) == pytest.approx(expected, rel=1e-4)


def test_the_tagger_learns_to_find_names_that_it_never_saw(tmp_path):
    entities = [
        (Fact(name, first, value), Fact(name, second, "12"))
        for names, first, second, value in (
            (["云塔", "石桥公园", "白鹭湾"], "地址", "门票", "东河路旁边的小山坡上"),
            (
                ["Old Mill", "Ravenscar", "Blue Lake Park"],
                "address",
                "fee",
                "quay street by harbour",
            ),
        )
        for name in names
    ]
    material = Corpus(generate_examples(entities, 600, 0), Entities(), generated=True)
    train_tagger([material], tmp_path, steps=80, seed=0)
    find = Tagger.load(tmp_path).keywords
    assert find("你知道鑫淼阁的门票吗？") == ["鑫淼阁"]
    assert find("What is the fee of Zorva Keep?") == ["Zorva Keep"]
    assert find("那门票呢") == find("") == []


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("要花多少钱", ["门票"]),
        ("能玩多长时间？", ["建议游玩时间"]),
        ("开放时间", ["开放时间"]),
        ("电话和地址分别是什么", ["电话", "地址"]),
        ("门票真便宜，它在哪？", ["地址"]),
        ("老板是谁", []),
        ("where was she born?", ["birthPlace"]),
        ("what is its home page address", ["http://xmlns.com/foaf/0.1/homepage"]),
        ("and the wing span?", ["WING_SPAN"]),
    ],
)
def test_a_question_picks_the_predicates_that_it_asks_for(question, expected):
    predicates = ["门票", "地址", "电话", "开放时间", "建议游玩时间"]
    if question.isascii():
        predicates = ["birthPlace", "birthDate", "WING_SPAN", "http://xmlns.com/foaf/0.1/homepage"]
    assert Scorer().choose(question, predicates) == expected


def test_generated_dialogues_give_an_entitys_facts_under_other_names():
    entities = [(Fact(name, "门票", fee),) for name, fee in (("云塔", "免费"), ("石桥", "半价"))]
    examples = generate_examples(entities, 100, 0)
    facts = {fact for one in examples for target in one.targets for fact in target.knowledge}
    assert {fact.object for fact in facts if fact.subject == "云塔"} == {"免费", "半价"}


def test_words_and_tags_are_those_of_jiebas_own_loaders():
    import jieba.posseg

    ours = jieba_tokenizer()
    assert ours.gen_pfdict(ours.get_dict_file()) == (ours.FREQ, ours.total)
    text = "故宫的B超和c++ 要3.5%-20元吗？Old Mill，龘靐\r\n１２ é"
    theirs = jieba.posseg.POSTokenizer(ours).cut(text, HMM=False)
    assert tag_words(text) == list(map(tuple, theirs))
