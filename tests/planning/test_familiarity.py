from dataclasses import replace

import pytest
from planning_tools import example, synthetic

from dialogue_kit.nn.checkpoints import load_arrays, save_arrays
from dialogue_kit.records import Background, Dialogue, Fact, Turn
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.domain import Domain
from ernie_gen_rec.planning.familiarity import Familiarity
from ernie_gen_rec.planning.predictor import Predictor

CASUAL = "刚遛完狗瘫沙发上"


def fit(*texts):
    dialogues = [Dialogue(Background(), (Turn(text, False), Turn("好的", True))) for text in texts]
    return Familiarity.fit(lambda: dialogues, Domain())


def test_wording_is_novel_unless_the_corpus_or_the_knowledge_has_it():
    plain = Catalogue(example())
    quoting = Catalogue(example(knowledge=(Fact("晚风谣", "评论", CASUAL),)))
    assert fit("你好").measure_novelty(plain, CASUAL) > 0.7
    assert fit("你好").measure_novelty(quoting, CASUAL) == 0
    assert fit("你好", CASUAL).measure_novelty(plain, CASUAL) == 0


def test_the_limit_is_set_by_how_far_the_corpus_is_from_itself():
    assert fit(*["今天天气好吗"] * 9).limit == 0.7
    assert fit("今天天气好吗", CASUAL, "给我放一首歌").limit == 1


def test_the_limit_is_saved_and_a_planner_without_one_opens(tmp_path):
    predictor, path = synthetic()[0], tmp_path / "predictor"
    replace(predictor, familiarity=replace(predictor.familiarity, limit=0.8)).save(path)
    assert Predictor.load(path).familiarity.limit == pytest.approx(0.8)
    arrays, notes = load_arrays(path)
    del notes["novelty_limit"]
    save_arrays(path, arrays, notes)
    assert Predictor.load(path).familiarity.limit == 1
