"""The training loop: stages, budgets, evaluation, checkpoints and resuming.

Everything random in a step is drawn from the seed and the step's number, so a checkpoint needs
only tensors and a few counters to continue exactly.
"""

import contextlib
import json
import math
import signal
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from functools import cache
from typing import Any

import numpy as np
import paddle

from dialogue_kit import runtime
from dialogue_kit.console import say
from dialogue_kit.errors import InputError
from dialogue_kit.files import write_json, write_text
from dialogue_kit.nn.checkpoints import load_tensors, save_tensors
from dialogue_kit.nn.model import Model
from dialogue_kit.recipes import Training
from dialogue_kit.runs import HOW_TO_RESUME, Run
from dialogue_kit.training.dataset import Dataset, deal, epoch_batches
from dialogue_kit.training.distributed import Group
from dialogue_kit.training.optimizer import Updater, total_losses

_REPORT_SECONDS = 20
# Under a time budget, evaluations before the last are skipped while they have taken more than this.
_EVALUATION_SHARE = 0.1


@dataclass(frozen=True)
class Stage:
    name: str
    dataset: Dataset
    epoch_steps: int
    steps: float
    seconds: float

    def progress(self, steps: int, seconds: float) -> float:
        """From 0 to 1, by whichever limit is nearer."""
        return min(1.0, max(steps / self.steps, seconds / self.seconds))


def plan_stages(settings: Training, target: Dataset, external: Dataset | None) -> list[Stage]:
    def stage(name: str, dataset: Dataset, epochs: float | None, share: float) -> Stage:
        batches = math.ceil(len(dataset.lengths) / settings.batch_size)
        steps = min(
            math.ceil(epochs * batches) if epochs else math.inf,
            max(1, round(settings.steps * share)) if settings.steps else math.inf,
        )
        return Stage(name, dataset, batches, steps, 60 * share * (settings.minutes or math.inf))

    if external is None:
        return [stage("target", target, settings.epochs, 1)]
    return [
        stage("external", external, settings.external_epochs, settings.external_share),
        stage("target", target, settings.epochs, 1 - settings.external_share),
    ]


def rate_factor(start: float, end: float, warmup: float, *, decays: bool = True) -> float:
    """Linear warm-up and decay, for the step that takes progress from `start` to `end`."""
    middle = (start + end) / 2
    if middle < warmup:
        return middle / warmup
    return (1 - middle) / (1 - warmup) if decays else 1.0


@dataclass
class Place:
    """How far training has come."""

    stage: int = 0
    stage_steps: int = 0
    stage_seconds: float = 0.0
    steps: int = 0
    seconds: float = 0.0
    best_loss: float | None = None
    best_step: int = 0


class Trainer:
    def __init__(
        self,
        model: Model,
        stages: Sequence[Stage],
        dev: Dataset,
        run: Run,
        settings: Training,
        group: Group,
        *,
        seed: int,
    ) -> None:
        self.model, self.stages, self.dev, self.run = model, stages, dev, run
        self.settings, self.seed = settings, seed
        self.group = group
        self.update = Updater(model, settings, self.group)
        self.state = self.update.parameters | self.update.optimizer.state
        self.place, log_lines = Place(), 0
        if run.state.exists():
            notes = load_tensors(run.state, self.state)
            self.place, log_lines = Place(**notes["place"]), notes["log_lines"]
            # A run may have begun on a device that scales nothing.
            if self.update.half == "float16" and notes["loss_scale"] > 1:
                self.update.loss_scale = notes["loss_scale"]
        # Only the first process writes anything.
        self.journal = Journal(run, log_lines) if self.group.rank == 0 else None

    def train(self) -> None:
        place = self.place
        if self.journal and place.steps:
            say(f"resuming after step {place.steps}")
        with catch_stops(at_once=False) as interrupted, contextlib.ExitStack() as stack:
            if self.journal:
                stack.callback(self.journal.close)
            while place.stage < len(self.stages):
                self._train_stage(self.stages[place.stage], interrupted)
                place.stage, place.stage_steps, place.stage_seconds = place.stage + 1, 0, 0.0
                if place.stage < len(self.stages):
                    self.update.optimizer.reset()
                self._save()
            self._summarise()
            # A stop during the last evaluation must still keep the side models from starting.
            if self._greatest(interrupted.is_set())[0]:
                raise KeyboardInterrupt

    def _summarise(self) -> None:
        place = self.place
        peak_memory = self.group.sum(np.array([runtime.peak_memory_mib()], float))
        if self.journal:
            summary = {
                key: getattr(place, key) for key in ("steps", "seconds", "best_step", "best_loss")
            }
            size = sum(int(parameter.size) for parameter in self.update.parameters.values())
            machine = {
                "device": paddle.get_device(),
                "cpu": runtime.cpu_info().get("model name"),
                "processes": self.group.size,
                "peak_memory_mib": round(float(peak_memory[0])),
            }
            write_json(self.run.summary, summary | {"parameters": size} | machine)

    def _train_stage(self, stage: Stage, interrupted: threading.Event) -> None:
        place, settings = self.place, self.settings
        clock, saved = time.thread_time(), time.monotonic()
        reported, evaluating = -math.inf, 0.0
        totals = np.zeros((2, len(self.model.loss_weights)))
        batches = self._batches(stage)
        while (start := stage.progress(place.stage_steps, place.stage_seconds)) < 1:
            end = stage.progress(place.stage_steps + 1, place.stage_seconds)
            factor = rate_factor(start, end, settings.warmup, decays=settings.decay == "linear")
            rate = settings.learning_rate * factor
            paddle.seed(int(self._generator(place.steps, self.group.rank).integers(2**31)))
            totals += self.update(next(batches), rate, place.stage_steps + 1)

            # The thread's own clock stands still while the job is paused, or waits for a core.
            now, clock, before = time.monotonic(), time.thread_time(), clock
            elapsed, stop = self._greatest(clock - before, interrupted.is_set())
            place.steps, place.stage_steps = place.steps + 1, place.stage_steps + 1
            place.seconds += elapsed
            place.stage_seconds += elapsed

            end = stage.progress(place.stage_steps, place.stage_seconds)
            due = int(end * settings.evaluations) > int(start * settings.evaluations)
            affordable = evaluating <= _EVALUATION_SHARE * end * stage.seconds
            evaluates = end == 1 or (due and affordable)
            if evaluates or (now - reported > _REPORT_SECONDS and not stop):
                self._record("train", stage, totals)
                totals, reported = np.zeros_like(totals), now
            if evaluates:
                self._evaluate(stage)
                evaluating += self._greatest(time.thread_time() - clock)[0]
            if stop or now - saved >= settings.save_seconds:
                self._save()
                saved = time.monotonic()
            if stop:
                if self.journal:
                    say(f"saved after step {place.steps}; {HOW_TO_RESUME}")
                raise KeyboardInterrupt

    def _greatest(self, *values: float) -> list[float]:
        """Over the processes, so that all keep one clock and stop together."""
        table = np.zeros((self.group.size, len(values)))
        table[self.group.rank] = values
        return self.group.sum(table).max(axis=0).tolist()

    def _batches(self, stage: Stage) -> Iterator[list]:
        """This process's rows of each batch, from where the stage stands."""
        lengths = stage.dataset.lengths
        epoch, skipped = divmod(self.place.stage_steps, stage.epoch_steps)
        while True:
            for batch in epoch_batches(lengths, self.settings, self._generator(epoch))[skipped:]:
                yield self._own_rows(stage.dataset, batch, lengths[batch], epoch)
            epoch, skipped = epoch + 1, 0

    def _own_rows(self, dataset: Dataset, batch: np.ndarray, sizes: np.ndarray, epoch: int) -> list:
        """Augmentation changes a row's size, so on a CPU the built rows are dealt again."""
        group, places = self.group, np.arange(len(batch))

        @cache
        def row(place: int) -> Any:
            index = int(batch[place])
            return dataset.row(index, self._generator(epoch, index, 0))

        hand = deal(places, sizes, group.size)[group.rank]
        if group.size > 1 and not runtime.on_gpu():
            built = np.array([len(row(place)) if place in hand else 0 for place in places.tolist()])
            hand = deal(places, group.sum(built), group.size)[group.rank]
        return [row(place) for place in hand]

    def _generator(self, *keys: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, self.place.stage, len(keys), *keys])

    def _evaluate(self, stage: Stage) -> None:
        if self.journal:
            say(f"evaluating on {len(self.dev.lengths):,} rows")
        indexes = range(self.group.rank, len(self.dev.lengths), self.group.size)
        totals = self.group.sum(total_losses(self.model, (self.dev.row(i, None) for i in indexes)))
        loss = float(totals[0, 0] / totals[1, 0])
        if not math.isfinite(loss):
            raise InputError(
                f"training stopped at step {self.place.steps}: the dev loss is NaN or infinite."
                " Saved weights are untouched; try a lower training.learning_rate"
            )
        self._record("dev", stage, totals)
        best = self.place.best_loss
        if stage is self.stages[-1] and (best is None or loss < best):
            self.place.best_loss, self.place.best_step = loss, self.place.steps
            if self.journal:
                save_tensors(self.run.weights, self.update.parameters, {"step": self.place.steps})

    def _record(self, split: str, stage: Stage, totals: np.ndarray) -> None:
        if not self.journal:
            return
        place = self.place
        pace = place.stage_seconds / place.stage_steps
        left = sum(min(later.steps * pace, later.seconds) for later in self.stages[place.stage :])
        position: dict[str, float | str] = {
            "stage": stage.name,
            "step": place.steps,
            "epoch": round(place.stage_steps / stage.epoch_steps, 3),
            "seconds": round(place.seconds, 1),
        }
        losses = zip(self.model.loss_weights, totals.T.tolist(), strict=True)
        means = {name: total / count for name, (total, count) in losses if count}
        self.journal.record(split, position, means, max(0, left - place.stage_seconds))

    def _save(self) -> None:
        if self.journal:
            notes = {
                "place": asdict(self.place),
                "log_lines": self.journal.lines,
                "loss_scale": self.update.loss_scale,
            }
            save_tensors(self.run.state, self.state, notes)


class Journal:
    """A run's progress lines, its log.jsonl and its VisualDL events."""

    def __init__(self, run: Run, lines: int) -> None:
        """Continue after the first `lines` entries: any later ones were lost with a killed run."""
        from visualdl import LogWriter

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


@contextlib.contextmanager
def catch_stops(*, at_once: bool) -> Iterator[threading.Event]:
    """Note Ctrl-C, SIGTERM, or a closed terminal unless `nohup` is in use.

    The first raises KeyboardInterrupt if `at_once`. After it only Ctrl-C does: a closing terminal
    sends its signal twice, and must not cut a save short.
    """
    interrupted = threading.Event()

    def note(number: int, _: object) -> None:
        raises = number == signal.SIGINT if interrupted.is_set() else at_once
        interrupted.set()
        if raises:
            raise KeyboardInterrupt

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                stack.callback(signal.signal, number, signal.signal(number, note))
        yield interrupted
