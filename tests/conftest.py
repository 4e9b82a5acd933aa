import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings
from support import Shell

from mmtk.corpora.listing import write_lists
from mmtk.corpora.sample import DICTIONARY, sample_utterances

# Kernels check their indices in the tests. The recipes' tests run the unchecked code that users get.
os.environ["MMTK_CHECK_BOUNDS"] = "1"
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# A shell's background job ignores Ctrl-C, and so would the tools that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


def _outside(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable]).absolute()


@pytest.fixture(scope="session")
def reference():
    return _outside("MMTK_REFERENCE")


@pytest.fixture(scope="session")
def htk(reference):
    return reference / "htk"


@pytest.fixture(scope="session")
def corpora():
    return _outside("MMTK_CORPORA")


@pytest.fixture
def sh(tmp_path):
    return Shell(tmp_path)


@pytest.fixture
def htk_sh(sh, htk):
    """A shell whose folder has links to all the HTK reference files."""
    for entry in htk.iterdir():
        (sh.folder / entry.name).symlink_to(entry)
    return sh


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """Lists of the sample corpus's three parts, monophones `am`, a bigram `lm.arpa` and label models `gm`."""
    shell = Shell(tmp_path_factory.mktemp("trained"))
    for part in ("sentences", "commands", "gestures"):
        write_lists(str(shell.folder / part), sample_utterances(part))
    shell(f"mm-train -I sentences/train.mlf -d '{DICTIONARY}' -S sentences/train.scp -o am")
    shell("mm-lm -n 2 -o lm.arpa sentences/train.mlf")
    shell("mm-train -I gestures/train.mlf --rate 30 -S gestures/train.scp -o gm")
    return shell.folder


@pytest.fixture
def sample_sh(sh, trained):
    """A shell whose folder has links to everything in `trained`."""
    for entry in trained.iterdir():
        (sh.folder / entry.name).symlink_to(entry)
    return sh
