"""Imports run one way, and what needs no model does not load Paddle."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = {path.parent.name for path in ROOT.glob("*/__init__.py")} - {"tests", "benchmarks"}


def imported_packages(path):
    """Every top-level name that a file imports, inside functions too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module.partition(".")[0]


@pytest.mark.parametrize("package", sorted(PACKAGES))
def test_a_package_imports_only_itself_and_the_toolkit(package):
    forbidden = PACKAGES - {package, "dialogue_kit"}
    offences = [
        f"{path.relative_to(ROOT)} imports {name}"
        for path in (ROOT / package).rglob("*.py")
        for name in forbidden.intersection(imported_packages(path))
    ]
    assert not offences


@pytest.mark.parametrize(
    "module",
    [
        "dialogue_kit.cli.toolkit",
        "dialogue_kit.corpora",
        "dialogue_kit.metrics",
        "dialogue_kit.synthetic",
        "ernie_gen_rec.cli",
        "ernie_gen_rec.scripts",
        "pk_chat.cli",
        "pk_chat.scripts",
    ],
)
def test_loads_without_paddle(module):
    program = f"import sys, {module}; print(*sys.modules)"
    result = subprocess.run(
        [sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert not {"paddle", "paddlenlp"}.intersection(result.stdout.split())
