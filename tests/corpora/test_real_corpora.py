import json
import re

import pytest

from dialogue_kit.corpora import describe, read_dialogues
from dialogue_kit.corpora.goals import read_plan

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


def lines_of(path):
    return path.read_text(encoding="utf-8").rstrip("\n").split("\n")


def replies_in(path):
    return [s.reference.text for dialogue in read_dialogues(path) for s in dialogue.samples()]


@pytest.mark.parametrize(("split", "count"), [("train", 358), ("dev", 39), ("test", 59)])
def test_ga_dialogue_has_its_released_bot_turns(corpora, split, count):
    path = corpora / f"ga_dialogue/{split}.txt"
    replies = [
        text.strip() for line in lines_of(path) for text in json.loads(line)["context"][1::2]
    ]
    assert replies_in(path) == replies
    assert tuple(describe(path).values()) == ("ga_dialogue", count, len(replies))


@pytest.mark.parametrize(
    ("split", "count"), [("train", 11118), ("validation", 1000), ("test", 1000)]
)
def test_dailydialog_has_a_reply_for_each_two_markers(corpora, split, count):
    path = corpora / f"dailydialog/dialogues_{split}.txt"
    replies = sum(line.count("__eou__") // 2 for line in lines_of(path))
    assert tuple(describe(path).values()) == ("dailydialog", count, replies)


@pytest.mark.parametrize(("split", "count"), [("train", 750), ("dev", 100), ("test", 150)])
def test_personachat_keeps_every_reply_and_persona_line(corpora, split, count):
    path = corpora / f"personachat/{split}.txt"
    lines = lines_of(path)
    replies = [line.split("\t")[1] for line in lines if "\t" in line]
    assert replies_in(path) == replies
    assert sum(len(d.background.profile) for d in read_dialogues(path)) == len(lines) - len(replies)
    assert tuple(describe(path).values()) == ("personachat", count, len(replies))


def test_dailydialog_in_platos_form_gives_the_same_samples(corpora, read):
    path = corpora / "dailydialog/dialogues_test.txt"
    samples = [sample for dialogue in read_dialogues(path) for sample in dialogue.samples()]
    lines = [
        " __eou__ ".join(turn.text for turn in sample.history) + f"\t{sample.reference.text}"
        for sample in samples
    ]
    assert [sample for dialogue in read(*lines) for sample in dialogue.samples()] == samples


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
