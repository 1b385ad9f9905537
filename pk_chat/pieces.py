"""The stretches of tokens that a row is made of, and who may read whom."""

from dataclasses import dataclass, field
from enum import IntEnum

from dialogue_kit.layers.recency import NO_TURN
from dialogue_kit.records import Fact


class Role(IntEnum):
    BOT = 0
    USER = 1
    KNOWLEDGE = 2


class Field(IntEnum):
    MARK = 0
    SUBJECT = 1
    PREDICATE = 2
    OBJECT = 3
    SPEECH = 4
    # With hints, speech that repeats that part of a fact.
    SAID_SUBJECT = 5
    SAID_PREDICATE = 6
    SAID_OBJECT = 7


class Slot(IntEnum):
    """A token that has a vector in place of its embeddings, and is read by a head."""

    POSTERIOR = 0
    JUDGE = 1
    LATENT = 2


@dataclass(eq=False)
class Piece:
    """A fact, an utterance or a slot. Its tokens read each other, and all of `reads`."""

    tokens: list[str]
    fields: list[Field]
    role: Role = Role.BOT
    # The row of the turn embedding, and the turn's place in the conversation.
    turn: int = 0
    spoken_at: int = NO_TURN
    reads: list["Piece"] = field(default_factory=list)
    # Whether a token reads only itself and the piece's earlier tokens.
    causal: bool = False
    is_reply: bool = False
    # Whether it depends on the latent value, and so must wait for the posterior.
    late: bool = False
    slot: Slot | None = None
    fact: Fact | None = None
    cues: list[float] | None = None
