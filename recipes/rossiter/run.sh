#!/usr/bin/env bash
# Intent from speech and gesture, after Rossiter (2011), on a stand-in built from Speech Commands and UTD-MHAD.
# With --own DIR it runs on your own recordings instead, and --trunk HIP,NECK names their markers (see README.md).

# shellcheck source=lib/recipe.sh
. "$(dirname "$0")/../../lib/recipe.sh"

own_corpus='' trunk=hip,neck
own_option() {
    case $1 in
        --own) own_corpus=$(absolute "$2") ;;
        --trunk) trunk=$2 ;;
        *) return 1 ;;
    esac
}
begin "$@"

# shellcheck source=recipes/rossiter/steps.sh
. "$recipe/steps.sh"
# shellcheck source=recipes/rossiter/findings.sh
. "$recipe/findings.sh"

source=${own_corpus:-corpus}
folds=3 adaptations=(mllr map mllr-map) recognisers=(monophones triphones "${adaptations[@]}")
agreements=("E B" "D B" "C B" "F B" "F E") transcripts=(Ref ASR) silences=(keep zero drop)
states=(1 2 3 8) mixtures=(1 2 4 8 16 32) conventions=(A B C D E F) rivals=(1x32 8x4)
penalised=(B F) penalties=(0 50 100 200 500 1000) components=(raw 57 40 20 10) reduced=(8x1 8x4 8x16)
fusion_topology=8x32 widths=(2 3 5 10 30) seeds=(0 1 2)
trainers=(descent momentum adaptive adaptive-momentum rprop fletcher-reeves polak-ribiere scg)
if [ -n "$sample" ]; then
    folds=2 adaptations=(mllr-map) recognisers=(mllr-map) agreements=("E B") transcripts=(ASR) silences=(keep)
    states=(8) mixtures=(4) conventions=(B) rivals=(8x4) penalised=(B) penalties=(0) components=(5) reduced=(8x4)
    fusion_topology=8x4 widths=(2) seeds=(0) trainers=(scg)
fi

corpus() {
    python "$recipe/standin.py" "$corpora" corpus
}

# The thesis models raw room coordinates. Ours are centred on the body and scaled to it.
data() {
    python "$recipe/prepare.py" "$source" data $folds
    mm-motion -o data/room "$source"/motion/* > /dev/null
    mm-motion --centre "${trunk%,*}" --scale "$trunk" -o data/body "$source"/motion/* > /dev/null
    cat data/{train,test}.scp > data/audio.scp
    if [ -d "$source/robot" ]; then
        mm-motion -o data/robot "$source"/robot/* > data/robot.scp
        mm-feats -C "$recipe/conf/motors.cfg" -S data/audio.scp -o data/motors > data/motors.scp
        mm-sync signals --values other --max-offset 10 -o data/clocks.tsv data/{robot,motors}.scp
        mm-sync apply --clocks data/clocks.tsv -S data/audio.scp -o data/audio > data/synchronised.scp
        mv data/synchronised.scp data/audio.scp
    fi
    mm-feats -S data/audio.scp -o data/speech > /dev/null
}

# As in the thesis, the acoustic model comes from other speakers and is adapted to yet others in the robot's room.
speech() {
    local part method model options=(-I data/acoustic.mlf -S data/acoustic.scp)
    mm-train "${options[@]}" -d "$source/dictionary.txt" -o speech/monophones
    mm-train "${options[@]}" --init speech/monophones --units triphone -o speech/triphones
    for method in "${adaptations[@]}"; do
        mm-adapt -m speech/triphones -I data/adapt.mlf --method "$method" -S data/adapt.scp -o "speech/$method"
    done
    for part in $(parts); do
        only "data/for-$part.ids" data/train.mlf | mm-lm -n 2 -o "speech/$part.arpa"
        tracks speech "$part" | mm-decode -m speech/mllr-map --lm "speech/$part.arpa" -o "speech/ASR/$part.mlf"
    done
    mm-convert labels -o speech/ASR.mlf speech/ASR/*.mlf
    for model in "${recognisers[@]}"; do
        tracks speech test | mm-decode -m "speech/$model" --lm speech/test.arpa -o "speech/$model.mlf"
        result wer "Speech recognition: test" "$model" data/test.mlf "speech/$model.mlf"
    done
    mm-convert labels -o speech/words.mlf data/{train,test}.mlf
    tracks speech train test | mm-align -m speech/mllr-map -I speech/words.mlf -o speech/Ref.mlf
}

# A and B: gestures in 11 and 9 classes. C, D and E: speech, with pauses over 120, 2 and 0 seconds as NULL. F: merged.
labels() {
    local pair classes=() transcribers=("$source"/intents/*)
    [ ${#transcribers[@]} -gt 1 ] || transcribers+=("${transcribers[0]}")
    mm-label-vote intents --times speech/Ref.mlf --report labels/votes.tsv -o labels/voted.mlf "${transcribers[@]}"
    mm-label-edit -o labels/gestures.mlf "$source"/gestures.*
    last_ends labels/{gestures,voted}.mlf > labels/utt2dur
    awk 'BEGIN { print "#!MLF!#" } { printf "\"*/%s.lab\"\n0 %.0f NULL\n.\n", $1, $2 * 1e7 }' labels/utt2dur \
        > labels/nothing.mlf
    mm-label-merge --null NULL -o labels/A.mlf labels/{gestures,nothing}.mlf
    [ ! -f "$source/classes.txt" ] || classes=(--map "$source/classes.txt")
    mm-label-edit "${classes[@]}" --join -o labels/B.mlf labels/A.mlf
    for pair in C=120 D=2 E=0; do
        mm-label-edit --null NULL --null-threshold "${pair#*=}" --durations labels/utt2dur labels/voted.mlf |
            mm-label-merge --null NULL -o "labels/${pair%=*}.mlf" - labels/nothing.mlf
    done
    mm-label-merge --null NULL --report labels/origins.tsv -o labels/F.mlf labels/{E,B}.mlf
    for pair in "${agreements[@]}"; do
        mm-label-agree --null NULL --tsv "Labels: all" "${pair/ / and }" "labels/${pair% *}.mlf" "labels/${pair#* }.mlf"
    done > labels/results.tsv
    describe_segments > labels/segments.mlf
}

# intent_model NAME TRANSCRIPT [--raw] [OPTION...]: NAME.held has out-of-fold scores, and NAME.mlf those of the test.
intent_model() {
    local file=words/$1 raw=()
    [ "${3:-}" != --raw ] || raw=(--raw)
    only data/train.ids "speech/$2.mlf" > "words/$2.train"
    only data/train.ids "speech/$trained_on.mlf" |
        mm-intent train -I labels/F.mlf --null NULL --speakers data/utt2spk --held-out "$file.held" \
            --held-out-words "words/$2.train" "${@:3}" -o "$file"
    only data/test.ids "speech/$2.mlf" | mm-intent apply -m "$file" -I labels/F.mlf "${raw[@]}" -o "$file.mlf"
}

words() {
    local transcript mode trained_on
    for transcript in "${transcripts[@]}"; do
        trained_on=Ref
        for mode in "${silences[@]}"; do
            intent_model "$transcript-$mode" "$transcript" --raw --method usefulness --silence "$mode"
            on_merged "Silence modes: $transcript" "usefulness, $mode" "words/$transcript-$mode.mlf"
        done
        trained_on=$transcript
        intent_model "$transcript" "$transcript"
        on_merged "Silence modes: $transcript" "our default" "words/$transcript.mlf"
    done
    mm-intent words -m "words/${transcripts[0]}-keep" -n 3 -o words/most-useful.tsv
}

# gesture_results MODEL TRACKS LABELS TABLE COLUMN ROW: classification, and continuous recognition without a penalty.
gesture_results() {
    if [ ! -f "$1.given" ]; then
        tracks "$2" test | mm-classify -m "$1" -I "labels/$3.mlf" -o "$1.given"
        decode "$1" "$2" test 0
    fi
    score accuracy "$4, classification: $5" "$6" "$3" "$1.given"
    score accuracy "$4, continuous: $5" "$6" "$3" "$1.0"
}

topologies() {
    local count size convention topology
    for count in "${states[@]}"; do
        for size in "${mixtures[@]}"; do
            train_as_thesis "topologies/B/${count}x$size" room B test
            gesture_results "topologies/B/${count}x$size" room B "Gesture labels" "$size Gaussians" "$count states"
        done
    done
    for convention in "${conventions[@]}"; do
        for topology in "${rivals[@]}"; do
            train_as_thesis "topologies/$convention/$topology" room "$convention" test
            gesture_results "topologies/$convention/$topology" room "$convention" Conventions "$convention" "$topology"
        done
    done
    mm-show poses -o topologies/poses.tsv topologies/B/8x4
    [ -z "$sample" ] || return 0
    local positions=()
    train_as_thesis topologies/room/8x4 room B test
    gesture_results topologies/room/8x4 room B Conventions B "8x4, means kept"
}

# The sweep is shown on the test, but the penalty is chosen on a participant held out of training.
penalty() {
    local convention topology model size
    for convention in "${penalised[@]}"; do
        for topology in "${rivals[@]}"; do
            model=penalty/$convention/$topology
            mkdir -p "penalty/$convention" && cp -R "topologies/$convention/$topology" "$model"
            for size in "${penalties[@]}"; do
                decode "$model" room test "$size"
                score accuracy "Penalty: $size" "$convention, $topology" "$convention" "$model.$size"
            done
            size=$(chosen_penalty "$model" room "$convention")
            score accuracy "Penalty: chosen" "$convention, $topology" "$convention" "$model.$size"
        done
    done
}

pca() {
    local count model topology dimensions
    # Bytes 9 and 10 of an HTK file give the size of a frame.
    dimensions=$(od -An -j 8 -N 2 -t u1 "$(tracks room test | sed -n 1p)" | awk '{ print (256 * $1 + $2) / 4 }')
    tracks room train | mm-pca train -o pca/basis
    tracks room train test | mm-pca complexity --speakers data/utt2spk -o pca/complexity.tsv
    for count in "${components[@]}"; do
        local inputs=room
        if [ "$count" != raw ]; then
            [ "$count" -le "$dimensions" ] || continue
            inputs=../pca/$count/tracks
            tracks room train test | mm-pca apply -m pca/basis -k "$count" -o "pca/$count/tracks" > /dev/null
        fi
        for topology in "${reduced[@]}"; do
            model=pca/$count/$topology
            cpu_seconds "$model.seconds" train_as_thesis "$model" "$inputs" F test
            gesture_results "$model" "$inputs" F "Principal components" "$count" "$topology"
        done
    done
}

# Scores of the merged segments, each from models that did not see its participant.
gestures() {
    local part system
    for part in $(parts); do
        train_as_thesis "gestures/$part/$fusion_topology" room F "$part"
        tracks room "$part" | mm-classify --raw -m "gestures/$part/$fusion_topology" -I labels/F.mlf \
            -o "gestures/thesis/$part.mlf"
        tracks body "for-$part" | mm-train-rocket -I labels/F.mlf --speakers data/utt2spk -o "gestures/$part/rocket"
        tracks body "$part" | mm-classify -m "gestures/$part/rocket" -I labels/F.mlf -o "gestures/ours/$part.mlf"
    done
    for system in thesis ours; do
        mm-convert labels -o gestures/$system.held gestures/$system/fold*.mlf
        cp gestures/$system/test.mlf gestures/$system.mlf
    done
}

# fuse_inputs INPUTS STREAM...: the thesis's three combiners and ours, on the thesis's scores.
fuse_inputs() {
    [ $# -gt 2 ] || on_merged "Fusion: $1" argmax "$2.mlf"
    fuse "Fusion: $1" linear "--method linear" "${@:2}"
    [ -z "$sample" ] || return 0
    fuse "Fusion: $1" "network, 1 layer" "--method network" "${@:2}"
    fuse "Fusion: $1" "network, 2 layers" "--method network --layers 2" "${@:2}"
    fuse "Fusion: $1" "our fuser" "" "${@:2}"
}

fusion() {
    local transcript ours="our classifiers and fuser"
    for transcript in "${transcripts[@]}"; do
        fuse_inputs "$transcript" "words/$transcript-keep"
        fuse "Fusion: $transcript" "$ours" "" "words/$transcript"
    done
    [ -n "$sample" ] || fuse_inputs gesture gestures/thesis
    fuse "Fusion: gesture" "$ours" "" gestures/ours
    for transcript in "${transcripts[@]}"; do
        fuse_inputs "$transcript + gesture" "words/$transcript-keep" gestures/thesis
        fuse "Fusion: $transcript + gesture" "$ours" "" "words/$transcript" gestures/ours
        local both
        both=$(fused fusion "Fusion: $transcript + gesture" "$ours")
        on_merged "Our fusion: $transcript" "over speech" "$both" --against "$(fused fusion "Fusion: $transcript" "$ours")"
        on_merged "Our fusion: $transcript" "over gesture" "$both" --against "$(fused fusion "Fusion: gesture" "$ours")"
    done
}

# Reference boundaries give away a segment's length, and whether its label came from speech.
checks() {
    local kind system inputs file
    for kind in "majority:any" "duration alone:\$5" "silence alone:\$4"; do
        awk "NF > 2 { \$0 = \$1 \" \" \$2 \" _\" ${kind#*:} \" 0\" } 1" labels/segments.mlf > checks/cue.all
        only data/train.ids checks/cue.all > checks/cue.held
        only data/test.ids checks/cue.all > checks/cue.mlf
        fuse "Checks: all" "${kind%:*}" "" checks/cue
    done
    for kind in spoken silent DEST FORWARD LEFT RIGHT STOP; do
        awk -v kind=$kind 'NF < 3; NF > 2 && ($3 == kind || $4 == kind) { print $1, $2, $3 }' labels/segments.mlf \
            > checks/$kind.mlf
    done
    for system in linear "our classifiers and fuser"; do
        for inputs in Ref "Ref + gesture"; do
            file=$(fused fusion "Fusion: $inputs" "$system")
            on_merged "Checks: all" "$inputs, $system" "$file"
            score mean-recall "Checks: all" "$inputs, $system" F "$file"
            for kind in spoken silent DEST FORWARD LEFT RIGHT STOP; do
                [ "$(only data/test.ids checks/$kind.mlf | grep -c '^[0-9]')" != 0 ] || continue
                result correct "Checks: $kind" "$inputs, $system" checks/$kind.mlf "$file" --present --tolerance 0
            done
        done
    done
    mm-score --present --confusions -o checks/confusions.txt labels/F.mlf "$file"
}

networks() {
    local seed trainer width streams=("words/${transcripts[0]}-keep" gestures/thesis)
    for seed in "${seeds[@]}"; do
        for trainer in "${trainers[@]}"; do
            fuse "Trainers, 300 iterations: seed $seed" "$trainer" \
                "--method network --width 20 --iterations 300 --trainer $trainer --seed $seed" "${streams[@]}"
        done
    done
    for width in "${widths[@]}"; do
        fuse "Hidden units: $width" scg "--method network --width $width" "${streams[@]}"
    done
}

# Each stream finds its own events: phrases between pauses of half a second, and gestures against a background model.
events() {
    local part stream
    awk '{ print $1, "phrase" }' "$source/dictionary.txt" > events/words.map
    mm-label-edit --map events/words.map --null NULL --null-threshold 0.5 --join speech/ASR.mlf |
        mm-label-edit --drop NULL -o events/phrases.mlf
    mm-label-edit --drop NULL -o events/gestures.mlf labels/B.mlf
    for part in $(parts); do
        only "data/for-$part.ids" speech/ASR.mlf | mm-intent train -I labels/voted.mlf -o "events/$part/intents"
        only "data/$part.ids" speech/ASR.mlf |
            mm-intent apply -m "events/$part/intents" -I events/phrases.mlf -o "events/speech/$part.mlf"
        tracks body "for-$part" |
            mm-train -I events/gestures.mlf --speakers data/utt2spk --remove-mean -o "events/$part/hmms"
        tracks body "$part" | mm-decode -m "events/$part/hmms" -o "events/$part/found.mlf"
        tracks body "for-$part" | mm-train-rocket -I labels/B.mlf --speakers data/utt2spk -o "events/$part/rocket"
        tracks body "$part" |
            mm-classify -m "events/$part/rocket" -I "events/$part/found.mlf" -o "events/gesture/$part.mlf"
    done
    for stream in speech gesture; do
        mm-convert labels -o events/$stream.held events/$stream/fold*.mlf
        cp events/$stream/test.mlf events/$stream.mlf
    done
}

# A stream alone counts both as it is and through a fuser of its own, which can join and drop its events.
continuous() {
    local metric=segment-f1 table="Continuous: merged labels" flags="--continuous --null NULL" stream system file
    local systems=("speech, else gesture")
    mm-label-merge --null NULL -o "$(fused continuous "$table" "${systems[0]}")" events/{speech,gesture}.mlf
    on_merged "$table" "${systems[0]}" "$(fused continuous "$table" "${systems[0]}")"
    for stream in speech gesture; do
        on_merged "$table" "$stream events" events/$stream.mlf
        fuse "$table" $stream "$flags" events/$stream
        systems+=("$stream")
    done
    fuse "$table" fused "$flags" events/{speech,gesture}
    file=$(fused continuous "$table" fused)
    for system in "${systems[@]}"; do
        on_merged "$table" "fused over $system" "$file" --against "$(fused continuous "$table" "$system")"
    done
    for system in "${systems[@]}" fused; do
        mm-label-agree --null NULL --present --tsv "$table" "$system" labels/F.mlf "$(fused continuous "$table" "$system")"
    done >> continuous/results.tsv
}

if [ -z "$own_corpus" ]; then
    stage corpus "$(corpus_files speech_commands)" "$(corpus_files utd-mhad)"
fi
stage data "$source"
for step in speech labels words topologies penalty pca gestures fusion networks events continuous; do
    stage $step
done
[ -n "$sample" ] || stage checks
stage findings
if [ -n "$sample" ]; then
    report "The Rossiter recipe on the sample corpus (synthetic speech, simulated gestures)" \
        "A few cells of each table, to show that the steps run. No finding can be judged at this size."
    exit
fi
notes=("In percent, on people who are not in training. Intervals resample recordings."
    "Labels A and B are gestures (11 and 9 classes); C, D and E are speech, with pauses over 120, 2 and 0 s as NULL; F
    is E with its NULLs filled from B. As F is made of both streams, it favours fusion. 8x4 is 8 states of 4 Gaussians."
    "Ref is the aligned transcript and ASR the recogniser's result.")
if [ -n "$own_corpus" ]; then
    report "Intent from speech and gesture: ${own_corpus##*/}" "${notes[@]}"
else
    report "Intent from speech and gesture (real words and movements, simulated timelines)" \
        "Single words (Speech Commands) and skeleton movements (UTD-MHAD) are real. Their meanings, order and timing,
        the rests, the noise, the robot and the transcribers are simulated." "${notes[@]}"
fi
