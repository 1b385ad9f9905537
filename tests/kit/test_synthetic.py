"""The demo's corpora: readable as the official ones, short, and a fair test of copying."""

import re

import pytest

from dialogue_kit.corpora import describe, read_dialogues
from dialogue_kit.errors import InputError
from dialogue_kit.synthetic import write_corpus
from dialogue_kit.text import unsegment

SPLITS = ("train", "dev", "test")


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Each corpus's dialogues by split."""
    corpora = {}
    for name in ("durecdial", "duconv", "geoscience"):
        folder = tmp_path_factory.mktemp(name)
        write_corpus(name, folder)
        corpora[name] = {split: list(read_dialogues(folder / f"{split}.txt")) for split in SPLITS}
    return corpora


@pytest.fixture(params=["durecdial", "duconv"])
def corpus(request, written):
    return written[request.param]


def named_titles(turn):
    return re.findall("《(.+?)》", unsegment(turn.text))


def target(dialogue):
    (title,) = {title for turn in dialogue.turns for title in named_titles(turn)}
    return title


def all_text(dialogues):
    return "\n".join(
        unsegment(text)
        for dialogue in dialogues
        for texts in (*dialogue.background.knowledge, [turn.text for turn in dialogue.turns])
        for text in texts
    )


def test_sizes(corpus):
    assert [len(corpus[split]) for split in SPLITS] == [600, 30, 40]
    for dialogue in corpus["train"]:
        facts = dialogue.background.knowledge
        assert 8 <= len(dialogue.turns) <= 12
        assert 6 <= len(facts) <= 9
        assert sum(len(unsegment(turn.text)) for turn in dialogue.turns) <= 130
        assert sum(len(unsegment(part)) for fact in facts for part in fact) <= 150


def test_the_bot_alone_names_the_target_from_among_distractors(corpus):
    for dialogue in corpus["train"]:
        assert all(turn.is_bot for turn in dialogue.turns if named_titles(turn))
        offered = {f.subject for f in dialogue.background.knowledge if f.predicate == "评论"}
        assert offered > {target(dialogue)}


def test_held_out_titles_are_new_but_their_characters_are_not(corpus):
    seen = all_text(corpus["train"])
    held_out = corpus["dev"] + corpus["test"]
    assert not [dialogue for dialogue in held_out if target(dialogue) in seen]
    assert set(all_text(held_out)) <= set(seen)


def test_durecdial_goals_and_roles(written):
    paths = set()
    for dialogue in written["durecdial"]["train"]:
        goals, opening = dialogue.background.goals, dialogue.turns[0]
        paths.add(tuple(goal.type for goal in goals))
        assert tuple(dict.fromkeys(turn.goal for turn in dialogue.turns)) == goals
        # The contest's form shows only this goal and the first, so it must carry the target.
        assert goals[-2].topic == target(dialogue)
        assert opening.is_bot == (goals[0].type == "寒暄")
        assert opening.is_bot == (dict(dialogue.background.profile)["姓名"] in opening.text)
        assert not any("[" in turn.text for turn in dialogue.turns)
    assert paths == {
        (*opening, *offer, "再见")
        for opening in (["寒暄", "关于明星的聊天"], ["问答", "关于明星的聊天"], ["问答"])
        for offer in (["电影推荐"], ["音乐推荐", "播放音乐"])
    }


def test_duconv_opens_with_the_bot_and_leads_to_the_second_topic(written):
    for dialogue in written["duconv"]["train"]:
        first, *_, last = (goal.topic for goal in dialogue.background.goals)
        assert dialogue.turns[0].is_bot
        assert first in dialogue.turns[0].text
        assert last == target(dialogue)


def test_geoscience_is_short_and_in_ga_dialogues_form(written, tmp_path):
    write_corpus("geoscience", tmp_path, dialogues=1)
    assert describe(tmp_path / "train.txt")["format"] == "ga_dialogue"
    dialogues = written["geoscience"]["train"]
    assert {len(dialogue.turns) for dialogue in dialogues} == {2, 4, 6}
    assert {len(dialogue.background.knowledge) for dialogue in dialogues} == {4, 5, 6}


def test_geoscience_names_one_entity_once_and_answers_from_its_facts(written):
    abstracts = thanks = 0
    for dialogue in written["geoscience"]["train"]:
        (name,) = {fact.subject for fact in dialogue.background.knowledge}
        values = {fact.predicate: fact.object for fact in dialogue.background.knowledge}
        opening, *follow_ups = (turn.text for turn in dialogue.turns if not turn.is_bot)
        assert name in opening
        assert all(not re.search("[A-Za-z]", text) for text in follow_ups)
        for sample in dialogue.samples():
            copied = re.search("[ -~]+", sample.reference.text)
            if copied is None:
                thanks += 1
            elif copied[0] == "[ABSTRACT]":
                abstracts += 1
                assert "abstract" in values
            else:
                assert copied[0] in (name, *values.values())
    assert abstracts > 10
    assert thanks > 100


def test_geoscience_names_are_new_but_their_words_are_not(written):
    def words(dialogues):
        return set(re.findall("[A-Za-z0-9]+|.", all_text(dialogues)))

    train, dev, test = (written["geoscience"][split] for split in SPLITS)
    assert words(dev + test) <= words(train)
    names = [
        " ".join(
            (fact.subject if fact.predicate == "type" else fact.object)
            .split(" of ")[-1]
            .split()[:2]
        )
        for dialogue in train + dev + test
        for fact in dialogue.background.knowledge
        if fact.predicate in ("type", "publisher", "works at", "author")
    ]
    assert len(set(names)) == len(names) > 1000


@pytest.mark.parametrize("name", ["durecdial", "duconv", "geoscience"])
def test_the_seed_decides_the_files_and_size_changes_only_train(tmp_path, name):
    def files(**options):
        write_corpus(name, tmp_path, **options)
        return [(tmp_path / f"{split}.txt").read_bytes() for split in SPLITS]

    first = files(dialogues=5)
    assert files(dialogues=5) == first
    assert files(dialogues=6)[1:] == first[1:]
    assert set(files(dialogues=5, seed=1)).isdisjoint(first)


@pytest.mark.parametrize(
    ("name", "dialogues"), [("kdconv", 5), ("duconv", 0), ("geoscience", 9000)]
)
def test_bad_requests_write_nothing(tmp_path, name, dialogues):
    with pytest.raises(InputError):
        write_corpus(name, tmp_path, dialogues=dialogues)
    assert not list(tmp_path.iterdir())
