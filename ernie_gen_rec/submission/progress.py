"""The files of a run that a stopped submission's replies depend on."""

import os
from pathlib import Path

from dialogue_kit.reports import recording
from dialogue_kit.runs import Run

# What our commands and scripts write beside a run's own files.
_PRODUCTS = ("*.txt", "*.zip", "*.log", "*.progress", "scores.json", "submission*.json", "selfplay")


def reply_files(folder: Path) -> list[Path]:
    """A run's files, but for those that are known to have no bearing on its replies."""
    run = Run(folder)
    idle = {run.state, run.log, run.summary, run.visualdl, run.folder / recording.FOLDER}
    idle.update(path for pattern in _PRODUCTS for path in run.folder.glob(pattern))
    found = []
    for parent, folders, names in os.walk(run.folder, followlinks=True):
        folders[:] = [name for name in folders if Path(parent, name) not in idle]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(path for path in found if path not in idle and path.is_file())
