"""A predictor fitted on the synthetic corpus, and a bot that speaks only the templates."""

import functools
import tempfile
from dataclasses import replace
from pathlib import Path

from dialogue_kit.corpora import read_dialogues
from dialogue_kit.records import Sample, Turn
from dialogue_kit.synthetic import write_corpus
from ernie_gen_rec.planning.planner import goal_path
from ernie_gen_rec.planning.policy import Policy
from ernie_gen_rec.planning.predictor import Predictor
from ernie_gen_rec.planning.templates import template_reply
from ernie_gen_rec.responder import Answer
from ernie_gen_rec.scenarios import read_scenario

EXAMPLE = Path(__file__).parents[1] / "data" / "examples" / "scenario.yaml"


def with_contest_goals(path):
    return [
        replace(one, background=replace(one.background, goals=one.background.contest_goals))
        for one in read_dialogues(path)
    ]


def fitted(dialogues):
    goals = (turn.goal for one in dialogues for turn in one.turns if turn.is_bot)
    return Predictor.fit(dialogues, sorted({goal.type for goal in goals}), lambda: dialogues)


@functools.cache
def synthetic():
    """The predictor, and test dialogues in which every name is new to it."""
    with tempfile.TemporaryDirectory() as folder:
        write_corpus("durecdial", Path(folder), dialogues=120)
        train, test = (with_contest_goals(Path(folder, f"{n}.txt")) for n in ("train", "test"))
    return fitted(train), test


def example(**changes):
    return replace(read_scenario(EXAMPLE).background, **changes)


def plan_for(policy, sample):
    """Without a model's goal head."""
    state = policy.predictor.track(sample.background, sample.history)
    return policy.apply_rules(state) or policy.predict(state, None)


def plan_after(*texts, background=None, patience=8):
    """The plan after these turns, of which the bot has the first."""
    history = tuple(Turn(text, at % 2 == 0) for at, text in enumerate(texts))
    return plan_for(Policy(synthetic()[0], patience), Sample(background or example(), history))


class PlainBot:
    def answers(self, samples):
        for sample in samples:
            plan = plan_for(Policy(synthetic()[0], 8), sample)
            yield Answer(template_reply(plan) or "晚上好！", (), *goal_path(plan), generated=False)
