#!/usr/bin/env bash
# Train PK-Chat, predict, score and show a few replies. See --help.
set -euo pipefail
source "$(dirname -- "${BASH_SOURCE[0]}")/train_corpus.sh"

corpus=pk_chat release=ga_dialogue recipes="paper, cpu, demo, plato, plato_unidirectional"
own_usage="  --mix PATH        another corpus: a file, or a folder's train and dev files; may be repeated
  --graph GRAPH     a knowledge graph, passed on to pk-chat train"
hand_over pk_chat.scripts train "$@"
