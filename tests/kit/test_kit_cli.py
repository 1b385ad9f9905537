import json
import subprocess
import sys

import pytest

from dialogue_kit import __version__
from dialogue_kit.cli import main

CORPUS = json.dumps(
    {
        "goal": [["START", "纸船", "沈青禾"], ["纸船", "导演", "沈青禾"]],
        "knowledge": [["纸船", "导演", "沈青禾"]],
        "conversation": ["看过 纸船 吗", "谁 拍 的", "是 沈青禾", "好"],
    }
)


@pytest.fixture
def score(tmp_path, capsys):
    def run(hypotheses, references, protocol="lin2021"):
        paths = [tmp_path / "replies.txt", tmp_path / "references.txt"]
        for path, content in zip(paths, (hypotheses, references), strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        main(["score", *map(str, paths), "--protocol", protocol, "--json"])
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize(
    "text",
    [
        "你好\n再见",
        "\ufeff你好\r\n再见\r\n",
        "你好\r再见\r",
        "你好 \n\t再见\n\n \n",
        "[1] 你 好\n[2]再见\n",
        "你好\n再见\n".encode("gbk"),
    ],
)
def test_files_as_people_save_them(score, text):
    expected = score("你好\n再见\n", "你好\n再见\n")
    assert expected["f1"] == 1
    assert score(text, "你好\n再见\n") == score("你好\n再见\n", text) == expected


@pytest.mark.parametrize("replies", ["\n再见\n", "你好\n\n", "你好\n\n\n\n", "你好\n[2]\n"])
def test_a_blank_line_is_an_empty_reply(score, replies):
    assert score(replies, "你好\n再见\n")["f1"] == pytest.approx(2 * 2 / 6)


@pytest.mark.parametrize("corpus", [CORPUS, f"\ufeff[\r\n{CORPUS}\r\n]"])
def test_a_corpus_adds_the_other_measures(score, corpus):
    result = score("看过纸船吗\n是沈青禾\n", corpus)
    assert (result["samples"], result["f1"], result["invented"]) == (2, 1, 0)


@pytest.mark.parametrize(
    "corpus",
    [
        '{"knowledge": [], "context": ["hi", "yes", "and", "no"]}',
        "hi __eou__ yes __eou__ and __eou__ no __eou__",
        "1 your persona: i row.\n2 hi\tyes\n3 and\tno",
        "1 hi\tyes\t\tyes|no\n2 and\tno\t\tyes|no",
        "hi\tyes\nhi __eou__ yes __eou__ and\tno",
        "\thi\tyes\r\n\r\na __eou__ b\tand\tno\r\n",
        "history\treply\nhi\tyes\nand\tno",
    ],
)
def test_pk_chats_corpora_are_references(score, corpus):
    result = score("yes\nno\n", corpus)
    assert (result["samples"], result["f1"]) == (2, 1)


@pytest.mark.parametrize(
    "text",
    [
        "a\tb\nc\n",
        "1 apple\n2 pears\n",
        "a __eou__\nb __eou__\n",
        'a\n{"b": 1}\n',
    ],
)
def test_plain_references_may_hold_tabs_and_numbers(score, text):
    result = score(text.replace("\t", " "), text)
    assert result["f1"] == 1
    assert "samples" not in result


@pytest.mark.parametrize("header", ["", "reply\treference\n"])
def test_a_reply_and_its_reference_may_share_a_line(score, tmp_path, capsys, header):
    pairs, references = f"{header}看过 吗\t看过 纸船 吗\n\t是 沈青禾\n", "看过纸船吗\n是沈青禾\n"
    expected = score("看过吗\n\n", references)
    assert score(pairs, references) == score(pairs, pairs) == expected
    assert score(pairs, CORPUS)["f1"] == expected["f1"] == 2 * 3 / 12
    main(["score", str(tmp_path / "replies.txt"), "--protocol", "lin2021", "--json"])
    assert json.loads(capsys.readouterr().out) == expected


@pytest.mark.parametrize("pairs", ['"看过"\t"看过 吗"\n', "Reference\tReply\n看过 吗\t看过\n"])
def test_columns_as_exports_write_them(score, pairs):
    assert score(pairs, pairs) == score("看过\n", "看过吗\n")


def test_a_header_picks_the_two_columns_of_a_wider_table(score):
    table = "id\treference\treply\tnote\n1\t看过 吗\t看过\t\n"
    assert score(table, table) == score("看过\n", "看过吗\n")


@pytest.mark.parametrize(("corpus", "f1"), [("durecdial", 0.4404), ("duconv", 0.3788)])
def test_gokcs_own_output_gets_its_own_f1(score, corpora, corpus, f1):
    pairs = (corpora / "outputs" / f"gokc_{corpus}.tsv").read_text()
    assert round(score(pairs, (corpora / corpus / "test.txt").read_text())["f1"], 4) == f1


@pytest.mark.parametrize("replies", ["a b c\nd e\nf g\n", "a b c\n\nf g\n"])
@pytest.mark.parametrize("ending", ["\n\n", "\r\r\n"])
def test_double_spacing_changes_no_score(score, replies, ending):
    references = "a b d\nd e\nf g h\n"
    expected = score(replies, references, "plato")
    spaced = replies.replace("\n", ending), references.replace("\n", ending)
    for files in (spaced, (spaced[0], references), (replies, spaced[1])):
        assert score(*files, "plato") == expected


@pytest.mark.parametrize(
    ("replies", "references", "words"),
    [
        ("甲\n", "甲\n乙\n", ["1 replies", "2 references"]),
        ("甲\n乙\n丙\n", "甲\n乙\n\n", ["3 replies", "2 references"]),
        ("甲\n", CORPUS, ["1 replies", "2 references"]),
        ("甲\n", CORPUS[:-5], ["references.txt:1"]),
        (CORPUS, "甲\n", ["replies first"]),
        ("a __eou__ b\tc\n", "c\n", ["replies first"]),
        ("a\nb\n", "Title\na __eou__ b __eou__\n", ["references.txt:1", "title"]),
        ("a\nb\nc\n", f"Title\n{CORPUS}\n{CORPUS}\n", ["references.txt:1", "title"]),
        ("a\nb\n", "a __eou__ b\tc\nd\n", ["references.txt:2", "columns"]),
        ("", "", ["no replies"]),
        ("a\nc\n", "a\tb\nc\td\n", ["score it alone", "add a header"]),
        ("a\nc\n", "1 a\tb\n2 c\td\n", ["score it alone"]),
        ("看过纸船吗\t甲\n是沈青禾\t乙\n", CORPUS, ["the second is not the references"]),
        ("甲\t甲\n乙\t乙\t0.5\n", "甲\n乙\n", ["replies.txt:2", "one tab"]),
        ("甲\n乙\n丙\n", "甲\n\n丙\n", ["references.txt:2", "blank"]),
        ("你好".encode() + b"\xff\n", "你好\n", ["replies.txt:1", "UTF-8"]),
    ],
)
def test_bad_input_is_one_message(score, capsys, replies, references, words):
    with pytest.raises(SystemExit, match="1"):
        score(replies, references)
    output, message = capsys.readouterr()
    assert not output
    assert message.count("\n") == 1
    assert all(word in message for word in words)


def test_inspect(tmp_path, capsys):
    path = tmp_path / "corpus.txt"
    path.write_text(CORPUS)
    main(["inspect", str(path), "--json"])
    assert json.loads(capsys.readouterr().out) == {
        "format": "duconv",
        "dialogues": 1,
        "samples": 2,
        "goals": {"mean": 2, "max": 2},
        "turns": {"mean": 4, "max": 4},
        "bot_turns": {"mean": 2, "max": 2},
        "history_length": {"mean": 4, "max": 5},
        "response_length": {"mean": 4.5, "max": 5},
        "knowledge": {"mean": 1, "max": 1},
    }


def test_starts_without_paddle():
    command = [sys.executable, "-X", "importtime", "-m", "dialogue_kit", "--version"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout == f"dialogue-kit {__version__}\n"
    assert "paddle" not in {line.split()[-1] for line in result.stderr.splitlines()}
