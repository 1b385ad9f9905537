"""The referee, which judges each bot turn by its words alone."""

import re

from dialogue_kit.corpora.goals import GREETINGS
from dialogue_kit.metrics import Evidence, character_f1, facts_used, input_texts
from dialogue_kit.metrics.knowledge import is_number, terms
from dialogue_kit.records import Fact, Sample, Turn
from ernie_gen_rec.scenarios import Scenario
from ernie_gen_rec.selfplay.world import NEWS, STAR, Item, World, shows

MAX_BOT_TURNS = 12
_REPEAT_F1 = 0.85
# A reply with fewer terms than this, and than the news, only announces it.
_TOLD_NEWS = 28
_SENTENCE = re.compile("(?:《[^》]*》|『[^』]*』|[^。！？!?])+[。！？!?]?")


class Referee:
    """Follows one conversation. It knows nothing of the planner's goals."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.world = scenario, World(scenario.background)
        self.target = self.world.target
        self.turns: list[Turn] = []
        self.bot_turns = self.repeated = self.invented = 0
        self.opening_done = self.too_early = False
        # The bot turn, counted from 1, that first recommended the target.
        self.reached_at: int | None = None
        # What the bot's last turn recommended, and whether it played or booked something.
        self.offers: list[Item] = []
        self.serves = False
        self._latest: Item | None = None
        self._told: set[Fact] = set()

    @property
    def succeeded(self) -> bool:
        return not self.too_early and (self.reached_at or MAX_BOT_TURNS + 1) <= MAX_BOT_TURNS

    def observe_user(self, utterance: str) -> None:
        self.turns.append(Turn(utterance, is_bot=False))

    def observe_bot(self, reply: str) -> None:
        self.bot_turns += 1
        earlier = (turn.text for turn in self.turns if turn.is_bot)
        self.repeated += any(character_f1(reply, one) >= _REPEAT_F1 for one in earlier)
        evidence = Evidence(input_texts(Sample(self.scenario.background, tuple(self.turns))))
        self.invented += bool(evidence.invented_items(reply))
        sentences = map(self.world.without_names, _SENTENCE.findall(reply))
        self.serves = any(shows("serving", one) and not shows("asking", one) for one in sentences)
        news = self._news(reply)
        self.offers = news or self._named_offers(reply) or self._unnamed_offers(reply)
        self._latest = next(iter(self.offers), self._latest)
        if self.target in self.offers and self.reached_at is None:
            self.reached_at, self.too_early = self.bot_turns, not self.opening_done
        self.opening_done = self.opening_done or self._deals_with_opening(reply)
        self.turns.append(Turn(reply, is_bot=True))

    def opening_answers(self) -> list[Fact]:
        """The facts, any of which answers the user's opening request."""
        world, scenario, opening = self.world, self.scenario, self.world.opening
        if opening.type == "问天气":
            return [fact for fact in world.facts if "气温" in fact.object]
        if opening.type == "问日期":
            return [fact for fact in world.facts if fact.predicate == "日期"]
        if opening.type == "新闻点播":
            return world.about(opening.topic, NEWS)
        if opening.type != "问答":
            return []
        if len(opening.entities) > 1:
            # The goal names a work, and then the star who answers the question about it.
            return [Fact(opening.topic, "", opening.entities[1])]
        facts = world.about(opening.topic)
        if not scenario.first_words:
            return [f for f in facts if f.object not in world.kinds and f.predicate != NEWS][:1]
        asked = [fact for fact in facts if fact.predicate in scenario.first_words]
        return facts_used(scenario.first_answer, facts) or asked

    def _news(self, reply: str) -> list[Item]:
        told = [
            fact
            for fact in self.world.told(reply)
            if fact.predicate == NEWS and fact not in self._told
            if len(terms(reply)) >= min(_TOLD_NEWS, len(terms(fact.object)))
        ]
        self._told.update(told)
        was_asked = self.world.opening.type == "新闻点播" and not self.opening_done
        return [] if was_asked else [Item(NEWS, fact.subject) for fact in told]

    def _named_offers(self, reply: str) -> list[Item]:
        world = self.world
        praised = {fact.subject for fact in world.told(reply)}
        asked = world.items_in(self.turns[-1].text) if self.turns else ()
        # A list of titles recommends only its first.
        first: dict[str, Item | None] = {}
        for sentence in _SENTENCE.findall(reply):
            words = world.without_names(sentence)
            for item in world.items_in(sentence):
                is_for = item.name in praised or shows("recommending", words)
                if item.kind != STAR and item not in asked and is_for:
                    first.setdefault(item.kind, None if shows("against", words) else item)
        return list(filter(None, first.values()))

    def _unnamed_offers(self, reply: str) -> list[Item]:
        """The latest offer again, as 这首歌, or by playing or booking it."""
        words = self.world.without_names(reply)
        if not self._latest or self._latest.kind == NEWS or "@" in words or shows("against", words):
            return []
        points = shows("pointing", words) and shows("recommending", words)
        return [self._latest] if points or shows("offering_to_serve", words) else []

    def _deals_with_opening(self, reply: str) -> bool:
        world, opening = self.world, self.world.opening
        if opening.type == "音乐点播":
            return "放" in reply and not shows("unable", world.without_names(reply))
        if opening.type in GREETINGS:
            return shows("greeting", reply)
        if opening.type == "问时间":
            return bool(set(filter(is_number, terms(reply))) & set(terms(world.situation)))
        answers = self.opening_answers()
        return not answers or bool(facts_used(reply, answers))
