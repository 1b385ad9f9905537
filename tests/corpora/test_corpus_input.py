"""Files as people save them, and files that must be refused."""

import copy
import json
import random
import time

import pytest

from dialogue_kit.corpora import read_dialogues
from dialogue_kit.errors import InputError

PLAIN = {"turns": ["在吗", {"role": "bot", "text": "在"}], "knowledge": [["鹅", "会", "看家"]]}
DUCONV = {"goal": [["START", "鹅", "鸭"]], "knowledge": [], "conversation": ["一", "二"]}
DURECDIAL = {
    "goal": "[1] 寒暄 --> [2] 再见",
    "user_profile": {"姓名": ["陆"]},
    "conversation": ["[1] 一", "[2] 二"],
}
RECORDS = [
    PLAIN,
    DUCONV,
    DURECDIAL,
    {
        "goals": [{"type": "问答", "topic": "鹅", "entities": ["鹅"]}],
        "history": [{"role": "user", "text": "一", "goal": 1, "facts": ["鹅"]}],
    },
    {"goal": [["寒暄", "", "寒暄"]], "history": ["[1] 一"], "response": "二", "situation": "家"},
    {
        **DURECDIAL,
        "goal_type_list": ["寒暄", "再见"],
        "goal_topic_list": ["寒暄", "再见"],
        "knowledge": [["鹅", "会", "看家"], [["鸭", "会", "游"]]],
    },
    {"messages": [{"message": "一", "attrs": [{"name": "a", "attrname": "b", "attrvalue": "c"}]}]},
    {"p1_persona": ["鹅"], "p2_persona": ["鸭"], "conversation": ["p1 : 一", "p2 : 二"]},
    {"profile": {"persona_0": "鹅"}, "history": ["一"], "response": "二"},
    {"history": "一", "response": "二", "knowledge": [1, 2]},
    {"knowledge": [["鹅", "会", "看家"]], "context": ["一", "二"]},
    {"system": "鹅", "messages": [{"role": "user", "content": [{"text": "一"}], "weight": 1}]},
    {"conversations": [{"from": "human", "value": "一"}, {"from": "gpt", "value": "二"}]},
    {"kg": [["鹅", "会", "看家"]], "goals": "[1] 寒暄 --> [2] 再见", "conversation": ["一"]},
    {"fold": "test", "topic": "work", "dialogue": [{"text": "一", "act": "inform"}]},
]


def upper_keys(record):
    return {key.upper(): value for key, value in record.items()}


SAVINGS = {
    "bom": lambda records: "\n".join("\ufeff" + json.dumps(r) for r in records),
    "crlf and blanks": lambda records: "".join(f"\r\n \r\n{json.dumps(r)}\r\n" for r in records),
    "upper-case keys": lambda records: "\n".join(json.dumps(upper_keys(r)) for r in records),
    "array": json.dumps,
    "pretty array": lambda records: json.dumps(records, indent=2, ensure_ascii=False),
    "pretty objects": lambda records: "\n".join(json.dumps(r, indent=2) for r in records),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_the_way_of_saving_changes_nothing(read, saving):
    for record in RECORDS:
        assert read(SAVINGS[saving]([record, record])) == read(record, record)


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([""], "1: the file holds no dialogues"),
        (["[]"], "1: the file holds no dialogues"),
        (["hello"], "1: not a known format"),
        (["My dialogues", PLAIN], "1: 'My dialogues' is not like the JSON records from line 2"),
        (["{turns: []}", PLAIN], "1: not valid JSON"),
        ([{"context": "一", "knowledge": []}], "1: not a known format"),
        ([{"chat": [{"role": "user", "content": "一"}]}], "1: not a known format"),
        ([PLAIN, "", '{"turns": ["一"'], "3: not valid JSON"),
        ([PLAIN, "null"], "2: a record must be an object"),
        (["[", PLAIN, ",", {"turns": 1}, "]"], "4: 'turns' must be a list, but is a number"),
        (["[", PLAIN], "2: not valid JSON: expected ',' or ']'"),
        (['{"turns": ["鹅"]}', '{"turns": ["鹅"]}'.encode("gbk")], "2: not UTF-8"),
        (['{"turns": ' + "[" * 100_000], "1: the JSON is nested too deeply"),
        (['{"turns": ["\\ud83d"]}'], "1: turn 1 holds half of a character"),
        (['{"turns": ["一"], "turns": ["二"]}'], "1: the key 'turns' appears twice"),
        ([{"turns": ["一"], "Turns": ["二"]}], "1: the key 'Turns' appears twice"),
        ([PLAIN, DUCONV], "2: this is a duconv record, but the file began as plain"),
        ([DURECDIAL, DUCONV], "2: this is a duconv record, but the file began as durecdial"),
        ([{**PLAIN, "goal": "寒暄"}], "1: unknown key 'goal' in a plain record; did you mean"),
        ([PLAIN, {"trns": ["一"]}], "2: unknown key 'trns' in a plain record; did you mean"),
        ([{"turns": [{"role": "bot", "txt": "一"}]}], "1: unknown key 'txt' in turn 1"),
        ([{"turns": [{"role": "cat", "text": "一"}]}], "1: 'role' of turn 1 must be"),
        ([{"turns": [{"role": "bot", "text": "一", "goal": 1}]}], "1: 'goal' of turn 1 must be"),
        ([{"turns": ["一", " "]}], "1: turn 2 is blank"),
        ([{"turns": []}], "1: 'turns' is empty"),
        ([{**DUCONV, "goal": [["鹅", "像", "鸭"]]}], "1: 'goal' must begin with"),
        ([{**PLAIN, "response": "三"}], "1: 'response' needs a 'history'"),
        ([{**DUCONV, "history": ["一"]}], "1: a record has either 'conversation' or 'history'"),
        ([{"history": [{"role": "bot", "text": "一"}]}], "1: 'history' must end with the user"),
        ([{**PLAIN, "knowledge": [["鹅", "会"]]}], "1: 'knowledge' item 1 must have three"),
        ([{**DURECDIAL, "goal": "[1] 寒暄 --> 再见"}], "1: goals must read"),
        ([{**DURECDIAL, "goal": "[1] 寒暄 --> [1] 再见"}], "1: two goals are numbered [1]"),
        ([{**DURECDIAL, "conversation": ["[1]"]}], "1: turn 1 has a goal marker but no text"),
        ([{**DURECDIAL, "goal_type_list": ["寒暄"]}], "1: 'goal_type_list' has 1 items for 2"),
        ([{"turns": ["一"] * 2001}], "1: 'turns' has 2,001 items; the limit is 2,000"),
        ([{**PLAIN, "knowledge": ["一"] * 20_001}], "1: 'knowledge' has 20,001 items"),
    ],
)
def test_refusals(refusal, records, message):
    assert refusal(*records).startswith(message)


def test_only_documents_have_a_size_limit(read, refusal, monkeypatch):
    monkeypatch.setattr("dialogue_kit.corpora.lines.MAX_DOCUMENT_CHARACTERS", 500)
    assert len(read(*[PLAIN] * 20)) == 20
    assert "limited to 500 characters" in refusal(json.dumps([PLAIN] * 20, indent=1))


def test_json_lines_are_streamed(save):
    dialogues = read_dialogues(save(PLAIN, "broken"))
    assert next(dialogues).turns[0].text == "在吗"


def test_numbers_keep_their_spelling(read):
    [dialogue] = read('{"turns": ["一"], "knowledge": [[2046, "评分", 8.30]]}')
    assert dialogue.background.knowledge == (("2046", "评分", "8.30"),)


@pytest.mark.parametrize("piece", ["『", "(", " ", "-->", "[1 ", ".", "bot ", "拒绝原因可以是『"])
def test_long_repeats_take_linear_time(read, piece):
    text = f"[1] 问答 ( {piece * 50_000} 一"
    started = time.process_time()
    for record in ({**DURECDIAL, "goal": text}, {**DURECDIAL, "conversation": [text[9:]]}):
        try:
            read(record)
        except InputError as error:
            assert len(str(error)) < 400
    assert time.process_time() - started < 2


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_damaged_records_are_read_or_refused(save):
    chance = random.Random(0)
    damage = [None, True, 7, float("nan"), "", "一", "\ud800", [], [[]], [None], {}, {"a": {}}]
    for _ in range(1500):
        record = copy.deepcopy(chance.choice(RECORDS))
        holder, key = chance.choice(list(places(record)))
        if chance.random() < 0.2:
            del holder[key]
        else:
            holder[key] = chance.choice(damage)
        path = save(record)
        try:
            dialogues = list(read_dialogues(path))
        except InputError as error:
            assert str(error).encode().startswith(f"{path}:1: ".encode())
        else:
            texts = [turn.text.encode() for d in dialogues for turn in d.known_turns]
            assert all(texts) or "context" in record


def test_a_cut_dialogue_is_a_sample_of_the_whole(read):
    chance = random.Random(1)
    for _ in range(50):
        count = chance.randint(1, 7)
        first = chance.choice(["寒暄", "问 时间"])
        steps = [f"[1] {first}", *(f"[{n}] 提问 ( 『 第 {n} 』 )" for n in range(2, count + 1))]
        conversation = [
            f"[{n}] 话 {n}" if index == 0 else "嗯"
            for n in range(1, count + 1)
            for index in range(chance.randint(2, 4))
        ]
        goal = " --> ".join(steps)
        [whole] = read({"goal": goal, "conversation": conversation})
        sample = chance.choice(list(whole.samples()))
        [cut] = read({"goal": goal, "history": conversation[: len(sample.history)]})
        assert (cut.background, cut.turns) == (sample.background, sample.history)
