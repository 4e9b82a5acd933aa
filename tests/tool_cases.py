"""Command lines that carry each sort of file through to the kernels, and a folder in which they all succeed."""

import contextlib
import io
import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import numpy as np
from damage import damage_file
from sample_files import SAMPLES, sound
from support import ROOT, mlf_text

from mmtk.corpora.sample import SAMPLE
from mmtk.htk.command import run_tool
from mmtk.standin.tabletop import Script, format_script
from mmtk.tools._overview import tool_modules

_TIMED = "0 2000000 GO; 2000000 4000000 LEFT"
_FILES = {
    "words.mlf": mlf_text(u="GO"),
    "units.mlf": mlf_text(u="sil; GO; sil"),
    "timed.mlf": mlf_text(u=_TIMED),
    "other.mlf": mlf_text(u="0 2500000 GO; 3000000 4000000 STOP"),
    "scores.mlf": mlf_text(
        u="0 2000000 GO -0.1; 2000000 4000000 LEFT -0.2; ///; 0 2000000 LEFT -2.3; 2000000 4000000 GO -1.7"
    ),
    "bias.mlf": mlf_text(u='0 9000000 GO 2.5; "GO LEFT" -1.5'),
    "events.mlf": mlf_text(
        u="0 2000000 fixation x 1.5 y 2.5 pupil 3.5 @red 1;"
        " 2000000 2300000 saccade amplitude 2.5; 2300000 5000000 fixation x 9 y 9 @blue 0.5"
    ),
    "links.csv": "area,word,class\nred,GO,colour\nblue,LEFT,colour\n",
    "take.mlf": mlf_text(take="0 20000000 push"),
    "take/simulation.cfg": format_script(Script(0, 1, "push", "blue", "cup", 200)),
    "text": "GO LEFT\nGO\nSTOP GO LEFT\n",
    "terms": "GO\nGO LEFT\n",
    "grammar": "$a = GO | LEFT;\n( < $a > [STOP] )\n",
    "grammar.jsgf": "#JSGF V1.0;\ngrammar g;\npublic <a> = (/2/ GO | /1/ LEFT)+ [STOP];\n",
    "dict": "GO [go] 0.5 GO\nGO GO sil\nLEFT LEFT\nSTOP STOP\nsil [] sil\n<s> [] sil\n</s> [] sil\n",
    "list": "u=fea/u.fea[2,45]\n",
    "utt2spk": "u anna\n",
    "clocks.tsv": "u\t0.05\t20.5\n",
    "durations": "u 1.5\n",
    "mfcc.cfg": "TARGETKIND = MFCC_E_D_A\nTARGETRATE = 100000\nWINDOWSIZE = 250000\nNUMCHANS = 20\nNUMCEPS = 12\n"
    "LOFREQ = 20\nHIFREQ = 7000\nCEPLIFTER = 22\nDELTAWINDOW = 2\nSAMPLERATE = 16000\n",
    "plp.cfg": "TARGETKIND = PLP_0\nTARGETRATE = 100000\nWINDOWSIZE = 250000\nNUMCHANS = 20\nLPCORDER = 12\n"
    "COMPRESSFACT = 0.33\nWARPFREQ = 1.1\nWARPLCUTOFF = 300\nWARPUCUTOFF = 6000\nSOURCEFORMAT = WAV\n",
    "edit.hed": "RO 1.0 stats\nAT 2 4 0.2 {GO.transP}\nRT 2 4 {GO.transP}\n"
    "TI s {(GO,UP).state[2]}\nMU 4 {GO.state[2-3].mix}\nRC 2 rtree\n",
    "edit.led": "EX\nIS sil sil\nME GS GO sil\nRE X GO\nWB sil\nTC\nDE sp\nSO\n",
    "edit.ded": "AS sp\nMP sil sil sp\nRP X GO\nTC\n",
    "u.wav": sound("WAV", "PCM_16", np.random.default_rng(0).normal(0, 3000, 2400)),
    "u.asc": "".join((ROOT / "lib/gaze/p12-s03.asc").read_text().splitlines(keepends=True)[:150]),
    **{
        name.replace(" ", "-") + Path(SAMPLES[name].name).suffix: SAMPLES[name].data
        for name in (
            "htk waveform",
            "kaldi archive",
            "csv track",
            "motion table",
            "trc",
            "c3d",
            "bvh",
            "gaze samples",
            "fixation report",
            "areas",
            "inkml",
            "unipen",
            "ink table",
            "results",
            "textgrid",
            "elan",
            "ctm",
            "whisper",
            "text pcd",
            "eyelink",
        )
    },
}
_PREPARATION = """
mm-feats -o fea u.opus
mm-feats -m am -o final u.opus
mm-convert to-htk -o htk am
mm-convert to-htk --binary -o binary am
mm-lm -n 3 -o lm.arpa text
mm-decode -m am --lm lm.arpa --nbest 3 --beam 2000 --lattices lat -o nbest.mlf fea/u.fea
mm-convert network -o net.slf grammar
mm-adapt -m am -I words.mlf --method cmllr --speakers utt2spk --per-speaker -o cmllr fea/u.fea
mm-adapt -m am -I words.mlf --method mllr --speakers utt2spk --per-speaker -o mllr fea/u.fea
HERest -p 1 -H htk/hmmdefs -I units.mlf -M acc htk/hmmlist final/u.fea
HERest -m 1 -s stats -H htk/hmmdefs -I units.mlf -M next htk/hmmlist final/u.fea
mm-objects track -o tracks take
"""
# What is damaged has an @ before it. For a folder, that is one of its files.
CASES = """
mm-feats -o out @u.wav
mm-feats -o out @htk-waveform.htk
mm-feats -C @mfcc.cfg -o out u.wav
HCopy -C @plp.cfg u.wav out
mm-feats -o out @csv-track.csv
mm-convert tracks --to csv -o out @kaldi-archive.ark
mm-decode -m am --lm lm.arpa @fea/u.fea
mm-decode -m am --lm lm.arpa -S @list
mm-decode -m am --lm @lm.arpa --nbest 2 fea/u.fea
mm-decode -m am --grammar @grammar fea/u.fea
mm-decode -m am --grammar @grammar.jsgf fea/u.fea
mm-decode -m am --grammar @net.slf --nbest 2 fea/u.fea
mm-decode -m am -d @dict --lm lm.arpa fea/u.fea
mm-decode -m am --lm lm.arpa --bias @bias.mlf fea/u.fea
mm-decode -m am --speakers utt2spk --transforms @cmllr fea/u.fea
mm-decode -m am --speakers utt2spk --transforms @mllr fea/u.fea
mm-decode -m @am --lm lm.arpa --nbest 2 fea/u.fea
mm-align -m @am -I words.mlf --level state u.opus
mm-adapt -m @am -I words.mlf -o out fea/u.fea
mm-align -m am -I @timed.mlf fea/u.fea
mm-classify -m am -I @timed.mlf fea/u.fea
mm-train -I @timed.mlf --passes 2 -o out fea/u.fea
mm-spot --terms terms @lat/u.lat
mm-rescore --lm lm.arpa --bias bias.mlf --confidences @lat/u.lat
mm-rescore --lm lm.arpa --bias bias.mlf @nbest.mlf
mm-rescore --lm @lm.arpa --bias @bias.mlf lat/u.lat
HLRescore -f -n lm.arpa -i out dict @lat/u.lat
HVite -H @htk/hmmdefs -w net.slf -i out dict htk/hmmlist final/u.fea
HVite -H htk/hmmdefs -w @net.slf -i out @dict @htk/hmmlist @final/u.fea
HERest -m 1 -H @binary/hmmdefs -I units.mlf -M out htk/hmmlist final/u.fea
HERest -p 0 -m 1 -H htk/hmmdefs -M out htk/hmmlist @acc/HER1.acc
HHEd -H htk/hmmdefs -M out @edit.hed htk/hmmlist
HLEd -d dict -i out @edit.led @timed.mlf
HDMan -g @edit.ded out @dict
HSGen -n 3 @net.slf dict
HList -h @final/u.fea
mm-score timed.mlf @nbest.mlf
mm-fuse apply @scores.mlf timed-scores.mlf
mm-label-merge @timed.mlf other.mlf
mm-label-agree @timed.mlf other.mlf
mm-label-vote segments @timed.mlf other.mlf words-copy.mlf
mm-label-edit --clocks @clocks.tsv --durations @durations --null-threshold 0.1 @timed.mlf
mm-sync apply --clocks @clocks.tsv -o out u.wav
mm-convert labels --to textgrid -o out @timed.mlf b=@ctm.ctm @whisper.json
mm-convert labels --to elan -o out @textgrid.TextGrid @elan.eaf
mm-motion -o out @motion-table.csv @trc.trc @c3d.c3d @bvh.bvh
mm-gaze-events --degrees-per-pixel 0.03 @u.asc @gaze-samples.csv @eyelink.asc
mm-gaze-events --degrees-per-pixel 0.03 --areas @areas.csv @fixation-report.tsv
mm-gaze-lm bias --links links.csv @events.mlf
mm-gaze-roles features @events.mlf
mm-gaze-roles label -I @timed.mlf --links links.csv @events.mlf
mm-gaze-noise measure --events @events.mlf -I @timed.mlf
mm-ink tracks -o out @inkml.inkml @unipen.unp @ink-table.csv
mm-ink group -o out @inkml.inkml @unipen.unp @ink-table.csv
mm-actions classify -I @take.mlf @tracks/take
mm-actions detect @tracks/take
mm-report --text @results.tsv
mm-check -m @am --lm @lm.arpa -I @timed.mlf @fea/u.fea
""".strip().splitlines()


def run(line):
    """The status, the result and the messages. Any exception but the tool's own exit passes."""
    name, *arguments = shlex.split(line.replace("@", ""))
    shown, said = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    with contextlib.redirect_stdout(shown), contextlib.redirect_stderr(said):
        if name.startswith("H"):
            status = run_tool(name, import_module(f"mmtk.htk.{name.lower()}").TOOL, arguments)
        else:
            try:
                import_module(tool_modules()[name]).main(arguments, name)
            except SystemExit as stop:
                status = stop.code
    return status, shown.buffer.getvalue().decode(errors="replace"), said.getvalue()


def prepare():
    """In the current folder."""
    shutil.copytree(ROOT / "tests/models/commands-v1", "am")
    shutil.copy(SAMPLE / "commands/p01-go-1.opus", "u.opus")
    for name, content in {
        **_FILES,
        "timed-scores.mlf": _FILES["scores.mlf"],
        "words-copy.mlf": _FILES["timed.mlf"],
    }.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    for line in _PREPARATION.strip().splitlines():
        status, _, said = run(line)
        assert status == 0, (line, said)


def run_damaged(line, random):
    """Also fails if the result holds what is no number."""
    marked = Path(random.choice(re.findall(r"@(\S+)", line)))
    files = sorted(filter(Path.is_file, marked.rglob("*"))) or [marked]
    manifests = [path for path in files if path.suffix == ".json"]
    path = random.choice(manifests if manifests and random.random() < 0.4 else files)
    whole = path.read_bytes()
    try:
        damage_file(path, random)
        spelt_out = re.search(rb"(?i)nan|inf", path.read_bytes())
        status, shown, said = run(line)
    finally:
        path.write_bytes(whole)
        shutil.rmtree("out") if Path("out").is_dir() else Path("out").unlink(missing_ok=True)
    assert status == 0 or "error" in said.lower(), said
    assert spelt_out or not re.search(r"(?<!\S)(-?nan|inf)(?!\S)", shown), shown
    return status
