#!/usr/bin/env bash
# Makes the project's Python environment. Run it alone, or source it and call set_up.
#   DIALOGUE_VENV    the environment's folder (default: .venv in the checkout)
#   DIALOGUE_PYTHON  the Python that makes it (default: the first 3.11 or 3.12 on PATH)
#   DIALOGUE_PADDLE  cpu, cu118, cu126 or cu129 (default: by the NVIDIA card and driver, if any)
set -euo pipefail

say() { printf '%s\n' "$*" >&2; }

fail() {
    say "error: $*"
    exit 1
}

absolute() {
    case "$1" in
        /*) printf '%s\n' "$1" ;;
        *) printf '%s\n' "$PWD/$1" ;;
    esac
}

ROOT="$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)"
VENV="$(absolute "${DIALOGUE_VENV:-$ROOT/.venv}")"
PYTHON="$VENV/bin/python"
# Holds what was installed, and is empty while an installation is unfinished.
STAMP="$VENV/.dialogue-kit-installed"

check_system() {
    case "$(uname -sm)" in
        MINGW* | MSYS* | CYGWIN*)
            fail "Windows itself is not supported. Install WSL 2 (wsl --install), and run the same commands inside it" ;;
        "Darwin x86_64")
            fail "Paddle no longer has builds for Intel Macs. On Apple silicon, use a terminal without Rosetta" ;;
        "Linux aarch64")
            fail "PyPI has no wheel of the Paddle in constraints.txt for Linux on ARM: use an x86-64 machine" ;;
    esac
}

is_supported_python() {
    "$1" -c 'import sys; sys.exit(sys.version_info[:2] not in [(3, 11), (3, 12)])' 2>/dev/null
}

find_python() {
    local candidate
    if [[ -n "${DIALOGUE_PYTHON:-}" ]]; then
        is_supported_python "$DIALOGUE_PYTHON" ||
            fail "DIALOGUE_PYTHON=$DIALOGUE_PYTHON is not Python 3.11 or 3.12"
        printf '%s\n' "$DIALOGUE_PYTHON"
        return
    fi
    for candidate in python3.11 python3.12 python3 python; do
        if is_supported_python "$candidate"; then
            printf '%s\n' "$candidate"
            return
        fi
    done
    fail "Python 3.11 or 3.12 is needed: install one, or set DIALOGUE_PYTHON to its path"
}

gpus_are_hidden() { [[ "${CUDA_VISIBLE_DEVICES-0}" == "" || "${CUDA_VISIBLE_DEVICES-0}" == -1 ]]; }

# One compute capability a line. nvidia-smi itself ignores CUDA_VISIBLE_DEVICES.
list_capabilities() {
    local query=(nvidia-smi --query-gpu=compute_cap --format=csv,noheader)
    if [[ -n "${CUDA_VISIBLE_DEVICES:-}" ]] && "${query[@]}" --id="$CUDA_VISIBLE_DEVICES"; then
        return
    fi
    "${query[@]}" || true
}

# The one build that has kernels for the cards, or nothing if any build will do.
build_for_cards() {
    local capability build needed=""
    for capability in $(list_capabilities 2>/dev/null | grep -xE '[0-9]+\.[0-9]'); do
        case "$capability" in
            7.[5-9] | 8.?) continue ;;
            [0-7].?) build=cu118 ;;
            9.?) build=cu126 ;;
            *) build=cu129 ;;
        esac
        [[ -z "$needed" || "$needed" == "$build" ]] ||
            fail "one card needs Paddle's $needed build and another $build: choose cards of one kind with CUDA_VISIBLE_DEVICES, numbered as in nvidia-smi"
        needed="$build"
    done
    echo "$needed"
}

# The build that the cards need, or else the newest that the driver can run.
choose_paddle_build() {
    local report build cuda=0 oldest=11.8 pattern='CUDA[A-Z ]* Version *: *([0-9]+)\.([0-9]+)'
    case "${DIALOGUE_PADDLE:-}" in
        "") ;;
        cpu | cu118 | cu126 | cu129) echo "$DIALOGUE_PADDLE" && return ;;
        *) fail "DIALOGUE_PADDLE must be cpu, cu118, cu126 or cu129, not $DIALOGUE_PADDLE" ;;
    esac
    command -v nvidia-smi >/dev/null || { echo cpu && return; }
    if ! report="$(nvidia-smi 2>&1)"; then
        say "nvidia-smi fails, so Paddle will use the CPU: $report"
        echo cpu && return
    fi
    if [[ "$report" =~ $pattern ]]; then
        cuda=$((BASH_REMATCH[1] * 100 + BASH_REMATCH[2]))
    fi
    build="$(build_for_cards)" || exit
    # A build for CUDA 12 runs on any 12.x driver.
    [[ "$build" != cu12? ]] || oldest=12.0
    if ((cuda < ${oldest%.*} * 100 + ${oldest#*.})); then
        say "The NVIDIA driver does not report CUDA $oldest or later, so Paddle will use the CPU. Update the driver to use the card."
        echo cpu
    elif [[ -n "$build" ]]; then
        echo "$build"
    elif ((cuda >= 1209)); then
        echo cu129
    elif ((cuda >= 1206)); then
        echo cu126
    else
        echo cu118
    fi
}

make_environment() {
    local base_python
    if [[ -e "$VENV" && ! -f "$VENV/pyvenv.cfg" && ! -f "$STAMP" && -n "$(ls -A "$VENV")" ]]; then
        fail "$VENV holds something other than a Python environment: set DIALOGUE_VENV to a new folder"
    fi
    if "$PYTHON" -m pip --version >/dev/null 2>&1; then
        is_supported_python "$PYTHON" ||
            fail "$VENV is not Python 3.11 or 3.12: remove it, or set DIALOGUE_VENV to a new folder"
        return
    fi
    base_python="$(find_python)"
    mkdir -p "$VENV"
    : >"$STAMP"
    "$base_python" -m venv "$VENV" ||
        fail "could not make an environment in $VENV (Debian and Ubuntu need the package python3-venv)"
}

run_pip() { (cd "$ROOT" && "$PYTHON" -m pip --disable-pip-version-check "$@" >&2); }

# Paddle's two builds write the same files, so each is removed before the other is installed.
install_packages() {
    local version
    if run_pip show paddlepaddle-gpu 2>/dev/null; then
        run_pip uninstall --yes paddlepaddle-gpu paddlepaddle
    fi
    run_pip install --constraint constraints.txt --editable ".[test]" ||
        fail "the installation failed; the same command tries it again (if PyPI is out of reach, set PIP_INDEX_URL to a mirror: see docs/install.md)"
    [[ "$PADDLE_BUILD" != cpu ]] || return 0
    version="$(sed -n 's/^paddlepaddle==//p' "$ROOT/constraints.txt")"
    run_pip uninstall --yes paddlepaddle
    run_pip install --constraint constraints.txt "paddlepaddle-gpu==$version" \
        --index-url "https://www.paddlepaddle.org.cn/packages/stable/$PADDLE_BUILD/" ||
        fail "could not install paddlepaddle-gpu; try again, or set DIALOGUE_PADDLE=cpu"
}

# At every start, since a card or its driver can change under a finished installation.
check_gpu() {
    if gpus_are_hidden; then
        say "CUDA_VISIBLE_DEVICES hides every GPU, so Paddle will use the CPU."
    else
        "$PYTHON" -P -m dialogue_kit.doctor
    fi
}

# Sets PADDLE_BUILD and puts the environment's commands on PATH.
set_up() {
    local wanted
    check_system
    # CUDA then numbers the cards as nvidia-smi does, and not by speed.
    export CUDA_DEVICE_ORDER="${CUDA_DEVICE_ORDER:-PCI_BUS_ID}"
    PADDLE_BUILD="$(choose_paddle_build)"
    # The checkout's path counts because an editable installation points at it.
    wanted="$ROOT $PADDLE_BUILD $(cat "$ROOT/pyproject.toml" "$ROOT/constraints.txt" | cksum)"
    if [[ ! -x "$PYTHON" || "$(cat "$STAMP" 2>/dev/null)" != "$wanted" ]]; then
        make_environment
        say "Installing into $VENV, with Paddle's $PADDLE_BUILD build. This takes a few minutes, once."
        : >"$STAMP"
        install_packages
        printf '%s\n' "$wanted" >"$STAMP"
    fi
    [[ "$PADDLE_BUILD" == cpu ]] || check_gpu
    export PATH="$VENV/bin:$PATH"
}

# hand_over MODULE COMMAND [ARGUMENT...]: installs, and leaves the rest to Python.
# Help comes from the script's own print_usage, so that it needs no installation.
hand_over() {
    local argument
    for argument in "$@"; do
        case "$argument" in -h | --help) print_usage && exit ;; esac
    done
    set_up
    # -P keeps the modules in the user's folder from hiding the installed ones.
    exec "$PYTHON" -P -m "$1" "$2" --checkout "$ROOT" "${@:3}"
}

if [[ "${BASH_SOURCE[0]}" == "$0" ]]; then
    (($# == 0)) || fail "setup.sh takes no arguments; docs/install.md lists its variables"
    set_up
    say "Ready. To use the commands: source $(printf '%q' "$VENV/bin/activate")"
fi
