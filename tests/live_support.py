"""Streams of the sample corpus, and tools that run while a test feeds them."""

import json
import os
import struct
import subprocess
import sys

import numpy as np
from support import ROOT

from mmtk.formats.audio import read_audio

SAMPLE = ROOT / "lib" / "sample"
SAID = {
    "p10-s01": "TURN THE BLUE SQUARE UP",
    "p10-s02": "MOVE THE YELLOW SQUARE AND GO",
    "p10-s03": "PUSH THE BIG YELLOW SQUARE LEFT",
}


def sentence(name):
    return read_audio(str(SAMPLE / "sentences" / f"{name}.opus"))


def speech(names=SAID, gap=1.0):
    """Sentences with faint noise after each, as 16-bit samples and their rate."""
    random, parts = np.random.default_rng(0), []
    for samples, rate in map(sentence, names):
        parts += [samples, random.normal(0, samples[:800].std(), int(gap * rate))]
    return np.rint(np.concatenate(parts)).astype("<i2"), rate


def json_lines(text, kind="final"):
    return [line for line in map(json.loads, text.splitlines()) if line["type"] == kind]


def texts(text, kind="final"):
    return [line["text"] for line in json_lines(text, kind)]


def start(folder, *command):
    environment = {**os.environ, "MMTK_PYTHON": sys.executable}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([ROOT / "bin" / command[0], *command[1:]], cwd=folder, env=environment, bufsize=0, **pipes)


def read_until(process, kind):
    """Blocks for ever if the tool holds its output back."""
    while (line := json.loads(process.stdout.readline()))["type"] != kind:
        pass
    return line


def xdf_file(*streams):
    """From the format's specification. A stream is (name, type, rate, channels, times, values, clock offset)."""

    def chunk(tag, content):
        return struct.pack("<BIH", 4, len(content) + 2, tag) + content

    data = b"XDF:" + chunk(1, b"<info><version>1.0</version></info>")
    for number, (name, kind, rate, channels, times, values, offset) in enumerate(streams):
        is_text, key = isinstance(values, list), struct.pack("<I", number)
        labels = "".join(f"<channel><label>{label}</label></channel>" for label in channels)
        header = (
            f"<info><name>{name}</name><type>{kind}</type><channel_count>{len(channels)}</channel_count>"
            f"<nominal_srate>{rate}</nominal_srate><channel_format>{'string' if is_text else values.dtype}"
            f"</channel_format><desc><channels>{labels}</channels></desc></info>"
        )
        cells = [bytes([1, len(v.encode())]) + v.encode() if is_text else v.tobytes() for v in values]
        samples = b"".join(struct.pack("<Bd", 8, time - offset) + cell for time, cell in zip(times, cells, strict=True))
        data += chunk(2, key + header.encode()) + chunk(3, key + struct.pack("<BI", 4, len(times)) + samples)
        data += b"".join(chunk(4, key + struct.pack("<dd", times[0] - offset + 5 * k, offset)) for k in range(3))
    return data
