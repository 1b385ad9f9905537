"""`chat.mode=checked`: the chat picks the facts, and holds the reply to them."""

import re
from collections.abc import Callable, Sequence

from dialogue_kit.records import Fact, Turn
from pk_chat.chat.mentions import (
    EntityFinder,
    EntityMention,
    find_subject,
    find_unknown_title,
    has_other_subject,
    is_proper_noun,
    is_unknown_entity,
)
from pk_chat.chat.questions import (
    has_pronoun,
    is_description,
    is_filler,
    is_question,
    match_predicates,
    prefers_chinese,
    rank_facts,
    remove_filler,
    repeats_question,
    split_clauses,
)
from pk_chat.chat.replies import DialogueState, ReplyWriter
from pk_chat.chat.templates import CHINESE, ENGLISH
from pk_chat.conversation import Answer, Conversation
from pk_chat.graph import Node, Store
from pk_chat.keywords.tagger import Tagger
from pk_chat.knowledge import Knowledge
from pk_chat.matching import grams
from pk_chat.responder import Responder

# The history, the current knowledge and a new utterance give the probability of a switch.
Judge = Callable[[Sequence[Turn], Knowledge, str], float]

_REMEMBERED_TURNS = 32
_CLAUSES = 2
_CHANCE_GRAMS = 1
_NAMING_METHODS = ("rules", "bilstm_crf")


class CheckedConversation(Conversation):
    def __init__(self, responder: Responder, store: Store, tagger: Tagger | None = None) -> None:
        super().__init__(responder, store, tagger)
        self.finder = EntityFinder(store, self.methods)

    def track(self, utterance: str) -> Sequence[Node]:
        self._resolve_question(self._follow(utterance))
        return ()

    def respond(self, utterance: str) -> Answer:
        state = self._follow(utterance)
        question, predicates = self._resolve_question(state)
        templates = CHINESE if prefers_chinese(utterance, state.words) else ENGLISH
        turns = [*self.history, Turn(utterance, is_bot=False)]
        writer = ReplyWriter(self.responder, turns, state, templates)
        reply, triples, generated = writer.write(question, predicates)
        entity = state.node.name if state.node else None
        return Answer(reply, entity, state.switched, triples, generated, state.namesakes)

    def _follow(self, utterance: str) -> DialogueState:
        has_judge = self.responder.recipe.objective.switch_weight
        judge = self.responder.switch_probability if has_judge else lambda *_: 0
        tracker = EntityTracker(self.finder, judge).resume(self.history, self.memory.node)
        state = tracker.follow(utterance)
        self.memory = self.memory._replace(node=state.node)
        return state

    def _resolve_question(self, state: DialogueState) -> tuple[str, list[str] | None]:
        """The question, and the predicates that it asks for: None if it is only a remark."""
        if not state.facts:
            return state.question, None
        predicates = list(dict.fromkeys(fact.predicate for fact in state.facts))
        question = state.question
        if state.words and is_filler(question) and repeats_question(question):
            question = self.memory.last_question
        about_a_part = has_other_subject(question, state.facts)
        asked = [] if about_a_part else match_predicates(question, predicates)
        asks_nothing = is_filler(question)
        if asked or about_a_part or (is_question(question) and not asks_nothing):
            self.memory = self.memory._replace(last_question=question)
        elif state.switched or (state.words and asks_nothing):
            self.memory = self.memory._replace(last_question="")
            asked = [next(filter(is_description, predicates), predicates[0])]
        elif not is_question(question):
            return question, None
        return question, asked


class EntityTracker:
    """The first three steps: judge the topic, extract the entity, and query its facts."""

    def __init__(self, finder: EntityFinder, judge: Judge) -> None:
        self.finder, self.judge = finder, judge
        self.node: Node | None = None
        self.history: list[Turn] = []

    def resume(self, history: Sequence[Turn], node: Node | None) -> "EntityTracker":
        other = EntityTracker(self.finder, self.judge)
        other.node, other.history = node, list(history[-_REMEMBERED_TURNS:])
        return other

    def follow(self, utterance: str) -> DialogueState:
        """Take the user's turn. Nothing changes if the graph cannot be read."""
        before = self.node
        mention = self._find_subject(utterance)
        node = before
        if mention and before not in mention.nodes:
            node = self.finder.disambiguate(mention, utterance) if mention.nodes else None
        elif mention and before and len(mention.nodes) > 1:
            current_first = mention._replace(nodes=[before, *mention.nodes])
            node = self.finder.disambiguate(current_first, utterance)
        words = mention.words if mention else ""
        question = utterance.replace(words, " ") if words else utterance
        facts = self.query(node, question) if node else ()
        self.node = node
        self._remember(Turn(utterance, is_bot=False))
        namesakes = len(mention.nodes) if mention else 0
        return DialogueState(node, node != before, words, question, facts, namesakes)

    def hear(self, reply: str) -> None:
        """Take the bot's turn."""
        self._remember(Turn(reply, is_bot=True))

    def query(self, node: Node, question: str) -> Knowledge:
        recent = " ".join([*(turn.text for turn in self.history[-2:]), question])
        objects = [other.name for one in self.finder.linker.mentions(recent) for other in one.nodes]
        return rank_facts(question, self.finder.facts(node, objects), recent)

    def _remember(self, turn: Turn) -> None:
        self.history = [*self.history[1 - _REMEMBERED_TURNS :], turn]

    def _find_subject(self, utterance: str) -> EntityMention | None:
        """What the utterance is about, or None if that is what the last one was about."""
        facts = self.query(self.node, utterance) if self.node else ()
        predicates = {fact.predicate for fact in facts}
        names = [
            one
            for one in self.finder.find_mentions(utterance)
            if one.words not in predicates and not _is_part_of_a_value(one, utterance, facts)
        ]
        # A question that names its subject needs no judge.
        if mention := find_subject(utterance, names):
            return mention
        if not names and is_question(utterance) and (title := find_unknown_title(utterance, facts)):
            return self.finder.link_keywords(utterance) or EntityMention(title)
        if self.node and self.judge(self.history, facts, utterance) < 0.5:
            if names:
                return next((one for one in names if self.node in one.nodes), None)
            unknown = self._unknown_entities(utterance, facts)
            if not any(self._is_name(one, utterance) for one in unknown):
                return None
        # The topic has switched, so extract the new entity.
        if names:
            return next((one for one in names if self.node not in one.nodes), names[0])
        if mention := self.finder.link_keywords(utterance):
            return mention
        if unknown := self._unknown_entities(utterance, facts):
            return EntityMention(unknown[0])
        return self._find_antecedent(utterance, facts) if self.node else None

    def _is_name(self, keyword: str, utterance: str) -> bool:
        """Whether a keyword is so plainly a name that it overrules the judge."""
        tagger = self.finder.methods.get("bilstm_crf")
        owns = re.search(f"{re.escape(keyword)}(的|在哪)", utterance)
        marked = owns or (tagger and keyword in tagger(utterance))
        return (
            (bool(marked) and len(keyword) > 2)
            or is_proper_noun(keyword)
            or bool(self.finder.linker.link(keyword))
        )

    def _find_antecedent(self, utterance: str, facts: Sequence[Fact]) -> EntityMention | None:
        """An entity of the last exchange, which the user takes up without naming it."""
        for turn in reversed(self.history[-2:]):
            others = [
                mention.nodes[0]
                for mention in self.finder.find_mentions(turn.text)
                if mention.nodes
                and self.node not in mention.nodes
                and not _is_part_of_a_value(mention, turn.text, facts)
            ]
            # Of a list, only one whose facts the user speaks of.
            said = grams(remove_filler(utterance))
            if len(others) > 1:
                known = self.finder.value_grams
                others = [node for node in others if len(said & known(node)) > _CHANCE_GRAMS]
            if others:
                node = self.finder.disambiguate(EntityMention(" ", others), utterance)
                return EntityMention("", [node])
        return None

    def _unknown_entities(self, utterance: str, facts: Sequence[Fact]) -> list[str]:
        """What a question is about, where that is not the entity or anything known of it."""
        predicates = [fact.predicate for fact in facts]
        if not (is_question(utterance) or match_predicates(utterance, predicates)):
            return []
        methods = [self.finder.methods[m] for m in _NAMING_METHODS if m in self.finder.methods]
        # "Is it open on Sunday?" has its subject already.
        parts = [part for part in split_clauses(utterance)[-_CLAUSES:] if not has_pronoun(part)]
        keywords = (word for part in reversed(parts) for method in methods for word in method(part))
        return [keyword for keyword in keywords if is_unknown_entity(keyword, facts)]


def _is_part_of_a_value(mention: EntityMention, text: str, facts: Sequence[Fact]) -> bool:
    """Whether the text only quotes the name, with its neighbours, from an address or the like."""
    start = text.find(mention.words)
    around = text[max(start - 3, 0) : start + len(mention.words) + 3]
    inside = start > 0 and len(around) > len(mention.words) + 2
    return inside and any(around in fact.object for fact in facts)
