"""A copy of the checkout to run scripts in, with fakes for pip, the driver and our commands."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from dialogue_kit.synthetic import write_corpus

ROOT = Path(__file__).parents[1]

# Each fake logs its call as one line of tab-separated words, and fails if that matches $FAIL_ON.
FAKE_HEADER = r"""#!/usr/bin/env bash
record() {
    (IFS=$'\t'; echo "$*" >> "$CALLS")
    [[ -z "${FAIL_ON:-}" || "$*" != *"$FAIL_ON"* ]] || exit 3
}
"""
FAKE_PYTHON = r"""
bin="$(dirname "$0")"
[[ "$1" != -c ]] || exec "$REAL_PYTHON" "$@"
shift
case "$*" in
    "pip --version") exit ;;
    "pip "*" show paddlepaddle-gpu") [[ -f "$bin/paddlepaddle-gpu" ]]; exit ;;
esac
record "$@"
case "$*" in
    "venv "*)
        mkdir -p "$2/bin" && touch "$2/pyvenv.cfg"
        cp "$0" "$2/bin/python"
        for name in dialogue-kit ernie-gen-rec pk-chat; do
            cp "$bin/command.fake" "$2/bin/$name"
        done ;;
    "pip "*" uninstall "*) for package in "${@:5}"; do rm -f "$bin/$package"; done ;;
    "pip "*" --editable "*) touch "$bin/paddlepaddle" ;;
    "pip "*" paddlepaddle-gpu=="*) touch "$bin/paddlepaddle-gpu" ;;
    "pytest"*) record corpora "${DIALOGUE_CORPORA:-unset}" ;;
esac
[[ ! -f "$bin/paddlepaddle" || ! -f "$bin/paddlepaddle-gpu" ]] || { echo both builds >&2; exit 4; }
"""
FAKE_COMMAND = r"""
[[ "$1" != evaluate ]] || printf '{"f1": '
record "$@"
echo "${0##*/}" >> "$CALLS.programs"
job="$1"
[[ "$job" != download ]] || { mkdir -p "$4" && touch "$4/train.txt" "$4/dev.txt"; }
while (($#)) && [[ "$1" != --out ]]; do shift; done
case "$job" in
    train) mkdir -p "$2" ;;
    predict) echo reply > "$2" ;;
    evaluate) echo '0.5}' ;;
esac
"""
FAKE_NVIDIA_SMI = r"""
[[ -n "${CUDA:-}" ]] || exit 9
echo "| NVIDIA-SMI 550.54    Driver Version: 550.54    CUDA Version: $CUDA     |"
"""


class Checkout:
    """A checkout and a user's folder elsewhere, both with spaces in their paths."""

    def __init__(self, folder):
        self.root, self.cwd, self.fakes = (folder / n for n in ("my clone", "my work", "fakes"))
        self.log = folder / "calls"
        self.cwd.mkdir()
        self.fakes.mkdir()
        for name in ("run_scripts", ".ci"):
            shutil.copytree(ROOT / name, self.root / name)
        for name in ("pyproject.toml", "constraints.txt"):
            shutil.copy(ROOT / name, self.root)
        self.fake("python3.11", FAKE_PYTHON)
        self.fake("command.fake", FAKE_COMMAND)
        self.fake("nvidia-smi", FAKE_NVIDIA_SMI)

    def fake(self, name, body):
        (self.fakes / name).write_text(FAKE_HEADER + body)
        (self.fakes / name).chmod(0o755)

    def run(self, script, *arguments, succeeds=True, **variables):
        self.log.write_text("")
        result = subprocess.run(
            ["bash", self.root / "run_scripts" / script, *arguments],
            cwd=self.cwd,
            env={
                "PATH": f"{self.fakes}{os.pathsep}{os.environ['PATH']}",
                "PYTHONPATH": str(ROOT),
                "REAL_PYTHON": sys.executable,
                "CALLS": str(self.log),
                **variables,
            },
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert (result.returncode == 0) == succeeds, result.stderr
        return result

    def calls(self, *jobs):
        """The last run's calls to these jobs, or all of them."""
        calls = [line.split("\t") for line in self.log.read_text().splitlines()]
        return [call for call in calls if not jobs or call[0] in jobs]

    def programs(self):
        """Which of our commands have been called."""
        return set(self.log.with_suffix(".programs").read_text().split())

    def paddle_builds(self):
        return [path.name for path in (self.root / ".venv/bin").glob("paddlepaddle*")]

    def corpus(self, *names, folder="my data"):
        folder = self.cwd / folder
        write_corpus("duconv", folder, dialogues=1)
        text = (folder / "train.txt").read_bytes()
        for path in list(folder.iterdir()):
            path.unlink()
        for name in names or ("train.txt", "dev.txt", "test.txt"):
            (folder / name).write_bytes(text)
        return folder


def values(call, option):
    return [call[index + 1] for index, word in enumerate(call) if word == option]
