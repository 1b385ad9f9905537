"""Starting a run, or taking it up where it stopped."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from dialogue_kit.console import say
from dialogue_kit.runs import Run
from dialogue_kit.settings import Settings


class Preparation(Protocol):
    """What the corpora settle for a run. Whatever is wrong with them is found in making it."""

    def save(self, run: Run) -> None: ...


def start_or_reopen(
    run: Run,
    package: str,
    recipe: Settings,
    data: Mapping[str, Any],
    prepare: Callable[[], Preparation],
    *,
    overwrite: bool,
) -> None:
    if run.begun and not overwrite:
        run.reopen(package, recipe, data)
        return
    say("reading the corpora")
    # Before anything is cleared, so that bad data costs no run.
    preparation = prepare()
    run.clear()
    preparation.save(run)
    run.begin(package, recipe, data)
