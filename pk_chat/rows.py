"""What PK-Chat learns from, and the rows that `inputs.py` lays it out in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from dialogue_kit.nn import sequence
from dialogue_kit.nn.sequence import Segment
from dialogue_kit.records import Fact, Turn
from pk_chat.knowledge import Knowledge
from pk_chat.matching import (
    SWITCH_HINTS,
)


class Role(IntEnum):
    BOT = 0
    USER = 1
    KNOWLEDGE = 2


class Slot(IntEnum):
    POSTERIOR = 0
    JUDGE = 1
    LATENT = 2


class Target(NamedTuple):
    """The bot's turn `at`. `negative` is another conversation's reply, for response selection."""

    at: int
    knowledge: Knowledge
    negative: str | None = None


class SwitchLabel(NamedTuple):
    """Whether `text`, said as turn `at`, leaves the knowledge that was current before it."""

    at: int
    knowledge: Knowledge
    text: str
    switches: bool = False


class Example(NamedTuple):
    """What a conversation asks of the model: replies to write, and utterances to judge."""

    turns: tuple[Turn, ...]
    targets: tuple[Target, ...] = ()
    labels: tuple[SwitchLabel, ...] = ()


@dataclass(eq=False)
class Part(Segment):
    """A fact, an utterance or a slot. Its tokens read each other, and all of `reads`."""

    reads: list["Part"] = field(default_factory=list)
    # Its rows in the type, role and turn embeddings.
    is_reply: bool = False
    role: Role = Role.BOT
    turn_id: int = 0
    first_position: int = 0
    # Whether it depends on z, and so must wait for the posterior.
    late: bool = False
    slot: Slot | None = None
    fact: Fact | None = None
    hints: Sequence[float] = (0,) * SWITCH_HINTS


class Reply(NamedTuple):
    """z's slot, the start token and the reply, what it may copy, and what follows each token."""

    latent: Part
    text: Part
    source: list[Part]
    labels: Sequence[str] = ()


@dataclass(kw_only=True)
class Row(sequence.Row):
    # The leading tokens, which do not depend on z.
    early_length: int
    # The slots among them; each one's kind and hints, and the words of any reply that it reads.
    slots: np.ndarray
    slot_kinds: np.ndarray
    slot_hints: np.ndarray
    slot_words: list[np.ndarray]
    # For each reply: z's slot, and those that have read it, another reply, and all but the reply.
    latents: np.ndarray
    posteriors: np.ndarray
    negatives: np.ndarray
    priors: np.ndarray
    # For each utterance to judge: its slot, and its label.
    judges: np.ndarray
    switches: Sequence[bool] = ()
