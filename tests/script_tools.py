"""A copy of the checkout to run scripts in, with fakes for pip, the driver and our commands."""

import contextlib
import importlib
import inspect
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dialogue_kit import runtime
from dialogue_kit.downloads import releases
from dialogue_kit.errors import InputError
from dialogue_kit.synthetic import write_corpus
from ernie_gen_rec import cli as recommender
from pk_chat import cli as chat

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
if [[ "$*" == "-P -m dialogue_kit.doctor" ]]; then
    record gpu-check
    PYTHONPATH="$FAKES:$PYTHONPATH" exec "$REAL_PYTHON" "$@"
fi
[[ "$1" != -P ]] || { shift 2; record hand-over "$@"; exit; }
shift
case "$*" in
    "pip --version") exit ;;
    "pip "*" show paddlepaddle-gpu") [[ -f "$bin/paddlepaddle-gpu" ]]; exit ;;
esac
record "$@"
case "$*" in
    "venv "*)
        mkdir -p "$2/bin" && touch "$2/pyvenv.cfg"
        cp "$0" "$2/bin/python" ;;
    "pip "*" uninstall "*) for package in "${@:5}"; do rm -f "$bin/$package"; done ;;
    "pip "*" --editable "*) touch "$bin/paddlepaddle" ;;
    "pip "*" paddlepaddle-gpu=="*) touch "$bin/paddlepaddle-gpu" ;;
    "pytest"*) record corpora "${DIALOGUE_CORPORA:-unset}" ;;
esac
[[ ! -f "$bin/paddlepaddle" || ! -f "$bin/paddlepaddle-gpu" ]] || { echo both builds >&2; exit 4; }
"""
FAKE_NVIDIA_SMI = r"""
[[ -n "${CUDA:-}" ]] || { echo "Driver/library version mismatch"; exit 9; }
read -ra cards <<< "${CARDS:-8.6}"
case "$*" in
    "") echo "| NVIDIA-SMI 550.54    Driver Version: 550.54    CUDA Version: $CUDA     |" ;;
    *--id=[0-9]) echo "${cards[${3#--id=}]}" ;;
    *--id=*) echo "No devices were found"; exit 6 ;;
    "--query-gpu=compute_cap --format=csv,noheader") printf '%s\n' "${cards[@]}" ;;
esac
"""
# A GPU build, whose matrix product is the expression in $PRODUCT.
FAKE_PADDLE = """
import os, sys
class ones:
    def __init__(self, shape): self.total = 8
    def sum(self): return self.total
def fail(error): raise OSError(error)
def crash(error): print(error, file=sys.stderr, flush=True); os._exit(134)
def matmul(a, b):
    a.total = eval(os.environ.get("PRODUCT", "8"))
    return a
def get_device(): return os.environ.get("DEVICE", "gpu:0")
def is_compiled_with_cuda(): return True
"""


class Checkout:
    """A checkout and a user's folder elsewhere, both with spaces in their paths."""

    def __init__(self, folder):
        self.root, self.cwd, self.fakes = (folder / n for n in ("my clone", "my work", "fakes"))
        self.log = folder / "calls"
        self.programs = set()
        self.cwd.mkdir()
        self.fakes.mkdir()
        for name in ("run_scripts", ".ci"):
            shutil.copytree(ROOT / name, self.root / name)
        for name in ("pyproject.toml", "constraints.txt"):
            shutil.copy(ROOT / name, self.root)
        self.fake("python3.11", FAKE_PYTHON)
        self.fake("nvidia-smi", FAKE_NVIDIA_SMI)
        (self.fakes / "paddle.py").write_text(FAKE_PADDLE)
        (self.fakes / "paddlepaddle_gpu-3.3.1.dist-info").mkdir()
        (self.fakes / "paddlepaddle_gpu-3.3.1.dist-info/METADATA").write_text("Version: 3.3.1\n")

    def fake(self, name, body):
        (self.fakes / name).write_text(FAKE_HEADER + body)
        (self.fakes / name).chmod(0o755)

    def run(self, script, *arguments, succeeds=True, gpu=False, **variables):
        """Run a script, and then in this process the Python command that it hands over to."""
        self.log.write_text("")
        result = subprocess.run(
            ["bash", self.root / "run_scripts" / script, *arguments],
            cwd=self.cwd,
            env={
                "PATH": f"{self.fakes}{os.pathsep}{os.environ['PATH']}",
                "PYTHONPATH": str(ROOT),
                "REAL_PYTHON": sys.executable,
                "FAKES": str(self.fakes),
                "CALLS": str(self.log),
                **variables,
            },
            capture_output=True,
            text=True,
            timeout=180,
        )
        for _, module, *words in self.calls("hand-over"):
            with (
                pytest.MonkeyPatch.context() as patch,
                contextlib.redirect_stdout(io.StringIO()) as out,
                contextlib.redirect_stderr(io.StringIO()) as err,
            ):
                patch.chdir(self.cwd)
                patch.setattr(runtime, "on_gpu", lambda: gpu)
                self._fake_commands(patch, variables.get("FAIL_ON"))
                try:
                    importlib.import_module(module).program.run(words)
                except SystemExit as stop:
                    result.returncode = stop.code
            result.stdout, result.stderr = out.getvalue(), err.getvalue()
        assert (result.returncode == 0) == succeeds, result.stderr
        return result

    def _fake_commands(self, patch, fail_on):
        def record(*words):
            with self.log.open("a") as log:
                print(*words, sep="\t", file=log)
            if fail_on and fail_on in " ".join(map(str, words)):
                raise InputError("it failed")

        def download(release, folder):
            record("download", release.name, "--to", folder)
            folder.mkdir(parents=True)
            for name in ("train.txt", "dev.txt"):
                (folder / name).touch()

        def fake(cli, job):
            signature = inspect.signature(getattr(cli, job))

            def command(*arguments, **options):
                given = signature.bind(*arguments, **options).arguments
                record(job, *as_words(given))
                self.programs.add(cli.program.name)
                if job == "train":
                    given["out"].mkdir(parents=True, exist_ok=True)
                if job in ("predict", "submit"):
                    given["out"].parent.mkdir(parents=True, exist_ok=True)
                    given["out"].write_text("reply\n")
                result = {"evaluate": {"f1": 0.5}, "submit": {"seconds": 1}}.get(job)
                if given.get("as_json"):
                    print(json.dumps(result))
                return result

            patch.setattr(cli, job, command)

        patch.setattr(releases, "download", download)
        for job in ("train", "predict", "evaluate", "demo"):
            fake(recommender, job)
            fake(chat, job)
        fake(recommender, "submit")

    def calls(self, *jobs):
        """The last run's calls to these jobs, or all of them."""
        calls = [line.split("\t") for line in self.log.read_text().splitlines()]
        return [call for call in calls if not jobs or call[0] in jobs]

    def jobs(self):
        """The last run's calls to our own commands."""
        return self.calls("download", "demo", "train", "predict", "evaluate", "submit")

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


def as_words(given):
    """A command's arguments as a user would type them."""
    words = [given[name] for name in ("run", "file") if name in given]
    for name, value in given.items():
        if name not in ("run", "file", "settings", "as_json") and value:
            option = "--zip" if name == "zipped" else f"--{name}"
            for each in value if isinstance(value, list | tuple) else [value]:
                words += [option] if each is True else [option, each]
    return [*words, *given.get("settings", ())]


def values(call, option):
    return [call[index + 1] for index, word in enumerate(call) if word == option]
