"""The simulated user, and the referee that judges each bot turn by its words alone."""

import re
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import yaml

from dialogue_kit.corpora.goals import GREETINGS
from dialogue_kit.metrics import Evidence, facts_used, input_texts
from dialogue_kit.metrics.knowledge import is_number, terms
from dialogue_kit.records import Fact, Goal, Sample, Turn
from ernie_gen_rec.planning.catalogue import (
    ANSWER,
    ASK_DATE,
    ASK_NEWS,
    ASK_SONG,
    ASK_TIME,
    ASK_WEATHER,
    RECOMMENDS,
    Catalogue,
    Kind,
    goal_for,
    kind_in,
    name_of,
    target_of,
)
from ernie_gen_rec.planning.checks import repeats_one_of
from ernie_gen_rec.planning.intents import asked_facts, ends_in_question, forecasts, leaves
from ernie_gen_rec.planning.state import DialogueState
from ernie_gen_rec.scenarios import Scenario

MAX_BOT_TURNS = 12
# Naming an item is not yet recommending it: that takes such words, or a fact about it.
_RECOMMENDING = re.compile(
    "推荐|建议|安利|介绍|适合|值得|不妨|要不要|不错|很棒|好[看听吃]|这家|喜欢|怎么样|错过|播放"
    "|经典|感兴趣|换一|来一|@呢"
    "|[看听尝试吃](?:[看听尝试]|一[下看听]|过)|(?:可以|一定|要|想|去|来)[看听尝试吃去]"
)
_AGAINST = re.compile(
    "(?<!要)[不别](?:要|太)?(?:推荐|建议|适合|值得|好[看听吃]|去?[看听吃](?:@|了|$))|别去"
)
_SENTENCE = re.compile("(?:《[^》]*》|『[^』]*』|[^。！？!?])+")
_GREETING = re.compile("好|嗨|哈喽|早|怎么样|如何|干嘛|在吗|h(?:i|ello)", re.IGNORECASE)

DECLINES_OTHER, DECLINES_TARGET, DECLINES_STAR = 0.5, 0.2, 0.1
DIGRESSES, ASKS = 0.15, 0.3
# Once offered the target, the user stays for this many bot turns, or one more to answer.
_LINGERS = 2
_ASKS_AGAIN = 2


class Referee:
    """Follows one conversation. It knows nothing of the planner's goals."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.catalogue = scenario, Catalogue.of(scenario.background)
        self.target = target_of(scenario.background.goals)
        self.turns: list[Turn] = []
        self.bot_turns = self.repeated = self.invented = 0
        self.opening_done = self.too_early = False
        # The bot turn, counted from 1, that first recommended the target.
        self.reached_at: int | None = None
        # What the bot's last turn recommended.
        self.offers: list[Goal] = []
        self._told: set[Fact] = set()

    @property
    def succeeded(self) -> bool:
        return not self.too_early and (self.reached_at or MAX_BOT_TURNS + 1) <= MAX_BOT_TURNS

    def observe_user(self, utterance: str) -> None:
        self.turns.append(Turn(utterance, is_bot=False))

    def observe_bot(self, reply: str) -> None:
        self.bot_turns += 1
        earlier = [turn.text for turn in self.turns if turn.is_bot]
        self.repeated += repeats_one_of(reply, earlier)
        evidence = Evidence(input_texts(Sample(self.scenario.background, tuple(self.turns))))
        self.invented += bool(evidence.invented_items(reply))
        self.offers = self._offers(reply)
        if self.target in self.offers and self.reached_at is None:
            self.reached_at, self.too_early = self.bot_turns, not self.opening_done
        self.opening_done = self.opening_done or self._deals_with_opening(reply)
        self._told.update(self.catalogue.said(reply))
        self.turns.append(Turn(reply, is_bot=True))

    def _offers(self, reply: str) -> list[Goal]:
        catalogue = self.catalogue
        opening = Goal("") if self.opening_done else catalogue.opening
        news = [
            goal_for(Kind.NEWS, fact.subject)
            for fact in catalogue.said(reply)
            if fact.predicate == Kind.NEWS and fact not in self._told and opening.type != ASK_NEWS
        ]
        if news:
            return news
        praised = {f.subject for f in catalogue.said(reply) if f.object not in catalogue.links}
        asked = catalogue.named(self.turns[-1].text) if self.turns else ()
        # A list of titles recommends only its first.
        first: dict[Kind, str] = {}
        for sentence in _SENTENCE.findall(reply):
            words = catalogue.mask(sentence)
            for name in catalogue.named(sentence):
                kind = catalogue.kinds.get(name)
                is_for = name in praised or _RECOMMENDING.search(words)
                if kind and kind != Kind.STAR and name not in asked and is_for:
                    first.setdefault(kind, "" if _AGAINST.search(words) else name)
        return [goal_for(kind, name) for kind, name in first.items() if name]

    def _deals_with_opening(self, reply: str) -> bool:
        catalogue = self.catalogue
        opening = catalogue.opening
        if opening.type == ASK_SONG:
            return "放" in reply and not re.search("无法|不能|放不了|没有", catalogue.mask(reply))
        if opening.type in GREETINGS:
            return bool(_GREETING.search(reply))
        if opening.type == ASK_TIME:
            return bool(set(filter(is_number, terms(reply))) & set(terms(catalogue.situation)))
        answers = opening_answers(self.scenario)
        return not answers or bool(facts_used(reply, answers))


def opening_answers(scenario: Scenario) -> list[Fact]:
    """The facts, any of which answers the user's opening request."""
    catalogue = Catalogue.of(scenario.background)
    opening = catalogue.opening
    if opening.type == ASK_WEATHER:
        return forecasts(catalogue)
    if opening.type == ASK_DATE:
        return [fact for fact in catalogue.facts if fact.predicate == "日期"]
    if opening.type == ASK_NEWS:
        return catalogue.news(name_of(opening))
    if opening.type != ANSWER:
        return []
    if len(opening.entities) > 1:
        # The goal names a work, and then the star who answers the question about it.
        return [Fact(opening.topic, "", opening.entities[1])]
    if not scenario.first_words:
        return catalogue.attributes(opening.topic)[:1]
    said = [f for f in catalogue.said(scenario.first_answer) if f.subject == opening.topic]
    return said or asked_facts(scenario.first_words, catalogue, []) or []


@cache
def _phrases() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name("phrases.yaml").read_text(encoding="utf-8"))


class User:
    """Answers, asks, digresses and declines, and never leads to the target.

    It takes from the referee what the bot's last turn offered, as any listener would.
    """

    def __init__(self, referee: Referee, random: Random) -> None:
        self.referee, self.catalogue, self.random = referee, referee.catalogue, random
        tastes = DialogueState(self.catalogue)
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

    def observe_bot(self, reply: str) -> None:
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
        stay = _LINGERS + 1 if is_asked else _LINGERS
        lingered = referee.reached_at and referee.bot_turns >= referee.reached_at + stay
        if lingered or leaves(self.catalogue.mask(reply)):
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
