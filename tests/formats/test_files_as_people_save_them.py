"""Every reader gives the clean file's result, or names the cause."""

import csv
import gzip
import io
import os
import re
import unicodedata

import numpy as np
import pytest
from sample_files import SAMPLES, TEXTS, TONE, plain, sound

from mmtk.core.errors import UserError
from mmtk.formats.script import Source
from mmtk.formats.text import decode
from mmtk.formats.tracks import read_source

TEXT_FORMS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian UTF-16": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "no last line end": lambda text: text.rstrip("\n").encode(),
    "empty lines": lambda text: text.replace("\n", "\n\n").encode(),
    "spaces at the ends": lambda text: text.replace("\n", " \n").encode(),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text).encode(),
}
LOSSLESS = ["WAV PCM_16", "WAVEX PCM_24", "WAV PCM_32", "WAV FLOAT", "RF64 DOUBLE", "W64 PCM_16", "AU PCM_16"]
LOSSLESS += ["AIFF PCM_24", "FLAC PCM_24", "NIST PCM_16"]
TABLES = ["csv track", "speaker table", "durations", "clocks", "motion table", "gaze samples", "fixation report"]
TABLES += ["areas", "links", "sessions", "results", "ink table", "skeleton", "object tracks"]


def saved(rows, separator=",", **options):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, **options).writerows(rows)
    return stream.getvalue()


TABLE_FORMS = {
    "commas": saved,
    "tabs": lambda rows: saved(rows, "\t"),
    "semicolons": lambda rows: saved(rows, ";"),
    "decimal commas": lambda rows: saved(rows, ";").replace(".", ","),
    "quoted decimal commas": lambda rows: saved([[cell.replace(".", ",") for cell in row] for row in rows]),
    "quotes": lambda rows: saved(rows, quoting=csv.QUOTE_ALL),
    "spaces after commas": lambda rows: saved(rows).replace(",", ", "),
    "a last empty column": lambda rows: saved([[*row, ""] for row in rows]),
    "a title": lambda rows: saved([["Export of Monday", *[""] * (len(rows[0]) - 1)], [], *rows]),
    "empty rows at the end": lambda rows: saved([*rows, *[[""] * len(rows[0])] * 2]),
    "capital headings": lambda rows: saved([[re.sub("^[a-z]", lambda m: m[0].upper(), c) for c in rows[0]], *rows[1:]]),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_spaces_and_accents_in_paths(tmp_path, name):
    sample = SAMPLES[name]
    expected = plain(sample.outcome(tmp_path, sample.data))
    assert plain(sample.outcome(tmp_path / "mes données (1)", sample.data)) == expected


@pytest.mark.parametrize("name", TEXTS)
def test_encodings_and_line_ends(tmp_path, name):
    sample = SAMPLES[name]
    expected = plain(sample.outcome(tmp_path, sample.data))
    # A path must keep the form that the file system has.
    for form in TEXT_FORMS.keys() - ({"decomposed accents"} if name == "list" else set()):
        assert plain(sample.outcome(tmp_path, TEXT_FORMS[form](sample.content))) == expected, form


@pytest.mark.parametrize("name", TABLES)
def test_tables_from_spreadsheets(tmp_path, name):
    sample = SAMPLES[name]
    rows = [re.split("[,\t]", line) for line in sample.content.splitlines()]
    expected = plain(sample.outcome(tmp_path, sample.data))
    for form, save in TABLE_FORMS.items():
        assert plain(sample.outcome(tmp_path, save(rows).encode())) == expected, form


@pytest.mark.parametrize("text", ["°,", "€\n", "×\na ", "ʃ ɪ p ː\n", "你好 世界\n"])
def test_utf_8_is_never_taken_for_windows_1252(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize(
    "text",
    [
        "x,time,y\n1,0.0,2\n3,0.1,4\n",
        "Frame,Time (seconds),x,y\n1,0.0,1,2\n2,0.1,3,4\n",
        "timestamp_us,x,y\n0,1,2\n100000,3,4\n",
        "time,x,y\n(s),mm,mm\n0,1,2\n0.1,3,4\n",
        "time (s)  x  y\n0 1 2\n0.1 3 4\n",
        '"x" "y"\n"1" 1 2\n"2" 3 4\n'.replace(" ", ","),
        ",x,y\n0,1,2\n1,3,4\n",
    ],
)
def test_a_clock_is_no_feature_wherever_it_stands(tmp_path, text):
    assert SAMPLES["csv track"].outcome(tmp_path, text.encode()).frames.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("sessions", "id,snr,rate\na,1.5,2\nb,2,\nTotal,3.5,2\n", ":4: this row holds the totals"),
        ("sessions", "id,snr,rate\na,1.5,2\n```\n", "Markdown fence"),
        ("areas", "area;left;top;width;height\na;1;2;3;4\nb;1,5;2;3;4\nTotal;2,5;4;6;8\n", "holds the totals"),
        ("csv track", "x,y\n#DIV/0!,1\n2,3\n", "'#DIV/0!', which is not a number"),
        ("csv track", "time,x,y\n0,1,\n1,2,\n", "the table has 3 columns"),
        ("csv track", 'x,y\n"1,250",1\n2,3\n', "decimals or thousands"),
        ("gaze samples", "x,y,time (ms)\n1,2,0\n#DIV/0!,2,4\n", "'#DIV/0!', which is not a number"),
        ("durations", 'u,"1,250.5"\n', "decimals or thousands"),
        ("durations", "id,seconds\nu,n/a\nv,2\n", ":2: .* should be a number"),
        ("motion table", "time (s),x\n0,1\n1e-320,2\n0.04,3\n", "impossible"),
        ("durations", "u;1,250\n", "decimals or thousands"),
        ("label file", "0,5 1,25 yes\n", "commas or semicolons"),
        ("label file", "0,100000,yes\n", "commas or semicolons"),
        ("network", "N=2 L=1\nI=0 W=ice cream\nI=1\nJ=0 S=0 E=1 # a comment\n", ":2: .* no field"),
        ("dictionary", "yes,y e s\nno,n o\n", "tabs or spaces"),
        ("questions", 'QS "a" { a-* }\nQS "b" { b-*\n', "braces"),
    ],
)
def test_what_is_unclear_is_named(tmp_path, name, text, cause):
    with pytest.raises(UserError, match=cause):
        SAMPLES[name].outcome(tmp_path, text.encode())


def test_a_dictionary_with_decimal_commas(tmp_path):
    assert SAMPLES["dictionary"].outcome(tmp_path, b"a\t0,5\tx\n").entries["a"][0][:2] == (("x",), 0.5)


def test_packed_text(tmp_path):
    sample = SAMPLES["arpa"]
    packed = sample._replace(name="a.arpa.GZ").outcome(tmp_path, gzip.compress(TEXT_FORMS["UTF-16"](sample.content)))
    assert plain(packed) == plain(sample.outcome(tmp_path, sample.data))


@pytest.mark.parametrize("rate", [8000, 44100, 48000])
@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize("form", LOSSLESS)
def test_audio_of_any_depth_rate_and_channels(tmp_path, form, channels, rate):
    data = sound(*form.split(), np.column_stack([TONE + 50, TONE - 50]) if channels == 2 else TONE, rate)
    audio = SAMPLES["wav"]._replace(name="U.WAV").outcome(tmp_path, data)
    assert audio.rate == rate and audio.samples == pytest.approx(TONE, abs=0.01)


@pytest.mark.parametrize("form", [*LOSSLESS, "OGG VORBIS", "OGG OPUS"])
def test_audio_that_is_cut_short(tmp_path, form):
    data = sound(*form.split(), np.random.default_rng(0).normal(0, 3000, 48000))
    with pytest.raises(UserError, match=r"cut short|damaged"):
        SAMPLES["wav"].outcome(tmp_path, data[: len(data) * 3 // 4])


def test_a_file_name_that_is_not_utf_8(tmp_path):
    try:
        (path := tmp_path / os.fsdecode(b"caf\xe9.flac")).write_bytes(SAMPLES["flac"].data)
    except OSError:
        pytest.skip("this file system refuses such names")
    assert len(read_source(Source("u", str(path))).samples) == len(TONE)
