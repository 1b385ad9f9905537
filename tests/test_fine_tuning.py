import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from run_formats import with_tensors

from dialogue_kit.files import sha256
from dialogue_kit.records import Background, Turn
from dialogue_kit.synthetic import write_corpus
from ernie_gen_rec import cli as recommender_cli
from ernie_gen_rec import responder as recommender
from pk_chat import cli as chat_cli
from pk_chat import responder as chat

TESTS = Path(__file__).parent
STILL = ["training.steps=1", "training.learning_rate=1e-9", "training.processes=1"]
NO_SIDE_MODELS = ["keywords.tagger_steps=0", "objective.cue_judge_steps=0"]


@pytest.mark.parametrize(
    ("package", "cli", "responder", "settings"),
    [("recommender", recommender_cli, recommender, []), ("chat", chat_cli, chat, NO_SIDE_MODELS)],
)
def test_fine_tuning_grows_a_copy_of_a_run(tmp_path, capsys, package, cli, responder, settings):
    source = with_tensors(shutil.copytree(TESTS / package / "format_1", tmp_path / "old")).folder
    write_corpus("durecdial", tmp_path, dialogues=3)
    files = ["--train", tmp_path / "train.txt", "--dev", tmp_path / "train.txt"]

    def train(*arguments):
        cli.main(["train", *map(str, [*files, *arguments]), *STILL, *settings])

    def hashes():
        return {path: sha256(path) for path in source.rglob("*") if path.is_file()}

    before = hashes()
    train("--from", source, "--out", tmp_path / "new", "vocabulary.new_tokens=50")
    assert hashes() == before
    old, new = (responder.Responder.load(tmp_path / name) for name in ("old", "new"))
    assert new.vocabulary.tokens[:-50] == old.vocabulary.tokens
    for kind, labels in old.model.config.labels.items():
        grown = new.model.config.labels[kind]
        assert grown[: len(labels)] == labels and len(grown) > len(labels)
    for name, weights in old.model.state_dict().items():
        kept = new.model.state_dict()[name].numpy()[tuple(map(slice, weights.shape))]
        np.testing.assert_allclose(kept, weights.numpy(), atol=1e-6)
    assert new.reply(Background(), [Turn("你好", False)])
    assert "from" in json.loads((tmp_path / "new" / "run.json").read_text())["data"]

    for arguments, message in (
        (["--from", source, "--out", source, "--overwrite"], "would be changed"),
        (["--from", source, "--out", tmp_path / "wide", "model.width=16"], "cannot change"),
        (["--recipe", tmp_path / "new" / "recipe.yaml", "--out", tmp_path / "new"], "from data"),
    ):
        with pytest.raises(SystemExit):
            train(*arguments)
        assert message in capsys.readouterr().err
    assert hashes() == before
