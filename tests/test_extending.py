import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from safetensors.numpy import load_file

from dialogue_kit.errors import InputError
from dialogue_kit.records import Background
from ernie_gen_rec import responder as recommender
from pk_chat.corpora import Corpora
from pk_chat.model import PkChat
from pk_chat.responder import Responder
from pk_chat.settings import Recipe, load_recipe
from pk_chat.train import train

ROOT = Path(__file__).parents[1]
CORPUS = [ROOT / "data" / "examples" / "dialogues.jsonl"]
BRIEF = [
    *("model.width=16", "training.steps=2", "training.processes=1", "training.evaluations=1"),
    *("keywords.tagger_steps=0", "objective.cue_judge_steps=0"),
]


def test_the_worked_example_trains_its_own_loss_in_two_processes(tmp_path):
    script = ROOT / "examples" / "extend_model.py"
    assert len(script.read_text().splitlines()) < 40
    command = [sys.executable, script, tmp_path, "training.processes=2"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.strip(), done.stderr
    log = [json.loads(line) for line in (tmp_path / "log.jsonl").read_text().splitlines()]
    losses = [entry["losses"]["length"] for entry in log if entry["split"] == "dev"]
    assert losses[-1] < losses[0]
    assert json.loads((tmp_path / "summary.json").read_text())["processes"] == 2
    assert yaml.safe_load((tmp_path / "recipe.yaml").read_text())["length_weight"] == 0.5
    assert "length_head.weight" in load_file(tmp_path / "model.safetensors")
    with pytest.raises(InputError, match="model=WithLength"):
        recommender.Responder.load(tmp_path)


class Penalised(PkChat):
    def forward(self, rows):
        output = super().forward(rows)
        output.losses["penalty"] = self.latents.weight.square().sum()
        return output


class Weighted(Penalised):
    def __init__(self, config):
        super().__init__(config)
        self.loss_weights["penalty"] = 1.0


def test_a_run_resumes_and_opens_only_with_the_class_that_trained_it(tmp_path):
    recipe, corpora = load_recipe("demo", BRIEF), Corpora(CORPUS, CORPUS)
    train(recipe, corpora, tmp_path, model=Weighted)
    assert '"penalty"' in (tmp_path / "log.jsonl").read_text()
    assert Responder.load(tmp_path, model=Weighted).reply(Background(), [])
    with pytest.raises(InputError, match="its model is Weighted"):
        train(recipe, corpora, tmp_path)


def test_a_loss_or_a_setting_that_would_be_lost_is_refused(tmp_path):
    class Own(Recipe):
        penalty: float = 1

    with pytest.raises(InputError, match="penalty has no entry"):
        train(load_recipe("demo", BRIEF), Corpora(CORPUS, CORPUS), tmp_path, model=Penalised)
    with pytest.raises(InputError, match="recipe_class must be Own"):
        train(Own.load("demo", BRIEF), Corpora(CORPUS, CORPUS), tmp_path, model=Weighted)
