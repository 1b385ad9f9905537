"""The doctor, with stand-in packages that are really broken ahead of the installed ones."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from dialogue_kit import doctor
from dialogue_kit.cli import main

PADDLE = """
class ones:
    def __init__(self, shape): pass
    def sum(self): return 8
def matmul(a, b): return a
def get_device(): return "cpu"
def is_compiled_with_cuda(): return False
print("a banner", end="")
"""


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Writes files into a folder at the head of both paths. It starts with a Paddle that works."""

    def put(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
            (tmp_path / name).chmod(0o755)

    put({"paddle.py": PADDLE, "visualdl.py": ""})
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    modules = {name: doctor.MODULES[name] for name in ("paddle", "visualdl")}
    monkeypatch.setattr(doctor, "MODULES", modules)
    return put


def installed(name, version):
    folder = f"{name.replace('-', '_')}-{version}.dist-info"
    return {f"{folder}/METADATA": f"Name: {name}\nVersion: {version}\n"}


def test_the_real_installation_works(capsys):
    main(["doctor"])
    rows = dict(line.split(None, 1) for line in capsys.readouterr().out.splitlines() if line)
    assert rows["device"].startswith(("cpu", "gpu"))
    assert rows["OMP_NUM_THREADS"] == os.environ["OMP_NUM_THREADS"]


@pytest.mark.parametrize(
    ("files", "cause", "mend"),
    [
        ({"paddle.py": "import os; os.kill(os.getpid(), 9)"}, "paddle does not", "uninstall"),
        ({"paddle.py": "import os; os._exit(0)"}, "crashed", "uninstall"),
        ({"paddle.py": ""}, "no attribute", "uninstall"),
        ({"paddle.py": "raise ImportError('libgomp.so.1: not found')"}, "libgomp", "libgomp1"),
        (
            {"visualdl.py": "from pkg_resources import require", "pkg_resources.py": ""},
            "visualdl",
            "reinstall setuptools",
        ),
        (
            {"visualdl.py": "import numpy; numpy.float32", "numpy.py": ""},
            "float32",
            "reinstall numpy",
        ),
        (installed("numpy", "2.0.0"), "numpy is 2.0.0", '"numpy<2'),
        (installed("paddlepaddle-gpu", "3.3.1"), "both builds", "paddlepaddle paddlepaddle-gpu"),
    ],
)
def test_each_fault_is_named_with_its_cure(site, capsys, files, cause, mend):
    site(files)
    with pytest.raises(SystemExit, match="1"):
        main(["doctor", "--json"])
    (problem,) = json.loads(capsys.readouterr().out)["problems"]
    assert cause in problem["cause"]
    assert mend in problem["mend"]


def test_the_doctor_tries_no_package_that_the_source_does_without():
    source = "".join(path.read_text() for path in Path(__file__).parents[2].glob("[dep]*/**/*.py"))
    imported = set(re.findall(r"^ *(?:import|from) (\w+)", source, re.MULTILINE))
    assert {module.partition(".")[0] for module in doctor.MODULES} <= imported


def test_an_import_that_hangs_is_given_up(site, monkeypatch):
    site({"paddle.py": "import time; time.sleep(60)"})
    monkeypatch.setattr(doctor, "PROBE_SECONDS", 0.2)
    assert "hung" in doctor.examine()["problems"][0]["cause"]


def test_an_unused_gpu_is_noted_but_is_no_fault(site):
    assert not doctor.examine()["notes"]
    site({"nvidia-smi": "#!/bin/sh\necho 'GPU 0: Tesla T4 (UUID: GPU-1)'"})
    report = doctor.examine()
    assert (report["ok"], report["gpus"]) == (True, ["GPU 0: Tesla T4"])
    assert "CPU build" in report["notes"][0]["cause"]


def test_it_starts_when_numpy_crashes_on_import(site, tmp_path):
    site({"numpy.py": "import os; os.kill(os.getpid(), 9)", "yaml.py": "raise ImportError"})
    site({f"{name}.py": "raise ImportError" for name in ("typer", "pydantic", "rich")})
    command = [sys.executable, "-m", "dialogue_kit", "doctor"]
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "")
    assert "numpy does not work: it crashed" in result.stdout
