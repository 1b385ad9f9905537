"""A simulated user, who answers, asks, digresses and declines, and never leads to the target."""

import re
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import yaml

from dialogue_kit.metrics import facts_used
from dialogue_kit.records import Fact, Goal
from ernie_gen_rec.planning.kinds import ANSWER, RECOMMENDS, Kind, kind_in, name_of
from ernie_gen_rec.planning.listening import ends_in_question, leaves
from ernie_gen_rec.planning.progress import Progress
from ernie_gen_rec.selfplay.referee import Referee, opening_answers

DECLINES_OTHER, DECLINES_TARGET, DECLINES_STAR = 0.5, 0.2, 0.1
DIGRESSES, ASKS = 0.15, 0.3
# Once offered the target, the user stays for this many bot turns, or one more to answer.
_LINGERS = 2
_ASKS_AGAIN = 2


@cache
def _phrases() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name("phrases.yaml").read_text(encoding="utf-8"))


class User:
    """It takes from the referee what the bot's last turn offered, as any listener would."""

    def __init__(self, referee: Referee, random: Random) -> None:
        self.referee, self.catalogue, self.random = referee, referee.catalogue, random
        tastes = Progress(self.catalogue)
        self.refused, self.refused_kinds = tastes.refused, tastes.refused_kinds
        self.accepted: set[Goal] = set()
        self.questions = self.answered = self.declines = self.digressions = self.unwanted = 0
        self.has_left = False
        self._asked: list[Fact] = []
        self._awaited: Fact | None = None
        self._first_words = ""

    def open(self) -> str:
        scenario, opening = self.referee.scenario, self.catalogue.opening
        answers = opening_answers(scenario) if opening.type == ANSWER else []
        if scenario.first_words:
            self._first_words = scenario.first_words
        elif answers:
            self._first_words = f"{answers[0].subject}的{answers[0].predicate}是什么？"
        else:
            openings = _phrases()["openings"]
            words = self.random.choice(openings.get(opening.type, openings["other"]))
            self._first_words = words.format(topic=name_of(opening))
        return self._first_words

    def hear(self, reply: str) -> None:
        """Count what the reply did for this user, or against."""
        if self._awaited:
            self.questions += 1
            self.answered += bool(facts_used(reply, [self._awaited]))
        self._awaited = None
        self.unwanted += any(map(self._refuses, self.referee.offers))

    def answer(self, reply: str) -> str:
        referee = self.referee
        if not referee.opening_done and referee.bot_turns <= _ASKS_AGAIN and self._first_words:
            return self._say("asking_again").format(question=self._first_words)
        if fresh := [offer for offer in referee.offers if offer not in self.accepted]:
            return self._weigh(referee.target if referee.target in fresh else fresh[0])
        is_asked = ends_in_question(reply)
        stay = _LINGERS + is_asked
        lingered = referee.reached_at and referee.bot_turns >= referee.reached_at + stay
        if lingered or leaves(self.catalogue.masked(reply)):
            self.has_left = True
            return self._say("leaving")
        return self._reply_to_question(reply) if is_asked else self._remark(reply)

    def _weigh(self, offer: Goal) -> str:
        kind, target = RECOMMENDS[offer.type], self.referee.target
        rate = DECLINES_TARGET if offer == target else DECLINES_OTHER
        if not self._refuses(offer) and self.random.random() >= rate:
            self.accepted.add(offer)
            if kind == Kind.NEWS:
                return self._say("hearing_news")
            return self._question(offer.topic, "") or self._say("accepting", kind)
        self.declines += 1
        self.refused.add(offer)
        # As in the corpus, the user is open to the kind of thing that the target is.
        needed = {RECOMMENDS[target.type]} if target and not self.referee.reached_at else set()
        blocks_target = kind in needed or (kind == Kind.DISH and Kind.PLACE in needed)
        if kind in self.refused_kinds or (not blocks_target and self.random.random() < 0.4):
            self.refused_kinds.add(kind)
            return self._say("declining_kind", kind)
        return self._say("declining", kind)

    def _reply_to_question(self, reply: str) -> str:
        if "播放" in reply:
            return self._say("allowing_play")
        known = dict(reversed(self.catalogue.profile))
        facts_first = sorted(self.catalogue.profile, key=lambda e: e[1] in self.catalogue.links)
        known |= {str(kind_in(key)): value for key, value in facts_first if key.startswith("喜欢")}
        for pattern, answers in _phrases()["answers"]:
            if re.search(pattern, reply):
                answer = self.random.choice(answers)
                keys = re.findall(r"{(.*?)}", answer)
                return answer.format_map(known) if set(keys) <= set(known) else "这个说不好"
        return self._say("agreeing")

    def _remark(self, reply: str) -> str:
        catalogue = self.catalogue
        if self.referee.bot_turns == 1:
            return self._say("thanking" if self._first_words else "greeted")
        if self.random.random() < DIGRESSES:
            self.digressions += 1
            return self._say("digressing")
        subjects = [fact.subject for fact in catalogue.said(reply)]
        star = next((name for name in subjects if catalogue.is_a(name, Kind.STAR)), None)
        if star is None:
            return self._say("acknowledging")
        if self.random.random() < DECLINES_STAR:
            self.declines += 1
            return self._say("declining", Kind.STAR)
        return self._question(star, star) or self._say("admiring")

    def _question(self, name: str, spoken_as: str) -> str | None:
        forms = _phrases()["questions"]
        facts = [
            fact
            for fact in self.catalogue.about.get(name, ())
            if fact.predicate in forms and fact not in self._asked
        ]
        if not facts or self.random.random() >= ASKS:
            return None
        self._awaited = self.random.choice(facts)
        self._asked.append(self._awaited)
        return self.random.choice(forms[self._awaited.predicate]).format(it=spoken_as)

    def _refuses(self, offer: Goal) -> bool:
        return offer in self.refused or RECOMMENDS[offer.type] in self.refused_kinds

    def _say(self, act: str, kind: Kind | None = None) -> str:
        return self.random.choice(_phrases()[act][kind] if kind else _phrases()[act])
