"""GA-Dialogue, DailyDialog, Persona-Chat and PLATO's form."""

from pathlib import Path

import pytest

from dialogue_kit.corpora import describe, read_dialogues
from dialogue_kit.records import Background, Dialogue, Fact, Probe, Turn

EXAMPLES = Path(__file__).parents[2] / "data" / "examples"
DAILY = ["911 , hello . __eou__ Hi . __eou__ Yes ? __eou__", "[sighs] Tea ? __eou__ No . __eou__"]
PERSONA = [
    "1 your persona: i row.",
    "2 partner's persona: i bake.",
    "3 hi\thello\t\tbye|hello",
    "1 __SILENCE__\tanyone ?",
    "2 me\tgood",
]
PLATO = ["a rock __eou__ a reef\thi __eou__ yes __eou__ what ?\ta rock", "\t\thello"]


def spoken(dialogue):
    return [("bot: " if turn.is_bot else "") + turn.text for turn in dialogue.known_turns]


def test_ga_dialogue_keeps_placeholders_and_blank_turns(read):
    fact = Fact("Reefs of  Belmar", "abstract", "We map\treefs.")
    [dialogue] = read({"knowledge": [fact], "context": ["讲什么", "看:[ABSTRACT]", "", "", "谢"]})
    assert spoken(dialogue) == ["讲什么", "bot: 看:[ABSTRACT]", "", "bot: ", "谢"]
    assert dialogue.background == Background(knowledge=(fact,))


def test_dailydialogs_two_forms_agree(read, save):
    turns = [
        {"emotion": "no_emotion", "act": "inform", "text": t} for t in ("[sighs] Tea ?", "No .")
    ]
    record = {"fold": "test", "topic": "ordinary_life", "dialogue": turns}
    [dialogue] = read(DAILY[1])
    assert spoken(dialogue) == ["[sighs] Tea ?", "bot: No ."]
    assert read(record) == [dialogue]
    assert describe(save(record))["format"] == "dailydialog"


def test_personachat_hides_the_partners_persona_and_the_candidates(read):
    first, second = read(*PERSONA)
    turns = (Turn("hi", is_bot=False), Turn("hello", is_bot=True))
    assert first == Dialogue(Background(profile=(("", "i row."),)), turns)
    assert spoken(second) == ["bot: anyone ?", "me", "bot: good"]
    assert second.background == Background()


def test_numbering_tells_personachat_without_personas_from_platos_form(read):
    assert [spoken(d) for d in read("1 a\tb", "2 c\td")] == [["a", "bot: b", "c", "bot: d"]]
    assert [spoken(d) for d in read("1 a\tb", "c\td")] == [["1 a", "bot: b"], ["c", "bot: d"]]


def test_plato_lines_are_requests(read):
    first, second = read(*PLATO)
    assert spoken(first) == ["hi", "bot: yes", "what ?", "bot: a rock"]
    assert first.background.knowledge == (Fact("", "", "a rock"), Fact("", "", "a reef"))
    assert second == Dialogue(Background(), (), True, Turn("hello", is_bot=True))
    assert [spoken(d) for d in read("a __eou__ b\tc __eou__")] == [["bot: a", "b", "bot: c"]]


def test_five_columns_give_probes(read):
    first, second = read("k\th\tr\tand ? __eou__ thanks\tand Mars ?", "k\th\tr\t\tand Io ?")
    assert first.probes == (
        Probe("and ?", False),
        Probe("thanks", False),
        Probe("and Mars ?", True),
    )
    assert second.probes == (Probe("and Io ?", True),)
    assert spoken(first) == ["h", "bot: r"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('"a, b"\t"say ""c"""', ["a, b", 'bot: say "c"']),
        ('"a"\t"b"', ["a", "bot: b"]),
        ('a\t"b, c"', ["a", "bot: b, c"]),
        ('a\t"b"', ["a", 'bot: "b"']),
        ('"a" or "b"\t" c , d "', ['"a" or "b"', 'bot: " c , d "']),
    ],
)
def test_only_a_spreadsheets_quoting_is_undone(read, line, expected):
    assert [spoken(dialogue) for dialogue in read(line)] == [expected]


def test_a_header_is_not_a_request(read):
    header = "Knowledge\tContext\tResponse"
    assert read(header, PLATO[0], header, PLATO[1]) == read(*PLATO)
    assert read("history\treply\t", "a\tb\t") == read("a\tb")
    assert read("My corpus\t", "", "reply\thistory", "b\ta") == read("a\tb")


def other_case(line):
    for marker in ("__eou__", "your persona", "partner's persona", "__SILENCE__"):
        line = line.replace(marker, marker.swapcase())
    return line


@pytest.mark.parametrize("lines", [DAILY, PERSONA, PLATO])
@pytest.mark.parametrize(
    "saving",
    [
        lambda line: f"\ufeff{line}",
        lambda line: f"\r\n \t\r\n{line}\r",
        lambda line: f" {line} \t",
        lambda line: line.replace("'", "’"),
        other_case,
    ],
)
def test_the_way_of_saving_changes_nothing(read, lines, saving):
    assert read(*map(saving, lines)) == read(*lines)


@pytest.mark.parametrize("lines", [DAILY, PERSONA, PLATO])
@pytest.mark.parametrize("title", ["My corpus", "[draft]", "My corpus\t\t"])
def test_a_title_is_named(refusal, lines, title):
    message = refusal("", title, "", *lines)
    assert message.startswith("2: ")
    assert "from line 4 on; if it is a title" in message


@pytest.mark.parametrize("lines", [["a __eou__ b,c"], ["a __eou__ b;c"]])
def test_other_separators_are_refused_for_want_of_tabs(refusal, lines):
    assert " tab" in refusal(*lines)


@pytest.mark.parametrize("lines", [DAILY, PERSONA, PLATO])
def test_text_is_streamed(save, lines):
    assert next(read_dialogues(save(*lines * 10, b"\xff"))).turns


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([{"context": ["", " "]}], "1: every turn of 'context' is blank"),
        ([{"context": ["一"], "knowlege": ["二"]}], "1: unknown key 'knowlege'"),
        ([{"dialogue": [{"text": "a", "speaker": "b"}]}], "1: unknown key 'speaker' in turn 1"),
        (["a __eou__ b"], "1: a DailyDialog line must end with __eou__"),
        ([*DAILY, "a __eou__ __eou__ b __eou__"], "3: utterance 2 of the dialogue is blank"),
        ([*DAILY, "a\tb __eou__"], "3: an utterance holds a tab"),
        (["a __eou__ " * 2001], "1: the dialogue has 2,001 items"),
        ([*PERSONA, "a\tb"], "6: a Persona-Chat line must be its number"),
        ([*PERSONA, "4 a\tb"], "6: the line is numbered 4; expected 3, or 1"),
        (PERSONA[1:], "1: the line is numbered 2; expected 1"),
        ([*PERSONA, "3 a b"], "6: expected 'your persona:', or an utterance"),
        ([*PERSONA, "3 a\tb\tc"], "6: a tab too many"),
        ([*PERSONA, "3 \tb"], "6: the utterance is blank"),
        ([*PERSONA, "3 your persona: a"], "6: a persona comes before the turns"),
        (["1 your persona: a 2 b\tc"], "1: a persona sentence holds a tab"),
        ([*PERSONA[:2], *PERSONA], "1: the dialogue has a persona but no turns"),
        ([*PERSONA, PERSONA[0]], "6: the dialogue has a persona but no turns"),
        ([f"{n} a\tb" for n in range(1, 1002)], "1001: a dialogue is limited to 2,000 turns"),
        (["a\tb\tc\td"], "1: the line has 4 columns"),
        ([*PLATO, "a\tb"], "3: expected 3 columns"),
        ([*PLATO, "a\tb\tc\td\te"], "3: expected 3 columns"),
        (["a\tb\t"], "1: column 3, the reply, is blank"),
        (["a\tb __eou__ c"], "1: column 2, the reply, holds __eou__"),
        (["a __eou__ __eou__ b\tc"], "1: utterance 2 of the history is blank"),
        (["a\tb", "reply\thistory"], "2: the header names reply, history"),
        (["history\treply", "a\tb\tc"], "2: expected 2 columns"),
        (["history\treply"], "1: the file holds no dialogues"),
    ],
)
def test_refusals(refusal, records, message):
    assert refusal(*records).startswith(message)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ga_dialogue.txt", ("ga_dialogue", 2, 4)),
        ("dailydialog.txt", ("dailydialog", 2, 3)),
        ("personachat.txt", ("personachat", 2, 4)),
        ("plato.tsv", ("plato", 3, 3)),
    ],
)
def test_examples(name, expected):
    assert tuple(describe(EXAMPLES / name).values()) == expected
