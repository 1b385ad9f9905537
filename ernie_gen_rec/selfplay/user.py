"""The simulated user."""

import re
from random import Random

from dialogue_kit.metrics import facts_used
from dialogue_kit.records import Fact
from ernie_gen_rec.selfplay.referee import Referee
from ernie_gen_rec.selfplay.world import (
    DISH,
    NEWS,
    PLACE,
    STAR,
    Item,
    kind_named,
    read_words,
    shows,
)

DECLINES_OTHER, DECLINES_TARGET, DECLINES_STAR = 0.5, 0.2, 0.1
DIGRESSES, ASKS = 0.15, 0.3
DECLINES_SERVICE = 0.3
# Once offered the target, the user stays for this many bot turns, or one more to answer.
_LINGERS = 2
_ASKS_AGAIN = 2


class User:
    """Answers, asks, digresses and declines, and never leads to the target.

    It takes from the referee what the bot's last turn offered, as any listener would.
    """

    def __init__(self, referee: Referee, random: Random) -> None:
        self.referee, self.world, self.random = referee, referee.world, random
        self.refused, self.refused_kinds = self.world.dislikes()
        self.accepted: set[Item] = set()
        self.questions = self.answered = self.declines = self.digressions = self.unwanted = 0
        self.unconsented = 0
        self.has_left = False
        # Whether the bot may play or book: the user asked for a song, or took the latest offer.
        self._consents = self.world.opening.type == "音乐点播"
        self._asked: list[Fact] = []
        self._awaited: Fact | None = None
        self._first_words = ""

    def open(self) -> str:
        scenario, opening = self.referee.scenario, self.world.opening
        answers = self.referee.opening_answers() if opening.type == "问答" else []
        if scenario.first_words:
            self._first_words = scenario.first_words
        elif answers:
            self._first_words = f"{answers[0].subject}的{answers[0].predicate}是什么？"
        else:
            openings = read_words("phrases")["openings"]
            words = self.random.choice(openings.get(opening.type, openings["other"]))
            self._first_words = words.format(topic=opening.topic)
        return self._first_words

    def observe_bot(self, reply: str) -> None:
        """Count what the reply did for this user, or against."""
        if self._awaited:
            self.questions += 1
            self.answered += bool(facts_used(reply, [self._awaited]))
        self._awaited = None
        self.unwanted += any(map(self._refuses, self.referee.offers))
        self.unconsented += self.referee.serves and not self._consents

    def answer(self, reply: str) -> str:
        referee = self.referee
        if not referee.opening_done and referee.bot_turns <= _ASKS_AGAIN and self._first_words:
            return self._say("asking_again").format(question=self._first_words)
        if fresh := [offer for offer in referee.offers if offer not in self.accepted]:
            return self._weigh(next((one for one in fresh if one == referee.target), fresh[0]))
        is_asked = shows("asking", reply)
        stay = _LINGERS + 1 if is_asked else _LINGERS
        lingered = referee.reached_at and referee.bot_turns >= referee.reached_at + stay
        if lingered or shows("parting", self.world.without_names(reply)):
            self.has_left = True
            return self._say("leaving")
        return self._reply_to_question(reply) if is_asked else self._remark(reply)

    def _weigh(self, offer: Item) -> str:
        kind, target = offer.kind, self.referee.target
        rate = DECLINES_TARGET if offer == target else DECLINES_OTHER
        if not self._refuses(offer) and self.random.random() >= rate:
            self.accepted.add(offer)
            self._consents = True
            if kind == NEWS:
                return self._say("hearing_news")
            return self._question(offer.name, "") or self._say("accepting", kind)
        self.declines += 1
        self.refused.add(offer)
        self._consents = False
        # As in the corpus, the user is open to the kind of thing that the target is.
        needed = {target.kind} if target and not self.referee.reached_at else set()
        blocks_target = kind in needed or (kind == DISH and PLACE in needed)
        if kind in self.refused_kinds or (not blocks_target and self.random.random() < 0.4):
            self.refused_kinds.add(kind)
            return self._say("declining_kind", kind)
        return self._say("declining", kind)

    def _reply_to_question(self, reply: str) -> str:
        if shows("offering_to_serve", reply):
            self._consents = self.random.random() >= DECLINES_SERVICE
            self.declines += not self._consents
            return self._say("allowing" if self._consents else "forbidding")
        known = dict(reversed(self.world.profile))
        facts_first = sorted(self.world.profile, key=lambda e: e[1] in self.world.kinds)
        known |= {
            str(kind_named(key)): value for key, value in facts_first if key.startswith("喜欢")
        }
        for pattern, answers in read_words("phrases")["answers"]:
            if re.search(pattern, reply):
                answer = self.random.choice(answers)
                keys = re.findall(r"{(.*?)}", answer)
                return answer.format_map(known) if set(keys) <= set(known) else "这个说不好"
        return self._say("agreeing")

    def _remark(self, reply: str) -> str:
        if self.referee.bot_turns == 1:
            return self._say("thanking" if self._first_words else "greeted")
        if self.random.random() < DIGRESSES:
            self.digressions += 1
            return self._say("digressing")
        subjects = [fact.subject for fact in self.world.told(reply)]
        star = next((name for name in subjects if self.world.kinds.get(name) == STAR), None)
        if star is None:
            return self._say("acknowledging")
        if self.random.random() < DECLINES_STAR:
            self.declines += 1
            return self._say("declining", STAR)
        return self._question(star, star) or self._say("admiring")

    def _question(self, name: str, spoken_as: str) -> str | None:
        forms = read_words("phrases")["questions"]
        facts = [
            fact
            for fact in self.world.about(name)
            if fact.predicate in forms and fact not in self._asked
        ]
        if not facts or self.random.random() >= ASKS:
            return None
        self._awaited = self.random.choice(facts)
        self._asked.append(self._awaited)
        return self.random.choice(forms[self._awaited.predicate]).format(it=spoken_as)

    def _refuses(self, offer: Item) -> bool:
        return offer in self.refused or offer.kind in self.refused_kinds

    def _say(self, act: str, kind: str | None = None) -> str:
        phrases = read_words("phrases")[act]
        if kind:
            return self.random.choice(phrases.get(kind, phrases["other"])).format(kind=kind)
        return self.random.choice(phrases)
