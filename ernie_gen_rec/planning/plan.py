"""What one turn is to do."""

from dataclasses import dataclass

from dialogue_kit.records import Fact, Goal
from ernie_gen_rec.planning.kinds import (
    PLAY,
)
from ernie_gen_rec.planning.progress import Progress
from ernie_gen_rec.planning.route import accepted


@dataclass(frozen=True)
class Plan:
    progress: Progress
    goal: Goal
    # What the reply must do: say these facts, and bring up the goal's topic itself.
    facts: tuple[Fact, ...] = ()
    insists: bool = False
    # The user asked for something that the knowledge lacks.
    stumped: bool = False

    @property
    def opens(self) -> bool:
        return self.goal.type != self.progress.current.type

    @property
    def is_unlike_corpus(self) -> bool:
        """Whether no bot of the corpus was ever in this place, so the model has nothing to say."""
        gives_up = self.progress.just_declined and self.progress.is_refused(self.goal)
        return self.stumped or self.adds_another or (gives_up and not self.facts)

    @property
    def adds_another(self) -> bool:
        """Whether it follows an accepted offer with one of the same kind."""
        earlier = accepted(self.progress)
        unasked = self.insists and not self.progress.wished
        return unasked and earlier is not None and earlier.type == self.goal.type

    @property
    def may_play(self) -> bool:
        """Whether the user has just asked for the song, or agreed to it."""
        return self.goal.type == PLAY and self.progress.wants_playing and not self.stumped
