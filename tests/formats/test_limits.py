"""Small files that ask for much are refused, and long lines are read, within a cap on memory and processor time."""

import bz2
import contextlib
import gzip
import lzma
import os
import resource
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from sample_files import SAMPLES, TEXTS
from support import ROOT

from mmtk.core.errors import UserError

# Each case needs a fraction of these. A reader that obeyed the file would need many times as much.
MOST_MEMORY, MOST_SECONDS = 600 << 20, 20
_ENTITIES = '<!DOCTYPE a [<!ENTITY a "aaaaaaaaaa">' + '<!ENTITY b "&a;&a;&a;">]><ink>&b;</ink>'
_DOUBLING = "$r0 = a;" + "".join(f"$r{n + 1} = $r{n} $r{n};" for n in range(60)) + "( $r60 )"
_GAUSSIAN = "~o <VECSIZE> 8000 ~m g " + "<MEAN> 8000" + " 0" * 8000 + "<VARIANCE> 8000" + " 1" * 8000
_STATE = "<STATE> {} <NUMMIXES> 32767 <MIXTURE> 32767 1 ~m g "


def patched(name, place, new):
    data = SAMPLES[name].data
    return data[:place] + new + data[place + len(new) :]


def packed(module):
    return module.compress(b"\n" * (8 << 20)) * 1000


def mmf(states):
    body = "".join(_STATE.format(state + 2) for state in range(states))
    size = states + 2
    return f"{_GAUSSIAN} ~h a <BEGINHMM> <NUMSTATES> {size} {body} <TRANSP> {size}{' 0' * size**2} <ENDHMM>"


def png(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 16, 0, 0, 0, 0)
    return patched("depth image", 12, header + struct.pack(">I", zlib.crc32(header)))


# The sample whose reader is used, what it is given, and the cause that it names.
TOO_MUCH = {
    "gzip": ("arpa", lambda: gzip.compress(b"\n" * (8 << 20)) * 60, "unpacks from"),
    "bzip2": ("arpa", lambda: packed(bz2), "unpacks from"),
    "xz": ("arpa", lambda: packed(lzma), "unpacks from"),
    "sparse file": ("arpa", None, "larger than 8 GiB"),
    "XML entities": ("inkml", _ENTITIES, "entities"),
    "ELAN entities": ("elan", _ENTITIES, "entities"),
    "XML nesting": ("inkml", "<ink>" + "<a>" * 100_000 + "</a>" * 100_000 + "</ink>", "100 deep"),
    "XML circle": (
        "inkml",
        '<ink><traceView id="a" traceDataRef="a"><annotation type="truth">a</annotation></traceView></ink>',
        "circle",
    ),
    "JSON nesting": ("whisper", "[" * 1_000_000, "nest"),
    "grammar nesting": ("hparse", "[" * 5000 + "a" + "]" * 5000, "200 deep"),
    "grammar expansion": ("hparse", _DOUBLING, "2,000,000"),
    "includes": ("config", '#include "a.cfg"\n' * 9, "included"),
    "n-gram count": ("arpa", SAMPLES["arpa"].content.replace("1=4", "1=999999999999"), "promises"),
    "lattice count": ("lattice", SAMPLES["lattice"].content.replace("N=3", "N=999999999999"), "promises"),
    "lattice time": ("lattice", SAMPLES["lattice"].content.replace("t=0.50", "t=1e17"), "impossible time"),
    "bigram runs": ("bigram matrix", "a 0.5*50000\n" * 50_000, "pairs of words"),
    "defunct components": ("mmf", mmf(900), "leave out"),
    "shared means": ("mmf", mmf(3), "means of its"),
    "feature count": ("htk features", patched("htk features", 0, b"\0\xff\xff\xff"), "promises"),
    "waveform period": ("htk waveform", patched("htk waveform", 4, b"\x7f\xff\xff\xff"), "sample rate"),
    "audio length": ("flac", lambda: patched("flac", 22, b"\xff\xff\xff\xff"), "samples"),
    "Kaldi rows": ("kaldi archive", b"u \0BFM \4\xff\xff\xff\x7f\4\0\0\0\0", "no columns"),
    "Kaldi size": ("kaldi archive", b"u \0BFM \4\xff\xff\xff\x7f\4\xff\xff\0\0", "whole Kaldi matrix"),
    "C3D markers": ("c3d", lambda: patched("c3d", 2, b"\xff\xff\xff\xff"), "damaged"),
    "image size": ("depth image", png(9000), "4096 pixels"),
    "point count": (
        "text pcd",
        SAMPLES["text pcd"].data.replace(b" 2\n", b" 90000\n").replace(b"POINTS 4", b"POINTS 8100000000"),
        "points",
    ),
    "columns": ("csv track", "1," * 100_000 + "1\n", "columns"),
    "rate": ("csv track", "time (s),x\n0,1\n1e-12,2\n", "rate"),
    "value": ("csv track", "1e13,2\n", "no larger than"),
    "gaze time": ("gaze samples", "time (s),x,y\n1e12,1,2\n", "times beyond"),
}
_SUFFIXES = {"gzip": ".gz", "bzip2": ".bz2", "xz": ".xz"}


def ask_too_much(folder):
    for case, (name, content, cause) in TOO_MUCH.items():
        print(case, flush=True)
        sample = SAMPLES[name]._replace(name=SAMPLES[name].name + _SUFFIXES.get(case, ""), content=content)
        with pytest.raises(UserError, match=cause):
            if content is None:
                os.truncate(folder / sample.name, 9 << 30)
                sample.read(str(folder / sample.name))
            sample.outcome(folder, sample.data)


def read_long_runs(folder):
    """Time that grew with the square of a run's length would pass the cap."""
    random = np.random.default_rng(0)
    for name in TEXTS:
        text = SAMPLES[name].content
        for unit in "1a \n":
            place = random.integers(len(text))
            print(name, repr(unit), place, flush=True)
            with contextlib.suppress(UserError, OSError):
                SAMPLES[name].outcome(folder, f"{text[:place]}{unit * 100_000}x{text[place:]}".encode())


@pytest.mark.skipif(sys.platform != "linux", reason="the cap is set from /proc")
@pytest.mark.parametrize("work", [ask_too_much, read_long_runs])
def test_under_a_cap(tmp_path, work):
    paths = os.pathsep.join(map(str, [ROOT, ROOT / "tests"]))
    command = [sys.executable, __file__, work.__name__, tmp_path]
    done = subprocess.run(command, env={**os.environ, "PYTHONPATH": paths}, capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout.splitlines()[-1:], done.stderr)


if __name__ == "__main__":
    # Imports and the compiling of kernels come before the cap.
    for own in SAMPLES.values():
        own.outcome(Path(sys.argv[2]), own.data)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + MOST_MEMORY,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (round(sum(os.times()[:2])) + MOST_SECONDS,) * 2)
    globals()[sys.argv[1]](Path(sys.argv[2]))
