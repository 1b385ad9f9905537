"""The mean over runs that differ only in their seed."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from dialogue_kit.recipes import default_settings
from dialogue_kit.reports.rows import Entry

_SEED_SUFFIX = re.compile(r"(?:seed|(?<![a-z])s)?[\W_]*\d+$", re.IGNORECASE)


def add_means(entries: Sequence[Entry]) -> list[Entry]:
    """The evaluations on one test file, with a mean after the last seed of each system."""
    systems: dict[str, dict[object, Entry]] = {}
    for entry in entries:
        if found := _system_and_seed(entry):
            system, seed = found
            # A copy of a run is no further seed.
            systems.setdefault(system, {}).setdefault(seed, entry)
    groups = [list(by_seed.values()) for by_seed in systems.values() if len(by_seed) > 1]
    means = {seeds[-1].name: _mean(seeds) for seeds in groups}
    return [one for entry in entries for one in (entry, means.get(entry.name)) if one]


def _system_and_seed(entry: Entry) -> tuple[str, object] | None:
    record, manifest = entry.record, entry.training.manifest
    if record is None:
        return None
    if not record.weights:
        # Files of replies are seeds of one system if the user gave them one name.
        return re.sub(r" #\d+$", "", entry.name), entry.name
    settings = entry.training.settings | record.settings
    # Another seed at prediction is the same training.
    if not record.is_own or "seed" in record.overrides or "seed" not in settings:
        return None
    # A run from before a setting existed was trained with its default.
    settings = default_settings(manifest["package"]) | settings
    seed = settings.pop("seed")
    # A recipe may spell one value as 1 or as 1.0.
    settings = json.loads(json.dumps(settings, default=str), parse_int=float)
    data = {role: [file["sha256"] for file in files] for role, files in manifest["data"].items()}
    scoring = entry.scores.get("signature"), entry.scores.get("stop_words")
    system = [manifest["package"], manifest.get("model"), data, settings, scoring, entry.cautions]
    return json.dumps(system, sort_keys=True, default=str), seed


def _mean(seeds: Sequence[Entry]) -> Entry:
    scores: dict[str, Any] = {}
    for name, value in seeds[0].scores.items():
        values: list[Any] = [entry.scores.get(name) for entry in seeds]
        if all(isinstance(each, float) for each in values):
            scores[name] = fmean(values)
        elif all(each == value for each in values):
            scores[name] = value
    return replace(seeds[0], name=_name(seeds), scores=scores, seeds=tuple(seeds))


def _name(seeds: Sequence[Entry]) -> str:
    """cpu-seed1 and cpu-seed2 give "cpu (2 seeds)". Overrides, which follow a name, are kept."""
    first, bracket, overrides = seeds[0].name.partition(" (")
    stems = {_SEED_SUFFIX.sub("", entry.name.partition(" (")[0]).rstrip("-_./ ") for entry in seeds}
    stem = stems.pop() if len(stems) == 1 else ""
    return f"{stem or first}{bracket}{overrides} ({len(seeds)} seeds)"
