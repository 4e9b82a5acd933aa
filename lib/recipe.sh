# shellcheck shell=bash
# What every recipe shares: options, stages that resume, and the report.
#
# A recipe sources this file, calls `begin "$@"`, then `stage NAME` for each of its functions, and ends with `report`.
# Stages run in the work folder, and each writes only into the folder of its own name.

set -euo pipefail
unset CDPATH

recipe=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
name=${recipe##*/} package=$root
if [ -x "$root/bin/mmtk" ]; then
    package=$root/mmtk
    export PATH=$root/bin:$PATH PYTHONPATH=$root${PYTHONPATH:+:$PYTHONPATH}
    : "${MMTK_PYTHON:=$root/.venv/bin/python}"
fi
: "${MMTK_PYTHON:=python3}"
export MMTK_PYTHON

fail() {
    echo "$name: error: $1" >&2
    exit "${2:-1}"
}

absolute() {
    case $1 in
        /*) echo "$1" ;;
        *) echo "$PWD/$1" ;;
    esac
}

usage() {
    sed -n '2,/^$/s/^# \{0,1\}//p' "$recipe/run.sh"
    cat << END

Usage: run.sh [--corpora DIR | --sample] [--work DIR] [--jobs N] [--stage N]

  --corpora DIR  Where the corpora are. [default: \$MMTK_CORPORA; else they are downloaded]
  --sample       Use the small synthetic corpus that comes with mmtk.
  --work DIR     Where everything is written. [default: work/$name]
  --jobs N       Threads. [default: all cores]
  --stage N      Run stage N and those after it again. [default: what is unfinished or out of date]
END
}

# A recipe with options of its own defines `own_option NAME VALUE`, which fails for a name that it does not know.
begin() {
    corpora=${MMTK_CORPORA:-} sample='' work='' first_stage=0 own_options=''
    while [ $# -gt 0 ]; do
        case $1 in
            -h | --help) usage && exit ;;
            --sample) sample=yes && shift && continue ;;
            --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
        esac
        [ $# -gt 1 ] || fail "$1 is no option, or lacks its value; see --help" 2
        case $1 in
            --corpora) corpora=$2 ;;
            --work) work=$2 ;;
            --jobs | --stage)
                [[ $2 =~ ^[0-9]+$ ]] || fail "$1 takes a whole number" 2
                if [ "$1" = --jobs ]; then export MMTK_JOBS=$2; else first_stage=$2; fi
                ;;
            *)
                { declare -F own_option > /dev/null && own_option "$1" "$2"; } || fail "$1 is no option; see --help" 2
                own_options+=" $1=$2"
                ;;
        esac
        shift 2
    done
    command -v "$MMTK_PYTHON" > /dev/null || fail "$MMTK_PYTHON is missing; run make install first"
    command -v mm-train > /dev/null || fail "the tools are not on PATH; use: mmtk run $name"
    [ -z "$corpora" ] || corpora=$(absolute "$corpora")
    [ -z "$sample" ] || corpora=--sample
    enter_work "$(absolute "${work:-work/$name${sample:+-sample}}")"
    stage_number=0 stage_inputs=("$recipe" "$package")
}

# Stages empty their folders, so the work folder must be this recipe's own, and only one run may use it at a time.
enter_work() {
    work=$1
    mkdir -p "$work" || fail "cannot make the work folder; name another with --work"
    cd "$work"
    [ -z "$(ls -A)" ] || [ -d ".$name" ] || fail "$work holds other files; name a new folder with --work"
    mkdir -p ".$name"
    # The tools inherit the lock, so a rerun also waits for those that outlive a killed recipe.
    exec 9>> ".$name/.lock"
    python -S "$root/lib/lock.py" 9 "$name: waiting for another run to finish with $work"
    stage_folder=''
    trap finish EXIT
}

finish() {
    local job
    for job in $(jobs -p); do kill "$job" 2> /dev/null || true; done
    [ -z "$stage_folder" ] ||
        echo "$name: stopped in stage $stage_number ($stage_folder); the same command goes on from there" >&2
}

python() {
    "$MMTK_PYTHON" "$@"
}

fingerprint() {
    python -S "$root/lib/fingerprint.py" "$@"
}

# stage NAME [INPUT...]: runs the function NAME, unless it has finished before and since then nothing has changed in
# mmtk, the recipe, the options, the INPUT files and folders, or the folders of earlier stages.
stage() {
    local stamp=.$name/$1 inputs input
    stage_number=$((stage_number + 1)) stage_folder=''
    stage_inputs+=("${@:2}")
    inputs="$corpora$own_options $(fingerprint "${stage_inputs[@]}")"
    stage_inputs+=("$1")
    if [ "$stage_number" -lt "$first_stage" ]; then
        [ -s "$stamp" ] || fail "stage $stage_number ($1) has not been run; leave out --stage"
    elif [ "$first_stage" = 0 ] && [ -f "$stamp" ] && [ "$(< "$stamp")" = "$inputs $(fingerprint --names "$1")" ]; then
        echo "== stage $stage_number: $1 (up to date)" >&2
    else
        echo "== stage $stage_number: $1" >&2
        # An empty stamp says that the stage was begun, and so that the folder is the recipe's.
        [ -f "$stamp" ] || [ ! -e "$1" ] || fail "$work/$1 is not from this recipe; remove it, or name another --work"
        for input in "${@:2}" "$corpora"; do
            ! is_within "$input" "$1" || fail "$input would be emptied with $work/$1; move it out"
        done
        : > "$stamp"
        rm -rf "./$1"
        mkdir "$1"
        stage_folder=$1
        "$1"
        echo "$inputs $(fingerprint --names "$1")" > "$stamp"
        stage_folder=''
    fi
}

# neural_stage NAME: a last stage that downloads and runs `neural_model`, if the extra is installed.
neural_stage() {
    # shellcheck disable=SC2034
    neural_model=facebook/wav2vec2-base-960h
    if [ -n "$sample" ]; then
        echo "== skipped: $1, as --sample downloads no model" >&2
    elif python -c 'import sys, importlib.util as u; sys.exit(not all(map(u.find_spec, ["torch", "transformers"])))'; then
        stage "$1"
    else
        echo "== skipped: $1, which needs the extra: pip install '.[neural]'" >&2
    fi
}

# is_within PATH FOLDER: for an absolute path, under whatever name.
is_within() {
    [[ $1 = /* ]] && [ -e "$1" ] && [ -d "$2" ] &&
        [[ $(cd "$1" 2> /dev/null || cd "${1%/*}/" && pwd -P)/ = "$(pwd -P)/$2"/* ]]
}

# corpus_files NAME: where a corpus's files are, as an INPUT for `stage`.
corpus_files() {
    if [ -n "$sample" ]; then
        echo "$root/lib/sample"
    elif [ -d "$corpora/$1" ]; then
        echo "$corpora/$1"
    else
        echo "$corpora"
    fi
}

# result METRIC CONDITION SYSTEM REFERENCE RESULT [OPTION...]: scores a label file into results.tsv.
result() {
    mm-score --metric "$1" --tsv "$2" "$3" "${@:4}" >> "$stage_folder/results.tsv"
}

# finding FINDING THESIS HERE HOLDS: adds a row to findings.tsv.
finding() {
    local cell cells=()
    for cell in "${@//[$'\t\n\r']/ }"; do
        [[ $cell != \"* ]] || cell=\"${cell//\"/\"\"}\"
        cells+=("$cell")
    done
    printf '%s\t%s\t%s\t%s\n' "${cells[@]}" >> "$stage_folder/findings.tsv"
}

# collect FILE HEADING...: joins the rows that the stages left in files of this name.
collect() {
    local folder
    {
        (IFS=$'\t' && echo "${*:2}")
        for folder in "${stage_inputs[@]}"; do
            if [ -f ".$name/$folder" ] && [ -f "$folder/$1" ]; then cat "$folder/$1"; fi
        done
    } > ".$name/$1"
    mv ".$name/$1" "$1"
}

# report TITLE NOTE...: writes results.tsv, findings.tsv and report.html, and prints the tables.
report() {
    local note options=(--title "$1")
    for note in "${@:2}"; do options+=(--note "$note"); done
    collect results.tsv condition system metric value low high n
    if compgen -G '*/findings.tsv' > /dev/null; then
        collect findings.tsv finding thesis here holds
        options+=(--findings findings.tsv)
    fi
    mm-report "${options[@]}" -o report.html results.tsv
    mm-report "${options[@]}" --text -o ".$name/tables.txt" results.tsv
    printf '\n%s\n\n%s\n\nReport: %s\n' "$1" "$(< ".$name/tables.txt")" "$work/report.html"
}
