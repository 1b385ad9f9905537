"""What the user's turn is about: the kinds of item that it names, and the facts that it asks for.

What it does with them is for the classifier in `dialogue_kit.intents` to say.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import yaml

from dialogue_kit.chinese import simplify
from dialogue_kit.intents.classifier import TITLE, Classifier, shipped_classifier
from dialogue_kit.intents.examples import Act, Intent
from dialogue_kit.names import find_names, replace_names
from dialogue_kit.questions.language import (
    SLOT,
    Wording,
    has_pronoun,
    is_class,
    is_filler,
    is_question,
)
from dialogue_kit.questions.overlap import mark_relations, measure_overlap
from dialogue_kit.questions.scorer import Scorer
from dialogue_kit.records import Fact
from ernie_gen_rec.planning.catalogue import NAME, Catalogue, Kind

_CLAUSE = re.compile(r"[^，,。！!；;？?…~～\s]+[？?]?")
WORDS = yaml.safe_load(Path(__file__).with_name("zh.yaml").read_text(encoding="utf-8"))
_KINDS = {word: Kind(kind) for kind, words in WORDS["kinds"].items() for word in words}

# The corpus's predicates. A question for one of these that the knowledge lacks is declined.
_PREDICATES = (
    *("生日", "出生地", "身高", "体重", "属相", "星座", "血型", "主演", "演唱", "导演", "类型"),
    *("国家地区", "评分", "口碑", "地址", "人均价格", "成分", "日期", "特色菜"),
)
_WEATHER = re.compile("天气(?!.*[吃听看玩])|气温|温度|几度|多少度|冷不冷|热不热|下雨")
_OTHER_DAY = re.compile("[明后昨前]天|下周|周末")
# The subject under which the corpus files the date.
_TODAY = "聊天"
# These turn up in questions that do not ask for them. The time to give is the situation's.
_VAGUE = ("喜欢", "喜好", "时间")


def clauses(words: str) -> list[str]:
    return _CLAUSE.findall(words)


def hide_names(text: str, catalogue: Catalogue) -> str:
    """The text as the classifier takes it. A name can read as any intent: 算了吧 is a song."""
    return catalogue.mask(text).replace(NAME, TITLE) if catalogue.named(text) else text


def mentions(words: str, kind: str) -> bool:
    """Whether they hold a word of this list in zh.yaml."""
    return any(word in simplify(words) for word in WORDS[kind])


def split_by_kind(words: str) -> Iterator[tuple[Kind, str]]:
    """Each kind that is named, with the words about it: 不想看电影, and then 想听歌."""
    for clause in clauses(simplify(words)):
        spans = find_names(clause, [*_KINDS, *WORDS["not_kinds"]])
        named = [(_KINDS[clause[a:b]], b) for a, b in spans if clause[a:b] in _KINDS]
        start = 0
        for at, (kind, end) in enumerate(named, 1):
            if at == len(named) or named[at][0] != kind:
                yield kind, clause[start : end if at < len(named) else None]
                start = end


def names_unknown_song(words: str, classifier: Classifier) -> bool:
    """Whether a request to play, with `NAME` for each entity, has a title that is none of them."""
    known = dict.fromkeys([*WORDS["playing"], *WORDS["pointing"], *_KINDS, NAME], "")
    requests = (one for one in clauses(simplify(words)) if classifier.classify(one) == Act.PLAY)
    rests = (replace_names(one, known) for one in requests)
    return any(len(rest) > 1 and not is_filler(rest) for rest in rests)


def says_goodbye(reply: str, catalogue: Catalogue) -> bool:
    """For the bot's own words. A turn has many candidates, so n-grams alone read them."""
    said = clauses(hide_names(reply, catalogue))
    return any(shipped_classifier().is_sure(clause, Intent.LEAVE) for clause in said)


def ends_in_question(reply: str) -> bool:
    return any(map(is_question, clauses(reply)[-1:]))


def forecasts(catalogue: Catalogue) -> list[Fact]:
    return [fact for fact in catalogue.facts if "气温" in fact.object]


def asked_facts(
    utterance: str,
    catalogue: Catalogue,
    recent: Sequence[str],
    classifier: Classifier | None = None,
) -> list[Fact] | None:
    """Of an entity that it names, or else of a `recent` one. None if it asks for no fact."""
    classify = (classifier or shipped_classifier()).classify

    def hear(text: str) -> Intent:
        return classify(hide_names(text, catalogue)).intent

    def asks(clause: str) -> bool:
        """By its form and its intent. In a turn that asks for something, either is enough."""
        signs = is_question(clause), hear(clause) == Intent.QUESTION
        return any(signs) if turn in (Intent.QUESTION, Intent.REQUEST) else all(signs)

    turn = hear(utterance)
    if turn == Intent.OTHER and not {"?", "？"} & set(utterance):
        return None
    questions = list(filter(asks, clauses(utterance)))
    if questions:
        # A list may begin a clause earlier: 她的身高，血型是多少？
        questions += [one for one in clauses(utterance) if catalogue.named(one)]
    if any(map(_WEATHER.search, questions)):
        return [] if _OTHER_DAY.search(utterance) else forecasts(catalogue)[:1]
    if not questions:
        return None
    question = "，".join(one.rstrip("？?") + "吗" for one in questions)
    question = catalogue.mask(question).replace(NAME, SLOT)
    subjects = catalogue.named(utterance)
    if not subjects and not any(map(_has_own_subject, questions)):
        # "It" may be the latest work, and is never an earlier one.
        works = [name for name in recent if catalogue.kinds.get(name) in (Kind.FILM, Kind.SONG)]
        subjects = (*(name for name in recent if name not in works[1:]), _TODAY)
    own = (fact.predicate for name in subjects for fact in catalogue.attributes(name))
    known = dict.fromkeys([*_PREDICATES, *_VAGUE, *(one for one in own if len(one) > 1)])
    # Overlap alone, so that a run plans alike on every machine and needs no download.
    predicates = [one for one in Scorer().choose(question, list(known)) if one not in _VAGUE]
    for name in subjects:
        found = (_with_predicate(catalogue, name, predicate) for predicate in predicates)
        if facts := [some[0] for some in found if some]:
            return facts
    return [] if set(predicates) & set(_PREDICATES) else None


def _has_own_subject(question: str) -> bool:
    """As in 你的生日, or a title that the knowledge lacks: it must not get another's facts."""
    wording, asked = Wording.of(question), mark_relations(question)
    for predicate in _PREDICATES:
        asked = np.maximum(asked, measure_overlap(question, predicate).words == 1)
    before = "".join(wording.words[: int(asked.argmax())])
    if has_pronoun(before) or {"这", "那"} & set(before):
        return False
    # One character is a verb or a particle, and no name.
    content = "".join(one for one in Wording.of(before).content if not is_class(one))
    is_personal = before.endswith(("你", "你的", "我的"))
    return is_personal or len(content) > 1


def _with_predicate(catalogue: Catalogue, name: str, predicate: str) -> list[Fact]:
    if predicate not in ("主演", "演唱"):
        return [fact for fact in catalogue.about.get(name, ()) if fact.predicate == predicate]
    if catalogue.kinds.get(name) == Kind.STAR:
        return []
    credits = [fact for fact in catalogue.facts if fact.predicate == predicate]
    return [fact for fact in credits if fact.subject == name] + [
        Fact(name, predicate, fact.subject) for fact in credits if fact.object == name
    ]
