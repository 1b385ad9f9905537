#!/usr/bin/env bash
# Train PK-Chat, predict, score and show a few replies. See --help.
set -euo pipefail
source "$(dirname -- "${BASH_SOURCE[0]}")/train_corpus.sh"

train_corpus pk_chat "$@"
