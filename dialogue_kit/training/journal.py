"""A run's progress lines, its log.jsonl and its VisualDL events."""

import json
from collections.abc import Mapping
from datetime import timedelta

from visualdl import LogWriter

from dialogue_kit.console import say
from dialogue_kit.files import write_text
from dialogue_kit.runs import Run


class Journal:
    def __init__(self, run: Run, lines: int) -> None:
        """Continue after the first `lines` entries: any later ones were lost with a killed run."""
        self.path = run.log
        kept = (
            run.log.read_text(encoding="utf-8").splitlines(True)[:lines] if run.log.exists() else []
        )
        write_text(run.log, "".join(kept))
        self.lines = len(kept)
        self.events = LogWriter(str(run.visualdl))

    def record(
        self,
        split: str,
        place: Mapping[str, float | str],
        losses: Mapping[str, float],
        seconds_left: float,
    ) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"split": split, **place, "losses": losses}) + "\n")
        self.lines += 1
        for name, loss in losses.items():
            self.events.add_scalar(f"{split}/{name}", loss, int(place["step"]))
        figures = "  ".join(f"{name} {loss:.3f}" for name, loss in losses.items())
        say(
            f"{place['stage']} step {place['step']}  epoch {place['epoch']:.2f}  {split}: {figures}"
            f"  ({timedelta(seconds=round(seconds_left))} left)"
        )

    def close(self) -> None:
        self.events.close()
