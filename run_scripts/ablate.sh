#!/usr/bin/env bash
# Train Lin et al.'s variants and some of ours, and compare them. See --help.
set -euo pipefail
source "$(dirname -- "${BASH_SOURCE[0]}")/setup.sh"

print_usage() {
    cat <<USAGE
usage: bash $0 [short|paper] [options] [key=value...]

Installs what it needs, trains and scores each variant, and writes a report. With no corpus it
runs a demo on synthetic data. The same command, without --overwrite, resumes.

  --recipe RECIPE     short: a tiny model at an equal budget of minutes (the default)
                      paper: the paper's backbone, budget and splits; it wants a GPU
  --durecdial DIR     train*.txt, dev.txt and test.txt (default: data/durecdial in the checkout)
  --duconv DIR        the same for DuConv; either corpus alone will do
  --download          first fetch both from their makers into those default folders
  --external FILE...  the first stage's corpora (default: the other corpus's training files)
  --out DIR           for the runs and the report (default: runs/ablation-RECIPE in the checkout)
  --only NAME...      retrieval, base, deduplication, buckets, vocabulary, all, no-external,
                      external, multi-task, full-goal, span-flow, packing, pointer
  --overwrite         train those variants again
  --help              show this text
  key=value           override a setting of the recipe, in every variant
USAGE
}

hand_over ernie_gen_rec.scripts ablate "$@"
