"""`chat.mode=checked`: the chat picks the facts, and holds the model's reply to them."""

from collections.abc import Sequence

from dialogue_kit.questions.language import SLOT, Wording, is_question, phrases
from dialogue_kit.questions.overlap import find_residue, says_predicate
from dialogue_kit.questions.scorer import Hop, Scorer, read_parts
from dialogue_kit.records import Turn
from pk_chat.chat.detection import EntityFinder, EntityMention
from pk_chat.chat.paths import PathFinder, Reading
from pk_chat.chat.replies import ReplyWriter, asks_for_help, asks_for_more
from pk_chat.chat.templates import choose_templates
from pk_chat.chat.tracking import EntityTracker, Subject
from pk_chat.conversation import Answer, Conversation, Memory
from pk_chat.graph import Node, Store
from pk_chat.keywords.tagger import Tagger
from pk_chat.responder import Responder


class CheckedConversation(Conversation):
    def __init__(
        self, responder: Responder, store: Store, scorer: Scorer, tagger: Tagger | None = None
    ) -> None:
        super().__init__(responder, store, tagger)
        self.paths = PathFinder(store, scorer)
        # PLATO has no topic-switch head, so there only a question that names an entity switches.
        has_judge = responder.recipe.objective.switch_weight
        judge = responder.switch_probability if has_judge else lambda *_: 0
        self.tracker = EntityTracker(EntityFinder(store, self.methods), self.paths, judge)

    def respond(self, utterance: str) -> Answer:
        """Nothing changes if the graph cannot be read."""
        subject, question, readings, memory = self._understand(utterance)
        node, switched = subject.node, subject.node != self.memory.node
        names = [one.words for one in (subject.mention, *subject.others)]
        turns = [*self.history, Turn(utterance, is_bot=False)]
        templates = choose_templates(utterance, names)
        writer = ReplyWriter(self.responder, self.paths, turns, subject, templates)
        reply, triples, generated = writer.write(question, readings, switched=switched)
        self.memory = memory
        namesakes = sum(
            one.is_only_object == subject.mention.is_only_object for one in subject.mention.nodes
        )
        return Answer(reply, node.name if node else None, switched, triples, generated, namesakes)

    def track(self, utterance: str) -> Sequence[Node]:
        subject, _, _, self.memory = self._understand(utterance)
        return subject.mention.nodes

    def _understand(self, utterance: str) -> tuple[Subject, str, list[Reading], Memory]:
        """The subject, the question with `SLOT` for its name, what it asks, and what to keep."""
        if asks_for_help(utterance):
            return Subject(self.memory.node), utterance, [], self.memory
        if (
            (node := self.memory.node)
            and asks_for_more(utterance)
            and not self._has_name(utterance)
        ):
            last, mention = self.memory.last_question, EntityMention("", nodes=[node])
            return Subject(node), last, self._read(last, mention, ()) if last else [], self.memory
        subject = self.tracker.follow(self.history, self.memory.node, utterance)
        subject, question = _mask_names(utterance, subject)
        if subject.node is None:
            return subject, question, [], Memory(None, self.memory.last_question)
        wording = Wording.of(question)
        is_bare = SLOT in question and not (wording.content or wording.wants())
        if is_bare and wording.holds(phrases("again")):
            question = self.memory.last_question or question
        mention = subject.mention._replace(nodes=[subject.node])
        readings = [] if subject.is_part else self._read(question, mention, subject.others)
        last_question = self.memory.last_question
        if readings or is_bare or (wording.content and is_question(question)):
            last_question = question
        return subject, question, readings, Memory(subject.node, last_question)

    def _has_name(self, utterance: str) -> bool:
        """A title may be all everyday words: "What about The Others?"."""
        return any(one.is_plain for one in self.tracker.finder.find_names(utterance))

    def _read(
        self, question: str, mention: EntityMention, others: Sequence[EntityMention]
    ) -> list[Reading]:
        """The best reading of each thing that a question asks, if it is likelier than none."""
        readings: dict[tuple[Hop, ...], Reading] = {}

        def best(text: str) -> list[tuple[Hop, ...]]:
            ranked = self.paths.rank(
                text, [mention if SLOT in text else mention._replace(words="")]
            )
            found = {one.candidate.path: one for one in ranked[:1] if one.logit > 0}
            readings.update(found)
            return list(found)

        predicates = [one.name for one in self.store.predicates(mention.nodes[0])]
        # Another entity's name is no word for a predicate to explain.
        for other in others:
            is_more = other.is_plain and find_residue(other.words, predicates)
            if other.is_name and (is_more or not says_predicate(other.words, predicates)):
                question = question.replace(other.words, " ")
        return [readings[path] for path in read_parts(question, predicates, best)]


def _mask_names(utterance: str, subject: Subject) -> tuple[Subject, str]:
    """One slot stands for all the names that are asked about alike, as in "A and B"."""
    mention, joined = subject.mention, []
    start, end = mention.start, mention.end
    for other in sorted(subject.others, key=lambda one: abs(one.start - mention.start)):
        gap = Wording.of(utterance[end : other.start] + utterance[other.end : start])
        if (gap.places("joining") or not gap.words) and not gap.content and other.is_name:
            start, end = min(start, other.start), max(end, other.end)
            joined.append(other)
    question = EntityMention(utterance[start:end], start).mask(utterance)
    others = [one for one in subject.others if one not in joined]
    return subject._replace(others=others, joined=joined), question
