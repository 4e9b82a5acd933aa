#!/usr/bin/env bash
# Gaze-contingent speech recognition, after Shen's thesis (Birmingham, 2013): a placement task and an on-screen keyboard
# with simulated gaze, and three corpora of real gaze. `--own DIR` runs the first part on your corpus; see README.md.

# shellcheck source=lib/recipe.sh
. "$(dirname "$0")/../../lib/recipe.sh"
# shellcheck source=recipes/shen/steps.sh
. "$recipe/steps.sh"
own=''
own_option() { [ "$1" = --own ] && own=$(absolute "$2"); }
begin "$@"

# `shown` are the noise levels that get a column in the tables.
levels=(N0 N1 N2 N3) shown=("${levels[@]}") scales=(0.5 1 1.5 2) alternatives=100
# Decibels of active speech over babble, by level. The task keeps the thesis's steps of 12 and 9 dB.
task_ratios=(quiet 27 15 6) keyboard_ratios=(20 10 5 0)
[ -z "$sample" ] || levels=(N0 N3) shown=(N3) scales=(1) alternatives=5 task_ratios[3]=12
class_bigram=(--lm language/lag/classes.arpa --classes language/lag/classes.txt)
streams='synthetic speech, simulated gaze'
[ -z "$own" ] || streams='your corpus'

speech() {
    python "$recipe/../an4/prepare.py" "$corpora" speech/an4
    python "$recipe/prepare.py" keyboard speech/an4 speech/keyboard
    python "$recipe/prepare.py" task "$corpora" speech/task
}

task() {
    local list
    if [ -n "$own" ]; then
        cp "$own"/{{base,words,updates}.mlf,{areas,links}.tsv,utt2{spk,noise},dictionary.txt} task
        for list in base train dev test gaze; do
            tr -d '\r' < "$own/$list.scp" | from=$own awk 'NF {print (/^\// ? "" : ENVIRON["from"] "/") $0}' > task/$list.scp
        done
        cat task/{train,test}.scp > task/close.scp
        cp task/base.scp task/noisy-base.scp
    else
        simulate speech/task base "${task_ratios[@]}"
        mv task/base.scp task/noisy-base.scp
        cp speech/task/base.{scp,mlf} task
        cat speech/task/{train,test}.scp > task/close.scp
    fi
    find_events --reach inf
}

language() {
    train_gaze_models task
}

# The clean model adapted to each level in four ways, compared at the default weights. The last is then tuned.
adaptation() {
    local level method model title="Adaptation ($streams)"
    local -A options=(["global MLLR"]='mllr --regression-classes 1' ["tree MLLR"]=mllr [MAP]=map ["MLLR+MAP"]=mllr-map)
    mm-train -I task/base.mlf -d task/dictionary.txt --units triphone -S task/base.scp -o adaptation/base
    for level in "${levels[@]}"; do
        for method in "global MLLR" "tree MLLR" MAP MLLR+MAP; do
            [ -z "$sample" ] || [ "$method" = MLLR+MAP ] || continue
            model=adaptation/${method// /-}-$level
            # shellcheck disable=SC2086
            mm-adapt -m adaptation/base -I task/words.mlf --variances --method ${options[$method]} -o "$model" \
                -S "task/train-$level.scp"
            mm-decode -m "$model" "${class_bigram[@]}" -S "task/test-$level.scp" -o "$model.mlf"
            result wer "$title: $level" "$method" "task/test-$level.mlf" "$model.mlf"
        done
        [ -n "$sample" ] || mm-tune -m "$model" "${class_bigram[@]}" -I task/words.mlf -S "task/dev-$level.scp"
    done
    mm-decode -m adaptation/base "${class_bigram[@]}" -S task/test.scp -o adaptation/unadapted.mlf
    mm-decode -m adaptation/MLLR+MAP-N0 "${class_bigram[@]}" -S task/dev.scp -o adaptation/first-dev.mlf
    mm-decode -m adaptation/MLLR+MAP-N0 "${class_bigram[@]}" -S task/test.scp --nbest $alternatives -o adaptation/quiet.nbest
    mm-rescore --nbest 1 -o adaptation/first-test.mlf adaptation/quiet.nbest
    for level in "${shown[@]}"; do
        score_level task "$title" "$level" unadapted adaptation/unadapted.mlf
        score_level task "$title" "$level" "N0 model throughout" adaptation/first-test.mlf
    done
}

# As in the thesis, these use the true words and the speech without its noise.
lombard() {
    local set table=lombard/sessions.tsv
    local -A features=([information]='attention,naming' [speech]='power,pitch,rate' [gaze]='fixation,saccade')
    mm-gaze-noise measure --events task/events.mlf -I task/words.mlf --links task/links.tsv -S task/close.scp -o $table
    mm-gaze-noise compare --conditions task/utt2noise --speakers task/utt2spk --by-speaker --events task/events.mlf \
        -I task/words.mlf -o lombard/tests.tsv $table
    awk -F '\t' -v OFS='\t' -v streams="$streams" '$2 == "session" && $3 == "" && $6 != "" && $1 !~ /floor|snr/ {
        scale = $1 ~ /attention|naming/ ? 100 : 1
        print "Sessions (" streams "): " $4, $1 (scale > 1 ? " (bits / 100)" : ""), "mean", scale * $6, scale * $8, scale * $9, $5
    }' lombard/tests.tsv >> lombard/results.tsv
    rows task/train.ids $table > lombard/train.tsv
    rows task/test.ids $table > lombard/test.tsv
    awk '$2 == "N0" || $2 == "N3" {print $1}' task/utt2noise > lombard/extremes.ids
    # To name speakers, each one's sessions at each level are dealt into two halves.
    awk 'NR == FNR {level[$1] = $2; next} {print $1 > ("lombard/half" seen[$2, level[$1]]++ % 2 ".ids")}' \
        task/utt2noise task/utt2spk
    for set in information speech gaze; do
        [ -z "$sample" ] || [ $set = information ] || continue
        classify "all levels" $set "${features[$set]}" task/utt2noise lombard/{train,test}.tsv
        [ -z "$sample" ] || continue
        classify "N0 or N3" $set "${features[$set]}" task/utt2noise <(rows lombard/{extremes.ids,train.tsv}) \
            <(rows lombard/{extremes.ids,test.tsv})
        classify speaker $set "${features[$set]}" task/utt2spk <(rows lombard/{half0.ids,test.tsv}) \
            <(rows lombard/{half1.ids,test.tsv})
    done
}

# A running system has only the noisy audio and a first pass.
inference() {
    local split
    for split in dev test; do
        mm-gaze-noise measure --events task/events.mlf -I adaptation/first-$split.mlf --links task/links.tsv \
            -S task/$split.scp -o inference/$split.tsv
    done
    classify "all levels" "first-pass information" attention,naming task/utt2noise inference/{dev,test}.tsv
    classify "all levels" "noisy audio" snr task/utt2noise inference/{dev,test}.tsv
}

roles() {
    local level set title="Gaze roles ($streams)" people=(--speakers task/utt2spk)
    local streams_of=(--links task/links.tsv --updates task/updates.mlf)
    local -A features=(
        [pupil]=pupil [saccade]=prior-saccade [fixation]='duration,prior-duration'
        [fixation+saccade]='duration,prior-duration,prior-saccade'
        [fixation+saccade+pupil]='duration,prior-duration,prior-saccade,pupil'
    )
    mm-gaze-roles label -I task/words.mlf "${streams_of[@]}" -o roles/rules.mlf task/events.mlf
    for level in N0 N3; do
        [ -z "$sample" ] || [ $level = N3 ] || continue
        entries task/train-$level.ids roles/rules.mlf > roles/train-$level.mlf
        entries task/test-$level.ids task/events.mlf > roles/test-$level.mlf
        for set in pupil saccade fixation fixation+saccade+pupil fixation+saccade; do
            [ -z "$sample" ] || [ $set = fixation+saccade ] || continue
            mm-gaze-roles train --features "${features[$set]}" "${people[@]}" -o roles/$set-$level roles/train-$level.mlf
            mm-gaze-roles apply -m roles/$set-$level "${people[@]}" -o roles/$set-$level.mlf roles/test-$level.mlf
            mm-gaze-roles score --tsv "$title: $level" $set roles/rules.mlf roles/$set-$level.mlf >> roles/results.tsv
        done
        mm-gaze-roles apply -m "roles/$set-$level" -I task/words.mlf "${streams_of[@]}" "${people[@]}" \
            -o roles/coupled-$level.mlf roles/test-$level.mlf
        mm-gaze-roles score --tsv "$title: $level" coupled roles/rules.mlf roles/coupled-$level.mlf >> roles/results.tsv
    done
    entries task/train.ids roles/rules.mlf | mm-gaze-roles train "${people[@]}" -o roles/pooled
    set -- apply -m roles/pooled "${people[@]}" task/test-events.mlf
    mm-gaze-roles "$@" -o roles/uncoupled.mlf
    mm-gaze-roles "$@" -I adaptation/first-test.mlf "${streams_of[@]}" -o roles/first-pass.mlf
    mm-gaze-roles "$@" -I task/words.mlf "${streams_of[@]}" -o roles/true-words.mlf
}

perplexity() {
    local relevance title="Perplexity ($streams)" weights=(--weight={0,0.2,0.4,0.5,0.6,0.8,0.9,1})
    set -- perplexity -I task/words.mlf --areas task/areas.tsv --metric perplexity roles/true-words.mlf
    {
        for relevance in all score definitive; do
            mm-gaze-lm "$@" -m language/lag "${weights[@]}" --relevance $relevance \
                --tsv "$title by the cache's weight: {}" "real gaze, $relevance"
        done
        mm-gaze-lm "$@" -m language/lag "${weights[@]}" --shuffle --tsv "$title by the cache's weight: {}" "shuffled gaze, score"
        set -- "$@" --metric visual-perplexity
        mm-gaze-lm "$@" -m language/lag --weight 0 --tsv "$title: test" "no context"
        mm-gaze-lm "$@" -m language/scene --tsv "$title: test" "whole scene"
        mm-gaze-lm "$@" -m language/lag --shuffle --tsv "$title: test" "shuffled gaze, learnt lag"
        mm-gaze-lm "$@" -m language/lag --cache 15 --tsv "$title: test" "real gaze, cache"
        mm-gaze-lm "$@" -m language/lag --tsv "$title: test" "real gaze, learnt lag"
    } >> perplexity/results.tsv
}

# The thesis's system, with its settings: a model for the inferred noise, 100 alternatives, and a cache of 15 at 0.6.
system() {
    local choice row level cache=(bias -m language/lag --cache 15) title="Relevance under the true noise ($streams)"
    local -A choices=(
        ["N0 model"]=quiet ["noise from gaze"]=from-gaze ["noise from audio"]=from-audio ["true noise"]=oracle
    ) biases=(
        ["whole scene"]=scene ["shuffled gaze"]=shuffled ["real gaze"]=score ["real gaze, all fixations"]=all
        ["real gaze, definitive"]=definitive ["real gaze, no coupling"]=uncoupled ["real gaze, true words"]=true-words
    )
    cp adaptation/quiet.nbest system
    decode_by task/utt2noise > system/oracle.nbest
    decode_by inference/all-levels-first-pass-information.txt > system/from-gaze.nbest
    decode_by inference/all-levels-noisy-audio.txt > system/from-audio.nbest
    mm-gaze-lm bias -m language/scene --areas task/areas.tsv -o system/scene.bias task/test-events.mlf
    mm-gaze-lm "${cache[@]}" --shuffle -o system/shuffled.bias roles/first-pass.mlf
    for row in score all definitive; do mm-gaze-lm "${cache[@]}" --relevance $row -o system/$row.bias roles/first-pass.mlf; done
    for row in uncoupled true-words; do mm-gaze-lm "${cache[@]}" -o system/$row.bias roles/$row.mlf; done
    for choice in "N0 model" "noise from gaze" "noise from audio" "true noise"; do
        set -- "no context" "whole scene" "shuffled gaze" "real gaze"
        case $choice in
            "N0 model") set -- "$@" "real gaze, no coupling" "real gaze, true words" ;;
            "true noise") set -- "$@" "real gaze, all fixations" "real gaze, definitive" ;;
        esac
        [ -z "$sample" ] || [ "$choice" = "true noise" ] || set -- "real gaze"
        for row in "$@"; do
            local used=${biases[$row]:-} lists=system/${choices[$choice]}
            mm-rescore --nbest 1 ${used:+--bias "system/$used.bias"} -o "$lists-${used:-none}.mlf" "$lists.nbest"
            score_words task "Whole system ($streams)" "$choice" "$row" task/test.mlf "$lists-${used:-none}.mlf"
            [ "$choice" != "true noise" ] || score_levels task "$title" "$row" "$lists-${used:-none}.mlf"
        done
    done
    gain task "$title" "real gaze over no context" system/oracle-{score,none}.mlf
    gain task "$title" "score over all fixations" system/oracle-{score,all}.mlf
    gain task "$title" "score over definitive" system/oracle-{score,definitive}.mlf
    result wer "Whole system ($streams): true noise" "real gaze over no context" task/test.mlf system/oracle-score.mlf \
        --against system/oracle-none.mlf
    [ -z "$sample" ] || return 0
    mm-decode -m adaptation/MLLR+MAP-N3 "${class_bigram[@]}" -S task/test-N3.scp --nbest 1000 |
        mm-rescore --bias system/score.bias --nbest 1 -o system/longer.mlf
    score_level task "$title" N3 "real gaze, 1000-best" system/longer.mlf
}

task_search() {
    cat task/{base,train}.mlf > task_search/transcripts.mlf
    cat task/{noisy-base,train}.scp > task_search/train.scp
    gaze_in_the_search task language "Gaze in the search ($streams)"
}

keyboard() {
    simulate speech/keyboard train "${keyboard_ratios[@]}"
    find_events
    train_gaze_models keyboard
}

keyboard_search() {
    cp keyboard/train.scp keyboard_search
    cp keyboard/train.mlf keyboard_search/transcripts.mlf
    gaze_in_the_search keyboard keyboard "Keyboard (real speech, simulated gaze)"
}

# The same bigram and bias files, with a pretrained model that has heard neither AN4 nor babble.
keyboard_neural() {
    local here=keyboard_neural split kind row scales=(1 1.5 2 3 4) title="Keyboard (real speech, simulated gaze)"
    local -A scale rows=([scene]="whole scene" [shuffled]="shuffled gaze" [real]="real gaze")
    # Like the HMMs, it may say only the bigram's words.
    local search=(-m "$here/model" --lm keyboard_search/bigram.arpa --spelling-cost 100)
    for split in dev test; do
        mm-posteriors -m "$neural_model" -S keyboard/$split.scp -o $here/model > $here/$split.scp
    done
    mm-tune "${search[@]}" -I keyboard/words.mlf -S $here/dev.scp
    for kind in scene lag; do
        scale[$kind]=$(best_scale keyboard $here/$kind mm-decode "${search[@]}" --bias keyboard_search/dev-$kind.bias -S $here/dev.scp)
    done
    mm-decode "${search[@]}" -S $here/test.scp -o $here/none.mlf
    score_levels keyboard "$title" "neural, no context" $here/none.mlf
    for row in scene shuffled real; do
        kind=lag
        [ $row != scene ] || kind=scene
        mm-decode "${search[@]}" --bias keyboard_search/$row.bias --bias-scale "${scale[$kind]}" -S $here/test.scp -o $here/$row.mlf
        score_levels keyboard "$title" "neural, ${rows[$row]}" $here/$row.mlf
    done
    gain keyboard "$title" "neural, real gaze over whole scene" $here/{real,scene}.mlf
}

lund2013() {
    local row title="Lund2013 pictures (real gaze), against coder RA" found
    python "$recipe/real_gaze.py" lund2013 "$corpora" lund2013
    found=(--degrees-per-pixel 0.0309 lund2013/gaze/*)
    mm-gaze-events "${found[@]}" --method thresholds -o lund2013/fixed-thresholds.mlf
    mm-gaze-events "${found[@]}" --tune lund2013/RA.mlf --speakers lund2013/utt2spk -o lund2013/viewer-left-out.mlf
    mm-gaze-events "${found[@]}" -o lund2013/defaults.mlf
    for row in fixed-thresholds viewer-left-out defaults MN; do
        mm-label-agree --classes --step 0.002 lund2013/{RA,$row}.mlf | awk -v OFS='\t' -v title="$title" -v row=$row '
            NR == 1 {n = $(NF - 3)}
            /^ *(fixation|saccade|oscillation|blink):/ {sub(/:/, "", $1); print title ": " $1, row, "kappa x 100", 100 * $3, "", "", n}'
    done >> lund2013/results.tsv
}

didec() {
    local row source gaze title="DIDEC (real gaze and words), content words: test"
    python "$recipe/real_gaze.py" didec "$corpora" didec
    set -- perplexity -I didec/test-words.mlf --areas didec/areas.tsv --metric visual-perplexity
    while read -r source gaze row; do
        mm-gaze-lm train -I didec/train-words.mlf --areas didec/areas.tsv --source "$source" -o "didec/$source-$gaze" \
            "didec/train-$gaze.mlf"
        [ "$source" != scene ] || mm-gaze-lm "$@" -m didec/scene-real --weight 0 --tsv "$title" "no context" didec/test-real.mlf
        mm-gaze-lm "$@" -m "didec/$source-$gaze" --tsv "$title" "$row" "didec/test-$gaze.mlf"
    done >> didec/results.tsv << END
scene real whole scene
gaze shuffled shuffled gaze
gaze real real gaze
past-gaze real real gaze, causal
END
}

visual_world() {
    local split title="Visual world (real gaze), the picture named: test" here=visual_world
    python "$recipe/real_gaze.py" visual-world "$corpora" $here
    for split in train test; do
        mm-gaze-events --degrees-per-pixel 0.031 --areas $here/areas.tsv --reach inf -o $here/$split-events.mlf $here/$split.tsv
    done
    train_gaze_models $here
    set -- perplexity -I $here/words.mlf --areas $here/areas.tsv --metric visual-accuracy $here/test-events.mlf
    {
        mm-gaze-lm "$@" -m $here/lag --weight 0 --tsv "$title" "no context"
        mm-gaze-lm "$@" -m $here/scene --tsv "$title" "whole scene"
        mm-gaze-lm "$@" -m $here/lag --shuffle --tsv "$title" "shuffled gaze"
        mm-gaze-lm "$@" -m $here/lag --tsv "$title" "real gaze"
        mm-gaze-lm "$@" -m $here/lag --cache 1 --tsv "$title" "real gaze, last fixation"
    } >> $here/results.tsv
}

findings() {
    python "$recipe/findings.py" "${own:+own}" > findings/findings.tsv
}

if [ -n "$own" ]; then
    stage task "$own"
else
    stage speech "$(corpus_files an4)"
    stage task
fi
for step in language adaptation lombard inference roles perplexity system findings task_search; do stage $step; done
if [ -z "$own$sample" ]; then
    stage keyboard
    stage keyboard_search
    stage lund2013 "$(corpus_files lund2013)"
    stage didec "$(corpus_files didec-gaze-speech)"
    stage visual_world "$(corpus_files visual-world)"
fi
[ -n "$own" ] || neural_stage keyboard_neural
report "Gaze-contingent recognition${sample:+ on the sample corpus}" \
    "Each table's title says what is simulated. The row 'real gaze' is the speaker's own gaze, simulated or not." \
    "Simulated gaze shows that the methods work as designed, and not how much they gain with people." \
    "Error rates and accuracies are in percent. No test speaker is in training, adaptation or tuning."
