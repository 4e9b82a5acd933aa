"""pyctcdecode on a folder of mm-posteriors, in an environment of its own: MODEL LM LIST [NAME=VALUE...] > MLF."""

import json
import sys
from pathlib import Path

import numpy as np
from pyctcdecode import build_ctcdecoder

HTK_HEADER_SIZE = 12

model, language_model, listed, *settings = sys.argv[1:]
options = {name: json.loads(value) for name, value in (setting.split("=") for setting in settings)}
weights = {name: options.pop(name) for name in ("alpha", "beta", "unk_score_offset") if name in options}
tokens = json.loads(Path(model, "model.json").read_text())["tokens"]
decoder = build_ctcdecoder(tokens, language_model, **weights)
print("#!MLF!#")
for path in map(Path, Path(listed).read_text().splitlines()):
    logs = np.fromfile(path, ">f4", offset=HTK_HEADER_SIZE).astype(np.float32).reshape(-1, len(tokens))
    print(f'"*/{path.stem}.rec"', *decoder.decode(logs, **options).split(), ".", sep="\n")
