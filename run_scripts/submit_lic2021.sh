#!/usr/bin/env bash
# From the LIC 2021 contest's folders to a checked submission. See --help.
# ${list[@]+"${list[@]}"} is "${list[@]}" for bash 3.2, where an empty list counts as unset.
set -euo pipefail
source "$(dirname -- "${BASH_SOURCE[0]}")/setup.sh"

SUBTASKS="duconv durecdial persona"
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

parse_options() {
    local takes_value='^--(data|split|train|dev|test|recipe|run|out)(=|$)'
    data="" split="" test_folder="" recipe="" run="" out="" overwrite="" zip=""
    train=() dev=() settings=()
    while (($#)); do
        if [[ "$1" =~ $takes_value ]]; then
            case "$1" in
                *=*) set_option "${1%%=*}" "${1#*=}" ;;
                *) set_option "$1" "${2:-}" && shift ;;
            esac
        else
            case "$1" in
                -h | --help) print_usage && exit ;;
                --download) explain_download && exit ;;
                --overwrite) overwrite="$1" ;;
                --zip) zip="$1" ;;
                [!-]*=*) settings+=("$1") ;;
                *) fail "unknown argument $1; see --help" ;;
            esac
        fi
        shift
    done
    [[ -z "$run" || -z "$recipe" ]] || fail "--run is trained already, so it takes no --recipe"
}

set_option() {
    [[ -n "$2" && "$2" != --* ]] || fail "$1 needs a value; see --help"
    case "$1" in
        --data | --test | --run) [[ -d "$2" ]] || fail "$1: no such folder: $2" ;;
        --train | --dev) [[ -f "$2" ]] || fail "$1: no such file: $2" ;;
        --recipe) [[ "$2" =~ ^[a-z0-9_]+$ || -f "$2" ]] || fail "--recipe: no such file: $2" ;;
        --split) [[ "$2" == [ABab] ]] || fail "--split is A or B, not $2" ;;
        --out)
            [[ ! -f "$2" && "$2" != *.txt && "$2" != *.zip ]] ||
                fail "--out is a folder, which gets submission.txt; $2 is a file's name"
            ;;
    esac
    case "$1" in
        --data) data="$2" ;;
        --split) split="test$(lower_case "$2")" ;;
        --train) train+=("$1" "$2") ;;
        --dev) dev+=("$1" "$2") ;;
        --test) test_folder="$2" ;;
        --recipe) recipe="$2" ;;
        --run) run="$2" ;;
        --out) out="$2" ;;
    esac
}

lower_case() { printf '%s' "$1" | tr '[:upper:]' '[:lower:]'; }

# Lists the contest's files in a folder: their paths in `paths`, and "persona testb" in `roles`.
scan() {
    local file folder place part
    local pattern='^(duconv|durecdial|persona)_(train|dev|test[ab]?)\.(txt|jsonl?)$'
    paths=() roles=()
    for folder in "${1%/}" "${1%/}"/[Dd][Ii][Aa][Ll][Oo][Gg]_*; do
        [[ -d "$folder" ]] || continue
        place="$(lower_case "$(CDPATH='' cd -- "$folder" && pwd)")"
        for file in "$folder"/*_*; do
            [[ -f "$file" && "$(lower_case "${file##*/}")" =~ $pattern ]] || continue
            part="${BASH_REMATCH[2]}"
            # Some copies call the first test set just `test`.
            if [[ "$part" == test ]]; then
                if [[ "$place" == *_testb ]]; then part=testb; else part=testa; fi
            fi
            paths+=("$file") roles+=("${BASH_REMATCH[1]} $part")
        done
    done
}

has() { [[ "${roles[*]:-} " == *" $1 "* ]]; }

# Sets `found` to an option and a file for each sub-task. The default option is the sub-task's own.
pick() {
    local folder="$1" part="$2" option="${3:-}" subtask index file
    found=()
    for subtask in $SUBTASKS; do
        file=""
        for ((index = 0; index < ${#roles[@]}; index++)); do
            [[ "${roles[index]}" == "$subtask $part" ]] || continue
            [[ -z "$file" ]] || fail "two files for $subtask: $file and ${paths[index]}; keep one"
            file="${paths[index]}"
        done
        [[ -n "$file" ]] || fail "$folder has no ${subtask}_$part file, in any letter case"
        found+=("${option:---$subtask}" "$file")
    done
}

find_test_files() {
    scan "$1"
    if [[ -z "$split" ]]; then
        ! { has testa && has testb; } || fail "$1 has two test sets: choose with --split A or B"
        if has testb; then split=testb; else split=testa; fi
    fi
    pick "$1" "$split"
    tests=("${found[@]}")
}

find_training_files() {
    paths=() roles=()
    [[ -z "$data" ]] || scan "$data"
    if [[ -z "${train[*]:-}" ]]; then
        has train || fail "there are no training files in ${data:-$DEFAULT_DATA}:" \
            "give a trained run with --run RUN, or --train FILE and --dev FILE"
        pick "$data" train --train
        train=("${found[@]}")
    fi
    if [[ -z "${dev[*]:-}" ]]; then
        has dev || fail "there are no dev files in ${data:-$DEFAULT_DATA}: give --dev FILE"
        pick "$data" dev --dev
        dev=("${found[@]}")
    fi
}

# A bad test file should not come to light after an hour of training.
read_test_files() {
    "$PYTHON" -c '
import sys
from pathlib import Path
from dialogue_kit.console import run_command
from ernie_gen_rec.submission.contest import SUBTASKS, read_tests

run_command(lambda: read_tests(dict(zip(SUBTASKS, map(Path, sys.argv[2::2])))))
' "${tests[@]}"
}

train_run() {
    local recipe_name="${recipe##*/}"
    out="${out:-$ROOT/runs/lic2021-${recipe_name%.*}}"
    run="$out"
    say "Training recipe $recipe into $run"
    ernie-gen-rec train --recipe "$recipe" "${train[@]}" "${dev[@]}" --out "$run" \
        $overwrite ${settings[@]+"${settings[@]}"}
    # The run has recorded them.
    settings=()
}

write_submission() {
    local result status=0 stem="${out%/}/submission"
    [[ "$split" != testb ]] || stem="${stem}_testB"
    result="$(ernie-gen-rec submit "$run" "${tests[@]}" --out "$stem.txt" --json \
        $zip $overwrite ${settings[@]+"${settings[@]}"})" || status=$?
    if ((status)); then
        [[ ! -f "$stem.txt" || -n "$overwrite" ]] || say "To replace only the submission," \
            "and keep the run: --run $(printf '%q' "$run") --overwrite"
        exit "$status"
    fi
    printf '%s\n' "$result" >"$out/.submission.partial"
    mv -f -- "$out/.submission.partial" "$stem.json"
    say "The submission is $stem.txt. Its check, seconds and any scores are in $stem.json"
    printf '%s\n' "$result"
}

write_synthetic() {
    "$PYTHON" -c '
import sys
from pathlib import Path
from dialogue_kit.synthetic import write_contest

write_contest(Path(sys.argv[1]))
' "$1"
}

run_demo() {
    set_up
    say "No --data, and nothing in $DEFAULT_DATA: running the demo on synthetic data."
    # The run's folder must not be written to until training has accepted it.
    data="$(mktemp -d)"
    trap 'rm -rf -- "$data"' EXIT
    write_synthetic "$data"
    find_training_files
    recipe=demo
    train_run
    write_synthetic "$out/synthetic"
    find_test_files "$out/synthetic"
    write_submission
    say "That was synthetic data: its scores say nothing about the contest. For the real thing:"
    say "  bash $(printf '%q' "$0") --data DIR    # --download says how to get it"
}

main() {
    parse_options "$@"
    # Anything in the default folder means that the user wants it: a part of the data is an error.
    if [[ -z "$data" && -n "$(ls "$DEFAULT_DATA/" 2>/dev/null)" ]]; then
        data="$DEFAULT_DATA"
    fi
    if [[ -z "$data$test_folder" ]]; then
        [[ "${recipe:-demo}" == demo && -z "$run$split${train[*]:-}${dev[*]:-}" ]] ||
            fail "there are no test files: give --data DIR or --test DIR; see --download"
        run_demo
        return
    fi
    find_test_files "${test_folder:-$data}"
    [[ -n "$run" ]] || find_training_files
    set_up
    if [[ -n "$run" ]]; then
        say "Using the run in $run; nothing is trained."
        out="${out:-$run}"
    else
        read_test_files
        recipe="${recipe:-$(default_recipe lic2021)}"
        train_run
    fi
    write_submission
}

main "$@"
