# What train_durecdial.sh and train_duconv.sh share. Source it and call train_corpus.
# ${list[@]+"${list[@]}"} is "${list[@]}" for bash 3.2, where an empty list counts as unset.
set -euo pipefail
source "$(dirname -- "${BASH_SOURCE[0]}")/setup.sh"

print_usage() {
    cat <<EOF
usage: bash $0 [options] [key=value...]

Installs what it needs, trains, predicts the test file, scores it and shows a few replies.
With no corpus it runs the demo on synthetic data. The same command, without --overwrite,
resumes a stopped run.

  --data DIR        train*.txt, dev.txt and test.txt (default: data/$corpus in the checkout)
  --recipe RECIPE   paper, cpu, demo or a YAML file (default: paper on a GPU, otherwise cpu)
  --out RUN         the run's folder (default: runs/$corpus-RECIPE in the checkout)
  --external FILE   another corpus, for the paper's first stage; may be repeated
  --overwrite       replace the run that is in that folder
  --help            show this text
  key=value         override a setting of the recipe
EOF
}

parse_options() {
    data="" recipe="" out="" external=() passed_on=()
    while (($#)); do
        case "$1" in
            -h | --help) print_usage && exit ;;
            --data=* | --recipe=* | --out=* | --external=*) set_option "${1%%=*}" "${1#*=}" ;;
            --data | --recipe | --out | --external) set_option "$1" "${2:-}" && shift ;;
            --overwrite | [!-]*=*) passed_on+=("$1") ;;
            *) fail "unknown argument $1; see --help" ;;
        esac
        shift
    done
}

set_option() {
    [[ -n "$2" && "$2" != --* ]] || fail "$1 needs a value; see --help"
    case "$1" in
        --data) data="$2" ;;
        --out) out="$2" ;;
        --recipe)
            [[ "$2" =~ ^[a-z_]+$ || -f "$2" ]] || fail "--recipe: no such file: $2"
            recipe="$2"
            ;;
        --external)
            [[ -f "$2" ]] || fail "--external: no such file: $2"
            external+=(--external "$2")
            ;;
    esac
}

# Official names may start with the corpus's, in any case. The contest keeps several corpora in
# one folder, so no other prefix will do.
find_corpus_files() {
    local file name first_test=""
    [[ -d "$data" ]] || fail "--data: no such folder: $data"
    train=() dev_file="" test_file=""
    for file in "${data%/}"/*; do
        [[ -f "$file" ]] || continue
        name="$(printf '%s' "${file##*/}" | tr '[:upper:]' '[:lower:]')"
        case "$name" in *.txt | *.json | *.jsonl) name="${name%.*}" ;; *) continue ;; esac
        case "${name#"${corpus}_"}" in
            train*) train+=(--train "$file") ;;
            dev)
                [[ -z "$dev_file" ]] || fail "two dev files: $dev_file and $file; keep one"
                dev_file="$file"
                ;;
            test)
                [[ -z "$test_file" ]] || fail "two test files: $test_file and $file; keep one"
                test_file="$file"
                ;;
            test_1) first_test="$file" ;;
        esac
    done
    test_file="${test_file:-$first_test}"
    [[ -n "${train[*]:-}" && -n "$dev_file" ]] ||
        fail "$data needs train*.txt and dev.txt (or ${corpus}_train.txt and ${corpus}_dev.txt)"
}

run_demo() {
    [[ "${recipe:-demo}" == demo && -z "${external[*]:-}" ]] ||
        fail "--recipe and --external need a corpus: give --data DIR, or put one in $ROOT/data/$corpus"
    set_up
    say "No --data, and no corpus in $ROOT/data/$corpus: running the demo on synthetic data."
    ernie-gen-rec demo --corpus "$corpus" --out "${out:-$ROOT/runs/$corpus-demo}" \
        ${passed_on[@]+"${passed_on[@]}"}
    say "That was synthetic data. For the real corpus, with train.txt, dev.txt and test.txt in DIR:"
    say "  bash $(printf '%q' "$0") --data DIR"
}

default_recipe() {
    # An empty CUDA_VISIBLE_DEVICES, or -1, hides every GPU.
    case "$PADDLE_BUILD:${CUDA_VISIBLE_DEVICES-all}" in
        cpu:* | *: | *:-1) echo cpu ;;
        *) echo paper ;;
    esac
}

count_missing_references() {
    "$PYTHON" -c '
import sys
from pathlib import Path
from dialogue_kit.corpora import read_dialogues

dialogues = read_dialogues(Path(sys.argv[1]))
print(sum(sample.reference is None for dialogue in dialogues for sample in dialogue.samples()))
' "$1"
}

predict() {
    ernie-gen-rec predict "$out" "$1" --out "$2" --show 5
    say "The replies to $1 are in $2"
}

score() {
    local scores partial="$out/.scores.json.partial"
    scores="$(ernie-gen-rec evaluate "$out" "$1" --replies "$2" --json)"
    printf '%s\n' "$scores" >"$partial"
    mv -f -- "$partial" "$out/scores.json"
    say "Scores on $1, saved in $out/scores.json:"
    printf '%s\n' "$scores"
}

predict_and_score() {
    local missing
    if [[ -n "$test_file" ]]; then
        predict "$test_file" "$out/test_replies.txt"
        missing="$(count_missing_references "$test_file")"
        if ((missing == 0)); then
            score "$test_file" "$out/test_replies.txt"
            return
        fi
        say "$test_file lacks reference replies, so the dev file is scored instead."
    else
        say "$data has no test file, so the dev file is scored instead."
    fi
    say "Dev also chose the checkpoint, so its scores are optimistic."
    predict "$dev_file" "$out/dev_replies.txt"
    score "$dev_file" "$out/dev_replies.txt"
}

train_corpus() {
    local recipe_name
    corpus="$1"
    shift
    parse_options "$@"
    # Anything in the default folder means that the user wants it: a part of a corpus is an error.
    if [[ -z "$data" && -n "$(ls "$ROOT/data/$corpus/" 2>/dev/null)" ]]; then
        data="$ROOT/data/$corpus"
    fi
    if [[ -z "$data" ]]; then
        run_demo
        return
    fi
    find_corpus_files
    set_up
    recipe="${recipe:-$(default_recipe)}"
    recipe_name="${recipe##*/}"
    out="${out:-$ROOT/runs/$corpus-${recipe_name%.*}}"
    say "Training recipe $recipe on $data into $out"
    ernie-gen-rec train --recipe "$recipe" "${train[@]}" ${external[@]+"${external[@]}"} \
        --dev "$dev_file" --out "$out" ${passed_on[@]+"${passed_on[@]}"}
    predict_and_score
}
