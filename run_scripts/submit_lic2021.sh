#!/usr/bin/env bash
# From the LIC 2021 contest's folders to a checked submission. See --help.
set -euo pipefail
source "$(dirname -- "${BASH_SOURCE[0]}")/setup.sh"

DEFAULT_DATA="$ROOT/data/lic2021"

print_usage() {
    cat <<EOF
usage: bash $0 [options] [key=value...]

Installs what it needs, trains one model on the three sub-tasks, and writes and checks a submission.
With no data it runs a demo on synthetic dialogues. The same command, without --overwrite, resumes.

  --data DIR       holds Dialog_train, Dialog_dev and Dialog_testA or Dialog_testB, or their files
                   (default: data/lic2021 in the checkout)
  --split A|B      the test set, where there are two
  --train FILE     in place of the training files of --data; may be repeated
  --dev FILE       in place of its dev files; may be repeated
  --test DIR       in place of its test files
  --recipe RECIPE  lic2021, paper or a YAML file (default: paper on a GPU, otherwise lic2021)
  --run RUN        use this trained run, and train nothing
  --out DIR        the run's folder, which also gets submission.txt and submission.json
                   (default: runs/lic2021-RECIPE in the checkout; with --run, that run)
  --zip            also write submission.zip
  --overwrite      replace the run and the submission; with --run, only the submission
  --download       say how to get the contest's files
  --help           show this text
  key=value        override a setting of the recipe
EOF
}

explain_download() {
    cat <<EOF
The contest's files need a sign-in, so they cannot be downloaded for you.
  1. Sign in at https://aistudio.baidu.com/aistudio/competition/detail/67 and accept its licence.
  2. Download the training, dev and test sets, and unpack them into $DEFAULT_DATA
     so that it holds Dialog_train, Dialog_dev and Dialog_testA or Dialog_testB. This does that:
     dialogue-kit download lic2021 --to $(printf '%q' "$DEFAULT_DATA") --archive FILE [--archive FILE...]
  3. Run this script again without --download. For another folder, add --data DIR.
EOF
}

for argument in "$@"; do
    if [[ "$argument" == --download ]]; then explain_download && exit; fi
done
hand_over ernie_gen_rec.scripts submit "$@"
