#!/usr/bin/env bash
# Train on DuRecDial, predict, score and show a few replies. See --help.
set -euo pipefail
source "$(dirname -- "${BASH_SOURCE[0]}")/train_corpus.sh"

corpus=durecdial release=durecdial recipes="paper, pretrained, cpu, demo"
own_usage="  --external FILE   another corpus, for the paper's first stage; may be repeated"
hand_over ernie_gen_rec.scripts train durecdial "$@"
