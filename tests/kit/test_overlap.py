import json
import random

import pytest

from dialogue_kit.cli import main
from dialogue_kit.inspection import Fingerprints
from dialogue_kit.records import Background, Dialogue, Turn
from ernie_gen_rec import preparation as recommender
from ernie_gen_rec import settings as recommender_settings
from pk_chat import corpora as chat
from pk_chat import settings as chat_settings

TALK = ["你好", "你好，今天想聊什么？", "最近有什么好看的电影吗", "《纸船渡口》是2018年拍的", "好"]


def save(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture
def shared(capsys):
    def run(*paths):
        main(["inspect", *map(str, paths), "--json"])
        result = json.loads(capsys.readouterr().out)
        assert [file["file"] for file in result["files"]] == list(map(str, paths))
        return [(pair["dialogues"], pair["verbatim"]) for pair in result["shared"]]

    return run


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"turns": TALK}, (1, 1)),
        ({"turns": [" ".join(text) for text in TALK]}, (1, 0)),
        ({"history": TALK[:3]}, (1, 0)),
        ({"history": TALK[:3], "response": TALK[3]}, (1, 0)),
        ({"history": TALK[:3], "response": "没有"}, (0, 0)),
        ({"history": TALK[:1], "response": TALK[1]}, (0, 0)),
        ({"history": []}, (0, 0)),
        ({"turns": [*TALK[:3], "没有"]}, (0, 0)),
    ],
)
def test_what_counts_as_the_same_dialogue(tmp_path, shared, record, expected):
    paths = save(tmp_path / "a", record), save(tmp_path / "b", {"turns": TALK})
    assert shared(*paths) == [expected, expected]


@pytest.mark.parametrize("seed", range(5))
def test_hashes_agree_with_comparing_every_pair(seed):
    generator = random.Random(seed)

    def dialogue():
        texts = generator.choices(["a" * 10, "b" * 25, "c" * 60], k=generator.randint(1, 5))
        return Dialogue(
            Background(), tuple(Turn(t, False) for t in texts), generator.random() < 0.5
        )

    def begins(first, second):
        if not first.is_request:
            return first == second
        is_telling = len(first.turns) > 1 and sum(len(turn.text) for turn in first.turns) >= 60
        return is_telling and second.turns[: len(first.turns)] == first.turns

    files = [[dialogue() for _ in range(30)] for _ in range(2)]
    prints = [Fingerprints(), Fingerprints()]
    for file, fingerprints in zip(files, prints, strict=True):
        for each in file:
            fingerprints.add(each)
    expected = sum(any(begins(a, b) or begins(b, a) for b in files[1]) for a in files[0])
    assert 0 < expected < 30
    assert prints[0].found_in(prints[1]).dialogues == expected


def test_dailydialogs_known_leak(corpora, shared):
    paths = [corpora / f"dailydialog/dialogues_{name}.txt" for name in ("test", "train")]
    lines = [path.read_text().splitlines() for path in paths]
    folded = [["".join(line.lower().split()) for line in file] for file in lines]
    assert shared(*paths)[0] == (sum(map(set(folded[1]).__contains__, folded[0])), 93)


@pytest.mark.parametrize(
    ("package", "settings"), [(recommender, recommender_settings), (chat, chat_settings)]
)
def test_training_warns_once_of_dev_dialogues_in_train(tmp_path, capsys, package, settings):
    recipe = settings.load_recipe("demo")
    other = {"turns": ["几点关门", "九点"]}
    dev = save(tmp_path / "dev.txt", {"turns": TALK}, {"turns": ["谢谢", "不客气"]})
    clean, leaky = save(tmp_path / "clean.txt", other), save(tmp_path / "t.txt", {"turns": TALK})
    given = recipe if package is chat else {}
    list(package.Corpora([clean], [dev]).texts(given))
    assert "warning" not in capsys.readouterr().err
    list(package.Corpora([clean, leaky], [dev]).texts(given))
    (line,) = capsys.readouterr().err.splitlines()
    assert f"2 dialogues in {dev}, training also has 1 in {leaky}," in line
