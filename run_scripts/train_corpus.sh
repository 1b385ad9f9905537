# The help that the train_*.sh scripts share. Each sets corpus, release, recipes and own_usage.
set -euo pipefail
source "$(dirname -- "${BASH_SOURCE[0]}")/setup.sh"

print_usage() {
    cat <<EOF
usage: bash $0 [options] [key=value...]

Installs what it needs, trains, predicts the test file, scores it and shows a few replies.
With no corpus it runs the demo on synthetic data. The same command, without --overwrite,
resumes a stopped run.

  --data DIR        train*.txt, dev.txt and test.txt (default: data/$corpus in the checkout)
  --download        first fetch $release from its makers into that folder, unless it is there
  --recipe RECIPE   $recipes or a YAML file
                    (default: paper on a GPU, otherwise cpu)
  --out RUN         the run's folder (default: runs/$corpus-RECIPE in the checkout)
$own_usage
  --overwrite       replace the run that is in that folder
  --help            show this text
  key=value         override a setting of the recipe
EOF
}
