#!/usr/bin/env bash
# Speech, objects and hand actions from a depth camera, fused in white noise (Bos, 2017); and segmentation of OSD.
#   --size full  Simulate at 640 x 480, with every action twice. [default: half, which is 320 x 240 and once]
#   --own DIR    Use your own recordings, laid out as README.md says.

# shellcheck source=lib/recipe.sh
. "$(dirname "$0")/../../lib/recipe.sh"
# shellcheck source=recipes/bos/labels.sh
. "$recipe/labels.sh"

size=half own=''
own_option() {
    case $1=$2 in
        --size=half | --size=full) size=$2 ;;
        --own=*) own=$(absolute "$2") ;;
        *) return 1 ;;
    esac
}
begin "$@"

levels=(20 10 5 -5) thresholds=(0 0.5 0.9 0.99 2) plateau=976
# Chosen on three of the training people. Larger models fit the few voices so closely that they reject new ones.
declare -A mixtures=([thesis]=2 [ours]=4)
if [ -n "$sample" ]; then
    size=sample levels=(20 -5) thresholds=(0 2) plateau=50
    mixtures=([thesis]=1 [ours]=1)
fi
# As in the thesis, the blobs' volume is set by hand, here to end before the resting hands.
volume=(--volume -0.6 0.6 -0.03 0.35 0.6 1.27)
[ -z "$own" ] || volume=()
grouping=(--group 2 --slots /)
by_words=(--slots / --tolerance 1)
declare -A title=([thesis]="The thesis's recognisers" [ours]="Our recognisers")

data() {
    python "$recipe/prepare.py" "${own:-$size}" data
    pool data/test.mlf "${levels[@]}" > data/pooled.mlf
}

tracks() {
    local part
    for part in train test; do
        mm-objects track --method blobs "${volume[@]}" -S "data/$part.scp" -o tracks/thesis > "tracks/thesis-$part.scp"
        mm-objects track -S "data/$part.scp" -o tracks/ours > "tracks/ours-$part.scp"
    done
}

# name_objects SET EVENTS ACTIONS: scores over action/colour/shape.
name_objects() {
    mm-objects classify -m "vision/$1-objects" -I "$2" --actions "$3" -S "tracks/$1-test.scp"
}

# by_rule SET EVENTS
by_rule() {
    mm-actions classify -I "$2" -S "tracks/$1-test.scp" | name_objects "$1" "$2" -
}

vision() {
    mm-objects train --method rules -I data/train.mlf -S tracks/thesis-train.scp -o vision/thesis-objects
    mm-actions detect --method signs -S tracks/thesis-test.scp -o vision/thesis-events.mlf
    by_rule thesis vision/thesis-events.mlf > vision/thesis.mlf
    by_rule thesis data/test.mlf > vision/ideal.mlf

    mm-objects train -I data/train.mlf -S tracks/ours-train.scp -o vision/ours-objects
    mm-objects bias -m vision/ours-objects -S tracks/ours-test.scp -o vision/in-view.mlf
    mm-actions detect -S tracks/ours-train.scp -S tracks/ours-test.scp -o vision/ours-events.mlf
    mm-actions features -I vision/ours-events.mlf --reference data/train.mlf -S tracks/ours-train.scp -o vision/train |
        mm-train-rocket -I vision/train/labels.mlf -o vision/ours-actions
    mm-actions features -I vision/ours-events.mlf -S tracks/ours-test.scp -o vision/test |
        mm-classify -m vision/ours-actions -I vision/ours-events.mlf |
        name_objects ours vision/ours-events.mlf - > vision/ours.mlf
    by_rule ours vision/ours-events.mlf > vision/ours-by-rule.mlf
}

# hear SET LIST [OPTION...]: scores over action/colour/shape and `none`.
hear() {
    mm-decode -m "speech/$1" --grammar "$recipe/conf/phrases.jsgf" --class-scores -S "$2" "${@:3}" |
        sed -E 's| i_([a-z]+)_the_([a-z]+)_| \1/\2/|; s| !REJECT | none |'
}

# The thesis's recogniser had not been trained in its noise. Ours hears each training file at one of the levels.
speech() {
    local index level set train=(mm-train -I data/speech/train.mlf -d "$recipe/conf/dictionary.txt")
    mm-noise --snr 30 -S data/speech/train.scp -o speech/quiet | "${train[@]}" --mixtures "${mixtures[thesis]}" -o speech/thesis
    for index in "${!levels[@]}"; do
        awk -v part="$index" -v parts="${#levels[@]}" 'NR % parts == part' data/speech/train.scp |
            mm-noise --snr "${levels[index]}" -o speech/noisy
    done | "${train[@]}" --mixtures "${mixtures[ours]}" -o speech/ours
    for level in "${levels[@]}"; do
        mm-noise --snr "$level" -S data/speech/test.scp -o speech/noisy > speech/test.scp
        for set in thesis ours; do hear "$set" speech/test.scp > "speech/${set}_$level.mlf"; done
        hear ours speech/test.scp --bias vision/in-view.mlf > "speech/biased_$level.mlf"
    done
    rm -r speech/quiet speech/noisy speech/test.scp
}

# train_fusers SET NAME SAID SEEN OPTION...: one for each fold, from the other folds at all levels of noise.
train_fusers() {
    local fold stream folder
    for fold in data/fold*.mlf; do
        folder=fusion/$1/$(basename "$fold" .mlf)
        mkdir -p "$folder"
        for stream in "$3" "$4"; do in_fold 0 "$fold" "fusion/$1/$stream.mlf" > "$folder/$stream.mlf"; done
        mm-fuse train -I data/pooled.mlf "${grouping[@]}" "${@:5}" -o "$folder/$2" "$folder"/{"$3","$4"}.mlf 2>&1 |
            tee -a "fusion/$1/$2.log" >&2
    done
}

# fuse SET FUSER RESULT SAID SEEN [OPTION...]: each fold with its own fuser. A stream may be `none`.
fuse() {
    local fold folder stream streams
    for fold in data/fold*.mlf; do
        folder=fusion/$1/$(basename "$fold" .mlf) streams=()
        for stream in "$4" "$5"; do
            if [ "$stream" != none ]; then
                in_fold 1 "$fold" "fusion/$1/$stream.mlf" > "$folder/test-$stream.mlf"
                stream=$folder/test-$stream.mlf
            fi
            streams+=("$stream")
        done
        mm-fuse apply -m "$folder/$2" "${@:6}" "${streams[@]}"
    done | best | sed '1!{/^#!MLF!#$/d;}' > "fusion/$1/$3.mlf"
}

fusion() {
    local set threshold
    for set in thesis ours; do
        mkdir "fusion/$set"
        pool "speech/${set}_%.mlf" "${levels[@]}" > "fusion/$set/said.mlf"
        pool "vision/$set.mlf" "${levels[@]}" > "fusion/$set/seen.mlf"
        best "fusion/$set/said.mlf" > "fusion/$set/speech.mlf"
        best "fusion/$set/seen.mlf" > "fusion/$set/vision.mlf"
        choose 0 "fusion/$set"/{speech,vision}.mlf > "fusion/$set/else.mlf"
        accepted "fusion/$set/said.mlf" > "fusion/$set/phrases.mlf"
        accepted "fusion/$set/seen.mlf" > "fusion/$set/moves.mlf"
        mm-fuse apply "${grouping[@]}" "fusion/$set"/{phrases,moves}.mlf | best > "fusion/$set/vote.mlf"
        train_fusers "$set" calibrated said seen --null none
        fuse "$set" calibrated calibrated said seen
        fuse "$set" calibrated calibrated-speech said none
        fuse "$set" calibrated calibrated-vision none seen
        train_fusers "$set" network phrases moves --method decisions --patience 0 --iterations "$plateau"
        fuse "$set" network network phrases moves
    done
    pool speech/biased_%.mlf "${levels[@]}" | best > fusion/ours/biased.mlf
    pool vision/ours-by-rule.mlf "${levels[@]}" | best > fusion/ours/by-rule.mlf

    fuse thesis network network-speech phrases none
    fuse thesis network network-vision none moves
    forced fusion/thesis/said.mlf > fusion/thesis/forced.mlf
    pool vision/ideal.mlf "${levels[@]}" | best > fusion/thesis/marked.mlf
    fuse thesis network ideal forced marked -I data/pooled.mlf
    train_fusers thesis longer phrases moves --method decisions --patience 0 --iterations $((3 * plateau))
    fuse thesis longer longer phrases moves
    for threshold in "${thresholds[@]}"; do
        choose "$threshold" fusion/thesis/{speech,vision}.mlf > "fusion/thesis/threshold-$threshold.mlf"
    done
}

# by_level METRIC TABLE SET SYSTEM NAME [RIVAL]: a row for each level of noise; with a rival, of the gain over it.
by_level() {
    local level rival=()
    for level in "${levels[@]}"; do
        at_level "$level" "fusion/$3/$4.mlf" > "tables/$3-$4_$level.mlf"
        [ $# = 5 ] || rival=(--against "tables/$3-$6_$level.mlf")
        result "$1" "$2: $level dB" "$5" data/test.mlf "tables/$3-$4_$level.mlf" "${by_words[@]}" "${rival[@]}"
    done
}

# overall METRIC CONDITION SYSTEM SET FILE: a row for all levels of noise together.
overall() {
    result "$1" "$2" "$3" data/pooled.mlf "fusion/$4/$5.mlf" "${by_words[@]}"
}

tables() {
    local set stream level free="The thesis's table, false alarms forgiven"
    by_level correct "$free" thesis speech speech
    by_level correct "$free" thesis vision vision
    by_level correct "$free" thesis network network
    by_level correct "$free" thesis ideal "network, ideal detector"
    by_level correct "$free" thesis calibrated "calibrated fusion"
    by_level correct "$free" thesis calibrated "calibrated fusion over vision" vision
    for set in thesis ours; do
        by_level wer "${title[$set]}" "$set" speech speech
        by_level wer "${title[$set]}" "$set" vision vision
        by_level wer "${title[$set]}" "$set" vote vote
        by_level wer "${title[$set]}" "$set" else "speech, else vision"
        by_level wer "${title[$set]}" "$set" network network
        by_level wer "${title[$set]}" "$set" calibrated "calibrated fusion"
        for stream in speech vision; do
            by_level wer "${title[$set]}" "$set" calibrated "calibrated fusion over $stream" "$stream"
            overall wer "${title[$set]}, one at a time: $stream" "by itself" "$set" "$stream"
            overall wer "${title[$set]}, one at a time: $stream" "through calibrated fusion" "$set" "calibrated-$stream"
        done
    done
    by_level wer "${title[ours]}" ours biased "speech, biased by the objects in view"
    overall wer "${title[ours]}, one at a time: vision" "with the rule for actions" ours by-rule
    for stream in speech vision network network-speech network-vision longer "${thresholds[@]/#/threshold-}"; do
        overall correct "For the findings: all levels" "$stream" thesis "$stream"
    done
    for stream in speech vision network calibrated; do
        python "$recipe/confusions.py" data/pooled.mlf "fusion/thesis/$stream.mlf" "${title[thesis]}: all levels" \
            "$stream" "tables/confusions-$stream.tsv" >> tables/results.tsv
    done
    for stream in speech network; do
        for level in "${levels[0]}" "${levels[-1]}"; do
            mm-score "${by_words[@]}" --confusions data/test.mlf "tables/thesis-${stream}_$level.mlf" \
                -o "tables/errors-${stream}_$level.txt"
        done
    done
    python "$recipe/findings.py" tables fusion/thesis/{network,longer}.log
}

osd() {
    local method kind scenes
    python "$recipe/prepare_osd.py" "$corpora" osd
    [ -f osd/kinds ] || return 0
    for method in blobs clusters; do
        mm-objects segment --method "$method" --camera "$recipe/conf/osd-camera.cfg" -S osd/scenes.scp \
            -o "osd/$method" > "osd/$method.scp"
        while read -r kind scenes; do
            tr ' ' '\n' <<< "$scenes" | sed "s|.*|osd/$method/&.png|" |
                mm-objects score -I osd/truth --tsv "OSD's test scenes (real): $kind" "$method"
        done < osd/kinds >> osd/results.tsv
    done
}

stage data ${own:+"$own"}
stage tracks
stage vision
stage speech
stage fusion
stage tables
[ -n "$sample" ] || stage osd ${corpora:+"$(corpus_files osd-tabletop)"}
origin="synthetic speech; simulated colour, depth and skeleton"
[ -z "$own" ] || origin="recordings of ${own##*/}"
report "Speech with objects and hand actions ($origin)" \
    "Percentages of words, three to an action. wer counts false alarms, and correct does not. The noise is added." \
    "Two people in five train the recognisers. The rest are tested in three folds, with fusers from the other two." \
    "The network is the thesis's fusion, and blobs its segmentation. Calibrated fusion and clusters are ours."
