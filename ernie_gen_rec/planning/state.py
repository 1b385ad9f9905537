"""The dialogue state, tracked from the conversation's words alone."""

import copy
from dataclasses import dataclass, field

from dialogue_kit.corpora.goals import goal_about, name_of
from dialogue_kit.intents.classifier import Classifier, shipped_classifier
from dialogue_kit.intents.examples import Act, Intent
from dialogue_kit.records import Fact, Goal
from ernie_gen_rec.planning import intents
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.language import Role

_RECENT_ENTITIES = 5
# Of the novelty of this many turns, in which the last counts twice.
_LATELY, _UNFAMILIAR = 3, 1


@dataclass
class DialogueState:
    catalogue: Catalogue
    classifier: Classifier = field(default_factory=shipped_classifier)
    # Each bot turn's goal and its words, and each of the user's turns.
    steps: list[Goal] = field(default_factory=list)
    replies: list[str] = field(default_factory=list)
    utterances: list[str] = field(default_factory=list)
    # What the user said since the bot last spoke.
    utterance: str = ""
    # The entities that have come up, the latest last, and the facts that the bot has said.
    named: dict[str, None] = field(default_factory=dict)
    said: set[Fact] = field(default_factory=set)
    offered: dict[Goal, None] = field(default_factory=dict)
    accepted: set[Goal] = field(default_factory=set)
    # What the profile or the user has turned down.
    refused: set[Goal] = field(default_factory=set)
    refused_kinds: set[str] = field(default_factory=set)
    # Whether the user has just turned down the goal in hand, and an item or a kind just asked for.
    just_declined: bool = False
    requested: Goal | None = None
    requested_kind: str | None = None
    # For each of the user's turns, the share of its wording that the corpus's users never had.
    novelty: list[float] = field(default_factory=list)
    # The entities that the user has named.
    _heard: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        catalogue, self.domain = self.catalogue, self.catalogue.domain
        for key, value in catalogue.profile:
            if not catalogue.language.says("rejected", key):
                continue
            if value in catalogue.kinds:
                self.refused.add(catalogue.goal_for(value))
            elif not self.domain.kind_in(key) and (kind := self.domain.kind_in(value)):
                self.refused_kinds.add(kind)

    def copy(self) -> "DialogueState":
        other = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, list | dict | set):
                setattr(other, name, value.copy())
        return other

    @property
    def current(self) -> Goal:
        return self.steps[-1] if self.steps else Goal("")

    @property
    def last_reply(self) -> str:
        return self.replies[-1] if self.replies else ""

    @property
    def recent(self) -> tuple[str, ...]:
        """The latest entities, the latest first."""
        return tuple(self.named)[: -_RECENT_ENTITIES - 1 : -1]

    @property
    def latest_item(self) -> list[str]:
        """What words that name no item are about, if any has come up."""
        return list(filter(self.catalogue.is_item, self.named))[-1:]

    @property
    def act(self) -> Act:
        """What the user's turn does. An earlier one is classified only where it matters."""
        act = self._classify(self.utterances[-1]) if self.utterance else Act.OTHER
        # To ask for a fact of an offer, and for no other offer, is not to refuse it.
        if act == Act.REFUSE and not self.catalogue.language.says("more", self.utterance):
            is_single = len(intents.clauses(self.utterance)) == 1
            if is_single and (question := self.question) and question.facts:
                return Act.QUESTION
        return act

    @property
    def question(self) -> intents.Question | None:
        return intents.read_question(self.utterance, self.catalogue, self.recent, self.classifier)

    @property
    def is_unfamiliar(self) -> bool:
        """Whether the user has lately spoken so unlike the corpus that the model is at a loss."""
        return sum(self.novelty[-_LATELY:]) + sum(self.novelty[-1:]) > _UNFAMILIAR

    @property
    def has_been_unfamiliar(self) -> bool:
        return self.is_unfamiliar or max(self.novelty, default=0) > _UNFAMILIAR / 2

    @property
    def is_answering(self) -> bool:
        """Whether the bot has asked something, and the user does not ask back."""
        is_asked = intents.ends_in_question(self.last_reply)
        return is_asked and not intents.is_plain_question(self.utterance)

    @property
    def asks(self) -> bool:
        return self.act.intent == Intent.QUESTION

    @property
    def leaves(self) -> bool:
        return self.act == Act.LEAVE

    @property
    def wants_playing(self) -> bool:
        """Whether the user has just asked for a song, or said yes to hearing one."""
        words = self.catalogue.mask(self.utterance)
        says_play = self.was_asked("playing") or self.catalogue.language.says("playing", words)
        return self.act == Act.PLAY or (self.act == Act.ACCEPT and says_play)

    @property
    def in_hand(self) -> Goal | None:
        """What a bare yes or no is about."""
        role = self.domain.role(self.current)
        if role in (Role.RECOMMEND, Role.PLAY) and self.current.topic:
            return self.current
        if self.was_asked("booking") or self.was_asked("playing"):
            return next(iter(self.catalogue.items_among(self.latest_item)), None)
        # The bot's goal is only inferred, so an item that it has just named counts under any goal.
        items = self.catalogue.items_among(self.catalogue.named(self.last_reply))
        new = [one for one in items if one.topic not in self._heard]
        if new or role not in (Role.RECOMMEND, Role.PLAY, Role.CHAT):
            return next(iter(new), None)
        return self.current

    @property
    def stay(self) -> int:
        """How many bot turns in a row have had the current goal's type."""
        others = (
            at for at, one in enumerate(reversed(self.steps)) if one.type != self.current.type
        )
        return next(others, len(self.steps))

    def was_asked(self, cue: str) -> bool:
        """Whether the bot has just asked if it should do this."""
        reply = self.catalogue.mask(self.last_reply)
        return self.catalogue.language.says(cue, reply) and intents.ends_in_question(reply)

    def is_refused(self, goal: Goal) -> bool:
        """Whether the bot may not bring this up. The user may still ask for it."""
        kind, name = self.domain.kind(goal), name_of(goal)
        if not kind or self.domain.role(goal) == Role.ORDER:
            return False
        forms = goal_about(goal.type, [name]), self.domain.raise_goal(kind, name)
        return kind in self.refused_kinds or not self.refused.isdisjoint(forms)

    def offers_in(self, reply: str, goal: Goal) -> list[Goal]:
        """The recommendations that a reply makes, given its goal's type."""
        catalogue, kind = self.catalogue, self.domain.kind(goal)
        if self.domain.role(goal) not in (Role.RECOMMEND, Role.PLAY):
            return []
        if self.domain.is_news(goal):
            news = filter(catalogue.is_news, catalogue.said(reply))
            names = [fact.subject for fact in news if fact not in self.said]
        else:
            names = [name for name in catalogue.named(reply) if catalogue.is_a(name, kind)]
        return [self.domain.raise_goal(kind, name) for name in names]

    def observe_bot(self, reply: str, goal_type: str) -> None:
        self.offered |= dict.fromkeys(self.offers_in(reply, Goal(goal_type)))
        self._mention(reply)
        self.said.update(self.catalogue.said(reply))
        self.steps.append(self._goal(reply, goal_type))
        self.replies.append(reply)
        self.utterance, self.just_declined = "", False
        self.requested = self.requested_kind = None

    def observe_user(self, utterance: str) -> None:
        self._mention(utterance)
        self.utterances.append(utterance)
        self.utterance = f"{self.utterance}。{utterance}" if self.utterance else utterance
        in_hand = self.in_hand
        self._heard.update(self.catalogue.named(utterance))
        self._observe_kinds(utterance, in_hand)
        remarks = self._clauses_by_goal(utterance, in_hand)
        for goal, said in remarks.items():
            words = "，".join(said)
            act = self.act if len(remarks) == 1 else self._classify(words)
            if act.intent == Intent.REFUSE:
                self.just_declined |= goal in (self.current, in_hand)
                self._turn_down(goal)
            elif self.domain.role(goal) != Role.RECOMMEND or not goal.topic:
                continue
            elif act in (Act.REQUEST, Act.PLAY, Act.OPINION):
                if name_of(goal) in self.catalogue.named(words):
                    self._take_up(goal, accepts=act != Act.OPINION)
                    self.requested = goal
            elif act == Act.ACCEPT and (goal in self.offered or goal == in_hand):
                self._accept(goal, words)

    def _accept(self, goal: Goal, words: str) -> None:
        """A bare 好的 takes no refusal back. Words that point at the item and accept it do."""
        says, hidden = self.catalogue.language.says, intents.hide_names(words, self.catalogue)
        points = hidden != words or any(says(cue, words) for cue in ("this", "pointing", "playing"))
        if not self.is_refused(goal) or (points and self.classifier.classify(hidden) == Act.ACCEPT):
            self._take_up(goal, accepts=True)

    def _classify(self, text: str) -> Act:
        turn, line = (intents.hide_names(one, self.catalogue) for one in (text, self.last_reply))
        return self.classifier.classify(turn, line)

    def _observe_kinds(self, utterance: str, in_hand: Goal | None) -> None:
        """Note the kinds that are asked for, or refused as a whole: 电影, but not 这部电影."""
        language, hidden = self.catalogue.language, intents.hide_names(utterance, self.catalogue)
        named = list(intents.split_by_kind(hidden, self.catalogue))
        # Of a kind that a corpus brought, few words are known: people say 书 for 图书.
        if not named and in_hand and self.domain.kind(in_hand) in self.domain.slots:
            named = [(self.domain.kind(in_hand), hidden)] if self.act == Act.REFUSE_KIND else []
        if not named or self.act.intent not in (Intent.REFUSE, Intent.REQUEST, Intent.QUESTION):
            return
        for kind, words in named:
            if language.says("pointing", words):
                continue
            act = self._classify(words)
            if act == Act.REFUSE_KIND:
                self.refused_kinds |= {kind, self.domain.traits(kind).leads_to or kind}
            elif act.intent == Intent.REQUEST and self.domain.is_item(kind):
                self.requested_kind = self.requested_kind or kind
                self.refused_kinds.discard(self.requested_kind)

    def _clauses_by_goal(self, utterance: str, in_hand: Goal | None) -> dict[Goal, list[str]]:
        """The clauses about each goal: one that they name, or else the one in hand."""
        remarks: dict[Goal, list[str]] = {}
        about, language = in_hand, self.catalogue.language
        for clause in intents.clauses(utterance):
            if items := self.catalogue.items_among(self.catalogue.named(clause)):
                about = in_hand if in_hand and items[0].topic == in_hand.topic else items[0]
            elif any(one.start() == 0 for one in language.find(language.cues["this"], clause)):
                about = in_hand
            if about:
                remarks.setdefault(about, []).append(clause)
        return remarks

    def _turn_down(self, goal: Goal) -> None:
        # No to "shall I book it?" leaves an item that was taken as it is.
        declines_booking = goal in self.accepted and self.was_asked("booking")
        self.accepted.discard(goal)
        if goal.topic and not declines_booking:
            self.refused.add(goal)

    def _take_up(self, goal: Goal, *, accepts: bool) -> None:
        """The user wants this, whatever was said before."""
        self.refused.discard(goal)
        self.refused_kinds.discard(self.domain.kind(goal))
        if goal in self.offered:
            self.offered[goal] = self.offered.pop(goal)
        if accepts:
            self.accepted.add(goal)

    def _mention(self, text: str) -> None:
        for name in self.catalogue.named(text):
            self.named.pop(name, None)
            self.named[name] = None

    def _goal(self, reply: str, goal_type: str) -> Goal:
        """The topic is the latest entity of the type's kind that belongs to this goal."""
        catalogue, kind = self.catalogue, self.domain.kind(Goal(goal_type))
        same = self.current.type == goal_type
        names = [*catalogue.named(reply), *(fact.subject for fact in catalogue.said(reply))]
        if not kind:
            names = [] if same else [*catalogue.named(self.utterance)]
        elif same:
            names.append(name_of(self.current))
        elif not self.domain.offers_item(Goal(goal_type)):
            names += reversed(self.named)
        fitting = [name for name in names if not kind or catalogue.is_a(name, kind)]
        return self.current if same and not fitting else goal_about(goal_type, fitting[:1])
