"""The `doctor` command. It imports no installed package, since any of them may be the fault."""

import json
import os
import platform
import signal
import subprocess
import sys
from collections.abc import Sequence
from importlib import metadata
from typing import Any

from dialogue_kit import __version__, runtime
from dialogue_kit.console import print_result, printable, run_command, say
from dialogue_kit.errors import InputError

DISTRIBUTION = "paddle-dialogue-kit"
PROBE_SECONDS = 180
# The modules to try, in order, each with the package that holds it.
MODULES = {
    "numpy": "numpy",
    "paddle": "paddlepaddle",
    "yaml": "PyYAML",
    "scipy.stats": "scipy",
    "sklearn.linear_model": "scikit-learn",
    **{name: name for name in ("omegaconf", "pydantic", "safetensors", "sentencepiece", "jieba")},
    **{name: name for name in ("pyoxigraph", "py2neo", "fastapi", "uvicorn", "visualdl")},
    **{name: name for name in ("typer", "httpx", "huggingface_hub", "matplotlib")},
    "rich.console": "rich",
    "jinja2": "Jinja2",
}
_BUILDS = ("paddlepaddle", "paddlepaddle-gpu")
_PINNED = "-c constraints.txt"
_REINSTALL_PADDLE = (
    f"pip uninstall -y {' '.join(_BUILDS)}, then pip install {_PINNED} paddlepaddle"
    " (for a GPU, see docs/install.md)"
)
# Words in the error of an import, and the package that is really to blame.
_TRAPS = {
    "setuptools": "setuptools",
    "distutils": "setuptools",
    "pkg_resources": "setuptools",
    "numpy": "numpy",
}
_OTHER_BUILD = (
    "this build may not suit the card: run run_scripts/setup.sh with DIALOGUE_PADDLE unset,"
    " or set to another of cu118, cu126 and cu129"
)
_NEW_DRIVER = "update the NVIDIA driver, or set DIALOGUE_PADDLE to an older build such as cu118"
# Words in the error of Paddle's GPU build, in lower case, and the cure.
_GPU_CURES = {
    "out of memory": "stop what fills the card, or choose another with CUDA_VISIBLE_DEVICES",
    "driver version": _NEW_DRIVER,
    "no kernel image": _OTHER_BUILD,
    "gpu architecture": _OTHER_BUILD,
    "came out wrong": _OTHER_BUILD,
    "libcuda.so": "put the driver's folder in LD_LIBRARY_PATH (in WSL, /usr/lib/wsl/lib)",
    "libcu": "take other CUDA installations out of LD_LIBRARY_PATH: the build brings its own",
}
_MARK = "doctor's probe: "
# It reports each step as it ends, so that after a crash the first one missing is the cause.
_PROBE = """
import importlib, json, sys
mark, sys.path[:], names = json.loads(sys.argv[1])
for name in names:
    try:
        module, found = importlib.import_module(name), {}
        if name == "paddle":
            ones = module.ones([2, 2])
            if float(module.matmul(ones, ones).sum()) != 8:
                raise ArithmeticError("a matrix product came out wrong")
            found = {"device": module.get_device(), "cuda": module.is_compiled_with_cuda()}
    except BaseException as error:
        found = {"error": f"{type(error).__name__}: {error}"}
    print("\\n" + mark + json.dumps([name, found]), file=sys.__stdout__, flush=True)
"""

Finding = dict[str, str]


def report(*, as_json: bool) -> None:
    found = examine()
    if as_json:
        print_result(found, as_json=True)
    else:
        _print_report(found)
    if not found["ok"]:
        sys.exit(1)


def check_gpu() -> None:
    """Multiply two matrices on the GPU. A build that finds none would quietly use the CPU."""
    probed = _probe(["paddle"])
    found = probed["paddle"]
    if "error" in found:
        (problem,) = _import_problems(probed)
    elif not found["device"].startswith("gpu"):
        problem = _unused_gpu(found["cuda"])
    else:
        say(f"Paddle multiplied two matrices on {found['device']}.")
        return
    raise InputError(
        f"{printable(problem['cause'])}\n  to mend: {problem['mend']}"
        "\n  to do without the GPU: set DIALOGUE_PADDLE=cpu"
    )


def examine() -> dict[str, Any]:
    packages, problems = _check_versions()
    if all(map(_version, _BUILDS)):
        cause = "both builds of Paddle are installed, and they write the same files"
        problems.append(_finding(cause, _REINSTALL_PADDLE))
    probed = _probe(list(MODULES))
    problems += _import_problems(probed)
    gpus, paddle = _gpus(), probed.get("paddle", {})
    return {
        "ok": not problems,
        "version": __version__,
        "python": platform.python_version(),
        "platform": platform.platform(),
        "device": paddle.get("device"),
        "gpus": gpus,
        "threads": runtime.thread_count(),
        "blas": {name: os.environ.get(name) for name in ("OMP_NUM_THREADS", "MKL_DEBUG_CPU_TYPE")},
        "packages": packages,
        "problems": problems,
        "notes": [_unused_gpu(paddle["cuda"])] if gpus and paddle.get("device") == "cpu" else [],
    }


def _finding(cause: str, mend: str) -> Finding:
    return {"cause": cause, "mend": mend}


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _check_versions() -> tuple[list[dict[str, Any]], list[Finding]]:
    try:
        from packaging.requirements import Requirement

        project = metadata.distribution(DISTRIBUTION)
    except ImportError as error:
        return [], [_finding(f"versions cannot be checked: {error}", f"pip install {_PINNED} .")]
    packages, problems = [], []
    for wanted in map(Requirement, project.requires or ()):
        if wanted.marker and not wanted.marker.evaluate({"extra": ""}):
            continue
        # Either build of Paddle will do.
        name = _BUILDS[1] if wanted.name == _BUILDS[0] and _version(_BUILDS[1]) else wanted.name
        version, required = _version(name), str(wanted.specifier)
        fits = version is not None and wanted.specifier.contains(version, prereleases=True)
        packages.append({"name": name, "version": version, "required": required, "ok": fits})
        if not fits:
            cause = f"{name} is {version or 'missing'}, but must be {required or 'installed'}"
            mend = _REINSTALL_PADDLE if name in _BUILDS else f'pip install "{name}{required}"'
            problems.append(_finding(cause, mend))
    return packages, problems


def _probe(modules: Sequence[str]) -> dict[str, dict[str, Any]]:
    """What importing each module gave in another process, as far as that process lived."""
    command = [sys.executable, "-P", "-c", _PROBE, json.dumps([_MARK, sys.path, modules])]
    try:
        result = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=PROBE_SECONDS
        )
        output, status = result.stdout, result.returncode
        ending = f"it crashed Python ({signal.strsignal(-status) if status < 0 else status})"
        # Paddle aborts on some faults of a GPU, and only its last words say which.
        if last_words := result.stderr.decode(errors="replace").strip():
            ending += f": {last_words}"
    except subprocess.TimeoutExpired as error:
        output, ending = error.stdout or b"", f"it hung for {PROBE_SECONDS} seconds"
    lines = output.decode(errors="replace").splitlines()
    probed = dict(json.loads(line[len(_MARK) :]) for line in lines if line.startswith(_MARK))
    if unfinished := [name for name in modules if name not in probed]:
        probed[unfinished[0]] = {"error": ending}
    return probed


def _import_problems(probed: dict[str, dict[str, Any]]) -> list[Finding]:
    # One fault fails everything that imports it, with the same words.
    first_to_fail: dict[str, str] = {}
    for name, found in probed.items():
        if "error" in found:
            first_to_fail.setdefault(" ".join(found["error"].split()), name)
    return [
        _finding(f"{name} does not work: {_shorten(error)}", _mend(MODULES[name], error))
        for error, name in first_to_fail.items()
    ]


def _shorten(error: str) -> str:
    """Paddle puts its C++ traceback between the kind of error and the cause."""
    return error if len(error) <= 600 else f"{error[:200]} ... {error[-400:]}"


def _mend(package: str, error: str) -> str:
    if "libgomp" in error:
        return "install the system's OpenMP library: apt-get install libgomp1"
    if signal.strsignal(signal.SIGILL) in error:  # type: ignore[operator]
        return f"{package} needs a processor with AVX, which an emulator or a VM may hide"
    if package in _BUILDS and _version(_BUILDS[1]):
        for words, cure in _GPU_CURES.items():
            if words in error.lower():
                return cure
    package = next((blamed for word, blamed in _TRAPS.items() if word in error), package)
    if package in _BUILDS:
        return _REINSTALL_PADDLE
    return f"pip install {_PINNED} --force-reinstall {package}"


def _gpus() -> list[str]:
    try:
        result = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired):
        return []
    lines = result.stdout.splitlines()
    return [line.partition(" (UUID")[0] for line in lines if line.startswith("GPU ")]


def _unused_gpu(is_gpu_build: bool) -> Finding:
    if not is_gpu_build:
        mend = "run run_scripts/setup.sh, or swap the builds as docs/install.md shows"
        return _finding("a GPU is present, but Paddle is the CPU build", mend)
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return _finding("a GPU is present, but hidden", "unset CUDA_VISIBLE_DEVICES")
    mend = (
        "check that nvidia-smi lists a card and that CUDA_VISIBLE_DEVICES, if set, names it"
        f" (Docker needs --gpus all); otherwise {_NEW_DRIVER}"
    )
    return _finding("Paddle is the GPU build, but finds no GPU that it can use", mend)


def _print_report(report: dict[str, Any]) -> None:
    rows = {name: report[name] or "unknown" for name in ("version", "python", "platform", "device")}
    rows |= {"gpus": ", ".join(report["gpus"]) or "none", "threads": report["threads"]}
    rows |= {name: value or "unset" for name, value in report["blas"].items()}
    for package in report["packages"]:
        rows[package["name"]] = f"{package['version'] or 'missing'} (needs {package['required']})"
    print_result(rows, as_json=False)
    for label, findings in (("note", report["notes"]), ("PROBLEM", report["problems"])):
        for finding in findings:
            print(f"\n{label}: {printable(finding['cause'])}\n  to mend: {finding['mend']}")
    print("\nThe installation works." if report["ok"] else "\nconstraints.txt is in the checkout.")


# run_scripts/setup.sh runs this after it has installed a GPU build.
if __name__ == "__main__":
    run_command(check_gpu)
