"""Time and peak memory of preparing data and of predicting, at DuRecDial's size and ten times it.

The model is as small as can be, so that the figures show the handling of data.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from generated import write_dialogues

from dialogue_kit.console import print_result, say

# The official training set, and the paper's test set.
TRAIN_DIALOGUES, TEST_DIALOGUES = 6618, 946
TINY = [
    "model.layers=1",
    "model.width=16",
    "model.heads=1",
    "training.steps=1",
    "training.processes=1",
]
GREEDY = ["decoding.method=beam", "decoding.beams=1", "input.reply_tokens=8"]


def measure(*arguments: object) -> dict[str, float]:
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "ernie_gen_rec", *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed")
    return {"seconds": round(time.perf_counter() - started, 1), "peak_mib": usage.ru_maxrss // 1024}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args()
    result = {}
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            train, dev, test, run, out = (
                Path(folder, name) for name in ("train", "dev", "test", "run", "out")
            )
            say(f"{scale} times the official size")
            for seed, (path, count) in enumerate(
                {train: scale * TRAIN_DIALOGUES, dev: 4, test: scale * TEST_DIALOGUES}.items()
            ):
                write_dialogues(path, count, seed)
            files = ("--train", train, "--dev", dev, "--out", run)
            result[f"prepare_x{scale}"] = measure(
                "train", "--recipe", "cpu", *files, *TINY, *GREEDY
            )
            result[f"predict_x{scale}"] = measure("predict", run, test, "--out", out)
    print_result(result, as_json=given.json)


if __name__ == "__main__":
    main()
