#!/usr/bin/env bash
# Train every row of Lin et al.'s Table 2, and write the table. See --help.
set -euo pipefail
source "$(dirname -- "${BASH_SOURCE[0]}")/setup.sh"

print_usage() {
    cat <<USAGE
usage: bash $0 [options] [key=value...]

Installs what it needs, trains and scores each baseline, Lin et al.'s model and ours, and writes
the table. With no corpus it runs a demo on synthetic data. The same command, without --overwrite,
resumes.

  --recipe RECIPE     cpu: small models from scratch, for 20 minutes each (the default)
                      paper: their authors' sizes, on the paper's splits; it wants a GPU
  --durecdial DIR     train*.txt, dev.txt and test.txt (default: data/durecdial in the checkout)
  --duconv DIR        the same for DuConv; either corpus alone will do
  --download          first fetch both from their makers into those default folders
  --external FILE...  for Lin et al.'s first stage (default: the other corpus's training files)
  --out DIR           for the runs and the table (default: runs/table2-RECIPE in the checkout)
  --only NAME...      constant, retrieval, norm_retrieval, seq2seq, norm_generation, unilm, mgcg_r,
                      mgcg_g, gpt2, gokc, no-external, external, multi-task, full-goal, ours,
                      ours-beam
  --overwrite         train those rows again
  --help              show this text
  key=value           override a setting in every row that uses it, such as training.minutes=5
USAGE
}

hand_over ernie_gen_rec.scripts table2 "$@"
