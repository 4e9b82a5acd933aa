#!/usr/bin/env bash
# Learning new words from speech and handwriting, over series of five meetings (Kaiser, 2007).
#   --model DIR     An acoustic model from recipes/librispeech. [default: that recipe is run first]
#   --loss RATE     The share of strokes that the simulated board loses. [default: 0.03]
#   --own DIR       Your own meetings, laid out as README.md says.

# shellcheck source=lib/recipe.sh
. "$(dirname "$0")/../../lib/recipe.sh"
model='' loss=0.03 own=''
own_option() {
    case $1 in
        --model) model=$(absolute "$2") ;;
        --own) own=$(absolute "$2") ;;
        --loss) loss=$2 ;;
        *) return 1 ;;
    esac
}
begin "$@"
[[ $loss =~ ^0(\.[0-9]+)?$ ]] || fail "--loss takes a number from 0 to below 1" 2
[ -z "$own" ] || [ -n "$model" ] || fail "--own needs --model" 2
[ -z "$model" ] || [ -f "$model/model.json" ] || fail "$model is no model folder" 2

hmms=(--deltas 1 --states 14 --viterbi --passes 8)
speakers=(--speakers meetings/utt2spk)
hearing=(-m acoustic/model -d meetings/dictionary.txt "${speakers[@]}")
ensemble=(phones free-phones syllables free-syllables)
rows=()
for decoder in "${ensemble[@]}"; do rows+=(--phones "decoded/test/$decoder.mlf"); done

# timed SPLIT COMMAND...: adds the command's CPU seconds to the stage's SPLIT.seconds.
timed() {
    local TIMEFORMAT='%U %S'
    { time "${@:2}" 2>&3; } 3>&2 2>> "$stage_folder/$1.seconds"
}

# each_series SPLIT COMMAND...: runs the command with each series' name after it, several at once.
each_series() {
    local folder running=0
    for folder in meetings/"$1"-*/; do
        if [ "$running" -ge "${MMTK_JOBS:-$(getconf _NPROCESSORS_ONLN)}" ]; then wait -n; else running=$((running + 1)); fi
        MMTK_JOBS=1 "${@:2}" "$(basename "$folder")" &
    done
    for ((; running > 0; running--)); do wait -n; done
}

# learn SYSTEM SPLIT OPTION... SERIES: leaves readings and labels in the stage's folder SYSTEM/SERIES.
learn() {
    local series=${*: -1} out
    out=$stage_folder/$1/$series
    timed "$1" mm-learn-words run "${hearing[@]}" --g2p language/g2p --lattices decoded/lattices -I "ink/$2.mlf" \
        --segments "meetings/$series/segments.mlf" -S "meetings/$series/audio.scp" --readings "$out/readings.tsv" \
        -o "$out/labels.mlf" "${@:3:$#-3}"
}

# scores SYSTEM PATTERN OPTION... READINGS...: adds the rows whose condition fits the pattern.
scores() {
    mm-learn-words score --truth meetings/truth.tsv --reference meetings/reference.dict --known meetings/dictionary.txt \
        --system "$1" "${@:3}" | awk -F '\t' -v wanted="$2" '$1 ~ wanted' >> "$stage_folder/results.tsv"
}

# value CONDITION SYSTEM [COLUMN]
value() {
    awk -F '\t' -v c="$1" -v s="$2" -v k="${3:-4}" '$1 == c && $2 == s { found = $k } END { printf "%.1f", found }' ./*/results.tsv
}

# verdict WHOLLY PARTLY: two conditions in awk.
verdict() {
    awk "BEGIN { print ($1) ? \"yes\" : ($2) ? \"partly\" : \"no\" }"
}

data() {
    python "$recipe/prepare.py" speech "$corpora" data
    for split in dev test; do mm-feats -S "data/$split.scp" -o data/features > "data/$split.features"; done
}

acoustic() {
    if [ -n "$model" ]; then
        cp -R "$model" acoustic/model
    elif [ -n "$sample" ]; then
        mm-train -I data/train.mlf -d data/reference.dict --passes 8 -S data/train.scp -o acoustic/model
    else
        "$root/recipes/librispeech/run.sh" ${corpora:+--corpora "$corpora"} --work acoustic/librispeech
        cp -R acoustic/librispeech/tuned/model acoustic/model
    fi
}

meetings() {
    if [ -n "$own" ]; then
        cp -R "$own/." meetings
        return
    fi
    mm-convert labels data/dev.mlf data/test.mlf | mm-align -m acoustic/model -d data/reference.dict -I - \
        --speakers data/utt2spk --no-adapt -S data/dev.features -S data/test.features -o meetings/aligned.mlf
    python "$recipe/prepare.py" meetings "$corpora" data meetings/aligned.mlf acoustic/model "$loss" meetings
}

letters() {
    local boxed=(--level char --symbols --height 0.4 --baseline 0.72) system
    if [ -n "$sample" ]; then boxed=(--level char --symbols --height 1 --baseline 0); fi
    python "$recipe/prepare.py" letters "$corpora" meetings/dictionary.txt letters
    mm-ink tracks --level text --distort 1 --write-labels letters/words.mlf -o letters/words.ark letters/words/* > letters/words.scp
    mm-train -I letters/words.mlf "${hmms[@]}" --mixtures 8 -S letters/words.scp -o letters/model
    mm-lm -n 5 -o letters/letters.arpa letters/letters.txt
    mm-ink tracks "${boxed[@]}" --distort 1 --write-labels letters/train.mlf -o letters/train.ark letters/symbols/train/* > letters/train.scp
    mm-ink tracks "${boxed[@]}" --write-labels letters/test.mlf -o letters/test.ark letters/symbols/test/* > letters/test.scp
    mm-train -I letters/train.mlf "${hmms[@]}" --mixtures 14 -S letters/train.scp -o letters/HMMs
    grep -v '~' letters/train.scp | mm-train-rocket -I letters/train.mlf --features 4032 -o letters/convolutions
    for system in HMMs convolutions; do mm-classify -m "letters/$system" -S letters/test.scp -o "letters/$system.mlf"; done
    mm-fuse apply -o letters/fused.mlf letters/HMMs.mlf letters/convolutions.mlf
    for system in HMMs convolutions fused; do
        result accuracy "letters of unseen writers: all symbols" "$system" letters/test.mlf "letters/$system.mlf"
        [ -z "$sample" ] || continue
        # The best lower-case class of each lower-case letter.
        LC_ALL=C awk -F '[/. ]' 'BEGIN { print "#!MLF!#" } /^"/ { id = $2 } NR == FNR { if (/^[a-z]$/) wanted[id]; next }
            id in wanted && $3 ~ /^[a-z]$/ { printf "\"*/%s.rec\"\n%s\n.\n", id, $3; delete wanted[id] }' \
            letters/test.mlf "letters/$system.mlf" > "letters/$system-lower-case.mlf"
        result accuracy "letters of unseen writers: lower case" "$system" letters/test.mlf "letters/$system-lower-case.mlf" --present
    done
}

read_ink() {
    mm-ink group -o "ink/$1" meetings/"$1"-*/ink/* > "ink/$1.scp"
    mm-ink tracks --level text -o "ink/$1.ark" "ink/$1.scp" |
        mm-decode -m letters/model --lm letters/letters.arpa --lm-scale 60 --penalty 0 --beam 1400 --max-active 1200 --nbest 30 |
        mm-ink spellings -I - -o "ink/$1.mlf" "ink/$1.scp"
}

ink() {
    for split in dev test; do
        if [ -f meetings/spellings.mlf ]; then cp meetings/spellings.mlf "ink/$split.mlf"; else timed "$split" read_ink "$split"; fi
    done
}

language() {
    mm-lm --vocab meetings/dictionary.txt -o language/trigram.arpa meetings/text.txt
    mm-g2p train -o language/g2p meetings/spelling.dict
}

decoded() {
    local decoder
    for split in dev test; do
        sort -u meetings/"$split"-*/audio.scp > "decoded/$split.scp"
        timed "$split" mm-decode "${hearing[@]}" --lm language/trigram.arpa --lattices decoded/lattices --lattice-beam 55 \
            -S "decoded/$split.scp" -o "decoded/$split/words.mlf"
        timed "$split" mm-learn-words ensemble "${hearing[@]}" --lattices decoded/lattices --decoder trigram \
            -S "decoded/$split.scp" -o "decoded/$split"
    done
    timed ensemble mm-learn-words ensemble "${hearing[@]}" --lattices decoded/lattices "${ensemble[@]/#/--decoder=}" \
        -S decoded/test.scp -o decoded/test
    result wer "words: test" "terms unknown" meetings/words.mlf decoded/test/words.mlf --present
    mm-align "${hearing[@]}" -d meetings/reference.dict --g2p language/g2p --no-adapt --level phone -I meetings/words.mlf \
        -S decoded/test.scp | single_phones > decoded/test/reference.mlf
    for decoder in "${ensemble[@]}" trigram; do
        single_phones < "decoded/test/$decoder.mlf" > "decoded/test/$decoder.phones.mlf"
        result accuracy "phones: first pass" "$decoder" decoded/test/reference.mlf "decoded/test/$decoder.phones.mlf"
    done
}

single_phones() {
    awk '/^[0-9]+ [0-9]+ / { if ($3 != "sil") { gsub("_", "\n", $3); print $3 } next } { print }'
}

gather() {
    learn "$1" dev --method "$1" --phones decoded/dev/trigram.mlf --evidence "tuned/$1/$2/evidence.tsv" "$2"
}

tuned() {
    for method in joint deaf; do
        each_series dev gather "$method"
        mm-learn-words fit --truth meetings/truth.tsv -o "tuned/$method.tsv" "tuned/$method"/*/evidence.tsv
    done
    each_series dev learn ink dev --method ink
    scores "ink alone, on dev" '^spelling: all' tuned/ink/*/readings.tsv
}

jointly() {
    learn joint test --weights tuned/joint.tsv --phones decoded/test/trigram.mlf --store "learnt/joint/$1/store" "$1"
}

learnt() {
    local system tables='^(spelling|abbreviations|enrolments|late|phones: first|pronunciations|McNemar)' against
    each_series test learn ink test --method ink
    each_series test learn deaf test --method deaf --weights tuned/deaf.tsv
    each_series test learn forgetful test --method rules --no-learning "${rows[@]}"
    each_series test learn rules test --method rules "${rows[@]}"
    each_series test jointly
    for system in ink deaf forgetful rules joint; do cat "learnt/$system"/*/readings.tsv > "learnt/$system.tsv"; done
    against=(--against "ink alone" learnt/ink.tsv)
    scores "ink alone" "$tables" learnt/ink.tsv
    scores "ink with memory" "$tables" "${against[@]}" learnt/deaf.tsv
    scores "thesis, no learning" "$tables|^coherence" "${against[@]}" learnt/forgetful.tsv
    scores thesis "$tables" "${against[@]}" learnt/rules.tsv
    scores joint "$tables" "${against[@]}" --against "ink with memory" learnt/deaf.tsv --against thesis learnt/rules.tsv learnt/joint.tsv
    if [ -d ink/test ] && [ -f meetings/roles.mlf ]; then
        mm-convert labels learnt/joint/*/labels.mlf |
            mm-chart -I - --pictures learnt/charts --roles learnt/roles.mlf -o learnt/schedules.tsv ink/test/*
        result accuracy "charts: what labels name" rules meetings/roles.mlf learnt/roles.mlf --present
    fi
    speed joint ink/test.seconds decoded/test.seconds learnt/joint.seconds
    speed thesis ink/test.seconds decoded/{test,ensemble}.seconds learnt/rules.seconds
}

# speed SYSTEM FILE...: the length of the meetings, and of their utterances alone, over the CPU time in the files.
speed() {
    local cpu
    cpu=$({ cat "${@:2}" 2> /dev/null || true; } | awk '{ sum += $1 + $2 } END { print sum }')
    awk -v name="$1" -v cpu="$cpu" '
        function row(what, ticks) { printf "speed on one core: %s\t%s\ttimes real time\t%.2f\t\t\t%d\n", what, name, ticks / 1e7 / cpu, ticks / 1e7 }
        /^[0-9]/ { speech += $2 - $1; end = $2 } /^\.$/ { whole += end }
        END { row("meetings", whole); row("speech alone", speech) }' meetings/test-*/segments.mlf >> learnt/results.tsv
}

# refine SYSTEM INK OPTION...: a second pass over the first meeting of each series.
refine() {
    mm-learn-words refine "${hearing[@]}" --g2p language/g2p --lattices decoded/lattices "${rows[@]}" -I "$2" \
        --segments refined/first.mlf -S decoded/test.scp -o "refined/$1.tsv" "${@:3}"
    scores "$1" '^phones: (first|mean)' "refined/$1.tsv"
}

refined() {
    local series truth=(--truth meetings/truth.tsv) bigram
    for series in meetings/test-*/; do sed '/^\.$/q' "$series/segments.mlf"; done > refined/first.mlf
    awk -F '\t' 'BEGIN { print "#!MLF!#" } NR == 1 { next } $1 != last { if (last) print "."; print "\"*/" $1 ".lab\""; last = $1 }
        { print $2, $3, "\"" $4 "\"" } END { print "." }' meetings/truth.tsv > refined/written.mlf
    for bigram in none plain; do refine "speech, bigram $bigram" ink/test.mlf "${truth[@]}" --speech-only --bigram "$bigram"; done
    for bigram in plain position; do refine "true ink, bigram $bigram" refined/written.mlf "${truth[@]}" --bigram "$bigram"; done
    refine "articulatory distance" ink/test.mlf
    refine "plain distance" ink/test.mlf --distance plain
    sed 's/^phones:/second pass:/' refined/results.tsv > refined/renamed.tsv
    mv refined/renamed.tsv refined/results.tsv
    cat meetings/test-*/segments.mlf | mm-learn-words refine "${hearing[@]}" --g2p language/g2p -I ink/test.mlf "${truth[@]}" \
        --phones decoded/test/trigram.mlf --speech-only --bigram first-pass --segments - -S decoded/test.scp -o refined/speech.tsv
    scores "speech alone" '^(phones: first|pronunciations)' refined/speech.tsv
}

# What three meetings have taught, applied to those after them.
hear_again() {
    local store=learnt/joint/$1/store/0003
    awk 'NR == FNR { meetings += /^"/; if (meetings > 3) later[$3]; next }
        { id = $0; sub(/=.*/, "", id); sub(/.*\//, "", id); sub(/\.[^.]*$/, "", id) } id in later' \
        "meetings/$1/segments.mlf" "meetings/$1/audio.scp" > "recall/$1.scp"
    mm-decode "${hearing[@]}" -d "$store/dictionary.txt" --bias "$store/bias.mlf" --lm language/trigram.arpa \
        -S "recall/$1.scp" -o "recall/after/$1.mlf"
}

recall() {
    each_series test hear_again
    sort -u learnt/joint/*/store/0003/terms.txt > recall/terms.txt
    mm-convert labels -o recall/after.mlf recall/after/*.mlf
    awk '/^"/ { id = $0; sub(/\.[^.]*$/, "", id) } NR == FNR { later[id]; next } FNR == 1 || id in later' \
        recall/after.mlf decoded/test/words.mlf > recall/before.mlf
    score_recall ''
}

# score_recall PREFIX: the stage's before.mlf and after.mlf.
score_recall() {
    local when metric found
    for when in before after; do
        found=(meetings/words.mlf "$stage_folder/$when.mlf" --present)
        for metric in recall false-alarms; do
            result "$metric" "learnt terms in later speech" "$1$when enrolment" "${found[@]}" --terms recall/terms.txt
        done
        result wer "words: later speech" "$1$when enrolment" "${found[@]}"
    done
}

# audio_of LIST: the stand-in lists features, of which a frame is 160 samples. The network needs their audio.
audio_of() {
    if [ -n "$own" ]; then
        cat "$1"
    else
        awk 'function id_of(path) { sub(/.*\//, "", path); sub(/\.[^.]*$/, "", path); return path }
            NR == FNR { audio[id_of($0)] = $0; next }
            split($0, part, /[]=,[]/) == 1 { print audio[id_of($0)]; next }
            { printf "%s=%s[%d,%d]\n", part[1], audio[id_of(part[2])], 160 * part[3], 160 * part[4] + 159 }' data/test.scp "$1"
    fi
}

# A pretrained model hears the later meetings. It needs only the terms' spellings, at the weight of docs/neural.md.
neural() {
    local list series search=(-m neural/model --lm language/trigram.arpa)
    for list in recall/*.scp; do
        series=$(basename "$list" .scp)
        audio_of "$list" | mm-posteriors -m "$neural_model" -o neural/model > "neural/$series.scp"
        awk 'BEGIN { print "#!MLF!#\n\"*\"" } { print "\"" $0 "\" 20" } END { print "." }' \
            "learnt/joint/$series/store/0003/terms.txt" > "neural/$series.bias"
        mm-decode "${search[@]}" --bias "neural/$series.bias" -S "neural/$series.scp" -o "neural/after/$series.mlf"
    done
    cat neural/*.scp | mm-decode "${search[@]}" -o neural/before.mlf
    mm-convert labels -o neural/after.mlf neural/after/*.mlf
    score_recall "neural, "
}

findings() {
    local a b c d
    a=$(value "phones: first" joint) b=$(value "phones: first" "ink alone") c=$(value "phones: first" "speech alone")
    d=$(value "phones: first" thesis)
    finding "Combined pronunciations beat speech greatly and ink slightly" "phone error: speech 48.6, ink 22.1, both 20.6" \
        "speech $c, ink $b, thesis method $d, joint $a" "$(verdict "$d < $b && $d < $c" "$a < $b && $a < $c")"
    a=$(value "phones: first pass" syllables) b=$(value "phones: first pass" free-syllables)
    c=$(value "phones: first pass" phones) d=$(value "phones: first pass" free-phones)
    finding "Syllable decoders beat phone loops, and constraints help phone loops most" \
        "phone accuracy, constrained and free: syllables 26, 25; phones 19, 6" "syllables $a, $b; phones $c, $d" \
        "$(verdict "$a > $c && $b > $d && $c - $d > $a - $b" "$a > $c + 1 || $c - $d > $a - $b + 1")"
    a=$(value "second pass: first" "speech, bigram none") b=$(value "second pass: first" "speech, bigram plain")
    c=$(value "second pass: first" "true ink, bigram plain") d=$(value "second pass: first" "true ink, bigram position")
    finding "The bigram triples second-pass accuracy, true ink doubles it, and position adds nothing" \
        "phone error: no bigram 92, bigram 75, with true ink 53, and position 52" "$a, $b, $c, $d" \
        "$(verdict "100 - $b > 2.5 * (100 - $a) && 100 - $c > 1.7 * (100 - $b) && $c - $d < 3" "$b < $a || $c < $b")"
    a=$(value "second pass: first" "articulatory distance") b=$(value "second pass: first" "plain distance")
    c=$(value "second pass: mean of the list" "articulatory distance") d=$(value "second pass: mean of the list" "plain distance")
    finding "Articulatory distance improves the N-best list more than the first choice" \
        "phone error against plain distance: first 16, 18; list 47, 64" "first $a, $b; list $c, $d" \
        "$(verdict "$c < $d && $d - $c > $b - $a + 1" "$c + 1 < $d")"
    a=$(value "coherence: said above unsaid" "thesis, no learning") b=$(value "coherence: said above unsaid" "thesis, no learning" 5)
    finding "Coherence separates true pairs from false ones" "0.62 to 0.68 against 0.15 to 0.17" \
        "a said label is above an unsaid one in $a% of pairs" "$(verdict "$a > 90" "$b > 50")"
    a=$(value "late speech: repaired" thesis) b=$(value "late speech: broken" thesis)
    finding "Late speech repairs labels without breaking any" "6 repaired, 0 broken" \
        "thesis method ${a%.0}, ${b%.0}; joint $(value "late speech: repaired" joint | cut -d. -f1), $(value "late speech: broken" joint | cut -d. -f1)" \
        "$(verdict "$a > 0 && $b == 0" "$a > $b")"
    a=$(value "abbreviations: spelt and expanded" "thesis, no learning") b=$(value "abbreviations: spelt and expanded" thesis)
    c=$(value "spelling and meaning: in full" "thesis, no learning") d=$(value "spelling and meaning: in full" thesis)
    finding "Learning mainly benefits abbreviations in later meetings" \
        "abbreviations right 0 to 37; error on full labels 37 to 41" "abbreviations right $a to $b; error on full labels $c to $d" \
        "$(verdict "$b > $a && $b - $a > $c - $d" "$b > $a")"
}

[ -n "$own" ] || stage data "$(corpus_files librispeech)"
stage acoustic ${model:+"$model"}
stage meetings "${own:-$(corpus_files digilets)}"
[ -f meetings/spellings.mlf ] || stage letters
for step in ink language decoded tuned learnt refined recall findings; do stage "$step"; done
neural_stage neural
if [ -n "$own" ]; then
    report "Learning new words from your meetings" "In percent, on the test series. Intervals are bootstrapped by term."
elif [ -n "$sample" ]; then
    report "Learning new words on the sample corpus (synthetic speech and ink)"
else
    report "Learning new words (real speech and letters, in simulated meetings)" \
        "Speech is LibriSpeech's and letters are DigiLeTs's, from people unseen in training. Which words are written, their abbreviations, layout, timing and lost strokes are simulated." \
        "In percent, on the test series, unless a row says otherwise. Intervals over labels are bootstrapped by term."
fi
