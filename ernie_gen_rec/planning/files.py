"""Where a run keeps its planner."""

from pathlib import Path

from dialogue_kit.runs import Run


class PlannerFiles(Run):
    """A folder in the run. Its weights are the steering network's."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "planner")
        self.predictor = self.folder / "predictor.safetensors"
