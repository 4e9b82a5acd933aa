"""tests/models holds a small model of every sort that a tool writes, as a release wrote it. Never make them again."""

import json
import random
import re
import shlex
import shutil
from importlib import import_module

import pytest
from click.testing import CliRunner
from support import ROOT, mlf_text
from tool_cases import run_damaged

from mmtk.corpora.sample import SAMPLE
from mmtk.fusion.options import METHODS as FUSERS
from mmtk.intent.options import METHODS as INTENT_CLASSIFIERS
from mmtk.recogniser.folder import FORMAT_VERSION
from mmtk.recogniser.model import UNITS
from mmtk.standin.tabletop import Script, format_script
from mmtk.tools._overview import tool_modules

MODELS = ROOT / "tests/models"
# Kinds whose models come in several sorts, each with arrays or a reader of its own.
SORTS = {"hmm": UNITS, "fuser": FUSERS, "intent": INTENT_CLASSIFIERS, "objects": ("regression", "rules")}
_SPEECH, _FUSE = "mm-classify -m MODEL p01-left-1.opus", "mm-fuse apply -m MODEL a.mlf b.mlf"
_OBJECTS = "mm-objects classify -m MODEL -I take.mlf tracks/take"
# For each fixture: a command that uses it, and how the right result begins.
USES = {
    "commands-v1": (_SPEECH, "LEFT"),
    "monophones-v1": (_SPEECH, "LEFT"),
    "imported-v1": (_SPEECH, "LEFT"),
    "triphones-v1": ("mm-decode -m MODEL p01-left-1.opus", "LEFT"),
    "posteriors-v1": ("mm-decode -m MODEL MODEL/go.fea", "GO"),
    "statistics-v1": (f"mm-train --init '{MODELS}/monophones-v1' --merge -o merged MODEL", "trained 11 HMMs"),
    "rocket-v1": ("mm-classify -m MODEL p01-left-1.csv", "LEFT"),
    "pca-v1": ("mm-pca apply -m MODEL -k 1 --rate 1 -o reduced point.csv", "reduced/point.fea"),
    "letter-to-sound-v1": ("mm-g2p apply -m MODEL words", "coxa K OW K S AA"),
    "intent-v1": ("mm-intent apply -m MODEL said", "LEFT"),
    "intent-usefulness-v1": ("mm-intent apply -m MODEL said", "LEFT"),
    "intent-salience-v1": ("mm-intent apply -m MODEL said", "LEFT"),
    "fuser-v1": ("mm-fuse apply -m MODEL grab.mlf none", "grab/cup"),
    "continuous-fuser-v1": ("mm-fuse apply -m MODEL none shown.mlf", "LEFT"),
    "linear-fuser-v1": (_FUSE, "LEFT"),
    "network-fuser-v1": (_FUSE, "LEFT"),
    "decisions-fuser-v1": (_FUSE, "LEFT"),
    "gaze-lm-v1": ("mm-gaze-lm bias -m MODEL --cache 1 events.mlf", "BLUE -0.916"),  # ln(1 - 0.6)
    "gaze-roles-v1": ("mm-gaze-roles apply -m MODEL events.mlf", "fixation"),
    "gaze-noise-v1": ("mm-gaze-noise apply -m MODEL sessions.tsv", "a loud"),
    "objects-regression": (_OBJECTS, "blue/cup"),
    "objects-rules": (_OBJECTS, "blue/cup"),
    "learnt-words-v1": (
        f"mm-learn-words run -m '{MODELS}/triphones-v1' --method ink -I ink.mlf --store MODEL p01-left-1.opus",
        "Tri =Triangle",
    ),
}
_INPUTS = {
    "point.csv": "4,5\n",
    "words": "coxa\n",
    "said": "u turn left\n",
    "a.mlf": mlf_text(u="LEFT -0.1;///;RIGHT -2.3"),
    "b.mlf": mlf_text(u="LEFT -0.2;///;RIGHT -1.7"),
    "grab.mlf": mlf_text(u="0 10000000 grab/cup -0.01;///;0 10000000 push/ball -5"),
    "shown.mlf": mlf_text(u="0 20000000 LEFT -0.01;///;0 20000000 RIGHT -5"),
    "events.mlf": mlf_text(a="0 10000000 fixation @red 1"),
    "sessions.tsv": "id\tsnr\na\t5\n",
    "ink.mlf": mlf_text(**{"p01-left-1": "0 100 Tri 0"}),
    "take.mlf": mlf_text(take="push"),
    "take/simulation.cfg": format_script(Script(0, 1, "push", "blue", "cup", 200)),
}


def run(line):
    name, *arguments = shlex.split(line)
    result = CliRunner().invoke(import_module(tool_modules()[name]).main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout or result.stderr.partition(": ")[2]


def test_every_sort_of_model_has_a_fixture_in_the_current_format():
    sources = (path.read_text() for path in ROOT.glob("mmtk/**/*.py"))
    # A kind is the constant beside the code that opens it, or is spelt out in the call.
    readers = "\n".join(text for text in sources if "open_folder(" in text)
    kinds = re.findall(r'(?:^\w*KIND\b.* = |open_folder\(\w+, )"(.+?)"', readers, re.MULTILINE)
    assert "learnt-words" in kinds
    manifests = [json.loads(path.read_text()) for path in MODELS.rglob("model.json")]
    kept = {
        (m["kind"], m.get("units", m.get("method")) if m["kind"] in SORTS else None)
        for m in manifests
        if m["format_version"] == FORMAT_VERSION
    }
    assert {(kind, sort) for kind in kinds for sort in SORTS.get(kind, [None])} - kept == set()


@pytest.fixture(params=sorted(path.name for path in MODELS.iterdir()))
def use(sh, monkeypatch, request):
    """A line of USES, in a folder that has what it needs."""
    line, beginning = USES[name := request.param]
    monkeypatch.chdir(sh.folder)
    shutil.copytree(MODELS / name, "MODEL")
    for path in SAMPLE.glob("*/p01-left-1.*"):
        shutil.copy(path, ".")
    for file, text in _INPUTS.items():
        sh.write(file, text)
    if "tracks/" in line:
        run("mm-objects track -o tracks take")
    return line, beginning


def test_each_fixture_opens_and_gives_its_result(use):
    line, beginning = use
    first = next(row for row in run(line).splitlines() if row[0] not in '#"')
    assert re.sub(r"^\d+ \d+ ", "", first).startswith(beginning)


def test_a_damaged_fixture_gives_a_result_or_a_message(use):
    for seed in range(15):
        run_damaged(re.sub(r" MODEL\b(?!/)", " @MODEL", use[0]), random.Random(seed))
