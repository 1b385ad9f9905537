from dataclasses import replace

import pytest
from chat_tools import fresh_model

from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Fact, Turn
from pk_chat.model import PkChat
from pk_chat.responder import Responder
from pk_chat.rows import Example, SwitchLabel, Target
from pk_chat.settings import Recipe, load_recipe


def test_the_defaults_are_the_papers_but_for_the_chat():
    paper, defaults = (one.model_dump(exclude={"chat"}) for one in (load_recipe("paper"), Recipe()))
    assert paper == defaults


@pytest.mark.parametrize(
    ("recipe", "setting"),
    [
        ("cpu", "training.external_epochs=2"),
        ("cpu", "decoding.beams=3"),
        ("paper", "decoding.temperature=0.5"),
        ("plato", "objective.negatives=0.5"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(recipe, setting):
    with pytest.raises(InputError, match=f"{setting} would do nothing"):
        load_recipe(recipe, [setting])


def test_a_file_with_a_first_stage_is_refused(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: cpu\ntraining:\n  external_share: 0.5\n")
    with pytest.raises(InputError, match="no first stage"):
        load_recipe(str(tmp_path / "mine.yaml"))


def test_positions_run_on_through_each_pass_where_the_backbone_was_trained_so():
    config = fresh_model("paper", "input.reply_tokens=200").config
    architecture = config.architecture | {"continuous_positions": True}
    model = PkChat(PkChat.fit_config(replace(config, architecture=architecture)))
    knowledge = tuple(Fact("甲", "乙", "丙" * 20 + str(at)) for at in range(16))
    turns = tuple(Turn("丁" * (300 if at == 7 else 45), at % 2 == 1) for at in range(8))
    example = Example(turns, (Target(7, knowledge),), (SwitchLabel(6, knowledge, "戊"),))
    row = model.layout.training_row(example)
    for token in (row.posteriors[0], row.judges[0], row.targets.tokens[-1]):
        tokens = row.mask.keys_of(token[None])
        assert sorted(row.inputs["positions"][tokens]) == list(range(len(tokens)))
    assert row.inputs["positions"].max() > 512
    assert float(model([row]).losses["nll"]) > 0


@pytest.mark.parametrize("recipe", ["paper", "cpu"])
def test_facts_that_do_not_fit_are_reported(recipe, capsys):
    responder = Responder(fresh_model(recipe, "input.facts=3"))
    knowledge = tuple(Fact("甲", "乙", str(at)) for at in range(5))
    responder.reply(Background(knowledge=knowledge[:3]), [])
    assert not capsys.readouterr().err
    responder.reply(Background(knowledge=knowledge), [])
    assert "2 of a dialogue's 5 facts do not fit" in capsys.readouterr().err
