# What the train_*.sh scripts share. Source it and call train_corpus.
# ${list[@]+"${list[@]}"} is "${list[@]}" for bash 3.2, where an empty list counts as unset.
set -euo pipefail
source "$(dirname -- "${BASH_SOURCE[0]}")/setup.sh"

# All that differs between the scripts. The patterns match file names, in lower case.
choose_model() {
    if [[ "$corpus" == pk_chat ]]; then
        program=pk-chat demo=(demo) release=ga_dialogue
        recipes="paper, cpu, demo, plato, plato_unidirectional"
        own_options='--mix|--graph'
        own_usage="  --mix PATH        another corpus: a file, or a folder's train and dev files; may be repeated
  --graph GRAPH     a knowledge graph, passed on to pk-chat train"
        # It takes many corpora, each with its own names: film_train.json, dialogues_validation.txt.
        prefix_pattern='.+_' dev_pattern='dev|valid|validation' type_pattern='txt|jsonl?|tsv'
    else
        program=ernie-gen-rec demo=(demo --corpus "$corpus") release="$corpus"
        recipes="paper, cpu, demo"
        own_options='--external'
        own_usage="  --external FILE   another corpus, for the paper's first stage; may be repeated"
        # The contest keeps several corpora in one folder, so no other prefix will do.
        prefix_pattern="${corpus}_" dev_pattern='dev' type_pattern='txt|jsonl?'
    fi
}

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

parse_options() {
    local takes_value="^(--data|--recipe|--out|$own_options)(=|\$)"
    data="" download="" recipe="" out="" mixed=() model_options=() passed_on=()
    while (($#)); do
        if [[ "$1" =~ $takes_value ]]; then
            case "$1" in
                *=*) set_option "${1%%=*}" "${1#*=}" ;;
                *) set_option "$1" "${2:-}" && shift ;;
            esac
        else
            case "$1" in
                -h | --help) print_usage && exit ;;
                --download) download=yes ;;
                --overwrite | [!-]*=*) passed_on+=("$1") ;;
                *) fail "unknown argument $1; see --help" ;;
            esac
        fi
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
            model_options+=("$1" "$2")
            ;;
        --mix)
            [[ -f "$2" || -d "$2" ]] || fail "--mix: no such file or folder: $2"
            mixed+=("$2")
            ;;
        --graph) model_options+=("$1" "$2") ;;
    esac
}

# Prints train, dev, test or test_1 for a file of a corpus, and nothing for any other.
split_of() {
    local name
    local pattern="^($prefix_pattern)?(train.*|$dev_pattern|test|test_1)\.($type_pattern)\$"
    # KdConv's graph and DailyDialog's labels.
    local other='^(kb|dialogues_(act|emotion|topic))_'
    name="$(printf '%s' "${1##*/}" | tr '[:upper:]' '[:lower:]')"
    [[ -f "$1" && ! "$name" =~ $other && "$name" =~ $pattern ]] || return 0
    case "${BASH_REMATCH[2]}" in
        train*) echo train ;;
        test*) echo "${BASH_REMATCH[2]}" ;;
        *) echo dev ;;
    esac
}

find_corpus_files() {
    local file first_test=""
    [[ -d "$data" ]] || fail "--data: no such folder: $data"
    train=() dev_file="" test_file=""
    for file in "${data%/}"/*; do
        case "$(split_of "$file")" in
            train) train+=(--train "$file") ;;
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
    dev=(--dev "$dev_file")
}

# A file that is used twice would count double, or leak what is held out into training.
mix_file() {
    local used
    for used in "${train[@]}" "${dev[@]}" "$test_file"; do
        [[ ! "$2" -ef "$used" ]] || fail "--mix: $2 is already in use"
    done
    case "$1" in
        train) train+=(--train "$2") ;;
        dev) dev+=(--dev "$2") ;;
    esac
}

mix_in() {
    local file split count="${#train[@]}"
    if [[ ! -d "$1" ]]; then
        mix_file train "$1"
        return
    fi
    for file in "${1%/}"/*; do
        split="$(split_of "$file")"
        case "$split" in train | dev) mix_file "$split" "$file" ;; esac
    done
    ((${#train[@]} > count)) || fail "--mix: $1 has no training file, such as train.txt"
}

run_demo() {
    [[ "${recipe:-demo}" == demo && -z "${mixed[*]:-}${model_options[*]:-}" ]] ||
        fail "${own_options//|/, } and --recipe need a corpus: give --data DIR, or put one in $ROOT/data/$corpus"
    set_up
    say "No --data, and no corpus in $ROOT/data/$corpus: running the demo on synthetic data."
    "$program" "${demo[@]}" --out "${out:-$ROOT/runs/$corpus-demo}" \
        ${passed_on[@]+"${passed_on[@]}"}
    say "That was synthetic data. For the real corpus, with train.txt, dev.txt and test.txt in DIR:"
    say "  bash $(printf '%q' "$0") --data DIR"
    say "Or fetch it from its makers with --download."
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
    "$program" predict "$out" "$1" --out "$2" --show 5
    say "The replies to $1 are in $2"
}

score() {
    local scores partial="$out/.scores.json.partial"
    scores="$("$program" evaluate "$out" "$1" --replies "$2" --json)"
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
    local path recipe_name
    corpus="$1"
    shift
    choose_model
    parse_options "$@"
    if [[ -n "$download" ]]; then
        data="${data:-$ROOT/data/$corpus}"
        set_up
        fetch_corpus "$release" "$data"
    fi
    # Anything in the default folder means that the user wants it: a part of a corpus is an error.
    if [[ -z "$data" && -n "$(ls "$ROOT/data/$corpus/" 2>/dev/null)" ]]; then
        data="$ROOT/data/$corpus"
    fi
    if [[ -z "$data" ]]; then
        run_demo
        return
    fi
    find_corpus_files
    for path in ${mixed[@]+"${mixed[@]}"}; do
        mix_in "$path"
    done
    set_up
    recipe="${recipe:-$(default_recipe cpu)}"
    recipe_name="${recipe##*/}"
    out="${out:-$ROOT/runs/$corpus-${recipe_name%.*}}"
    say "Training recipe $recipe on $data into $out"
    "$program" train --recipe "$recipe" "${train[@]}" "${dev[@]}" --out "$out" \
        ${model_options[@]+"${model_options[@]}"} ${passed_on[@]+"${passed_on[@]}"}
    predict_and_score
}
