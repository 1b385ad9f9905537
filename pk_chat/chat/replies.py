"""Choosing a reply: the model's where it is faithful to the graph, and otherwise a template."""

import re
from collections.abc import Sequence

from dialogue_kit.metrics import Evidence, facts_used, stutters
from dialogue_kit.names import longest_first
from dialogue_kit.questions.language import (
    SLOT,
    Wording,
    is_filler,
    is_question,
    phrases,
    remove_filler,
    spoken_predicate,
)
from dialogue_kit.questions.overlap import find_residue, relations_asked
from dialogue_kit.questions.scorer import Hop
from dialogue_kit.records import Fact, Turn
from pk_chat.chat.detection import is_proper_noun
from pk_chat.chat.paths import MAX_VALUES, PathFinder, Reading
from pk_chat.chat.statements import Reply, StatementWriter, join_replies
from pk_chat.chat.templates import (
    SHORT_VALUE,
    Templates,
    answer_courtesy,
    choose_templates,
    first_sentence,
    is_description,
    is_noun,
    verbalize,
)
from pk_chat.chat.tracking import Subject
from pk_chat.graph import Linker, Node
from pk_chat.knowledge import Knowledge, interleave
from pk_chat.matching import all_grams, grams, share_said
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
_EXAMPLES = 3
_JOINING = re.compile("[和有为哟]|就|还|叫")
# Beside a number, any other mark could change it.
_SIGN = re.compile(r"[^\w\s，。！、：,.!:]")
_SENTENCE = re.compile(r".+?(?:[。！？]|[.!?](?= )|$)", re.DOTALL)
_SHARE_FROM_FACTS = 0.75


class ReplyWriter:
    """Writes the reply to the last turn of `history`, which is about `subject`."""

    def __init__(
        self,
        responder: Responder,
        paths: PathFinder,
        history: Sequence[Turn],
        subject: Subject,
        templates: Templates,
    ) -> None:
        self.responder, self.store, self.history = responder, paths.store, history
        self.subject, self.templates = subject, templates
        self.statements = StatementWriter(paths, subject, history, templates)

    def write(self, question: str, readings: Sequence[Reading], *, switched: bool) -> Reply:
        """question: with `SLOT` for the subject's name. readings: what it asks for, if anything."""
        node, templates = self.subject.node, self.templates
        if asks_for_help(self.history[-1].text):
            return self._give_examples(node)
        if node is None:
            return self._decline_entity(question)
        if asks_for_more(self.history[-1].text) and not self.subject.mention.words:
            return self._tell_more(node, readings)
        if reply := self.statements.relate(node, question, readings):
            return reply
        if readings:
            return join_replies([self._answer(one, switched) for one in readings], templates)
        edges = self.store.edges(node, per_predicate=MAX_VALUES)
        facts = interleave(edge.fact for edge in edges if edge.direction == "out")
        offered = sorted({spoken_predicate(edge.fact.predicate) for edge in edges})
        known = templates.known.format(
            predicates=templates.comma.join(offered[:_PREDICATES_OFFERED])
        )
        wording, asked = Wording.of(question), set(relations_asked(question))
        asks = bool(asked) or is_question(question)
        is_vague = asked <= {"description"} and not find_residue(question, ())
        is_vague &= wording.wants() in ("", "person") and not wording.places("light_verbs")
        if edges and (SLOT in question or switched) and (is_vague or not asks):
            first = min(edges, key=lambda edge: not is_description(edge.fact.predicate))
            hop = Hop(first.fact.predicate, first.direction == "in")
            if hop.reverse:
                return self.statements.state_path(node, (hop,))
            reply = self._state_facts(node, hop.predicate, guessed=switched)
            if is_description(hop.predicate):
                return reply
            return reply._replace(text=reply.text + templates.space + known)
        if not asks:
            return self._answer_remark(question, facts[:_FACTS_FOR_A_REMARK])
        if reply := _quote(question, facts):
            return reply
        if self.statements.is_beyond(question, ()):
            return Reply(templates.beyond)
        return Reply(known if is_vague else templates.no_fact + templates.space + known)

    def _answer(self, reading: Reading, switched: bool) -> Reply:
        question, path = reading.candidate[:2]
        if reply := self.statements.answer(reading):
            return reply
        predicate = path[0].predicate
        residue = find_residue(question, [predicate])
        if residue and is_description(predicate):
            # What is asked may lie beyond the description's first sentence.
            edges = self.store.edges(
                reading.node, predicate=predicate, direction="out", per_predicate=MAX_VALUES
            )
            if reply := _quote(question, tuple(edge.fact for edge in edges)):
                return reply
        # Where the entity is a guess, the reply names it, so that a wrong guess shows.
        guessed = switched or bool(residue)
        return self._state_facts(reading.node, predicate, guessed=guessed)

    def _tell_more(self, node: Node, readings: Sequence[Reading]) -> Reply:
        """The rest of the last answer, or else a fact that has not been given."""
        if reply := next(filter(None, map(self.statements.state_rest, readings)), None):
            return reply
        return self.statements.state_untold(node) or Reply(self.templates.no_more)

    def _state_facts(self, node: Node, predicate: str, *, guessed: bool) -> Reply:
        """One predicate's values: in the model's sentence if it holds them, else a plain one."""
        words, templates = self.subject.mention.words, self.templates
        name = node.name if words or guessed else ""
        edges = self.store.edges(
            node, predicate=predicate, direction="out", per_predicate=MAX_VALUES + 1
        )
        facts = tuple(edge.fact for edge in edges)[: 1 if is_description(predicate) else MAX_VALUES]
        said = tuple(fact._replace(object=first_sentence(fact.object)) for fact in facts)
        plain = verbalize(said, templates, name)
        if len(edges) > MAX_VALUES:
            return Reply(plain + templates.space + templates.and_more, facts)
        is_short = len(said) <= _VALUES_GENERATED and len(plain) <= _STATEMENT_CHARACTERS
        # The model would put any predicate where a noun belongs.
        if is_short and is_noun(predicate):
            values = [fact.object.rstrip("。.") for fact in said]
            for candidate in self._generate(said, len(plain) + _SPARE_TOKENS):
                reply = respell(candidate, [name, *(fact.object for fact in said)])
                labels = [node.name, spoken_predicate(predicate)]
                is_exact = all(value in reply for value in values)
                is_exact &= is_description(predicate) or labels[1].lower() in reply.lower()
                is_exact &= _is_spaced(reply, [*values, *labels] if templates.space else values)
                if (
                    is_exact
                    and _states_facts(reply, said, words)
                    and (name in reply or not guessed)
                ):
                    return Reply(reply, facts, generated=True)
        return Reply(plain, facts)

    def _decline_entity(self, question: str) -> Reply:
        templates, name = self.templates, self.subject.mention.words
        utterance = self.history[-1].text
        if (
            self.statements.is_beyond(utterance, ())
            and is_question(utterance)
            and not is_proper_noun(name)
        ):
            return Reply(templates.beyond)
        if not name:
            return Reply(templates.no_topic if is_question(question) else templates.invitation)
        reply = templates.no_entity.format(name=name)
        if near := [node.name for node in Linker(self.store).near(name)]:
            reply += templates.space + templates.near.format(names=templates.comma.join(near))
        return Reply(reply)

    def _give_examples(self, node: Node | None) -> Reply:
        """Questions that this graph answers: about the entity in hand, or about a few others."""
        nodes = [node] if node and not node.is_only_object else list(self.store.entities(_EXAMPLES))
        facts = [
            [fact for fact in some if not is_description(fact.predicate)] or some
            for some in (self.store.facts(one, per_predicate=1) for one in nodes)
        ]
        # Each entity takes another predicate.
        chosen = (
            facts[0] if len(facts) == 1 else [f[at % len(f)] for at, f in enumerate(facts) if f]
        )
        templates, questions = self.templates, []
        for name, predicate, _ in chosen[:_EXAMPLES]:
            question = templates.named[0] if is_noun(predicate) else templates.labelled_question
            questions.append(question.format(name=name, predicate=spoken_predicate(predicate)))
        return Reply(templates.examples.format(questions=templates.space.join(questions)))

    def _answer_remark(self, remark: str, facts: Knowledge) -> Reply:
        """The reply to thanks, a greeting or a comment."""
        last_line = next((turn.text for turn in reversed(self.history) if turn.is_bot), "")
        if polite := answer_courtesy(remark, last_line, self.templates):
            return Reply(polite)
        earlier = {turn.text for turn in self.history}
        for candidate in self._generate(facts, _REMARK_TOKENS):
            reply = respell(fill_placeholders(candidate, facts), [fact.object for fact in facts])
            used = facts_used(reply, facts)
            if _is_supported(reply, used) and reply not in earlier:
                return Reply(reply, tuple(used), generated=True)
        return Reply(self.templates.anything_else)

    def _generate(self, facts: Knowledge, max_tokens: int) -> list[str]:
        return self.responder.candidates(self.history[-3:], facts, max_tokens, samples=_SAMPLES)


def asks_for_help(question: str) -> bool:
    """Whether it asks what can be asked, and little else."""
    wording, templates = Wording.of(question), choose_templates(question, ())
    for places in filter(None, map(wording.find, templates.help)):
        own = {wording.words[wording.owners[place]] for place in places}
        if set(find_residue(question, ())) <= own | set(templates.help_words):
            return True
    return False


def asks_for_more(utterance: str) -> bool:
    """Whether it says "what else?" and no more."""
    wording = Wording.of(utterance)
    is_bare = not (wording.content or relations_asked(utterance))
    return is_bare and is_question(utterance) and wording.holds(phrases("further"))


def _quote(question: str, facts: Sequence[Fact]) -> Reply | None:
    """The sentence of a long value that holds most of what a question is about, if any does."""
    wanted = grams(remove_filler(question))
    best, most = None, max(1, len(wanted) // 2)
    for fact in facts:
        for sentence in _SENTENCE.findall(fact.object) if len(fact.object) > SHORT_VALUE else ():
            if (shared := len(wanted & grams(sentence))) > most:
                best, most = Reply(sentence.strip(), (fact,)), shared
    return best


def _is_spaced(reply: str, parts: Sequence[str]) -> bool:
    """Whether none of the parts runs into a word beside it, as in "is212 metres"."""
    return all(
        re.search(rf"(?<![A-Za-z]){re.escape(part)}(?![A-Za-z])", reply)
        for part in parts
        if part in reply
    )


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
    once = all(said.get(value) == 1 for value in values) and max(said.values()) == 1
    return once and not _SIGN.search(rest) and is_filler(_JOINING.sub("", rest))


def _is_supported(reply: str, facts: Sequence[Fact]) -> bool:
    """Whether a remark is drawn from the facts."""
    sources = [part for fact in facts for part in fact]
    known = all_grams(sources)
    invents = Evidence(sources).invented_items(reply) or stutters(reply, sources)
    return not invents and share_said(reply, known) >= _SHARE_FROM_FACTS
