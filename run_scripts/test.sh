#!/usr/bin/env bash
# Lint, format and type checks, then the tests. Arguments go to pytest.
#   DIALOGUE_TEST_NEO4J=1  also test against a temporary Neo4j (needs Java and Maven)
set -euo pipefail
source "$(dirname -- "${BASH_SOURCE[0]}")/setup.sh"

# The checks run in the checkout, so first resolve the paths that the user gave.
if [[ -n "${DIALOGUE_CORPORA:-}" ]]; then
    DIALOGUE_CORPORA="$(absolute "$DIALOGUE_CORPORA")"
fi
pytest_command=("$PYTHON" -m pytest)
for argument in "$@"; do
    if [[ "$argument" == *[./]* && -e "${argument%%::*}" ]]; then
        argument="$(absolute "$argument")"
    fi
    pytest_command+=("$argument")
done

set_up
cd "$ROOT"
"$PYTHON" -m ruff check .
"$PYTHON" -m ruff format --check .
"$PYTHON" -m mypy
"${pytest_command[@]}"
