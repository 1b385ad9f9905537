"""The entities of a dialogue's knowledge: their kinds, links and mentions."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from dialogue_kit.corpora.goals import name_of
from dialogue_kit.metrics import Evidence, facts_used, input_texts
from dialogue_kit.metrics.knowledge import terms
from dialogue_kit.metrics.protocols import ngrams
from dialogue_kit.records import Background, Dialogue, Fact, Goal, Sample
from dialogue_kit.text import unsegment
from ernie_gen_rec.planning.domain import Domain, find_slots
from ernie_gen_rec.planning.language import NAME, Role

TITLE = re.compile("[《『]([^《》『』]*)[》』]")
GENDERS = ("male", "female")

_VERSION = re.compile(r"\s*[(（][^(（]*[)）]$")
_OPENING_QUOTES = '《『「“"'
_QUOTED_NAME = re.compile(f'[{_OPENING_QUOTES}]{NAME}[》』」”"]?')
_HEADLINE_TERMS = 28
_REMEMBERED_TEXTS = 512
# A person's facts tell of others too, so one gender's words must outnumber the other's.
_GENDER_MAJORITY = 2
_UNLEARNED = Domain()


class Catalogue:
    """All of its text is unsegmented."""

    def __init__(self, background: Background, domain: Domain = _UNLEARNED) -> None:
        """domain: the run's, to which the background may add."""
        self.domain = domain.learn([Dialogue(background, ())])
        self.language, self.goals = self.domain.language, background.goals
        self._background, self.target = background, self.domain.target(self.goals)
        self.profile = [(key, unsegment(value).strip("《》")) for key, value in background.profile]
        self.facts = tuple(Fact(*map(unsegment, fact)) for fact in background.knowledge)
        self.about: dict[str, list[Fact]] = defaultdict(list)
        for fact in self.facts:
            self.about[fact.subject].append(fact)
        self.kinds = self._find_kinds()
        liked = {value for _, value in self.profile}
        names = [
            *(name for goal in self.goals for name in goal.entities),
            *(fact.subject for fact in self.facts),
            *(fact.object for fact in self.facts if fact.object in liked),
            *self.kinds,
        ]
        # Each entity's neighbours, in the order of the knowledge.
        self.links: dict[str, dict[str, None]] = {name: {} for name in names if name}
        for subject, _, value in self.facts:
            if subject != value and subject in self.links and value in self.links:
                self.links[subject][value] = self.links[value][subject] = None
        self._spellings = {
            spelling: name
            for spell in (lambda name: _VERSION.sub("", name), str)
            for name in self.links
            if (spelling := self.fold(spell(name)))
        }
        self._read = lru_cache(_REMEMBERED_TEXTS)(self._find_names)
        self.said = lru_cache(_REMEMBERED_TEXTS)(self._find_facts)
        self.gender = lru_cache(None)(self._find_gender)

    @staticmethod
    @lru_cache(128)
    def of(background: Background, domain: Domain) -> "Catalogue":
        return Catalogue(background, domain)

    def is_a(self, name: str, kind: str) -> bool:
        return bool(self.news(name)) if kind == self.language.news else self.kinds.get(name) == kind

    def is_item(self, name: str) -> bool:
        return self.domain.is_item(self.kinds.get(name))

    def is_person(self, name: str) -> bool:
        """Or anything else that is talked of, and never recommended."""
        return name in self.kinds and not self.is_item(name)

    def is_news(self, fact: Fact) -> bool:
        return fact.predicate.lower() == self.language.news

    def is_today(self, date: str) -> bool:
        """Whether it has the month and the day that the situation has."""
        day = terms(date)[1:]
        return len(day) == 2 and tuple(day) in ngrams(terms(self._background.situation), 2)

    def commends(self, fact: Fact) -> bool:
        """Whether it can be a reason for an offer. What people have said can if it is praise."""
        says = self.language.says
        is_faint = says("comment", fact.predicate) and not says("praising", fact.object)
        return bool(fact.object) and not is_faint and not says("damning", fact.object)

    def news(self, name: str) -> list[Fact]:
        return list(filter(self.is_news, self.about.get(name, ())))

    def attributes(self, name: str) -> list[Fact]:
        """The facts that say something of an entity, and do not merely link it to another."""
        facts = self.about.get(name, ())
        return [fact for fact in facts if fact.object not in self.links and not self.is_news(fact)]

    def goal_for(self, name: str) -> Goal:
        """The goal that brings up an entity whose kind is known."""
        return self.domain.raise_goal(self.kinds[name], name)

    def items_among(self, names: Iterable[str]) -> list[Goal]:
        return [self.goal_for(name) for name in names if self.is_item(name)]

    @cached_property
    def offers(self) -> list[Goal]:
        """Every recommendation that the knowledge allows."""
        news = self.language.news
        return [
            self.goal_for(name) if self.is_item(name) else self.domain.raise_goal(news, name)
            for name in self.kinds
            if self.is_item(name) or self.news(name)
        ]

    @cached_property
    def forecasts(self) -> list[Fact]:
        return [fact for fact in self.facts if self.language.says("forecast", fact.object)]

    @cached_property
    def predicates(self) -> tuple[str, ...]:
        """Those that a user may ask for and a reply may name, whether or not a fact has them."""
        kinds = self.language.kinds.values()
        names = [
            *(name for kind in kinds for name in (*kind.subjects, *kind.credits)),
            *self.language.predicates,
            *sorted(name for slots in self.domain.slots.values() for name, _ in slots),
            *(fact.predicate for fact in self.facts if fact.subject in self.kinds),
        ]
        spoken = dict.fromkeys(name.replace("_", " ").lower() for name in names if len(name) > 1)
        return tuple(name for name in spoken if name != self.language.news)

    @cached_property
    def claim_pattern(self) -> re.Pattern[str]:
        """A predicate that leads to a value. Half of a long Chinese one will do, as 人均."""
        language = self.language
        long = [one for one in self.predicates if len(one) == 4 and not language.space]
        names = language.match_any(
            [*self.predicates, *(one[:2] for one in long), *(one[2:] for one in long)]
        )
        copula = language.match_any(language.cues["copula"])
        return re.compile(rf"({names.pattern}) ?(?:{copula.pattern}|[:：]|(?=\d))")

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(input_texts(Sample(self._background, ())))

    @cached_property
    def values(self) -> str:
        """The facts' objects, folded into one text."""
        return "\n".join(self.fold(fact.object) for fact in self.facts)

    @cached_property
    def user_gender(self) -> str | None:
        return self._count_gender(v for key, v in self.profile if self.language.says("gender", key))

    def has_title(self, title: str) -> bool:
        """Whether an entity has this title, with or without a version in brackets."""
        return any(self.fold(one) in self._spellings for one in (title, _VERSION.sub("", title)))

    def named(self, text: str) -> tuple[str, ...]:
        """The entities in a text, in order."""
        return self._read(text)[0]

    def mask(self, text: str) -> str:
        """The text with `NAME` for each entity. Any other title is blotted out."""
        return self._read(text)[1]

    def fold(self, text: str) -> str:
        # Not `text.fold`: saved features read full-width punctuation as it is.
        return self.language.space.join(text.casefold().split())

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return self.language.match_any(self._spellings)

    def _find_names(self, text: str) -> tuple[tuple[str, ...], str]:
        """From the left, where a long name hides a short one."""
        # 《晚风吹》 is another work than 晚风.
        text = TITLE.sub(lambda title: title[0] if self.has_title(title[1]) else "《某某》", text)
        text, names, pieces, done, at = self.fold(text), [], [], 0, 0
        while match := self._pattern.search(text, at):
            name, at = self._spellings[match[0]], match.start() + 1
            if self._is_mention(name, match):
                names.append(name)
                pieces += [text[done : match.start()], NAME]
                done = at = match.end()
        return tuple(dict.fromkeys(names)), _QUOTED_NAME.sub(NAME, "".join(pieces) + text[done:])

    def _is_mention(self, name: str, match: re.Match[str]) -> bool:
        """A short title is also an ordinary word, so it counts only where a title is due."""
        is_title = self.is_item(name) and self.domain.traits(self.kinds[name]).is_title
        if len(match[0]) >= (self.language.shortest_title if is_title else 2):
            return True
        before = match.string[: match.start()].rstrip()
        return before.endswith((*_OPENING_QUOTES, *self.language.cues["title"]))

    def _find_facts(self, text: str) -> tuple[Fact, ...]:
        """A headline's worth of some news only announces it."""
        return tuple(
            fact
            for fact in facts_used(text, self.facts)
            if not self.is_news(fact)
            or len(terms(text)) >= min(_HEADLINE_TERMS, len(terms(fact.object)))
        )

    def _find_gender(self, name: str) -> str | None:
        facts = self.attributes(name)
        stated = [fact for fact in facts if self.language.says("gender", fact.predicate)]
        return self._count_gender(fact.object for fact in stated or facts)

    def _count_gender(self, texts: Iterable[str]) -> str | None:
        text, language = "\n".join(texts), self.language
        counts = {one: len(list(language.find(language.cues[one], text))) for one in GENDERS}
        fewer, more = sorted(counts, key=counts.__getitem__)
        return more if counts[more] > _GENDER_MAJORITY * counts[fewer] else None

    def _find_kinds(self) -> dict[str, str]:
        """Each entity takes the first kind that anything gives it."""
        kinds: dict[str, str] = {}
        for name, kind in self._read_marks():
            kinds.setdefault(name, kind)
        # The corpus writes a credit both ways round: person and work, or work and person.
        person, shipped = self._person_kind, self.language.kinds.items()
        credits = {predicate: name for name, kind in shipped for predicate in kind.credits}
        for subject, predicate, value in self.facts:
            if work := credits.get(predicate.lower()):
                if kinds.get(value) == person:
                    kinds.setdefault(subject, work)
                elif kinds.setdefault(subject, person) == person:
                    kinds.setdefault(value, work)
        return {name: kind for name, kind in kinds.items() if name}

    @cached_property
    def _person_kind(self) -> str:
        return next(one.kind for one in self.language.types.values() if one.role == Role.CHAT)

    def _read_marks(self) -> Iterator[tuple[str, str]]:
        """What the goals, the profile and the predicates say of kinds, surest first."""
        domain, person, shipped = self.domain, self._person_kind, self.language.kinds.items()
        for goal in self.goals:
            if goal.topic and (kind := domain.kind(goal)):
                yield name_of(goal), person if domain.is_news(goal) else kind
        known = {name for fact in self.facts for name in (fact.subject, fact.object)}
        for key, value in self.profile:
            if value in known and (listed := domain.kind_in(key)) and listed != self.language.news:
                yield value, listed
        subjects = {predicate: name for name, kind in shipped for predicate in kind.subjects}
        objects = {predicate: name for name, kind in shipped for predicate in kind.objects}
        yield from self._match_slots({one for one, kind in subjects.items() if kind != person})
        marked = [(fact, fact.predicate.lower().replace(" ", "_")) for fact in self.facts]
        # A film may have won awards too, so what marks a person is read last.
        for fact, predicate in sorted(marked, key=lambda pair: subjects.get(pair[1]) == person):
            if predicate in subjects:
                yield fact.subject, subjects[predicate]
            # The corpus sometimes leaves the end of a forecast in front of the predicate.
            yield from ((fact.object, objects[end]) for end in objects if predicate.endswith(end))

    def _match_slots(self, foreign: set[str]) -> Iterator[tuple[str, str]]:
        """Each subject that fills mostly the slots of a learned kind, and none that is against it.

        foreign: the predicates that mark another kind of item.
        """
        filled = find_slots(self.facts) if self.domain.slots else {}
        for name in filter(filled.get, self.about):
            shares = {
                kind: len(filled[name] & slots) / len(filled[name])
                for kind, slots in self.domain.slots.items()
                if not any(
                    (predicate, not is_subject) in slots or predicate.lower() in foreign
                    for predicate, is_subject in filled[name] - slots
                )
            }
            if max(shares.values(), default=0) >= 1 / 2:
                yield name, max(shares, key=shares.__getitem__)
