import os
import subprocess
import sys

import pytest

from dialogue_kit.runtime import mkl_cpu_type

AVX512 = "avx2 fma avx512f avx512cd avx512bw avx512dq avx512vl"
NAMES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "MKL_DEBUG_CPU_TYPE")


@pytest.mark.parametrize(
    ("vendor", "flags", "expected"),
    [
        ("AuthenticAMD", AVX512, "7"),
        ("AuthenticAMD", "avx2 fma", "5"),
        ("AuthenticAMD", "avx", None),
        ("GenuineIntel", AVX512, None),
    ],
)
def test_mkl_is_only_steered_to_kernels_that_an_amd_core_has(vendor, flags, expected):
    assert mkl_cpu_type({"vendor_id": vendor, "flags": flags}) == expected


def after_import(**variables):
    environment = {name: value for name, value in os.environ.items() if name not in NAMES}
    code = f"import os, ernie_gen_rec; print(*map(os.getenv, {NAMES[::2]}))"
    return subprocess.check_output(
        [sys.executable, "-c", code], env=environment | variables, text=True
    ).split()


def test_the_users_variables_are_kept():
    assert after_import(OMP_NUM_THREADS="7", MKL_DEBUG_CPU_TYPE="0") == ["7", "0"]
    assert after_import(MKL_NUM_THREADS="5")[0] == "5"
    assert 1 <= int(after_import()[0]) <= os.cpu_count()


@pytest.mark.parametrize("package", ["dialogue_kit.cli", "ernie_gen_rec.cli", "pk_chat.cli"])
@pytest.mark.parametrize(
    ("system", "message"),
    [
        ("sys.platform = 'win32'; sys.modules.update(fcntl=None, resource=None)", "WSL 2"),
        ("sys.version_info = (3, 10, 0)", "3.11 or 3.12"),
        ("sys.version_info = (3, 13, 0)", "3.11 or 3.12"),
    ],
)
def test_an_unsupported_system_gets_one_message(package, system, message):
    code = f"import sys; {system}; import {package}"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and message in line
