"""Plays a 16-bit mono WAV into a live tool, and measures the delay of its final lines and its memory. Linux only.

    python tests/bench/live_latency.py SPEED talk.wav mm-decode --live -m am --lm lm.arpa

A delay runs from sending the last sample that a result has heard until its line is read, on the wall's clock and on the
tool's processor clock. It means something only at a SPEED of 1.
"""

import json
import subprocess
import sys
import threading
import time
import wave
from pathlib import Path

import numpy as np

PACKET_SECONDS, WINDOW_OVERHANG, START_UP_SECONDS = 0.02, 0.015, 20


def clocks(pid):
    return time.monotonic(), int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def play(process, sound, speed, sent):
    began = time.monotonic()
    while data := sound.readframes(round(PACKET_SECONDS * sound.getframerate())):
        time.sleep(max(0, began + (len(sent) + 1) * PACKET_SECONDS / speed - time.monotonic()))
        sent.append(clocks(process.pid))
        process.stdin.write(data)
    process.stdin.close()


def main(speed, path, *command):
    with wave.open(path) as sound:
        command = [*command, "--rate", str(sound.getframerate())]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        time.sleep(START_UP_SECONDS)
        sent, delays, megabytes = [], [], {}
        threading.Thread(target=play, args=(process, sound, float(speed), sent)).start()
        for line in map(json.loads, open(process.stdout.fileno(), closefd=False)):  # noqa: SIM115
            last = int(np.ceil((line["time"] + WINDOW_OVERHANG) / PACKET_SECONDS)) - 1
            if line["type"] == "final" and last < len(sent):
                delays.append(np.subtract(clocks(process.pid), sent[last]))
                pages, minutes = (
                    int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]),
                    line["time"] // 600 * 10,
                )
                megabytes[minutes] = max(megabytes.get(minutes, 0), pages * 4096 // 10**6)
    for name, column in zip(("wall", "processor"), 1000 * np.transpose(delays), strict=True):
        print(name, "ms: median {:.0f}, 95% {:.0f}, worst {:.0f}".format(*np.percentile(column, [50, 95, 100])))
    print(f"{len(delays)} final lines; most MB in each ten minutes: {list(megabytes.values())}")
    return process.wait()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
