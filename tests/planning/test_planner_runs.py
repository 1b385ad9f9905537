import io
import json
import shutil
import sys
import zlib
from dataclasses import replace

import pytest
from planning_tools import EXAMPLE, example, plan_after

from dialogue_kit.errors import InputError
from dialogue_kit.files import sha256
from dialogue_kit.nn.checkpoints import load_arrays, save_arrays
from dialogue_kit.prediction import read_samples
from dialogue_kit.records import Background, Goal, Sample, Turn
from dialogue_kit.synthetic import write_corpus
from dialogue_kit.training.trainer import Trainer
from ernie_gen_rec.chat import service_of
from ernie_gen_rec.cli import main
from ernie_gen_rec.planning import predictor as features
from ernie_gen_rec.preparation import Corpora
from ernie_gen_rec.responder import Responder
from ernie_gen_rec.settings import load_recipe
from ernie_gen_rec.train import train

TOY = ["model.width=16", "training.steps=4", "training.evaluations=1", "input.reply_tokens=8"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planned")
    write_corpus("durecdial", folder, dialogues=60)
    for name in ("dev.txt", "test.txt"):
        (folder / name).write_text("".join((folder / name).read_text().splitlines(True)[:3]))
    trained(folder, folder / "unplanned", "planning.enabled=false")
    trained(folder, shutil.copytree(folder / "unplanned", folder / "run"))
    return folder


def trained(data, run, *settings, **options):
    corpora = Corpora([data / "train.txt"], data / "dev.txt")
    train(load_recipe("demo", [*TOY, *settings]), corpora, run, **options)


def test_a_planner_is_added_to_a_run_without_changing_its_model(data):
    samples = list(read_samples(data / "test.txt"))
    before = list(Responder.load(data / "unplanned").replies(samples))
    assert list(Responder.load(data / "run", ["planning.enabled=false"]).replies(samples)) == before
    assert list(Responder.load(data / "run").replies(samples)) != before


def test_a_planner_is_kept_unless_its_model_is_replaced(data, tmp_path):
    run = shutil.copytree(data / "run", tmp_path / "run")
    weights = run / "planner" / "model.safetensors"
    first = sha256(weights)
    with pytest.raises(InputError, match="delete that folder"):
        trained(data, run, "planning.skipping=0")
    trained(data, run, "planning.patience=3")
    assert sha256(weights) == first
    trained(data, run, "seed=2", "planning.enabled=false", overwrite=True)
    assert not weights.exists()


def test_a_stopped_planner_resumes_to_the_same_weights(data, tmp_path, monkeypatch):
    run = shutil.copytree(data / "unplanned", tmp_path / "run")
    save = Trainer._save

    def stopping(self):
        save(self)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "_save", stopping)
        trained(data, run, "training.save_seconds=0")
    assert Responder.load(run).is_planned is False
    trained(data, run)
    for name in ("model.safetensors", "predictor.safetensors"):
        assert sha256(run / "planner" / name) == sha256(data / "run" / "planner" / name)


def test_two_processes_train_a_planner(data, tmp_path):
    run = shutil.copytree(data / "unplanned", tmp_path / "run")
    trained(data, run, "training.processes=2")
    assert json.loads((run / "planner" / "summary.json").read_text())["processes"] == 2
    assert Responder.load(run).is_planned


def test_a_plan_reads_no_reference_label_or_hidden_goal(data):
    responder, samples = Responder.load(data / "run"), list(read_samples(data / "test.txt"))
    decoy = Goal("电影推荐", "别的", ("别的",))

    def disguised(sample):
        first, *later = sample.background.contest_goals
        return replace(
            sample,
            background=replace(sample.background, goals=(first, decoy, *later)),
            history=tuple(replace(turn, goal=decoy) for turn in sample.history),
            reference=Turn("别的", True, decoy),
        )

    answers = list(responder.answers(samples))
    assert answers == list(responder.answers(map(disguised, samples)))
    assert answers == [responder.answer(one.background, one.history) for one in samples]
    assert [answer.goal for answer in answers] == list(responder.goals(samples))


def test_unrelated_conversations_in_one_batch_get_the_replies_that_they_get_alone(data):
    samples = list(read_samples(data / "test.txt"))[::-3]
    samples += [Sample(example(), ()), Sample(Background(), (Turn("你好", False),))]
    together = list(Responder.load(data / "run").answers(samples))
    alone = Responder.load(data / "run")
    assert together == [alone.answer(one.background, one.history) for one in samples]


def test_a_planner_that_saved_only_its_linear_models_still_plans(data, tmp_path):
    run = shutil.copytree(data / "run", tmp_path / "run")
    arrays, notes = load_arrays(path := run / "planner" / "predictor.safetensors")
    arrays = {name: arrays[name] for name in ("spoken", "coming", "topic")}
    save_arrays(path, arrays, {name: notes[name] for name in ("types", "usual_stay")})
    samples = list(read_samples(data / "test.txt"))
    old, new = (list(Responder.load(one).goals(samples)) for one in (run, data / "run"))
    assert old == new


def test_chat_shows_the_goal_and_the_facts(data, capsys, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("给我推荐一部电影\n\n导演是谁？\n"))
    main(["chat", str(data / "run"), str(EXAMPLE)])
    shown = capsys.readouterr().out
    assert "[goal: 寒暄; then 关于明星的聊天 沈知秋 > 电影推荐 雾港来信 > 再见]" in shown
    assert shown.count("bot: ") == 3 and "(雾港来信 | 导演 | 顾远舟)" in shown


@pytest.mark.parametrize("run", ["run", "unplanned"])
def test_chat_and_the_server_give_the_intent(data, capsys, monkeypatch, run):
    monkeypatch.setattr(sys, "stdin", io.StringIO("给我推荐一部电影\n不用了谢谢\n"))
    main(["chat", str(data / run), str(EXAMPLE), "--json"])
    records = map(json.loads, capsys.readouterr().out.splitlines())
    assert [one["intent"] for one in records] == ["request", "refuse"]
    service = service_of(Responder.load(data / run), [])
    assert service.find_intent(example(), [Turn("再見", False)]) == "leave"


def test_a_planner_without_a_classifier_of_its_own_plans_with_the_shipped_one(data, tmp_path):
    run = shutil.copytree(data / "run", tmp_path / "run")
    (run / "planner" / "intents.safetensors").unlink()
    history = [Turn("晚上好", True), Turn("给我推荐一部电影", False)]
    assert Responder.load(run).answer(example(), history).goal.topic == "雾港来信"


def test_selfplay_tells_planning_from_none(data, capsys):
    def scores(*settings):
        main(["selfplay", str(data / "run"), str(data / "test.txt"), "--json", *settings])
        return json.loads(capsys.readouterr().out)

    planned, unplanned = scores(), scores("planning.enabled=false")
    # A model of four steps writes little that a plan accepts, and the figures say so.
    assert planned["target_success"] > 0 and planned["set_replies"] > 0.3
    assert unplanned["target_success"] == unplanned["set_replies"] == 0
    assert len(list((data / "run" / "selfplay").glob("*.jsonl"))) == 2


def test_evaluate_reports_goal_accuracy(data, capsys):
    main(["evaluate", str(data / "run"), str(data / "test.txt"), "--json"])
    assert json.loads(capsys.readouterr().out)["goal_type_accuracy"] > 0.6


def test_the_features_that_saved_planners_rely_on_keep_their_names():
    """A saved weight is found by its feature's name. To rename one, raise the format version."""
    progress = plan_after("晚上好", "你好", "沈知秋是青禾电影节最佳女主角", "她演过什么？").state
    names = [
        *features.spoken_type_features(progress, "推荐《雾港来信》，评分8.1"),
        *features.next_type_features(progress),
        *features.topic_features(progress, "电影推荐", "雾港来信"),
    ]
    assert zlib.crc32("\n".join(sorted(names)).encode()) == 2031818817
