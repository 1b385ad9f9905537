"""Choosing a reply: the model's where it is faithful to the graph, and otherwise a template."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dialogue_kit.metrics import Evidence, facts_used, stutters
from dialogue_kit.names import longest_first
from dialogue_kit.records import Fact, Turn
from pk_chat.chat.mentions import MAX_VALUES, residual_words
from pk_chat.chat.questions import find_quotation, is_description, is_filler, is_question
from pk_chat.chat.templates import Templates, answer_courtesy, first_sentence, verbalize
from pk_chat.graph import Node
from pk_chat.knowledge import Knowledge
from pk_chat.matching import all_grams, share_said, spoken_predicate
from pk_chat.postprocessing import fill_placeholders, respell
from pk_chat.responder import Responder

# Someone is waiting: a longer reply is a quotation, which needs no model.
_STATEMENT_CHARACTERS = 80
_SPARE_TOKENS = 8
_REMARK_TOKENS = 48
_SAMPLES = 8
_VALUES_GENERATED = 3
_FACTS_FOR_A_REMARK = 16
_PREDICATES_OFFERED = 8
_JOINING = re.compile("[和有为哟]|就|还|叫")
# Beside a number, any other mark could change it.
_SIGN = re.compile(r"[^\w\s，。！、：,.!:]")
_SHARE_FROM_FACTS = 0.75


class DialogueState(NamedTuple):
    """What an utterance is about.

    words: those that named the entity. If `node` is None, the graph lacks it.
    question: the utterance without them. facts: the entity's, ranked against that.
    """

    node: Node | None
    switched: bool
    words: str
    question: str
    facts: Knowledge
    namesakes: int


class Reply(NamedTuple):
    text: str
    triples: Knowledge = ()
    generated: bool = False


class ReplyWriter:
    """Writes the reply to the last turn of `history`, which is about `state`."""

    def __init__(
        self,
        responder: Responder,
        history: Sequence[Turn],
        state: DialogueState,
        templates: Templates,
    ) -> None:
        self.responder, self.history = responder, history
        self.state, self.templates = state, templates

    def write(self, question: str, predicates: Sequence[str] | None) -> Reply:
        """predicates: those that the question asks for, or None if it is only a remark."""
        state, templates = self.state, self.templates
        if state.node is None:
            if state.words:
                return Reply(templates.no_entity.format(name=state.words))
            return Reply(templates.no_topic if is_question(question) else templates.invitation)
        if not state.facts:
            return Reply(templates.no_fact)
        if predicates is None:
            return self._answer_remark()
        if predicates:
            return self._state_facts(state.node, predicates)
        if quoted := find_quotation(question, state.facts):
            whole = [f for f in state.facts if f[:2] == quoted[:2] and quoted.object in f.object]
            return Reply(quoted.object, tuple(whole))
        offered = sorted({spoken_predicate(f.predicate) for f in state.facts})[:_PREDICATES_OFFERED]
        known = templates.known.format(predicates=templates.comma.join(offered))
        return Reply(known if is_filler(question) else templates.no_fact + templates.space + known)

    def _state_facts(self, node: Node, predicates: Sequence[str]) -> Reply:
        """A sentence for each predicate: the model's if it holds the values, else a plain one."""
        state = self.state
        # Where the entity is a guess, the reply names it, so that a wrong guess shows.
        guessed = state.switched or residual_words(state.question, state.facts)
        name = node.name if state.words or guessed else ""
        used: list[Fact] = []
        sentences, generated = [], True
        for predicate in predicates:
            facts = tuple(fact for fact in state.facts if fact.predicate == predicate)
            facts = facts[: 1 if is_description(predicate) else None]
            said = tuple(fact._replace(object=first_sentence(fact.object)) for fact in facts)
            plain, faithful = verbalize(said, self.templates, name), []
            if len(said) <= _VALUES_GENERATED and len(plain) <= _STATEMENT_CHARACTERS:
                candidates = self._generate(said, len(plain) + _SPARE_TOKENS)
                faithful = [one for one in candidates if _states_facts(one, said, state.words)]
            if guessed:
                faithful = [one for one in faithful if name.lower() in one.lower()]
            spellings = [name, *(fact.object for fact in said)]
            sentences.append(respell(faithful[0], spellings) if faithful else plain)
            if len(facts) >= MAX_VALUES:
                sentences.append(self.templates.and_more)
            used += facts
            generated &= bool(faithful)
        return Reply(self.templates.space.join(sentences), tuple(used), generated)

    def _answer_remark(self) -> Reply:
        """The reply to thanks, a greeting or a comment."""
        if polite := answer_courtesy(self.state.question, self.templates):
            return Reply(polite)
        facts = self.state.facts[:_FACTS_FOR_A_REMARK]
        earlier = {turn.text for turn in self.history}
        for candidate in self._generate(facts, _REMARK_TOKENS):
            reply = fill_placeholders(candidate, facts)
            used = facts_used(reply, facts)
            if _is_supported(reply, used) and reply not in earlier:
                return Reply(reply, tuple(used), generated=True)
        return Reply(self.templates.anything_else)

    def _generate(self, facts: Knowledge, max_tokens: int) -> list[str]:
        return self.responder.candidates(self.history[-3:], facts, max_tokens, samples=_SAMPLES)


def _states_facts(reply: str, facts: Sequence[Fact], name: str) -> bool:
    """Whether the reply holds every value, and beside them only names, predicates and filler.

    name: the entity's, as the user wrote it.
    """
    values = [fact.object.rstrip("。.") for fact in facts]
    labels = [name, *(part for f in facts for part in (f.subject, spoken_predicate(f.predicate)))]
    rest, said = reply, {}
    for part in longest_first([*values, *labels]):
        spelled = r"\s*".join(map(re.escape, part.split()))
        rest, said[part] = re.subn(rf"(?<![\d.]){spelled}", " ", rest, flags=re.IGNORECASE)
    once = all(said.get(value) == 1 for value in values)
    return once and not _SIGN.search(rest) and is_filler(_JOINING.sub("", rest))


def _is_supported(reply: str, facts: Sequence[Fact]) -> bool:
    """Whether a remark is drawn from the facts."""
    sources = [part for fact in facts for part in fact]
    known = all_grams(sources)
    invents = Evidence(sources).invented_items(reply) or stutters(reply, sources)
    return not invents and share_said(reply, known) >= _SHARE_FROM_FACTS
