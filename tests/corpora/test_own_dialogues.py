"""The forms that people's dialogues are in: tables, chat logs, Knover's and LCCC's."""

import json
from pathlib import Path

import pytest

from dialogue_kit.corpora import describe, read_dialogues
from dialogue_kit.corpus_files import find_corpus
from dialogue_kit.metrics.evaluation import score_files
from dialogue_kit.records import Fact

ASKED = [["几点开门？", "bot: 九点。"]]
USER = {"role": "user", "content": "几点开门？"}
BOT = {"role": "assistant", "content": "九点。"}


def spoken(dialogues):
    return [[("bot: " if t.is_bot else "") + t.text for t in d.known_turns] for d in dialogues]


def test_the_makers_keys_are_durecdials(read):
    facts, goals = [["纸鸢", "主演", "沈知秋"]], "[1] 问答(User主动问『纸鸢』的主演)-->[2] 再见"
    turns = {"conversation": ["[1]纸鸢是谁演的？", "是沈知秋。", "[2]再见。", "再见。"]}
    usual = read({"knowledge": facts, "goal": goals, **turns})
    assert read({"kg": facts, "goals": goals, **turns}) == usual
    assert read({"knowledge": facts, "goals": goals, **turns}) == usual


@pytest.mark.parametrize(
    "lines",
    [
        ["问题,答案", "几点开门？,九点。"],
        ["问题\t回答\t类别", "几点开门？\t九点。\t时间"],
        ["問題（必填）;標準答案*;備註", "几点开门？;九点。"],
        [",Answer,Source,Question", "0,九点。,手册,几点开门？", ",,,"],
        ["常见问题汇总,", "", '"Q","A"', '"几点开门？", "九点。"', "Q,A"],
        ["sep=;", "question_text;answer_text", "几点开门？;九点。"],
    ],
)
def test_a_header_names_the_question_and_the_answer(read, lines):
    assert spoken(read(*lines)) == ASKED


@pytest.mark.parametrize("mark", ",;\t")
def test_a_quoted_cell_may_hold_marks_and_lines(read, mark):
    text = 'question|answer\n"a,\nb"|"say ""c"";\nthen\nd"\ne|f'.replace("|", mark)
    assert spoken(read(text)) == [["a, b", 'bot: say "c"; then d'], ["e", "bot: f"]]


def test_a_lone_quotation_mark_between_tabs_is_text(read):
    assert spoken(read('a\t"b', 'c\td"')) == [["a", 'bot: "b'], ["c", 'bot: d"']]


def test_context_beside_a_question_is_knowledge(read):
    [dialogue] = read("context,question,answer", "九点开门,几点开门？,九点。")
    assert dialogue.background.knowledge == (Fact("", "", "九点开门"),)


@pytest.mark.parametrize(
    ("records", "unread"),
    [
        (["问题,答案,类别", "一,二,三"], "column '类别'"),
        ([{"messages": [USER, BOT], "source": "手册"}] * 2, "the key 'source'"),
    ],
)
def test_what_is_not_read_is_named_once(read, capsys, records, unread):
    assert read(*records) == read(*records)
    assert capsys.readouterr().err.count(f"{unread} is not read") == 1


def test_knovers_form(read):
    row = "早啊 [SEP] 吃了没 [SEP] 还没呢\t去吃吧"
    assert spoken(read("src\ttgt", row)) == [["早啊", "bot: 吃了没", "还没呢", "bot: 去吃吧"]]
    assert read(row) == read("src\ttgt", row)
    assert spoken(read("src", "a [SEP] b")) == [["bot: a", "b"]]
    [dialogue] = read("src\ttgt", "your persona: i row. [SEP] a\x011 [SEP] b\x011\tc\x010")
    assert spoken([dialogue]) == [["a", "b", "bot: c"]]
    assert dialogue.background.knowledge == (Fact("", "", "i row."),)


@pytest.mark.parametrize(
    "value",
    [
        {"messages": [USER, BOT]},
        {"conversation": [{**USER, "content": [{"type": "text", "text": "几点开门？"}]}, BOT]},
        [{"conversations": [{"from": "human", "value": "几点开门？"}, {"from": "gpt", **BOT}]}],
        [USER, BOT],
        [[USER, BOT]],
        ["几点开门？", "九点。"],
        [["几点开门？", "九点。"]],
    ],
)
@pytest.mark.parametrize("indent", [None, "\t"])
def test_logs_and_lists_of_utterances(read, value, indent):
    text = json.dumps(value, indent=indent)
    assert spoken(read(text)) == ASKED
    assert spoken(read(text, text)) == ASKED * 2


def test_lists_of_utterances_are_streamed(save):
    assert next(read_dialogues(save(["一", "二"], '["broken'))).turns


def test_the_systems_words_are_knowledge_and_an_unanswered_log_is_a_request(read):
    [dialogue] = read({"system": "甲", "messages": [{"role": "system", "content": "乙"}, USER]})
    [sample] = dialogue.samples()
    assert sample.background.knowledge == (Fact("", "", "甲"), Fact("", "", "乙"))
    assert [turn.text for turn in sample.history] == ["几点开门？"]


@pytest.mark.parametrize(
    ("records", "message"),
    [
        (["instruction,input,output", "a,b,c"], "1: 'instruction' and 'input' both name"),
        (["问题,答案,回复", "a,b,c"], "1: '答案' and '回复' both name the reply"),
        (["问题\t话术\t类别", "a\tb\tc"], "1: '问题' looks like a heading"),
        (["知识,问题,话术", "a,b,c"], "1: the header has no reply column"),
        (["知识,答案", "a,b"], "1: the header has no question column"),
        (["问\t话术\t类别", "几点开门？\t九点。\t时间"], "2: the first column holds a question"),
        (["几点开门？,九点。"], "1: not a known format: expected JSON, a table with a header"),
        (["a,b", "问题,答案", "c,d"], "1: 'a,b' is not like the table records"),
        (["问题,答案", '"a\nb",c', "d,e,f"], "4: expected 2 columns"),
        (["问题,答案", ",b"], "2: column 1, the question, is blank"),
        (["问题,答案", 'a,"b', "c,d"], "2: not valid CSV"),
        (["问题\t答案", 'a\t"b', "c"], "2: a cell opens a quotation mark"),
        ([{"messages": [{**BOT, "role": "tool"}]}], "1: the role of message 1 must be"),
        ([{"messages": [USER, {**BOT, "tool_calls": [1]}]}], "1: message 2 calls a tool"),
        ([{"messages": [USER, {**BOT, "weight": 0}]}], "1: message 2 has weight 0"),
        ([{"messages": [{**USER, "content": [{"image_url": "a"}]}]}], "1: message 1 has a part"),
        ([{"messages": [{**USER, "role": "system"}]}], "1: 'messages' has no message from"),
        ([{"messages": [USER], "conversation": ["一"]}], "1: a record has either 'messages'"),
        ([{"train": [["一", "二"]], "test": []}], "1: the file holds several splits"),
        ([{"kg": ["一"], "knowledge": ["二"]}], "1: a record has either 'knowledge' or 'kg'"),
    ],
)
def test_refusals(refusal, records, message):
    assert refusal(*records).startswith(message)


@pytest.mark.parametrize(
    "lines", [["问题,答案", "几点开门？,九点。"], [[["几点开门？", "九点。"]]]]
)
def test_the_replies_are_the_references(save, tmp_path, lines):
    (tmp_path / "replies").write_text("九点。", encoding="utf-8")
    assert score_files(tmp_path / "replies", save(*lines), "lin2021")["f1"] == 1


def test_a_folder_of_tables_is_a_corpus(tmp_path):
    for name in ("train.csv", "dev.csv"):
        (tmp_path / name).touch()
    assert find_corpus(tmp_path).train == [tmp_path / "train.csv"]


def test_the_example():
    path = Path(__file__).parents[2] / "data" / "examples" / "faq.csv"
    assert describe(path) == {"format": "table", "dialogues": 3, "samples": 3}
