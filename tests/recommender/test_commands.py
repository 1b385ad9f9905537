import io
import json
import math
import re
import shutil
import subprocess
import sys

import pytest

from dialogue_kit.corpora import read_dialogues
from dialogue_kit.prediction import read_samples
from ernie_gen_rec.cli import main
from ernie_gen_rec.responder import Responder


@pytest.fixture(scope="module", params=["durecdial", "duconv"])
def demo(request, tmp_path_factory):
    """A demo run, moved after training, and what the command printed."""
    folder = tmp_path_factory.mktemp(request.param)
    arguments = [
        "demo",
        "--corpus",
        request.param,
        "--out",
        folder / "run",
        "--json",
        "training.epochs=2",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "ernie_gen_rec", *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return shutil.move(folder / "run", folder / "moved"), done


def test_the_demo_says_what_it_is_and_prints_only_json(demo):
    _, done = demo
    assert "synthetic" in done.stderr and "reference:" in done.stderr
    assert json.loads(done.stdout)["f1"] > 0.5


def test_the_demo_model_names_the_right_item_in_unseen_dialogues(demo):
    run, _ = demo
    training = (run / "synthetic" / "train.txt").read_text().replace(" ", "")
    # A planner would name the item for it.
    unplanned = Responder.load(run, ["planning.enabled=false"])
    replies = unplanned.replies(read_samples(run / "synthetic" / "test.txt"))
    dialogues, right = list(read_dialogues(run / "synthetic" / "test.txt")), 0
    for dialogue in dialogues:
        target = [goal.topic for goal in dialogue.background.goals if goal.topic][-1]
        assert f"《{target}》" not in training
        right += {
            title for _ in dialogue.samples() for title in re.findall("《(.*?)》", next(replies))
        } == {target}
    assert right >= 0.9 * len(dialogues)


def test_a_moved_run_predicts_and_scores_the_same(demo, tmp_path, capsys):
    run, done = demo
    test, out = str(run / "synthetic" / "test.txt"), tmp_path / "new" / "replies.txt"
    main(["predict", str(run), test, "--out", str(out)])
    assert out.read_text() == (run / "test_replies.txt").read_text()
    main(["evaluate", str(run), test, "--json"])
    assert json.loads(capsys.readouterr().out)["f1"] == json.loads(done.stdout)["f1"]


def test_perplexity_on_dev_is_that_of_the_best_checkpoint(demo, capsys):
    run, _ = demo
    main(["evaluate", str(run), str(run / "synthetic" / "dev.txt"), "decoding.beams=1", "--json"])
    best = json.loads((run / "summary.json").read_text())["best_loss"]
    assert json.loads(capsys.readouterr().out)["perplexity"] == pytest.approx(
        math.exp(best), rel=1e-4
    )


def test_chat_answers_each_line(demo, capsys, monkeypatch):
    run, _ = demo
    monkeypatch.setattr(sys, "stdin", io.StringIO("你好\n有什么推荐？\n"))
    main(["chat", str(run), str(run / "synthetic" / "test.txt"), "--dialogue", "2", "--json"])
    first, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert first["reply"] and second["reply"]
    scenario = list(read_dialogues(run / "synthetic" / "test.txt"))[1]
    assert bool(first["opening"]) == scenario.turns[0].is_bot


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("predict {run} {test} --out {test}", "a file of their own"),
        ("predict {run} {test} --out {run}/model.safetensors", "a file of their own"),
        ("predict {run} {test} --out {run}", "not a regular file"),
        ("predict {run} {test} --out {out} model.layers=1", "only decoding settings"),
        ("predict {run} {test} --out {out} decoding.beam=1", "did you mean decoding.beams"),
        ("predict {run} {run}/absent.txt --out {out}", "absent.txt: No such file"),
        ("predict {run} {run}/test_replies.txt --out {out}", "test_replies.txt:1"),
        ("predict {run}/synthetic {test} --out {out}", "not a run"),
        ("evaluate {run} {test} --replies {out}", "has 1 replies"),
        ("chat {run} {test} --dialogue 999", "no dialogue 999"),
        ("train --recipe fast --train {test} --dev {test} --out {out}", "one of cpu, demo,"),
    ],
)
def test_bad_input_gives_one_message_and_loses_nothing(demo, tmp_path, capsys, arguments, message):
    run, out = demo[0], tmp_path / "earlier.txt"
    out.write_text("kept\n")
    with pytest.raises(SystemExit, match="1"):
        main(
            [
                part.format(run=run, test=run / "synthetic" / "test.txt", out=out)
                for part in arguments.split()
            ]
        )
    printed = capsys.readouterr()
    assert message in printed.err and printed.err.count("\n") == 1 and not printed.out
    assert out.read_text() == "kept\n"
    assert Responder.load(run).reply(
        next(read_dialogues(run / "synthetic" / "test.txt")).background, []
    )
