"""A chat over a graph: follow the entity, pick its facts, and reply (Deng et al., section 2)."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from dialogue_kit.metrics import facts_used
from dialogue_kit.records import Fact, Turn
from dialogue_kit.text import check_utterance
from pk_chat.finding import VALUES_OF_A_PREDICATE, Finder
from pk_chat.graph import Node, Store
from pk_chat.grounding import is_supported, states
from pk_chat.keywords import keyword_methods
from pk_chat.keywords.tagger import Tagger
from pk_chat.keywords.weighted import tagged_words
from pk_chat.knowledge import Knowledge
from pk_chat.overlap import spoken_predicate
from pk_chat.phrases import CHINESE, ENGLISH, Language, courtesy, opening, statement
from pk_chat.placeholders import filled_in
from pk_chat.ranking import asked_predicates, quotation
from pk_chat.relations import is_description
from pk_chat.responder import Responder
from pk_chat.spelling import respelled
from pk_chat.strangers import asks_of_something_else, unexplained
from pk_chat.tracking import Step, Tracker
from pk_chat.wording import asks, asks_same_again, in_chinese, is_filler

# Someone is waiting: a longer reply is a quotation, which needs no model.
_STATEMENT_CHARACTERS = 80
_SPARE_TOKENS = 8
_REMARK_TOKENS = 48
_SAMPLES = 8
_VALUES_GENERATED = 3
_FACTS_FOR_A_REMARK = 16
_PREDICATES_OFFERED = 8


class Answer(NamedTuple):
    """`generated` is false for a set phrase, a quotation or a plain statement of facts."""

    reply: str
    entity: str | None
    switched: bool
    triples: Knowledge
    generated: bool
    # How many nodes have the name that the user gave.
    namesakes: int


class Memory(NamedTuple):
    """All that a conversation keeps, beside its turns."""

    node: Node | None = None
    last_question: str = ""


class Conversation:
    def __init__(self, responder: Responder, store: Store, tagger: Tagger | None = None) -> None:
        self.responder = responder
        finder = Finder(store, keyword_methods(tagger.keywords if tagger else None))
        # PLATO has no topic-switch head, so there only a question that names an entity switches.
        has_judge = responder.bundle.recipe.objective.switch_weight
        self.tracker = Tracker(finder, responder.switch_probability if has_judge else lambda *_: 0)
        self._last_question = ""

    @classmethod
    def load(cls, folder: Path, store: Store, overrides: Sequence[str] = ()) -> "Conversation":
        # jieba takes a few seconds to load, which should not fall on the first reply.
        tagged_words("你好")
        return cls(Responder.load(folder, overrides), store, Tagger.load(folder))

    @property
    def memory(self) -> Memory:
        return Memory(self.tracker.node, self._last_question)

    def resumed(self, history: Sequence[Turn], memory: Memory) -> "Conversation":
        """Another conversation over the same graph, whose turns so far left this memory."""
        other = copy.copy(self)
        turns = [turn if turn.is_bot else Turn(_one_line(turn.text), False) for turn in history]
        other.tracker = self.tracker.resumed(turns, memory.node)
        other._last_question = memory.last_question
        return other

    def recall(self, turn: Turn) -> None:
        """Take a turn that is already past, as `answer` did, but write no reply."""
        if turn.is_bot:
            self.tracker.hear(turn.text)
        elif (step := self.tracker.follow(_one_line(turn.text))).facts:
            self._take_question(step)

    def answer(self, utterance: str) -> Answer:
        check_utterance(utterance)
        utterance = _one_line(utterance)
        step = self.tracker.follow(utterance)
        language = CHINESE if in_chinese(utterance, step.words) else ENGLISH
        reply, triples, generated = self._reply(step, language)
        self.tracker.hear(reply)
        entity = step.node.name if step.node else None
        return Answer(reply, entity, step.switched, triples, generated, step.namesakes)

    def _reply(self, step: Step, language: Language) -> tuple[str, Knowledge, bool]:
        if step.node is None:
            if step.words:
                return language.no_entity.format(name=step.words), (), False
            return language.no_topic if asks(step.question) else language.invitation, (), False
        if not step.facts:
            return language.no_fact, (), False
        question, asked = self._take_question(step)
        if asked is None:
            return self._remark(step, language)
        if asked:
            return self._state(asked, step, language)
        if quoted := quotation(question, step.facts):
            whole = [f for f in step.facts if f[:2] == quoted[:2] and quoted.object in f.object]
            return quoted.object, tuple(whole), False
        offered = sorted({spoken_predicate(f.predicate) for f in step.facts})[:_PREDICATES_OFFERED]
        known = language.known.format(predicates=language.comma.join(offered))
        lacking = "" if is_filler(question) else language.no_fact + language.space
        return lacking + known, (), False

    def _take_question(self, step: Step) -> tuple[str, list[str] | None]:
        """The question, and the predicates that it asks for: None if it is only a remark."""
        predicates = list(dict.fromkeys(fact.predicate for fact in step.facts))
        question = step.question
        if step.words and is_filler(question) and asks_same_again(question):
            question = self._last_question
        about_a_part = asks_of_something_else(question, step.facts)
        asked = [] if about_a_part else asked_predicates(question, predicates)
        asks_nothing = is_filler(question)
        if asked or about_a_part or (asks(question) and not asks_nothing):
            self._last_question = question
        elif step.switched or (step.words and asks_nothing):
            self._last_question = ""
            asked = [next(filter(is_description, predicates), predicates[0])]
        elif not asks(question):
            return question, None
        return question, asked

    def _state(
        self, predicates: Sequence[str], step: Step, language: Language
    ) -> tuple[str, Knowledge, bool]:
        """A sentence for each predicate: the model's if it holds the values, else a plain one."""
        assert step.node
        # Where the entity is a guess, the reply names it, so that a wrong guess shows.
        guessed = step.switched or unexplained(step.question, step.facts)
        name = step.node.name if step.words or guessed else ""
        used: list[Fact] = []
        sentences, generated = [], True
        for predicate in predicates:
            facts = tuple(fact for fact in step.facts if fact.predicate == predicate)
            facts = facts[: 1 if is_description(predicate) else None]
            said = tuple(fact._replace(object=opening(fact.object)) for fact in facts)
            plain, sound = statement(said, language, name), []
            if len(said) <= _VALUES_GENERATED and len(plain) <= _STATEMENT_CHARACTERS:
                candidates = self._candidates(said, len(plain) + _SPARE_TOKENS)
                sound = [one for one in candidates if states(one, said, step.words)]
            if guessed:
                sound = [one for one in sound if name.lower() in one.lower()]
            sentences.append(
                respelled(sound[0], [name, *(f.object for f in said)]) if sound else plain
            )
            sentences += [language.and_more] * (len(facts) >= VALUES_OF_A_PREDICATE)
            used += facts
            generated &= bool(sound)
        return language.space.join(sentences), tuple(used), generated

    def _remark(self, step: Step, language: Language) -> tuple[str, Knowledge, bool]:
        """The reply to thanks, a greeting or a comment."""
        if polite := courtesy(step.question, language):
            return polite, (), False
        facts = step.facts[:_FACTS_FOR_A_REMARK]
        earlier = {turn.text for turn in self.tracker.history}
        for candidate in self._candidates(facts, _REMARK_TOKENS):
            reply = filled_in(candidate, facts)
            used = facts_used(reply, facts)
            if is_supported(reply, used) and reply not in earlier:
                return reply, tuple(used), True
        return language.anything_else, (), False

    def _candidates(self, facts: Sequence[Fact], max_tokens: int) -> list[str]:
        history = self.tracker.history[-3:]
        return self.responder.candidates(history, tuple(facts), max_tokens, samples=_SAMPLES)


def _one_line(utterance: str) -> str:
    return " ".join(utterance.split())
