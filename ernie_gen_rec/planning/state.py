"""The dialogue state, tracked from the conversation's words alone."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from dialogue_kit.corpora.goals import goal_about
from dialogue_kit.intents.classifier import Classifier, shipped_classifier
from dialogue_kit.intents.examples import Act, Intent
from dialogue_kit.records import Fact, Goal, Turn
from dialogue_kit.text import unsegment
from ernie_gen_rec.planning import intents
from ernie_gen_rec.planning.catalogue import (
    ASK_NEWS,
    ASK_SONG,
    PLAY,
    RECOMMENDS,
    STAR_CHAT,
    TOPIC_KINDS,
    Catalogue,
    Kind,
    goal_for,
    kind_in,
    name_of,
)

_REJECTED_KIND = "拒绝"
_REJECTED_ITEMS = (_REJECTED_KIND, "没有接受", "不喜欢")


@dataclass
class DialogueState:
    catalogue: Catalogue
    classifier: Classifier = field(default_factory=shipped_classifier)
    # Each bot turn's goal, and its words.
    steps: list[Goal] = field(default_factory=list)
    replies: list[str] = field(default_factory=list)
    # What the user said since the bot last spoke.
    utterance: str = ""
    # What the last of it does, and the kind of item that it asks for.
    act: Act = Act.OTHER
    requested_kind: Kind | None = None
    # The entities that have come up, the latest last, and the facts that the bot has said.
    named: dict[str, None] = field(default_factory=dict)
    said: set[Fact] = field(default_factory=set)
    offered: dict[Goal, None] = field(default_factory=dict)
    accepted: set[Goal] = field(default_factory=set)
    # What the profile or the user has turned down.
    refused: set[Goal] = field(default_factory=set)
    refused_kinds: set[Kind] = field(default_factory=set)
    # Whether the user has just turned down the goal in hand, and an item just asked for.
    just_declined: bool = False
    requested: Goal | None = None
    # The entities that the user has named.
    _heard: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        for key, value in self.catalogue.profile:
            if key == _REJECTED_KIND and (kind := kind_in(value)):
                self.refused_kinds.add(kind)
            elif key.startswith(_REJECTED_ITEMS) and (kind := self.catalogue.kinds.get(value)):
                self.refused.add(goal_for(kind, value))

    @property
    def current(self) -> Goal:
        return self.steps[-1] if self.steps else Goal("")

    @property
    def words(self) -> str:
        """The utterance, with `NAME` for each entity."""
        return self.catalogue.mask(self.utterance)

    @property
    def last_reply(self) -> str:
        return self.replies[-1] if self.replies else ""

    @property
    def asks(self) -> bool:
        return self.act.intent == Intent.QUESTION

    @property
    def leaves(self) -> bool:
        return self.act == Act.LEAVE

    @property
    def wants_playing(self) -> bool:
        """Whether the user has just asked for a song, or said yes to hearing one."""
        reply = self.catalogue.mask(self.last_reply)
        was_asked = "放" in reply and intents.ends_in_question(reply)
        says_play = was_asked or intents.mentions(self.words, "starting")
        return self.act == Act.PLAY or (self.act == Act.ACCEPT and says_play)

    @property
    def in_hand(self) -> Goal | None:
        """What a bare yes or no is about."""
        if self.current.type in (*RECOMMENDS, PLAY) and self.current.topic:
            return self.current
        # The bot's goal is only inferred, so an item that it has just named counts under any goal.
        works = self.works_among(self.catalogue.named(self.last_reply))
        new = [one for one in works if one.topic not in self._heard]
        if new or self.current.type not in (*RECOMMENDS, PLAY, STAR_CHAT):
            return next(iter(new), None)
        return self.current

    @property
    def stay(self) -> int:
        """How many bot turns in a row have had the current goal's type."""
        others = (
            at for at, one in enumerate(reversed(self.steps)) if one.type != self.current.type
        )
        return next(others, len(self.steps))

    def is_refused(self, goal: Goal) -> bool:
        """Whether the bot may not bring this up. The user may still ask for it."""
        kind = TOPIC_KINDS.get(goal.type)
        if kind is None or goal.type in (ASK_SONG, ASK_NEWS):
            return False
        plain = goal_about(goal.type, [name_of(goal)])
        turned_down = self.refused.intersection([plain, goal_for(kind, name_of(goal))])
        return kind in self.refused_kinds or bool(turned_down)

    def works_among(self, names: Iterable[str]) -> list[Goal]:
        """The recommendation of each that is an item, and no star."""
        kinds = [(self.catalogue.kinds.get(name), name) for name in names]
        return [goal_for(kind, name) for kind, name in kinds if kind and kind != Kind.STAR]

    def offers_in(self, reply: str, goal_type: str) -> list[Goal]:
        """The recommendations that a reply makes, given its goal's type."""
        catalogue, kind = self.catalogue, TOPIC_KINDS.get(goal_type)
        if kind is None or (goal_type not in RECOMMENDS and goal_type != PLAY):
            return []
        if kind == Kind.NEWS:
            fresh = (fact for fact in catalogue.said(reply) if fact not in self.said)
            return [goal_for(kind, f.subject) for f in fresh if f.predicate == Kind.NEWS]
        return [goal_for(kind, one) for one in catalogue.named(reply) if catalogue.is_a(one, kind)]

    def observe_bot(self, reply: str, goal_type: str) -> None:
        self.offered |= dict.fromkeys(self.offers_in(reply, goal_type))
        self._mention(reply)
        self.said.update(self.catalogue.said(reply))
        self.steps.append(self._goal(reply, goal_type))
        self.replies.append(reply)
        self.utterance, self.just_declined, self.requested = "", False, None
        self.act, self.requested_kind = Act.OTHER, None

    def observe_user(self, utterance: str) -> None:
        self._mention(utterance)
        self.utterance = f"{self.utterance}。{utterance}" if self.utterance else utterance
        self.act, in_hand = self._classify(utterance), self.in_hand
        self._heard.update(self.catalogue.named(utterance))
        if self.act.intent in (Intent.REFUSE, Intent.REQUEST, Intent.QUESTION):
            self._observe_kinds(utterance)
        remarks = self._clauses_by_goal(utterance, in_hand)
        for goal, said in remarks.items():
            act = self.act if len(remarks) == 1 else self._classify("，".join(said))
            is_item = goal.type in RECOMMENDS and bool(goal.topic)
            is_named = any(name_of(goal) in self.catalogue.named(one) for one in said)
            if act.intent == Intent.REFUSE:
                self.just_declined |= goal in (self.current, in_hand)
                self.accepted.discard(goal)
                if goal.topic:
                    self.refused.add(goal)
            elif is_item and is_named and act in (Act.REQUEST, Act.PLAY, Act.OPINION):
                self._take_up(goal)
                self.requested = goal
                if act != Act.OPINION:
                    self.accepted.add(goal)
            elif is_item and act == Act.ACCEPT and goal in (*self.offered, in_hand):
                # A bare 好的 takes no refusal back. Words that accept after any line do.
                alone = intents.hide_names("，".join(said), self.catalogue)
                if self.is_refused(goal) and self.classifier.classify(alone) != Act.ACCEPT:
                    continue
                self._take_up(goal)
                self.accepted.add(goal)

    def _classify(self, text: str) -> Act:
        turn, line = (intents.hide_names(one, self.catalogue) for one in (text, self.last_reply))
        return self.classifier.classify(turn, line)

    def _observe_kinds(self, utterance: str) -> None:
        """Note the kinds that are asked for, or refused as a whole: 电影, but not 这部电影."""
        for kind, words in intents.split_by_kind(intents.hide_names(utterance, self.catalogue)):
            if intents.mentions(words, "pointing"):
                continue
            act = self._classify(words)
            if act == Act.REFUSE_KIND:
                self.refused_kinds |= {kind, Kind.PLACE} if kind == Kind.DISH else {kind}
            elif act.intent == Intent.REQUEST and kind != Kind.STAR and not self.requested_kind:
                self.requested_kind = kind
                self.refused_kinds.discard(kind)

    def _clauses_by_goal(self, utterance: str, in_hand: Goal | None) -> dict[Goal, list[str]]:
        """The clauses about each goal: one that they name, or else the one in hand."""
        remarks: dict[Goal, list[str]] = {}
        about = in_hand
        for clause in intents.clauses(utterance):
            if works := self.works_among(self.catalogue.named(clause)):
                about = in_hand if in_hand and works[0].topic == in_hand.topic else works[0]
            elif clause.startswith(("这", "這")):
                about = in_hand
            if about:
                remarks.setdefault(about, []).append(clause)
        return remarks

    def _take_up(self, goal: Goal) -> None:
        """The user wants this, whatever was said before."""
        self.refused.discard(goal)
        self.refused_kinds.discard(RECOMMENDS[goal.type])
        if goal in self.offered:
            self.offered[goal] = self.offered.pop(goal)

    def _mention(self, text: str) -> None:
        for name in self.catalogue.named(text):
            self.named.pop(name, None)
            self.named[name] = None

    def _goal(self, reply: str, goal_type: str) -> Goal:
        """The topic is the latest entity of the type's kind that belongs to this goal."""
        catalogue, kind = self.catalogue, TOPIC_KINDS.get(goal_type)
        same = self.current.type == goal_type
        names = [*catalogue.named(reply), *(fact.subject for fact in catalogue.said(reply))]
        if kind is None:
            names = [] if same else [*catalogue.named(self.utterance)]
        elif same:
            names.append(name_of(self.current))
        elif goal_type not in RECOMMENDS or kind == Kind.NEWS:
            names += reversed(self.named)
        fitting = [name for name in names if kind is None or catalogue.is_a(name, kind)]
        return self.current if same and not fitting else goal_about(goal_type, fitting[:1])


def track_states(
    catalogue: Catalogue,
    turns: Sequence[Turn],
    goal_type: Callable[[DialogueState, Turn], str],
    classifier: Classifier,
) -> Iterator[DialogueState]:
    """One state, updated in place, as it stands before each turn and after the last."""
    state = DialogueState(catalogue, classifier)
    for turn in turns:
        yield state
        if turn.is_bot:
            state.observe_bot(unsegment(turn.text), goal_type(state, turn))
        else:
            state.observe_user(unsegment(turn.text))
    yield state
