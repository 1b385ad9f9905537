import json
import re

import pytest

from dialogue_kit.corpora import describe, read_dialogues
from dialogue_kit.corpora.goals import read_plan
from dialogue_kit.errors import InputError

COUNTS = {
    "durecdial/train.txt": ("durecdial", 527, 3987),
    "durecdial/dev.txt": ("durecdial", 91, 709),
    "durecdial/test.txt": ("durecdial", 203, 1576),
    "durecdial/train_histories.txt": ("durecdial", 1828, 1828),
    "duconv/train.txt": ("duconv", 1166, 5287),
    "duconv/dev.txt": ("duconv", 185, 837),
    "duconv/test.txt": ("duconv", 413, 1844),
    "duconv/train_histories.txt": ("duconv", 3856, 3856),
    "formats/durecdial2_en.txt": ("durecdial2", 50, 379),
    "formats/durecdial2_zh.txt": ("durecdial2", 50, 379),
    "formats/durecdial_contest_test.txt": ("durecdial", 3, 3),
    "kdconv/film_train.json": ("kdconv", 300, 3933),
    "kdconv/music_train.json": ("kdconv", 300, 2843),
    "kdconv/travel_train.json": ("kdconv", 150, 1345),
    "kdconv/travel_dev.json": ("kdconv", 52, 496),
    "kdconv/travel_test.json": ("kdconv", 42, 389),
    "lic2021/persona_train_samples.json": ("persona", 3245, 3245),
    "lic2021/test/DuRecDial_test.txt": ("durecdial", 500, 500),
    "lic2021/test/Persona_test.json": ("persona", 755, 755),
    "lic2021/test/duconv_test.txt": ("duconv", 5000, 5000),
    "lic2021/samples/DuRecDial_sample.txt": ("durecdial", 100, 738),
    "lic2021/samples/duconv_sample.txt": ("duconv", 100, 451),
    "lic2021/samples/kdconv_sample.txt": ("kdconv", 100, 905),
    "lic2021/samples/Persona_sample.txt": ("persona", 100, 1624),
    "lic2021/samples/LCCC_sample.txt": ("chitchat", 100, 142),
    "lic2021/samples/Emotional_sample.txt": ("chitchat", 100, 100),
    "lic2021/samples/douban_sample.txt": ("chitchat", 100, 100),
    "lic2021/samples/tencent_sample.txt": ("chitchat", 100, 100),
    "lic2021/samples/weibo_sample.txt": ("chitchat", 100, 100),
}


@pytest.fixture(scope="module")
def conversations(corpora):
    paths = [corpora / f"durecdial/{split}.txt" for split in ("train", "dev", "test")]
    return [dialogue for path in paths for dialogue in read_dialogues(path)]


@pytest.mark.parametrize("name", COUNTS)
def test_every_record_is_read_without_its_markers(corpora, name):
    assert tuple(describe(corpora / name).values()) == COUNTS[name]
    marker = re.compile(r"\[\s*\d\b|\d\s*\]|p[12]\s*:")
    for dialogue in read_dialogues(corpora / name):
        assert not [turn for turn in dialogue.known_turns if marker.match(turn.text)]


@pytest.mark.parametrize("name", ["dailydialog/dialogues_test.txt", "personachat/dev.txt"])
def test_other_corpora_are_refused(corpora, name):
    with pytest.raises(InputError, match=":1: not a known format"):
        describe(corpora / name)


def test_contest_cuts_agree_with_their_whole_dialogues(corpora):
    def seen(sample):
        background = sample.background
        turns = tuple((turn.text, turn.is_bot) for turn in (*sample.history, sample.reference))
        return background.goals[0], background.goals[-2:], background.knowledge, turns

    def samples(name):
        return {seen(s) for dialogue in read_dialogues(corpora / name) for s in dialogue.samples()}

    assert samples("lic2021/test/DuRecDial_test.txt") <= samples("durecdial/test.txt")


def test_the_goal_type_alone_tells_who_opens(conversations):
    for dialogue in conversations:
        assert dialogue.turns[0].is_bot == (dialogue.background.goals[0].type == "寒暄")


def test_histories_spell_goals_as_conversations_do(corpora, conversations):
    def kinds(dialogues):
        goals = [goal for dialogue in dialogues for goal in dialogue.background.goals]
        return {(goal.type, bool(goal.topic), goal.topic.endswith("的新闻")) for goal in goals}

    assert kinds(read_dialogues(corpora / "durecdial/train_histories.txt")) <= kinds(conversations)


def test_the_accepted_film_is_found_from_the_first_offer(conversations):
    endings = [(d.background.goals[-2], d.background.knowledge) for d in conversations]
    offers = [(goal, knowledge) for goal, knowledge in endings if goal.type == "电影推荐"]
    assert len(offers) == 215
    for goal, knowledge in offers:
        assert read_plan([[goal.type, "", goal.entities[0]]], knowledge).goals[0] == goal


def test_durecdial2_turns_keep_their_own_goal_types(corpora):
    path = corpora / "formats/durecdial2_en.txt"
    lines = path.read_text(encoding="utf-8").splitlines()
    for line, dialogue in zip(lines, read_dialogues(path), strict=True):
        assert [turn.goal.type for turn in dialogue.turns] == json.loads(line)["goal_type_list"]
