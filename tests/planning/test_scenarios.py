import pytest
from planning_tools import EXAMPLE

from dialogue_kit.errors import InputError
from dialogue_kit.records import Fact
from ernie_gen_rec.scenarios import read_scenario


def read(tmp_path, text):
    path = tmp_path / "mine.YML"
    path.write_bytes(text.encode())
    (tmp_path / "labels.json").write_text('{"types": ["开场", "荐书"]}')
    return read_scenario(path, run=tmp_path)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n\r\n"),
        ("# A scenario", "\ufeff# A scenario"),
        ("goals:", "Goals:"),
        ("电影推荐: 雾港来信", "电影 推荐：《雾港来信》"),
        ("电影推荐: 雾港来信", "{Type: 电影推荐, topic: 雾港 来信}"),
        ("电影推荐: 雾港来信", "电影推荐: 雾港来信\n  - 再见"),
    ],
)
def test_a_scenario_reads_the_same_however_it_is_typed(tmp_path, old, new):
    assert read(tmp_path, EXAMPLE.read_text().replace(old, new)) == read_scenario(EXAMPLE)


def test_values_stay_as_typed(tmp_path):
    scenario = read(tmp_path, "goals: [问时间]\nknowledge:\n- [2046, no, 7.30]\n- [a, b, 12:30]")
    assert scenario.background.knowledge == (Fact("2046", "no", "7.30"), Fact("a", "b", "12:30"))
    assert not scenario.bot_opens


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ":1: a scenario must be"),
        ("situation: 在家", ":1: 'goals' must be a list"),
        ("goals: [寒暄]\nknowlege: [a]", ":2: unknown key 'knowlege'.*did you mean"),
        ("goals: [寒暄]\nknowledge:\n- [a, b]", ":2: 'knowledge' item 1 must have three parts"),
        (
            "goals: [寒暄]\nknowledge:\n- [甲，乙，丙]",
            ":2: 'knowledge' item 1 must have three parts",
        ),
        ("goals: [寒暄]\ngoals: [再见]", ":2: a key is repeated"),
        ("goals: [寒暄]\nopens: me", ":2: 'opens' must be bot or user"),
        ("goals: [寒暄, 电影推荐]", ":1: 'goals' item 2 needs a topic"),
        ("goals: [{餐厅推荐: 望江楼}]", ":1: 'goals' item 1 has the type '餐厅推荐'; choose"),
        ("goals: [{电影推荐: 远山}]", ":1: the target '远山' is in none"),
        ("goals: [{新闻推荐: 白鹿}]", ":1: the knowledge needs a fact"),
        ("goals: [{寒暄: 天气}]", ":1: 'goals' item 1 takes no topic"),
        ("goals: &a [寒暄]\nknowledge: *a", ":2: aliases"),
        ("goals: [寒暄\n", ":1: expected"),
    ],
)
def test_a_bad_scenario_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=f"mine.YML{message}"):
        read(tmp_path, text)


def test_a_scenario_takes_the_types_of_its_run(tmp_path):
    scenario = read(tmp_path, "goals: [开场, {荐书: 远山}]\nknowledge: [[远山, 作者, 顾远舟]]")
    assert scenario.bot_opens and scenario.background.goals[-1].type == "再见"
