"""What a bot's turn achieves, judged by its words. It knows nothing of the planner's goals."""

import re

from dialogue_kit.corpora.goals import GREETINGS
from dialogue_kit.metrics import Evidence, facts_used, input_texts
from dialogue_kit.metrics.terms import is_number, terms
from dialogue_kit.records import Fact, Goal, Sample, Turn
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.checks import repeats_one_of
from ernie_gen_rec.planning.kinds import (
    ANSWER,
    ASK_DATE,
    ASK_NEWS,
    ASK_SONG,
    ASK_TIME,
    ASK_WEATHER,
    Kind,
    goal_for,
    name_of,
    target_of,
)
from ernie_gen_rec.planning.questions import asked_facts, forecasts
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


class Referee:
    """Follows one conversation."""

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

    def hear_user(self, utterance: str) -> None:
        self.turns.append(Turn(utterance, is_bot=False))

    def hear_bot(self, reply: str) -> None:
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
            words = catalogue.masked(sentence)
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
            return "放" in reply and not re.search("无法|不能|放不了|没有", catalogue.masked(reply))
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
        return catalogue.praise(opening.topic)[:1]
    said = [f for f in catalogue.said(scenario.first_answer) if f.subject == opening.topic]
    return said or asked_facts(scenario.first_words, catalogue, []) or []
