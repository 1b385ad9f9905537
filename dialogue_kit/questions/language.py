"""Words, clauses and stock phrases, by the lists in zh.yaml and en.yaml."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, NamedTuple

import snowballstemmer
import yaml
from pydantic import BaseModel, BeforeValidator

from dialogue_kit.chinese import simplify
from dialogue_kit.names import longest_first
from dialogue_kit.text import HAN, fold, has_han, jieba_tokenizer

# Stands for the entity's name in a question.
SLOT = "\ue000"

# A full stop ends a clause only after a whole word, so initials and addresses stay whole.
_CLAUSE_END = re.compile(r"[，。！？；…～!?;]+|(?<=[a-z]{2})\.(?: |$)|,(?=[^\x00-\x7f])")
_RUN = re.compile(rf"[{HAN}]+|[^\W_{HAN}]+|[{SLOT}、]")
# A question mark, 呢 at the end, or a word put both ways, as in 贵不贵.
_QUESTION_FORM = re.compile(r"[?？]|呢[。！!]?$|(.)不\1")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_AGENT_ENDING = re.compile("(?<=...)(?:er|or|e)$")

# Written with spaces between them. Within one, `_` is a space, and `+` joins parts that lie apart.
Phrases = Annotated[tuple[str, ...], BeforeValidator(str.split)]


class Relation(BaseModel, frozen=True):
    """What graphs call a common relation, and examples of how people ask for it."""

    names: Phrases
    # Names that do not ask for it: "when" asks for `founded`, and "founded" for no other date.
    also_named: Phrases = ()
    asks: Phrases = ()


class WordOrders(BaseModel):
    """Those that make the entity X the subject of the predicate P, and its object.

    `U` is any unexplained words, `$` the end, and `{}` the predicate's own preposition.
    """

    subject: list[str]
    object: list[str]


class Language(BaseModel, extra="forbid"):
    # Words that are never a name nor part of what is asked, and those that add little to it.
    filler: Phrases
    minor: Phrases
    # Nouns for a kind of thing. A graph seldom says which kind an entity is.
    classes: Phrases
    determiners: Phrases = ()
    pronouns: Phrases
    # A noun after one of these is the entity itself: 这家酒店.
    pointing: Phrases = ()
    # These make a question, anywhere or as its first word.
    asking: Phrases
    opening: Phrases = ()
    # These ask for entities, and not for a yes or a no.
    choosing: Phrases
    # These only lead in to a question, and call for no kind of answer: "who knows ...?".
    lead_ins: Phrases
    # Minor words that still ask something of a name, so that "what is X?" is not the question.
    light_verbs: Phrases
    # By the kind of answer that they call for.
    wants: dict[str, Phrases]
    counting: Phrases
    # These stand between two things asked for, and between two names.
    listing: Phrases
    joining: Phrases
    # After a name, these make it the name of something else.
    institutions: Phrases = ()
    # These lead from an entity to others that share a value with it.
    same: Phrases
    other: Phrases
    # These ask for what has not been said yet.
    further: Phrases
    # Of two entities: how they compare, what they share, and how they are related.
    comparing: Phrases
    both: Phrases
    related: Phrases
    # Which of two quantities is asked for, which of two dates, and what turns that round.
    greater: Phrases
    smaller: Phrases
    earlier: Phrases
    later: Phrases
    inverting: Phrases
    # With nothing but a name, these put the last question again.
    again: Phrases
    # What no path answers: reasons, and ranking, negating or filtering many values.
    why: Phrases
    beyond: Phrases
    # These filter too, where the question has a number.
    bounds: Phrases
    # By the predicate's form: a noun, a verb, or one that ends in a preposition or in "by".
    orders: dict[str, WordOrders]
    # Word orders in which P leads on to U, a word that no hop explains.
    onward_frames: list[str]
    # Word orders in which P is asked of U, a part or a service of the entity: by P's relation.
    part_frames: dict[str, list[str]]
    # Examples of what U may be there: such a part, or a word that only qualifies P.
    parts: Phrases
    modifiers: Phrases
    # What the name of a predicate ends in if its value is an age, and not a date.
    ages: Phrases
    # Words that end a predicate which is no noun, beside the regular forms of verbs.
    not_nouns: Phrases
    irregular: dict[str, str] = {}
    relations: dict[str, Relation]


def _load_language(code: str) -> Language:
    text = Path(__file__).with_name(f"{code}.yaml").read_text(encoding="utf-8")
    return Language.model_validate(yaml.safe_load(text))


CHINESE, ENGLISH = LANGUAGES = _load_language("zh"), _load_language("en")


@cache
def phrases(kind: str) -> tuple[str, ...]:
    """One list of every language, since people mix them."""
    return tuple(one for language in LANGUAGES for one in getattr(language, kind))


def _alternatives(words: Iterable[str]) -> str:
    return "|".join(re.escape(word.replace("_", " ")) for word in longest_first(words))


_FILLER = re.compile(
    rf"{_alternatives(CHINESE.filler)}|\b(?:{_alternatives(ENGLISH.filler)})(?![\w'])|[\W_]",
    re.IGNORECASE,
)
_ASKING = re.compile(
    rf"{_alternatives(CHINESE.asking)}|\b(?:{_alternatives(ENGLISH.asking)})\b"
    rf"|^(?:{_alternatives(ENGLISH.opening)}) ",
    re.IGNORECASE,
)
# jieba joins a determiner to its measure word, as in 哪首.
_MINOR_CHINESE = re.compile(
    f"(?:{_alternatives(CHINESE.filler)})+"
    f"|(?:{_alternatives(CHINESE.determiners)})*(?:{_alternatives(CHINESE.minor)})"
)
_PART_END = re.compile(
    rf"[，,]|{_alternatives(CHINESE.listing)}|\b(?:{_alternatives(ENGLISH.listing)})\b"
)
_STEMMER = snowballstemmer.stemmer("english")


def split_clauses(text: str) -> list[str]:
    return [clause.strip() for clause in _CLAUSE_END.split(text) if clause.strip()]


def question_clauses(text: str) -> list[str]:
    """In "the tickets are cheap; where is it?", only the second."""
    ends = [*_CLAUSE_END.findall(text), ""]
    pairs = zip(_CLAUSE_END.split(text), ends, strict=True)
    return [clause.strip() for clause, end in pairs if is_question(clause.strip() + end)]


def focus_question(text: str) -> str:
    """Its question clauses, unless they are only a tag, as in "the author, do you know?"."""
    asked = "，".join(question_clauses(text))
    wording = Wording.of(asked)
    return asked if wording.content or wording.wants() else text


def split_question(text: str) -> list[str]:
    """The parts that may each ask for a fact, as in "its phone and address"."""
    return [part for part in _PART_END.split(focus_question(text)) if part.strip()]


def is_question(text: str) -> bool:
    return bool(_QUESTION_FORM.search(text) or _ASKING.search(simplify(text)))


def is_filler(text: str) -> bool:
    return not remove_filler(text)


def remove_filler(text: str) -> str:
    """The text in Simplified characters, with spaces for its filler."""
    return " ".join(_FILLER.sub(" ", simplify(text)).split())


def strip_filler(text: str) -> str:
    """The text from the first thing in it that is not filler to the last."""
    start, end = 0, len(text)
    spans = [found.span() for found in _FILLER.finditer(simplify(text))]
    for first, last in spans:
        start = last if first == start else start
    for first, last in reversed(spans):
        end = first if last == end else end
    return text[start:end]


@lru_cache(maxsize=8192)
def spoken_predicate(predicate: str) -> str:
    """A predicate as a person says it: `foaf/0.1/birthPlace` and BIRTH_PLACE are `birth place`."""
    if has_han(predicate):
        return predicate
    name = re.split("[/#]", predicate.rstrip("/#"))[-1]
    return _CAMEL_HUMP.sub(" ", name).replace("_", " ").lower()


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """So that "write", "wrote" and "writer" meet. Only English words change."""
    if not word.isascii():
        return word
    return _AGENT_ENDING.sub("", _STEMMER.stemWord(ENGLISH.irregular.get(word, word)))


def split_units(text: str) -> list[str]:
    """What overlap is counted in: Chinese characters, and the stems of other words."""
    runs = _RUN.findall(simplify(fold(text)))
    return [unit for run in runs for unit in (run if has_han(run) else [stem(run)])]


@cache
def _parts(phrase: str) -> list[list[str]]:
    return [split_units(part) for part in phrase.split("+")]


@cache
def _minor_english() -> frozenset[str]:
    words = ENGLISH.filler + ENGLISH.minor
    return frozenset({*words, *(f"{word}s" for word in words if len(word) > 2)})


def is_minor(word: str) -> bool:
    """Whether a folded word says little of what is asked."""
    return word in (SLOT, "、") or word in _minor_english() or bool(_MINOR_CHINESE.fullmatch(word))


@cache
def _class_stems() -> frozenset[str]:
    return frozenset(map(stem, phrases("classes")))


def is_class(word: str) -> bool:
    return stem(word) in _class_stems()


def _split_chinese(run: str) -> Iterator[str]:
    """jieba's words, with a minor word parted from the one that it qualifies: 具体, 位置."""
    for word in jieba_tokenizer().cut(run, HMM=False):
        yield from (word[:2], word[2:]) if len(word) == 4 and word[:2] in CHINESE.minor else [word]


class Wording(NamedTuple):
    """A text as folded words, and as `split_units`. `owners` has each unit's word."""

    words: tuple[str, ...]
    units: tuple[str, ...]
    owners: tuple[int, ...]

    @staticmethod
    @lru_cache(maxsize=4096)
    def of(text: str) -> "Wording":
        words = [
            word
            for run in _RUN.findall(simplify(fold(text)))
            for word in (_split_chinese(run) if has_han(run) else [run])
        ]
        pieces = [list(word) if has_han(word) else [stem(word)] for word in words]
        units = tuple(unit for piece in pieces for unit in piece)
        owners = tuple(place for place, piece in enumerate(pieces) for _ in piece)
        return Wording(tuple(words), units, owners)

    @property
    def content(self) -> list[str]:
        return [word for word in self.words if not is_minor(word)]

    def find(self, phrase: str) -> list[int]:
        """The places of the units that say a phrase, or none."""
        found: list[int] = []
        for part in _parts(phrase):
            if part[0] not in self.units:
                return []
            starts = range(len(self.units) - len(part) + 1)
            start = next((at for at in starts if list(self.units[at : at + len(part)]) == part), -1)
            if start < 0:
                return []
            found += range(start, start + len(part))
        return found

    def holds(self, some: Iterable[str]) -> bool:
        return any(map(self.find, some))

    def places(self, kind: str) -> list[int]:
        """The places of the words that are in one of the languages' lists."""
        listed = phrases(kind)
        return [place for place, word in enumerate(self.words) if word in listed]

    def mark_kinds(self) -> list[bool]:
        """For each word, whether it only says what kind the entity is: "the book", 这座灯塔."""
        return [is_class(word) or self.is_pointed_at(at) for at, word in enumerate(self.words)]

    def is_pointed_at(self, place: int) -> bool:
        # jieba leaves some of these in two words.
        return "".join(self.words[:place][-2:]).endswith(phrases("pointing"))

    def wants(self) -> str:
        """The kind of answer that a question calls for, or blank."""
        lead_in = {place for phrase in phrases("lead_ins") for place in self.find(phrase)}
        units = ("" if place in lead_in else unit for place, unit in enumerate(self.units))
        rest = self._replace(units=tuple(units))
        kinds = (item for language in LANGUAGES for item in language.wants.items())
        return next((kind for kind, some in kinds if rest.holds(some)), "")


def has_pronoun(text: str) -> bool:
    wording = Wording.of(text)
    # jieba joins some to their neighbours, as in 他家.
    return bool(wording.places("pronouns")) or any(word[0] in "它他她" for word in wording.words)
