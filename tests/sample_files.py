"""A small file of every format that is read, with the call that reads it."""

import io
import json
import os
import struct
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from live_support import xdf_file
from support import mlf_text, random_hmms

from mmtk.batch.inputs import gather_sources
from mmtk.core.kinds import parse_kind
from mmtk.core.track import Track
from mmtk.features.settings import parse_settings
from mmtk.formats import (
    accumulators,
    arpa,
    base_classes,
    bias,
    bigrams,
    captures,
    config,
    dictionary,
    edit_scripts,
    gaze_areas,
    gaze_events,
    hmm_list,
    images,
    ink_files,
    item_lists,
    kaldi,
    label_tables,
    lattice,
    literal_dictionary,
    mlf_patterns,
    object_tracks,
    occupancies,
    pcd,
    pcm,
    questions,
    recording,
    results,
    session_table,
    sidecars,
    speakers,
    state_trees,
    stream_lines,
    terms,
    transcripts,
    transforms,
    word_classes,
    xdf,
)
from mmtk.formats.gaze_recordings import read_gaze
from mmtk.formats.gaze_table import TableOptions
from mmtk.formats.label_files import read_any_labels, read_tiers
from mmtk.formats.mmf_reader import read_mmf
from mmtk.formats.mmf_writer import format_mmf
from mmtk.formats.parameters import format_parameters
from mmtk.formats.script import Source
from mmtk.formats.text import numbered_lines, read_words
from mmtk.formats.tracks import read_source
from mmtk.language.networks import read_network

HMMS = random_hmms(np.random.default_rng(0), ["a", "é"])
FRAMES = np.random.default_rng(0).normal(size=(5, 3)).astype(np.float32)
TONE = np.rint(8000 * np.sin(np.arange(200) / 5)).astype(np.int16)


class Sample(NamedTuple):
    name: str
    content: object  # text, bytes, or a function that makes them
    read: object
    beside: Mapping[str, str] = {}

    @property
    def data(self):
        content = self.content() if callable(self.content) else self.content
        return content.encode() if isinstance(content, str) else content

    def outcome(self, folder, data):
        """What the reader makes of a file with these bytes."""
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in self.beside.items():
            (folder / name).write_text(text)
        (folder / self.name).write_bytes(data)
        return self.read(str(folder / self.name))


def plain(value):
    """Lists and numbers that can be compared, without the places that they were read from."""
    if isinstance(value, np.ndarray):
        return plain(value.tolist())
    if isinstance(value, float):
        return f"{value:.7g}"
    if isinstance(value, Mapping):
        return [(plain(key), plain(item)) for key, item in value.items()]
    if hasattr(value, "_asdict") or hasattr(value, "__dict__"):
        fields = value._asdict() if hasattr(value, "_asdict") else vars(value)
        return [plain(item) for name, item in fields.items() if name not in ("path", "line")]
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def sound(kind, subtype, samples=TONE, rate=16000):
    stream = io.BytesIO()
    soundfile.write(stream, samples / 32768, rate, subtype, format=kind)
    return stream.getvalue()


@cache
def _c3d():
    import ezc3d

    content = ezc3d.c3d()
    content["parameters"]["POINT"]["RATE"]["value"] = [100]
    content["parameters"]["POINT"]["LABELS"]["value"] = ("hip", "knee")
    content["data"]["points"] = np.arange(4.0 * 2 * 5).reshape(4, 2, 5)
    with tempfile.TemporaryDirectory() as folder:
        content.write(f"{folder}/a.c3d")
        return Path(folder, "a.c3d").read_bytes()


def _sums(fill):
    mixtures = HMMS.mixtures
    shapes = [len(mixtures.weights), mixtures.means.shape, mixtures.means.shape, len(HMMS.topology.probabilities), 2, 2]
    return accumulators.Sums(*(np.full(shape, fill) for shape in shapes))


def _accumulators(path):
    accumulators.add_accumulators(path, HMMS, sums := _sums(0.0), "mvtw")
    return sums


def _track(path):
    return read_source(Source("u", path), 10)


def _capture(path):
    return captures.read_capture(Source("u", path))


def _archive(path):
    return [(source.id, read_source(source)) for source in gather_sources([path])]


def _gaze(path):
    return read_gaze(path, TableOptions())


def _labels(path):
    return list(read_any_labels(path).by_id.values())


def _tiers(path):
    return [tiers for _, tiers in read_tiers(path)]


def _hhed(path):
    edits = edit_scripts.read_edits(path, item_lists=True)
    return [(edit.name, edit.arguments, edit.items and item_lists.parse_item_list(edit.items)) for edit in edits]


def _piped_audio(path):
    chunks = iter([Path(path).read_bytes()])
    return list(pcm.PcmReader(lambda: next(chunks, b""), 16000))


def _piped(make_parser):
    return lambda path: list(map(make_parser(), (line for _, line in numbered_lines(read_words(path)))))


def _table(rows, separator=","):
    """Rows are parted by `;` and cells by `|`."""
    return "".join(row.replace("|", separator) + "\n" for row in rows.split(";"))


def _cloud(encoding, body):
    fields = "VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\n"
    return f"{fields}WIDTH 2\nHEIGHT 2\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS 4\nDATA {encoding}\n".encode() + body


_POINTS = np.array([(-0.01, -0.01, 1), (0.02, -0.02, 2), (-0.01, 0.01, 1), (0.01, 0.01, 1)], "<f4")
_MFCC = Track(FRAMES, 100_000, parse_kind("MFCC_0"))
_MLF = mlf_text(u="0 100000 café -1.5 B; 100000 300000 no; ///; 'em", v="0 10 A -2.5; 10 30 B -0.5")
_ARPA = (
    "\\data\\\nngram 1=4\nngram 2=2\n\n\\1-grams:\n-99 <s> -0.5\n-0.7 </s>\n-0.6 café -0.3\n-0.9 b\n\n"
    "\\2-grams:\n-0.2 <s> café\n-0.4 café b\n\n\\end\\\n"
)
_SLF = (
    "VERSION=1.0\nlmscale=10.0 wdpenalty=-2.0\nN=3 L=3\nI=0 t=0.00\nI=1 t=0.25\nI=2 t=0.50\n"
    "J=0 S=0 E=1 W=café a=-20.5 l=-1.5\nJ=1 S=0 E=1 W=b v=1 a=-22.5 l=-0.5\nJ=2 S=1 E=2 W=b a=-30.5 l=-2.5\n"
)
_TEXTGRID = (
    'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = 0\nxmax = 2.5\ntiers? <exists>\nsize = 1\nitem []:\n'
    '  item [1]:\n    class = "IntervalTier"\n    name = "words"\n    xmin = 0\n    xmax = 2.5\n'
    '    intervals: size = 1\n    intervals [1]:\n      xmin = 0.5\n      xmax = 2.5\n      text = "café"\n'
)
_ELAN = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT><TIME_ORDER>
<TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="100"/><TIME_SLOT TIME_SLOT_ID="t2" TIME_VALUE="900"/></TIME_ORDER>
<TIER TIER_ID="words"><ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a1" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t2">
<ANNOTATION_VALUE>café</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="gloss" PARENT_REF="words"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a2" ANNOTATION_REF="a1">
<ANNOTATION_VALUE>coffee</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER>
</ANNOTATION_DOCUMENT>
"""
_WHISPER = {"segments": [{"start": 0.5, "end": 1.5, "text": "café", "words": [
    {"word": " café", "start": 0.5, "end": 1.5, "probability": 0.5}
]}]}  # fmt: skip
_INKML = """<ink xmlns="http://www.w3.org/2003/InkML">
<traceFormat><channel name="X"/><channel name="Y"/><channel name="T" units="ms"/></traceFormat>
<trace xml:id="a">1.5 2 10, 3 4 20, 5 6 30</trace>
<trace xml:id="b">10 20 40,'1'2'10,"1"-1"0</trace>
<traceGroup><annotation type="truth">é</annotation><traceView traceDataRef="#a" from="2"/></traceGroup>
</ink>
"""
_EYELINK = (
    "** CONVERTED FROM a.edf\nMSG\t10 GAZE_COORDS 0 0 1023 767\nMSG\t11 TRIALID é\nSTART\t100\tRIGHT\tSAMPLES\tEVENTS\n"
    "SAMPLES\tGAZE\tRIGHT\tRATE\t500\n100\t548.0\t396.4\t934\n102\t.\t.\t0\n104\t547.1\t395.8\t931\n"
    "EFIX R 100\t104\t6\t547.5\t396.0\t932\nEND\t105\tSAMPLES\tRES\t35.2\t35.1\n"
)
_BIDS = json.dumps({"SamplingFrequency": 100, "StartTime": -2.5, "Columns": ["x_coordinate", "y_coordinate"]}, indent=1)
_QUALISYS = _table(
    "NO_OF_FRAMES|2;FREQUENCY|100;DATA_INCLUDED|3D;MARKER_NAMES|hip|épaule;1.5|2.5|3.5|4.5|5.5|6.5;1.25|2|3|4|5|6", "\t"
)
_TRC = _table(
    "PathFileType|4;DataRate|NumFrames|Units;10|2|m;Frame#|Time|épaule;||X1|Y1|Z1;1|0.0|1.5|2.5|3.5;2|0.1|1.25|2|3",
    "\t",
)
_BVH = (
    "HIERARCHY\nROOT hip\n{\nOFFSET 0 0 0\nCHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation\n"
    "JOINT épaule {\nOFFSET 0 10 0\nCHANNELS 3 Xrotation Yrotation Zrotation\nEnd Site\n{\nOFFSET 5.5 0 1\n}\n}\n}\n"
    "MOTION\nFrames: 2\nFrame Time: 0.00833333\n1 2 3 90 0 0 0 0 0\n1.5 2 3 10 20 30 40 50 60\n"
)
_TRANSFORM = transforms.TransformSet("CMLLR", "global", np.array([[[1.5, 0.1, 2], [0, 0.5, -1]]]), np.array([0]))
_OBJECTS = {
    "tracks.cfg": object_tracks.format_settings("clusters", 333333, 2, False),
    "objects.csv": object_tracks.heading("objects.csv") + object_tracks.format_sighting(1, 1, [0.5] * 23),
}

SAMPLES = {
    "wav": Sample("u.wav", lambda: sound("WAV", "PCM_16"), _track),
    "float wav": Sample("u.wav", lambda: sound("WAVEX", "FLOAT"), _track),
    "flac": Sample("u.flac", lambda: sound("FLAC", "PCM_24"), _track),
    "sphere": Sample("u.sph", lambda: sound("NIST", "PCM_16"), _track),
    "htk waveform": Sample(
        "u.htk", format_parameters(Track(np.tile(TONE, 3)[:, None], 625, parse_kind("WAVEFORM"))), _track
    ),
    "piped wav": Sample("u.wav", lambda: sound("WAVEX", "FLOAT"), _piped_audio),
    "piped bias": Sample("u", "0 100 café 1.5\n#clock 200\n", _piped(lambda: stream_lines.BiasLines(1))),
    "piped scores": Sample(
        "u",
        '0 100 café -0.5 b -1.5\n{"type": "final", "start": 0.5, "end": 1, "scores": {"a": -0.5}}\n',
        _piped(stream_lines.ScoreLines),
    ),
    "piped rows": Sample("u", "x,y\n1.5,2\n0.1,3,4\n", _piped(lambda: stream_lines.TrackRows(2))),
    "xdf": Sample(
        "u.xdf",
        xdf_file(("pen", "Ink", 10, "xyz", np.arange(5) / 10, FRAMES, 0), ("cue", "Markers", 0, "m", [0.2], ["é"], 0)),
        lambda path: xdf.read_xdf(path, lambda warning: None),
    ),
    "htk features": Sample("u.fea", format_parameters(_MFCC), _track),
    "compressed features": Sample("u.fea", format_parameters(_MFCC, compressed=True), _track),
    "kaldi archive": Sample("a.ark", lambda: kaldi.format_entry("u", FRAMES) + b"v \0B\4\1\0\0\0\4\7\0\0\0", _archive),
    "compressed archive": Sample(
        "a.ark", b"u \0BCM " + struct.pack("<ffii4H2B", -1, 2, 2, 1, 0, 9, 99, 999, 3, 7), _archive
    ),
    "text archive": Sample("a.ark", b"u  [\n  1.5 2\n  3 4 ]\nv  [ 5 6 ]\n", _archive),
    "csv track": Sample("u.csv", _table("time (s)|angle (°)|y;0.0|1.5|-2.25;0.1|2.5|1250.5;0.2|0.75|3"), _track),
    "list": Sample("a.scp", "a/café.wav\nb=c.fea[1,5]\nd e.ark:12[0:3]\n", lambda path: gather_sources([], [path])),
    "config": Sample(
        "a.cfg",
        "# café\nTARGETKIND = MFCC_0\nHPARM: PREEMCOEF = 0.95\nUSEPOWER = T\nNUMCEPS = 9\n",
        lambda path: parse_settings(config.read_config(path)),
    ),
    "mlf": Sample("a.mlf", _MLF, read_any_labels),
    "mlf patterns": Sample("a.mlf", _MLF, lambda path: mlf_patterns.parse_entries(read_words(path), path)),
    "label file": Sample("u.lab", "0 100000 café -1.5\n100000 300000 no\n", _labels),
    "kaldi text": Sample("text", "u café no\nv yes\n", read_any_labels),
    "trn": Sample("a.trn", "café no (u)\nyes (v)\n", read_any_labels),
    "ctm": Sample("a.ctm", ";; words\nu A 0.10 0.25 café 0.5\nu A 0.50 0.25 no\n", read_any_labels),
    "audacity": Sample("u.txt", "0.100000\t0.250000\tcafé au lait\n0.500000\t0.750000\tno\n", _labels),
    "textgrid": Sample("u.TextGrid", _TEXTGRID, _tiers),
    "elan": Sample("u.eaf", _ELAN, _tiers),
    "whisper": Sample("u.json", json.dumps(_WHISPER, indent=1, ensure_ascii=False) + "\n", _labels),
    "sidecar": Sample(
        "u.txt", "café au\nlait\n", lambda path: sidecars.read_transcripts(None, None, [Source("u", path)]).by_id
    ),
    "sentences": Sample("a.txt", "café au lait\nno\n", transcripts.read_sentences),
    "intent words": Sample("u.txt", "café au lait/ORDER\nno/STOP\n", label_tables.read_intent_words),
    "bias": Sample("a.mlf", mlf_text(u='0 100000 café 1.5; "au lait" -2.0'), lambda path: bias.read_biases([path])),
    "speakers": Sample("utt2spk", "u rené\nv bob\n", lambda path: speakers.read_speakers(path, ["u", "v"])),
    "speaker table": Sample(
        "a.csv", _table("id|speaker;u|rené;v|bob"), lambda path: speakers.read_speakers(path, ["u", "v"])
    ),
    "class map": Sample("a.txt", "café DRINK\nno STOP\n", label_tables.read_class_map),
    "durations": Sample("a.csv", _table("id|seconds;é|1.5;v|1250.25"), label_tables.read_durations),
    "clocks": Sample(
        "a.tsv", _table("id|offset (s)|drift (ppm);é|1.5|20.25;v|-0.25|0", "\t"), label_tables.read_clocks
    ),
    "dictionary": Sample("a.dict", "café [CAFE] 0.5 k a f é\nno n o\nno(2) n\n", dictionary.read_dictionary),
    "htk dictionary": Sample("a.dict", "café [CAFE] 0.5 k a f é\nno n o\n", literal_dictionary.LiteralDictionary),
    "word list": Sample("a.txt", "café\nno\n", dictionary.read_vocabulary),
    "terms": Sample("a.txt", "café au lait\nno\n", terms.read_terms),
    "word classes": Sample("a.txt", "DRINK 0.5 café\nDRINK tea\n", word_classes.read_word_classes),
    "arpa": Sample("a.arpa", _ARPA, arpa.read_arpa),
    "bigram matrix": Sample("a.big", "café 0 0.5*2\nb 1 0*2\nc 0.25 0.25\n  0.5\n", bigrams.read_matrix),
    "network": Sample("a.slf", _SLF, read_network),
    "lattice": Sample("u.lat", _SLF, lambda path: lattice.read_lattice(path, lambda word: False)),
    "tagged lattice": Sample("u.lat", _SLF, lambda path: lattice.read_tagged_lattice(path, 1, 1, None)),
    "hparse": Sample("a.gram", "/* drinks */\n$a = café | [b];\n( {$a} <c> )\n", read_network),
    "jsgf": Sample("a.jsgf", '#JSGF V1.0;\ngrammar g;\npublic <a> = /2/ café* {x} | /1/ ("b c" <a>);\n', read_network),
    "mmf": Sample("a.mmf", format_mmf(HMMS).decode(), lambda path: read_mmf([path])),
    "binary mmf": Sample("a.mmf", format_mmf(HMMS, binary=True), lambda path: read_mmf([path])),
    "hmm list": Sample("a.list", "a\né-a+b a\n", hmm_list.read_hmm_list),
    "hhed script": Sample("a.hed", "MU 2 {(a,é).state[2-4].mix}\nAT 2 4 0.2\n  {sil.transP}\nRO 100.0 stats\n", _hhed),
    "hled script": Sample("a.led", "EX\nIS sil é\nDE sp\n", edit_scripts.read_edits),
    "questions": Sample("a.hed", 'QS "L_V" { a-*,é-* }\nQS "R_C" { *+b }\n', questions.read_questions),
    "state trees": Sample(
        "trees",
        'QS \'L\' { "é-*" }\n\na[2]\n{\n 0 \'L\' -1 "s1"\n -1 \'L\' "s2" "s3"\n}\n\nb[2]\n "s4"\n',
        state_trees.read_state_trees,
    ),
    "occupancies": Sample("stats", '1 "é" 4 10.5 20.25\n2 "a" 3 7.5\n', occupancies.read_occupancies),
    "accumulators": Sample("HER1.acc", accumulators.format_accumulators(HMMS, _sums(2), "mvtw"), _accumulators),
    "transform": Sample(
        "s.xf", transforms.format_transforms("é", [_TRANSFORM], []), lambda path: transforms.read_transforms(path, 2)
    ),
    "base classes": Sample(
        "a.base",
        '~b "a"\n<NUMCLASSES> 2\n<CLASS> 1 {a.state[2-3].mix[1-2]}\n<CLASS> 2 {é.state[2-3].mix[1-2]}\n',
        lambda path: base_classes.read_base_classes(path, HMMS),
    ),
    "regression tree": Sample(
        "a.tree",
        '~r "é"\n<BASECLASS>~b "a"\n<NODE> 1 2 2 3\n<TNODE> 2 1 1\n<TNODE> 3 1 2\n',
        lambda path: base_classes.read_regression_tree(path, np.array([0, 1])),
    ),
    "motion table": Sample(
        "u.csv", _table("time (s)|épaule x|épaule y;0.00|1.5|-2.25;0.02||1250.5;0.04|0.75|3"), _capture
    ),
    "qualisys": Sample("u.tsv", _QUALISYS, _capture),
    "trc": Sample("u.trc", _TRC, _capture),
    "bvh": Sample("u.bvh", _BVH, _capture),
    "c3d": Sample("u.c3d", _c3d, _capture),
    "eyelink": Sample("u.asc", _EYELINK, _gaze),
    "gaze samples": Sample(
        "u.csv", _table("time (ms)|x|y|trial;0|510.5|300.25|é;4|||é;8|1250.5|302.5|b;12|9.5|8.5|b"), _gaze
    ),
    "fixation report": Sample(
        "u.tsv", _table("start|duration|x|y;0|200|510.5|300.25;250|180|1250.5|80.5", "\t"), _gaze
    ),
    "bids": Sample(
        "u_physio.json", _BIDS + "\n", lambda path: _gaze(path[:-4] + "tsv"), {"u_physio.tsv": "1\t2\n3\t4\n"}
    ),
    "areas": Sample(
        "a.csv",
        _table("area|left|top|width|height|end;café|10.5|20|1250.5|100|2.5;b|200|20|50|50.25|"),
        gaze_areas.read_areas,
    ),
    "ias": Sample("a.ias", "RECTANGLE 1 10 20 110.5 120 café\nFREEHAND 2 0,0 10,0 5,9 b\n", gaze_areas.read_areas),
    "links": Sample("a.csv", _table("area|word|class;cup|café|drink;b|red|colour"), gaze_areas.read_links),
    "gaze events": Sample(
        "a.mlf",
        mlf_text(u="0 2000000 fixation x 1.5 y 2.5 @café 0.5; 2000000 2300000 saccade"),
        gaze_events.read_events,
    ),
    "sessions": Sample(
        "a.tsv",
        _table("id|snr|rate;é|1.5|1250.5;v||3.25", "\t"),
        lambda path: session_table.read_sessions(path, ["snr", "rate"]),
    ),
    "results": Sample(
        "a.tsv",
        _table("condition|system|metric|value|low|high|n;café|a|wer|1.5|1.25|2.5|10;b|a|wer|3.5|||9", "\t"),
        results.read_results,
    ),
    "inkml": Sample("u.inkml", _INKML, ink_files.read_ink),
    "unipen": Sample(
        "u.unp",
        '.COORD X Y\n.POINTS_PER_SECOND 10\n.SEGMENT WORD 0-2:1 OK "é"\n'
        ".PEN_DOWN\n0 0\n1.5 1\n.PEN_UP\n2 2\n.PEN_DOWN\n3 3\n4 4\n",
        ink_files.read_ink,
    ),
    "ink table": Sample(
        "u.csv", _table("stroke|x|y|time (s);0|1.5|2.25|0.01;0|1250.5|3|0.02;1|4|5|0.5"), ink_files.read_ink
    ),
    "camera": Sample(
        "camera.cfg", "FX = 525.5\nFY = 525\nCX = 319.5\nCY = 239.5\nDEPTHUNIT = 0.001\n", recording.read_sensor
    ),
    "skeleton": Sample(
        "skeleton.csv",
        _table(
            "left_hand_x|left_hand_y|left_hand_z|right_hand_x|right_hand_y|right_hand_z;"
            "0.1|0.2|1.5|-0.1|0.25|1.25;0.15|0.2|1.5|-0.1||1.25"
        ),
        lambda path: recording.read_hands(os.path.dirname(path), 2),
    ),
    "depth image": Sample(
        "0.png",
        images.format_image(np.arange(12, dtype=np.uint16).reshape(3, 4)),
        lambda path: images.read_depth(path, 1e-3),
    ),
    "colour image": Sample("0.tif", images.format_image(np.ones((3, 4, 3), np.uint8), "TIFF"), images.read_colour),
    "binary pcd": Sample("a.pcd", _cloud("binary", _POINTS.tobytes()), pcd.read_pcd),
    "text pcd": Sample(
        "a.pcd", _cloud("ascii", "".join(f"{x} {y} {z}\n" for x, y, z in _POINTS).encode()), pcd.read_pcd
    ),
    "object tracks": Sample(
        "objects.csv", _OBJECTS["objects.csv"], lambda path: object_tracks.read_tracks(os.path.dirname(path)), _OBJECTS
    ),
}
TEXTS = [name for name, sample in SAMPLES.items() if isinstance(sample.content, str)]
