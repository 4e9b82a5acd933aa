"""What the HTK names do with their flags, settings and mistakes. None of this needs HTK or its files."""

import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
from htk_support import BIN, OURS
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, mlf_text, random_hmms

from mmtk import htk
from mmtk.core.errors import UserError
from mmtk.core.track import Track
from mmtk.core.wildcards import masked
from mmtk.formats.item_lists import parse_item_list
from mmtk.formats.mlf_patterns import MlfIndex, parse_entries
from mmtk.formats.mmf_reader import read_mmf
from mmtk.formats.mmf_writer import format_mmf
from mmtk.formats.parameters import format_parameters, parse_parameters
from mmtk.htk import path_command


def test_every_name_is_linked_and_documented(sh):
    assert sorted(path.name for path in BIN.iterdir()) == sorted(htk.TOOLS)
    assert sh("mmtk htk-path").stdout == f"{BIN}\n"
    page = (ROOT / "docs/htk.md").read_text()
    for name in htk.TOOLS:
        flags = import_module(f"mmtk.htk.{name.lower()}").TOOL.flags
        row = next(line for line in page.splitlines() if line.startswith(f"| {name} |"))
        refused = row.split("|")[2].partition(",")[0].strip(" `").split()
        assert not set(refused) & set(flags)


def test_an_installed_package_makes_the_names_on_request(tmp_path, monkeypatch):
    monkeypatch.setattr(path_command, "ROOT", tmp_path)
    monkeypatch.setenv("MMTK_CACHE", str(tmp_path / "a cache"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    folder = path_command._tool_folder()
    assert sys.executable in (folder / "HLEd").read_text()
    assert "USAGE: HLEd" in subprocess.run([folder / "HLEd"], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("name", ["HLEd", "HDMan", "HLStats"])
def test_text_tools_start_without_numpy(sh, name):
    shown = sh(OURS + name, PYTHONPROFILEIMPORTTIME="1")
    assert f"USAGE: {name}" in shown.stdout
    assert "numpy" not in shown.stderr


@pytest.fixture
def toy(sh):
    random = np.random.default_rng(0)
    sh.write("mmf", format_mmf(random_hmms(random, ["a", "b"])))
    sh.write("list", "a\nb\n")
    for name in ("x/u.fea", "y/u.fea"):
        sh.write(name, format_parameters(Track(random.normal(size=(30, 2)).astype(np.float32), 100_000)))
    sh.write("mlf", '#!MLF!#\n"x/u.lab"\na\n.\n"y/u.lab"\nb\n.\n')
    return sh


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("HVite -j 2 -w net dict list x/u.fea", 2, "-j is not supported"),
        ("HERest -u s -H mmf list x/u.fea", 2, "-u s is not supported"),
        ("HERest -t wide -H mmf list x/u.fea", 2, "-t needs a number, not 'wide'"),
        ("echo 'HK TIEDHS' > e; HHEd -H mmf e list", 1, "e:1: HK is not supported"),
        ("echo 'MU 2 {a.stat[2]}' > e; HHEd -H mmf e list", 1, "e:1: expected items"),
        ("printf '\\nSB x\\n' > e; HLEd e mlf", 1, "e:2: SB is not supported"),
        ("echo 'ADDDITHER = 1' > c; HCopy -C c x/u.fea out", 1, "c:1: ADDDITHER = 1 is not supported"),
        ("echo 'HPARMFILTER = gzip' > c; HList -C c x/u.fea", 1, "c:1: HPARMFILTER"),
        ("echo c >> list; HERest -H mmf list x/u.fea", 1, "no HMM is called 'c'"),
        ("cp x/u.fea v.fea; HERest -I mlf -H mmf list v.fea", 1, "mlf: no entry matches 'v.lab'"),
        ("HERest -p 0 -H mmf list mlf", 1, "mlf: holds no accumulators"),
        ("HCopy x/u.fea a y/u.fea", 2, "y/u.fea has no target"),
    ],
)
def test_refusals_name_their_cause(toy, line, status, message):
    assert message in toy(OURS + line, status).stderr


def test_files_with_one_name_keep_their_own_labels_and_parts_join(toy):
    train = "HERest -m 1 -I mlf -H mmf"
    toy(OURS + f"{train} -s stats -M whole list x/u.fea y/u.fea")
    assert [line.split()[1:3] for line in toy.read("stats").splitlines()] == [['"a"', "1"], ['"b"', "1"]]
    toy(OURS + f"{train} -p 1 list x/u.fea; {train} -p 2 list y/u.fea; {train} -p 0 -M joined list HER?.acc")
    whole, joined = (read_mmf([str(toy.folder / folder / "mmf")]).mixtures for folder in ("whole", "joined"))
    np.testing.assert_allclose(whole.means, joined.means, atol=1e-4)
    assert not np.allclose(whole.means, read_mmf([str(toy.folder / "mmf")]).mixtures.means)


def test_settings_go_to_their_modules_and_unknown_ones_pass(toy):
    toy.write("c", "NOSUCHKEY = 1\nHPARM: TARGETKIND = USER_D\nTARGETKIND = USER_D_A\nHLIST: SAVEWITHCRC = oops\n")
    toy(OURS + "HCopy -s 500000 -e -500000 -C c x/u.fea + y/u.fea out")
    assert parse_parameters((toy.folder / "out").read_bytes()).frames.shape == (40, 4)


def test_hinit_finds_the_components_of_a_mixture(sh):
    random = np.random.default_rng(1)
    frames = random.normal(size=(400, 1)) + 10 * (random.random((400, 1)) < 0.25)
    sh.write("fea", format_parameters(Track(frames.astype(np.float32), 100_000)))
    components = "".join(f"<MIXTURE> {n} 0.5 <MEAN> 1 0 <VARIANCE> 1 1 " for n in (1, 2))
    head = "~o <VECSIZE> 1 <USER> <BEGINHMM> <NUMSTATES> 3 <STATE> 2 <NUMMIXES> 2"
    sh.write("proto", f"{head} {components} <TRANSP> 3 0 1 0 0 .5 .5 0 0 0 <ENDHMM>")
    sh(OURS + "HInit -m 1 -o word -M out proto fea")
    hmms = read_mmf([str(sh.folder / "out/word")])
    assert hmms.unit_names == ["word"]
    assert sorted(hmms.mixtures.means.ravel()) == pytest.approx(
        [frames[frames < 5].mean(), frames[frames > 5].mean()], abs=1e-3
    )


def test_generated_sentences_follow_the_grammar(sh):
    sh.write("grammar", "$n = one | two; ( call < $n > [ now ] )")
    sh.write("dict", "call k\none w\ntwo t\nnow [!] n\n")
    lines = sh(OURS + "HParse grammar net; HSGen -n 200 net dict").stdout.splitlines()
    assert {"call one ", "call two one ! "} <= set(lines)
    assert all(line.startswith("call ") and set(line.split()[1:-1]) <= {"one", "two"} for line in lines)


def test_text_as_people_save_it(sh):
    sh.write("mlf", mlf_text(u="café;'em").replace("\n", "\r\n").encode("utf-16"))
    sh.write("dict", "\ufeffcafé k é\r\n'em m\r\n")
    sh.write("edit", "EX\r\n")
    sh(OURS + "HLEd -d dict -i out edit mlf")
    assert sh.read("out") == mlf_text(u="k;\\303\\251;m")


def test_patterns_are_tried_in_order():
    entries = parse_entries('#!MLF!#\n"*/a.lab"\nA\n.\n"*/?.lab"\nANY\n.\n"*/b.lab"\nB\n.\n"d/cc.lab"\nC\n.\n', "mlf")
    found = [MlfIndex(entries).find(name) for name in ("x/a.lab", "b.lab", "d/cc.lab", "e/cc.lab")]
    assert [own and own[0][0].name for own in found] == ["A", "ANY", "C", None]
    assert masked("*-%%%%*-b.*", "mfc/an1-mdms2-b.mfc") == "mdms"


@given(st.lists(st.sampled_from([*'(),.[]-2*" ', "a", "state", "mix", "transP", "mean"]), max_size=12))
def test_any_item_list_is_parsed_or_refused(pieces):
    try:
        assert all(item_set.patterns for item_set in parse_item_list("{" + "".join(pieces) + "}"))
    except UserError as error:
        assert "expected items" in str(error)
