"""Question-and-answer dialogues, generated from triples."""

import re
import zlib
from collections.abc import Iterator, Sequence
from random import Random

from dialogue_kit.records import Fact, Turn
from dialogue_kit.segmentation import HAN, has_han
from pk_chat.knowledge import Knowledge, in_rounds
from pk_chat.overlap import spoken_predicate
from pk_chat.phrases import CHINESE, ENGLISH, SHORT_VALUE, Language, opening, statement
from pk_chat.relations import is_description, relation_of
from pk_chat.scenes import Ask, Check, Scene

_FACTS = 7
_WORDS = {True: re.compile(f"[{HAN}]{{2,4}}"), False: re.compile("[A-Za-z]{3,12}")}


def is_held_out(name: str) -> bool:
    """A tenth of the entities are in no generated training dialogue."""
    return zlib.crc32(name.encode()) % 10 == 0


def speaks_chinese(entity: Knowledge) -> bool:
    return any(has_han(fact.subject + fact.predicate) for fact in entity)


def generated_scenes(entities: Sequence[Knowledge], count: int, seed: int) -> Iterator[Scene]:
    """`count` dialogues, in equal shares for the languages that the entities are in."""
    groups = [[one for one in entities if speaks_chinese(one) == flag] for flag in (True, False)]
    writers = [_Writer(group, Random(seed)) for group in groups if group]
    for number in range(count if writers else 0):
        yield writers[number % len(writers)].scene()


class _Writer:
    def __init__(self, entities: Sequence[Knowledge], random: Random) -> None:
        self.entities, self.random = entities, random
        self.chinese = speaks_chinese(entities[0])
        self.language: Language = CHINESE if self.chinese else ENGLISH

    def scene(self) -> Scene:
        random, language = self.random, self.language
        turns: list[Turn] = []
        asks, checks = [], []
        entity, predicate = self._entity(), ""
        for exchange in range(random.randint(2, 5)):
            before = entity
            if exchange and random.random() < 0.25:
                entity = self._entity()
            is_new = not exchange or entity[0].subject != before[0].subject
            if random.random() < (0.15 if not is_new else 0.05 * (not exchange)):
                (question, answer), given = random.choice(language.small_talk), entity
            else:
                predicate, question, answer, given = self._exchange(entity, predicate, is_new)
            checks.append(Check(len(turns), before, question, bool(exchange) and is_new))
            asks.append(Ask(len(turns) + 1, given))
            turns += [Turn(question, is_bot=False), Turn(answer, is_bot=True)]
        return Scene(tuple(turns), tuple(asks), tuple(checks))

    def _exchange(
        self, entity: Knowledge, last: str, is_new: bool
    ) -> tuple[str, str, str, Knowledge]:
        """The predicate asked for, the question, the answer, and the facts that the model gets."""
        random, language, name = self.random, self.language, entity[0].subject
        predicates = list(dict.fromkeys(fact.predicate for fact in entity))
        named = name if is_new or random.random() < 0.2 else ""
        predicate, kind = random.choice(predicates), random.random()
        # A chat gives the model only the facts that match the question, where any do.
        narrowed = random.random() < 0.5
        if kind < 0.1 and len(predicates) > 1:
            lacking = self._any_fact().predicate if kind < 0.05 else self._word()
            kinds = {relation_of(one) for one in predicates} - {None}
            if lacking not in predicates and relation_of(lacking) not in kinds:
                return last, self._question(lacking, named), language.no_fact, entity
        if is_new and kind > 0.85:
            predicate = next(filter(is_description, predicates), predicates[0])
            question = random.choice(language.openings).format(name=name)
        elif is_new and kind > 0.6 and last in predicates:
            predicate, narrowed = last, True
            question = random.choice(language.same_again).format(name=name)
        else:
            # Matched facts are to be given whatever words the question used for them.
            disguised = narrowed and random.random() < 0.25
            question = self._question(self._word() if disguised else predicate, named)
        facts = tuple(fact for fact in entity if fact.predicate == predicate)
        answer = statement(facts, language, named if len(named) < SHORT_VALUE // 2 else "")
        return predicate, question, answer, facts if narrowed else entity

    def _question(self, predicate: str, name: str) -> str:
        random, language = self.random, self.language
        relation = relation_of(predicate)
        own = [q for q in (relation.questions if relation else ()) if has_han(q) == self.chinese]
        if own and random.random() < 0.6:
            question = random.choice(own).format(name or language.pronoun)
        else:
            pattern = random.choice(language.named if name else language.follow_ups)
            question = pattern.format(name=name, predicate=spoken_predicate(predicate))
        if random.random() < 0.2:
            question = random.choice(language.lead_ins) + question
        if random.random() < 0.2:
            question = question.rstrip("?？。.").lower()
        return question

    def _entity(self) -> Knowledge:
        """A real entity or, so that a model must read and cannot recall, a made-up one."""
        random = self.random
        facts = list(random.choice(self.entities))
        facts = random.sample(facts, min(len(facts), _FACTS))
        name = facts[0].subject
        if random.random() < 0.4:
            name = ("" if self.chinese else " ").join(self._word() for _ in range(2))
            renamed = {fact.predicate: self._word().lower() for fact in facts[::2]}
            facts = [
                Fact(name, renamed.get(fact.predicate, fact.predicate), self._made_up_value())
                for fact in facts
            ]
        if not self.chinese and random.random() < 0.5:
            facts = [Fact(name.title(), one.predicate, _capitalised(one.object)) for one in facts]
        return in_rounds(
            fact._replace(object=opening(fact.object)[: 2 * SHORT_VALUE].strip()) for fact in facts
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


def _capitalised(value: str) -> str:
    return value.title() if len(value) < SHORT_VALUE and "/" not in value else value
