"""Self-play: many conversations with a simulated user, held side by side and scored."""

import itertools
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from random import Random
from typing import Any, Protocol

from scipy.stats import binomtest

from dialogue_kit.console import say
from dialogue_kit.outputs import Output
from dialogue_kit.records import Sample
from ernie_gen_rec.responder import Answer
from ernie_gen_rec.scenarios import Scenario
from ernie_gen_rec.selfplay.referee import MAX_BOT_TURNS, Referee
from ernie_gen_rec.selfplay.user import User

FORMAT_VERSION = 1
_GAMES_AT_ONCE = 32
_TOTALS = ("with_target", "without_target", "bot_turns", "questions", "declines", "digressions")


class Bot(Protocol):
    def answers(self, samples: Iterable[Sample]) -> Iterator[Answer]: ...


class Game:
    def __init__(self, number: int, scenario: Scenario, seed: int) -> None:
        self.number, self.referee = number, Referee(scenario)
        self.user = User(self.referee, Random(f"{seed} {number}"))
        self.turns: list[dict[str, Any]] = []
        self.over = False
        if not scenario.bot_opens:
            self._user_says(self.user.open())

    def question(self) -> Sample:
        return Sample(self.referee.scenario.background, tuple(self.referee.turns))

    def play(self, answer: Answer) -> None:
        goal = answer.goal and [answer.goal.type, answer.goal.topic]
        self.turns.append(
            {"speaker": "bot", "text": answer.reply, "goal": goal, "generated": answer.generated}
        )
        self.referee.observe_bot(answer.reply)
        self.user.observe_bot(answer.reply)
        self.over = self.user.has_left or self.referee.bot_turns >= MAX_BOT_TURNS
        if not self.over:
            self._user_says(self.user.answer(answer.reply))

    def transcript(self) -> dict[str, Any]:
        referee = self.referee
        return {
            "format_version": FORMAT_VERSION,
            "scenario": self.number,
            "goals": [[g.type, g.topic] for g in referee.scenario.background.contest_goals],
            "target": referee.world.target_goal and referee.world.target_goal.topic,
            "success": referee.succeeded if referee.target else None,
            "reached_at": referee.reached_at,
            "turns": self.turns,
        }

    def counts(self) -> Counter[str]:
        referee, user = self.referee, self.user
        counts = Counter(
            {name: getattr(referee, name) for name in ("bot_turns", "repeated", "invented")}
            | {name: getattr(user, name) for name in ("questions", "answered", "unwanted")}
            | {name: getattr(user, name) for name in ("declines", "digressions", "unconsented")}
        )
        counts["set_replies"] = sum(turn.get("generated") is False for turn in self.turns)
        counts["with_target" if referee.target else "without_target"] = 1
        counts["too_early"] = referee.too_early
        if referee.succeeded:
            counts.update(successes=1, turns=referee.reached_at or 0)
        return counts

    def _user_says(self, utterance: str) -> None:
        self.turns.append({"speaker": "user", "text": utterance})
        self.referee.observe_user(utterance)


def selfplay(bot: Bot, scenarios: Iterable[Scenario], out: Output, *, seed: int) -> dict[str, Any]:
    """Play each scenario once, write the transcripts to `out` as JSON Lines, and score them."""
    games = (Game(number, one, seed) for number, one in enumerate(scenarios, 1))
    counts: Counter[str] = Counter()
    with out.open() as file:
        while some := list(itertools.islice(games, _GAMES_AT_ONCE)):
            while live := [game for game in some if not game.over]:
                answers = bot.answers([game.question() for game in live])
                for game, answer in zip(live, answers, strict=True):
                    game.play(answer)
            for game in some:
                counts.update(game.counts())
                file.write(json.dumps(game.transcript(), ensure_ascii=False) + "\n")
            say(f"{some[-1].number:,} conversations")
    return _scores(counts) | {"transcripts": str(out.path)}


def _scores(counts: Counter[str]) -> dict[str, Any]:
    def share(part: str, whole: str) -> float | None:
        return counts[part] / counts[whole] if counts[whole] else None

    interval = None
    if counts["with_target"]:
        test = binomtest(counts["successes"], counts["with_target"])
        interval = [float(end) for end in test.proportion_ci(method="wilson")]
    return {
        "target_success": share("successes", "with_target"),
        "target_success_interval": interval,
        "turns": share("turns", "successes"),
        "too_early": share("too_early", "with_target"),
        **{name: share(name, "bot_turns") for name in ("repeated", "invented", "unwanted")},
        "unconsented": share("unconsented", "bot_turns"),
        "set_replies": share("set_replies", "bot_turns"),
        "answered": share("answered", "questions"),
        **{name: counts[name] for name in _TOTALS},
    }
