"""Sentence templates in Chinese and English, and the training dialogues generated from them."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import yaml
from pydantic import TypeAdapter

from dialogue_kit.intents.classifier import encode_on_demand, shipped_classifier
from dialogue_kit.intents.examples import Act
from dialogue_kit.names import replace_names
from dialogue_kit.questions.language import Wording, phrases, spoken_predicate
from dialogue_kit.questions.overlap import relation_of, relations_of
from dialogue_kit.records import Fact, Turn
from dialogue_kit.text import HAN, has_han
from pk_chat.knowledge import Knowledge, interleave
from pk_chat.rows import Example, SwitchLabel, Target

# A longer value is prose, of which a reply gives one sentence.
SHORT_VALUE = 80

_SENTENCE_END = re.compile(r"[。！？]|[.!?](?= [A-Z]|$)")
_VERB = re.compile(r"(is|was|has|had|[a-z]+[^su]s(?= (?:in|for|at|to|with|on)$)) ")
_PAST = re.compile(r"[a-z]{2}[^e ]ed$")
_PLURAL = re.compile(r"[a-z]{2}[^sui ]s$")
_PLURALS = {"is": "are", "was": "were", "has": "have", "had": "had"}
_PREPOSITION = re.compile(r".* (in|by|at|on|to|of|for|from)|(in|at|on) .*")


class Templates(NamedTuple):
    """In each sentence, {name} is an entity and {predicate} what is asked of it."""

    pronoun: str
    named: tuple[str, ...]
    follow_ups: tuple[str, ...]
    same_again: tuple[str, ...]
    openings: tuple[str, ...]
    lead_ins: tuple[str, ...]
    # What the user may say that asks nothing, each with its answer.
    small_talk: tuple[tuple[str, str], ...]
    # Questions for each common relation, where {} is the entity or the pronoun.
    questions: dict[str, tuple[str, ...]]
    # The answers to a farewell, a greeting and thanks, and the words that thank.
    goodbye: str
    hello: str
    welcome: str
    thanking: tuple[str, ...]
    # Ways to ask what can be asked, and other words that such a question may have.
    help: tuple[str, ...]
    help_words: tuple[str, ...]
    examples: str
    near: str
    both: str
    no_fact_of: str
    beyond: str
    total: str
    # By the one of two values that is asked for: greater, smaller, earlier or later.
    verdicts: dict[str, str]
    # What a verdict calls a predicate that is no noun, and a question for such a predicate.
    value: str
    labelled_question: str
    no_more: str
    unrelated: str
    nothing_shared: str
    no_fact: str
    no_entity: str
    no_topic: str
    invitation: str
    anything_else: str
    known: str
    and_more: str
    comma: str
    space: str


def _load_templates(language: str) -> Templates:
    text = Path(__file__).with_name(f"templates_{language}.yaml").read_text(encoding="utf-8")
    return TypeAdapter(Templates).validate_python(yaml.safe_load(text))


CHINESE, ENGLISH = _load_templates("zh"), _load_templates("en")


def choose_templates(utterance: str, names: Iterable[str]) -> Templates:
    """In the language that the user speaks or, if they gave only a name, in that name's."""
    rest = replace_names(utterance, dict.fromkeys(names, ""))
    return CHINESE if has_han(rest if any(map(str.isalpha, rest)) else utterance) else ENGLISH


def answer_courtesy(utterance: str, last_line: str, templates: Templates) -> str:
    """The answer to a farewell, thanks or a greeting; blank for anything else."""
    act = shipped_classifier(encode_on_demand).classify(utterance, last_line)
    if act == Act.LEAVE:
        return templates.goodbye
    if Wording.of(utterance).holds(templates.thanking):
        return templates.welcome
    return templates.hello if act == Act.GREET else ""


def is_description(predicate: str) -> bool:
    return relations_of(predicate).get("description") == 1


def is_noun(predicate: str) -> bool:
    """Whether "the ... of" can take it. One English word in -s may be a verb: knows, pages."""
    name = spoken_predicate(predicate)
    if has_han(name):
        return not name.endswith(phrases("not_nouns"))
    is_verb = _VERB.match(name) or _PAST.search(name) or (" " not in name and _PLURAL.search(name))
    is_listed = name.rpartition(" ")[2] in phrases("not_nouns")
    return not (is_verb or is_listed or _PREPOSITION.fullmatch(name))


def verbalize(facts: Sequence[Fact], templates: Templates, name: str = "") -> str:
    """A sentence that gives the values of one predicate. Without a name, it has a pronoun."""
    values = [first_sentence(fact.object) for fact in facts]
    predicate = spoken_predicate(facts[0].predicate)
    if is_description(predicate):
        return values[0]
    if templates is CHINESE:
        return _state_in_chinese(name or "它", predicate, "、".join(values))
    value = ", ".join(values).removesuffix(".")
    if _VERB.match(predicate):
        return f"{name or 'It'} {predicate} {value}."
    if re.fullmatch("[a-z]{3,}[^e]ed", predicate) and value[:4].isdigit():
        return f"{name or 'It'} was {predicate} in {value}."
    if _PREPOSITION.fullmatch(predicate):
        return f"{name or 'It'} is {predicate} {value}."
    if not is_noun(predicate):
        # Nothing tells who designed what, or a verb from a plural, so the name is only a label.
        return f"{name} ({predicate}): {value}." if name else f"{predicate.capitalize()}: {value}."
    verb = "are" if _PLURAL.search(predicate.partition(" of ")[0]) else "is"
    owned = f"The {predicate} of {name}" if name else f"Its {predicate}"
    return f"{owned} {verb} {value}."


def verbalize_reverse(facts: Sequence[Fact], templates: Templates) -> str:
    """A sentence that gives the subjects which have one value of one predicate."""
    subjects = templates.comma.join(fact.subject for fact in facts)
    predicate, value = spoken_predicate(facts[0].predicate), first_sentence(facts[0].object)
    if templates is CHINESE:
        return _state_in_chinese(subjects, predicate, value)
    if len(facts) > 1 and (verb := _VERB.match(predicate)):
        plural = _PLURALS.get(verb[1], verb[1].removesuffix("s"))
        return f"{subjects} {plural} {predicate[verb.end() :]} {value}."
    if len(facts) > 1 and _PREPOSITION.fullmatch(predicate):
        return f"{subjects} are {predicate} {value}."
    return verbalize(facts[:1], templates, subjects)


def _state_in_chinese(subject: str, predicate: str, value: str) -> str:
    link = f"的{predicate}是" if is_noun(predicate) or not has_han(predicate) else predicate
    return f"{subject}{link}{value.removesuffix('。')}。"


def first_sentence(value: str) -> str:
    """A short value whole, and of a longer one its first sentence."""
    end = _SENTENCE_END.search(value, SHORT_VALUE // 4) if len(value) > SHORT_VALUE else None
    return value[: end.end()] if end else value


# --- Question-and-answer dialogues, generated from triples

_FACTS = 7
_WORDS = {True: re.compile(f"[{HAN}]{{2,4}}"), False: re.compile("[A-Za-z]{3,12}")}


def is_held_out(name: str) -> bool:
    """A tenth of the entities are in no generated training dialogue."""
    return zlib.crc32(name.encode()) % 10 == 0


def is_chinese(entity: Knowledge) -> bool:
    return any(has_han(fact.subject + fact.predicate) for fact in entity)


def generate_examples(entities: Sequence[Knowledge], count: int, seed: int) -> Iterator[Example]:
    """`count` dialogues, in equal shares for the languages that the entities are in."""
    groups = [[one for one in entities if is_chinese(one) == flag] for flag in (True, False)]
    generators = [_DialogueGenerator(group, Random(seed)) for group in groups if group]
    for number in range(count if generators else 0):
        yield generators[number % len(generators)].example()


class _DialogueGenerator:
    def __init__(self, entities: Sequence[Knowledge], random: Random) -> None:
        self.entities, self.random = entities, random
        self.chinese = is_chinese(entities[0])
        self.templates = CHINESE if self.chinese else ENGLISH

    def example(self) -> Example:
        random, templates = self.random, self.templates
        turns: list[Turn] = []
        targets, labels = [], []
        entity, predicate = self._entity(), ""
        for exchange in range(random.randint(2, 5)):
            before = entity
            if exchange and random.random() < 0.25:
                entity = self._entity()
            is_new = not exchange or entity[0].subject.lower() != before[0].subject.lower()
            entity = entity if is_new else before
            small_talk_rate = 0.15 if not is_new else 0.0 if exchange else 0.05
            if random.random() < small_talk_rate:
                (question, answer), given = random.choice(templates.small_talk), entity
            else:
                predicate, question, answer, given = self._exchange(entity, predicate, is_new)
            labels.append(SwitchLabel(len(turns), before, question, bool(exchange) and is_new))
            targets.append(Target(len(turns) + 1, given))
            turns += [Turn(question, is_bot=False), Turn(answer, is_bot=True)]
        return Example(tuple(turns), tuple(targets), tuple(labels))

    def _exchange(
        self, entity: Knowledge, last: str, is_new: bool
    ) -> tuple[str, str, str, Knowledge]:
        """The predicate asked for, the question, the answer, and the facts that the model gets."""
        random, templates, name = self.random, self.templates, entity[0].subject
        predicates = list(dict.fromkeys(fact.predicate for fact in entity))
        named = name if is_new or random.random() < 0.2 else ""
        predicate, kind = random.choice(predicates), random.random()
        # A chat gives the model only the facts that match the question, where any do.
        narrowed = random.random() < 0.5
        if kind < 0.1 and len(predicates) > 1:
            lacking = self._any_fact().predicate if kind < 0.05 else self._word()
            kinds = {relation_of(one) for one in predicates} - {""}
            if lacking not in predicates and relation_of(lacking) not in kinds:
                return last, self._question(lacking, named), templates.no_fact, entity
        if is_new and kind > 0.85:
            predicate = next(filter(is_description, predicates), predicates[0])
            question = random.choice(templates.openings).format(name=name)
        elif is_new and kind > 0.6 and last in predicates:
            predicate, narrowed = last, True
            question = random.choice(templates.same_again).format(name=name)
        else:
            # Matched facts are to be given whatever words the question used for them.
            disguised = narrowed and random.random() < 0.25
            question = self._question(self._word() if disguised else predicate, named)
        facts = tuple(fact for fact in entity if fact.predicate == predicate)
        answer = verbalize(facts, templates, named if len(named) < SHORT_VALUE // 2 else "")
        return predicate, question, answer, facts if narrowed else entity

    def _question(self, predicate: str, name: str) -> str:
        random, templates = self.random, self.templates
        own = templates.questions.get(relation_of(predicate))
        if own and random.random() < 0.6:
            question = random.choice(own).format(name or templates.pronoun)
        else:
            pattern = random.choice(templates.named if name else templates.follow_ups)
            question = pattern.format(name=name, predicate=spoken_predicate(predicate))
        if random.random() < 0.2:
            question = random.choice(templates.lead_ins) + question
        if random.random() < 0.2:
            question = question.rstrip("?？。.").lower()
        return question

    def _entity(self) -> Knowledge:
        """Facts under a swapped or made-up name, so that a model must read and cannot recall."""
        random = self.random
        facts = list(random.choice(self.entities))
        facts = random.sample(facts, min(len(facts), _FACTS))
        name = random.choice(self.entities)[0].subject
        facts = [
            Fact(name, predicate, value.replace(subject, name))
            for subject, predicate, value in facts
        ]
        if random.random() < 0.4:
            name = ("" if self.chinese else " ").join(self._word() for _ in range(2))
            renamed = {fact.predicate: self._word().lower() for fact in facts[::2]}
            facts = [
                Fact(name, renamed.get(fact.predicate, fact.predicate), self._made_up_value())
                for fact in facts
            ]
        if not self.chinese and random.random() < 0.5:
            facts = [Fact(name.title(), one.predicate, _capitalise(one.object)) for one in facts]
        return interleave(
            fact._replace(object=first_sentence(fact.object)[: 2 * SHORT_VALUE].strip())
            for fact in facts
        )

    def _made_up_value(self) -> str:
        value = self._any_fact().object
        return re.sub(r"\d", lambda _: str(self.random.randrange(10)), value)

    def _any_fact(self) -> Fact:
        return self.random.choice(self.random.choice(self.entities))

    def _word(self) -> str:
        text = " ".join(" ".join(self._any_fact())[: 4 * SHORT_VALUE] for _ in range(2))
        return self.random.choice(
            _WORDS[self.chinese].findall(text) or [self._any_fact().predicate]
        )


def _capitalise(value: str) -> str:
    return value.title() if len(value) < SHORT_VALUE and "/" not in value else value
