"""The rows and the loss that teach the steering network, while the model stays as it is."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from paddle import Tensor

from dialogue_kit.records import Dialogue, Turn
from dialogue_kit.segmentation import has_han
from dialogue_kit.spool import Spool
from dialogue_kit.text import unsegment
from ernie_gen_rec.augmentation import renamed, rewritten, with_used_facts, without_some_facts
from ernie_gen_rec.bundle import Bundle
from ernie_gen_rec.cues import Cue, Cues
from ernie_gen_rec.flows import FlowRow, with_flows
from ernie_gen_rec.forward import forward
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.kinds import Kind, name_of

_DROPPED_FACTS = 0.9
_RENAMED_ROWS = 0.5


class CuedExamples:
    """A row for each dialogue, in which each bot turn is told its goal."""

    def __init__(self, dialogues: Iterable[Dialogue], bundle: Bundle) -> None:
        self.bundle, self.spool = bundle, Spool[Dialogue]()
        lengths = []
        for dialogue in dialogues:
            self.spool.append(with_used_facts(rewritten(dialogue, unsegment)))
            lengths.append(sum(len(turn.text) for turn in dialogue.turns))
        self.lengths = np.array(lengths)

    def row(self, index: int, generator: np.random.Generator | None) -> FlowRow:
        dialogue, layout = self.spool[index], self.bundle.layout
        if generator is not None and generator.random() < _RENAMED_ROWS:
            dialogue = with_invented_titles(dialogue, generator)
        turns = dialogue.turns
        if generator is not None:
            # Fewer facts make a shorter row, whose first bucket holds those that are used.
            dialogue = without_some_facts(dialogue, _DROPPED_FACTS, generator)
            if generator.random() < self.bundle.recipe.planning.skipping:
                turns = skipping_ahead(turns, generator)
        draws = generator or np.random.default_rng(index)
        windows = layout.windows(turns, [at for at, turn in enumerate(turns) if turn.is_bot])
        window = windows[draws.integers(len(windows))]
        row = layout.row(layout.items(dialogue.background), 0, turns, window)
        cues = [self._cue(turns, at, tells_naming=draws.random() < 0.5) for at in window.targets]
        return replace(with_flows(row), cues=Cues.of(row, cues))

    def _cue(self, turns: Sequence[Turn], at: int, *, tells_naming: bool) -> Cue | None:
        goal, types = turns[at].goal, self.bundle.labels.heads["goal_type"]
        if goal is None or goal.type not in types:
            return None
        name = name_of(goal)
        names = bool(name) and name in turns[at].text
        return Cue(types[goal.type], name, _opens(turns, at), names if tells_naming else None)


def with_invented_titles(dialogue: Dialogue, generator: np.random.Generator) -> Dialogue:
    """The model knows the corpus's titles by heart, and would garble any other."""
    catalogue = Catalogue(dialogue.background)
    letters = [one for fact in catalogue.facts for one in fact.object if has_han(one)]
    works = (Kind.FILM, Kind.SONG, Kind.PLACE)
    swaps = {
        name: "".join(generator.choice(letters, generator.integers(2, 8)))
        for name, kind in catalogue.kinds.items()
        if kind in works and len(name) > 1 and letters
    }
    return renamed(dialogue, swaps)


def skipping_ahead(turns: Sequence[Turn], generator: np.random.Generator) -> tuple[Turn, ...]:
    """Leave out some exchanges before a goal begins.

    The corpus's next goal is so easy to guess that the network would ignore its cue.
    """
    spoken = [at for at, turn in enumerate(turns) if turn.is_bot]
    # The last goal is a goodbye, which follows the user's.
    landings = [at for at in spoken[2:-1] if _opens(turns, at)]
    if not landings:
        return tuple(turns)
    landing = landings[generator.integers(len(landings))]
    start = spoken[generator.integers(1, spoken.index(landing))]
    return (*turns[:start], *turns[landing:])


def _opens(turns: Sequence[Turn], at: int) -> bool:
    before = next((turn.goal for turn in reversed(turns[:at]) if turn.is_bot), None)
    return not (before and (goal := turns[at].goal) and before.type == goal.type)


class SteeringTask:
    hidden_matrices = ()

    def __init__(self, bundle: Bundle) -> None:
        self.frozen, self.model = bundle.model, bundle.new_steering()
        self.weights = {"word": 1.0}
        for parameter in self.frozen.parameters():
            parameter.stop_gradient = True

    def counts(self, row: FlowRow) -> dict[str, int]:
        return {"word": len(row.placeholders.labels)}

    def losses(self, rows: Sequence[FlowRow]) -> dict[str, Tensor]:
        # Without dropout the model knows these rows too well, and steering learns to be bold.
        (self.frozen.train if self.model.training else self.frozen.eval)()
        return {"word": forward(self.frozen, rows, self.model).losses.sum()}
