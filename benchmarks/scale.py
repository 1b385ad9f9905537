"""Time and peak memory of preparing data and of predicting, at DuRecDial's size and ten times it.

The model is as small as can be, so that the figures show the handling of data. Each command has
one thread, and the longest runs beside the others.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from generated import write_dialogues

from dialogue_kit.console import print_result

# The official training set, and the paper's test set.
TRAIN_DIALOGUES, TEST_DIALOGUES = 6618, 946
TINY = (
    "model.layers=1 model.width=16 model.heads=1 training.steps=1 training.processes=1"
    " decoding.method=beam decoding.beams=1 input.reply_tokens=8 planning.enabled=false"
)


def measure(*arguments: object) -> dict[str, float]:
    command = [sys.executable, "-m", "ernie_gen_rec", *map(str, arguments)]
    process = subprocess.Popen(command, env={**os.environ, "OMP_NUM_THREADS": "1"})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed")
    return {
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_mib": usage.ru_maxrss // 1024,
    }


def prepare(folder: Path, scale: int) -> dict[str, float]:
    train, run = folder / f"train{scale}", folder / f"run{scale}"
    write_dialogues(train, scale * TRAIN_DIALOGUES)
    files = ("--train", train, "--dev", folder / "dev", "--out", run)
    return measure("train", "--recipe", "cpu", *files, *TINY.split())


def predict(folder: Path, scale: int) -> dict[str, float]:
    write_dialogues(folder / "test", scale * TEST_DIALOGUES, seed=2)
    return measure("predict", folder / "run1", folder / "test", "--out", folder / "replies")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor() as pool:
        folder = Path(name)
        write_dialogues(folder / "dev", 4, seed=1)
        longest = pool.submit(prepare, folder, 10)
        result = {
            "prepare_x1": prepare(folder, 1),
            "predict_x1": predict(folder, 1),
            "predict_x10": predict(folder, 10),
            "prepare_x10": longest.result(),
        }
    print_result(result, as_json=given.json)


if __name__ == "__main__":
    main()
