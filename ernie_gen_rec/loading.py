"""A run's responder, for any process. Paddle is imported late, once `runtime` has set it up."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dialogue_kit import runtime

if TYPE_CHECKING:
    from ernie_gen_rec.responder import Responder


def load_responder(run: Path, settings: Sequence[str]) -> "Responder":
    runtime.start()
    from ernie_gen_rec.responder import Responder

    return Responder.load(run, settings)
