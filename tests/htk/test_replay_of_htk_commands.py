"""Runs every command that made the reference files, on the reference inputs, and compares what it writes."""

import math
import os
import re
import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from htk_support import BIN, assert_same_labels, assert_same_models, assert_same_text, lattice_paths
from support import Shell

from mmtk.core.network import NO_WORD
from mmtk.formats.base_classes import read_base_classes
from mmtk.formats.labels import read_labels
from mmtk.formats.mmf_reader import read_mmf
from mmtk.formats.parameters import parse_parameters
from mmtk.formats.transforms import read_transforms
from mmtk.language.networks import read_network


def _commands():
    readme = Path(os.environ.get("MMTK_REFERENCE", "/nowhere")) / "htk/README.md"
    lines = re.findall(r"(?m)^ *`(H[A-Za-z]+ [^`]*)`$", readme.read_text()) if readme.exists() else []
    return [pytest.param(line, id=f"{number}-{line.split()[0]}") for number, line in enumerate(lines)]


@pytest.fixture(scope="module")
def copy(tmp_path_factory, htk):
    """Of all the reference files, dated so that new ones stand out."""
    folder = tmp_path_factory.mktemp("replay") / "htk"
    shutil.copytree(htk, folder, copy_function=shutil.copyfile)
    for place, _, names in os.walk(folder):
        os.chmod(place, 0o755)
        for name in names:
            os.utime(Path(place, name), (0, 0))
    return folder


def written_by(line, copy, htk, tmp_path, status=0):
    """Moves what the command wrote to `tmp_path`, and puts the reference files back."""
    try:
        Shell(copy)(f"PATH='{BIN}':$PATH; {line}", status)
    finally:
        written = [path.relative_to(copy) for path in copy.rglob("*") if path.is_file() and path.stat().st_mtime]
        for name in written:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(copy / name, tmp_path / name)
            if (htk / name).exists():
                shutil.copyfile(htk / name, copy / name)
                os.utime(copy / name, (0, 0))
    return written


@pytest.mark.parametrize("line", _commands())
def test_command(line, copy, htk, tmp_path):
    if "refused" in line:
        [name] = written_by(line, copy, htk, tmp_path, status=1)
        assert "cannot be stored" in (tmp_path / name).read_text()
        return
    written = written_by(line, copy, htk, tmp_path)
    assert written
    for name in written:
        compare(str(name), tmp_path / name, htk / name, htk)
    for folder in {name.parent for name in written if name.suffix in (".lat", ".mllr", ".cmllr", ".mllrtree")}:
        assert {p.name for p in (htk / folder).iterdir()} - {p.name for p in (tmp_path / folder).iterdir()} <= {
            "rec.mlf"
        }


def test_every_feature_file(copy, htk, tmp_path):
    """The README gives these commands as a table."""
    by_config = defaultdict(list)
    for path in sorted(htk.glob("features/*.fea")):
        name, audio, _ = path.name.split(".")
        if (htk / f"features/{name}.cfg").exists() and name != "user_d_a":
            by_config[name].append(f"audio/{audio}.wav features/{path.name}")
    line = "; ".join(f"HCopy -C features/{name}.cfg {' '.join(pairs)}" for name, pairs in by_config.items())
    written = written_by(line, copy, htk, tmp_path)
    assert len(written) > 55
    for name in written:
        compare(str(name), tmp_path / name, htk / name, htk)


def compare(name, ours, theirs, htk):
    if name.endswith(".fea"):
        assert ours.read_bytes()[:12] == theirs.read_bytes()[:12]
        found, wanted = (parse_parameters(path.read_bytes()).frames for path in (ours, theirs))
        np.testing.assert_allclose(found, wanted, rtol=2e-4, atol=3e-3, err_msg=name)
    elif name.endswith((".mmf", "/iy", "/proto")):
        assert_same_models(ours, theirs)
    elif name.endswith((".mllr", ".cmllr", ".mllrtree")):
        compare_transforms(ours, theirs, htk)
    elif name == "decode/bigram_beam.mlf":
        compare_pruned_search(ours, theirs, htk)
    elif name == "decode/nbest.mlf":
        compare_lists(ours, theirs)
    elif name.endswith(".mlf") and name.startswith(("decode", "adapt")):
        assert_same_labels(ours, theirs)
    elif name.endswith(".lat"):
        compare_lattices(ours, theirs, exactly="pruned" in name)
    elif name in ("lm/loop.slf", "lm/grammar.slf"):
        compare_networks(ours, theirs)
    elif name.endswith(".log") and not name.startswith("lexicon"):
        compare_traces(ours, theirs)
    elif name.endswith(("stats", "vFloors", ".matrix", ".arpa", "c8.txt")):
        assert_same_text(ours.read_text(), theirs.read_text(), **TOLERANCES[Path(name).suffix])
    elif name == "lexicon/tri.phones":
        # HTK forgets a phone that is a whole word if it has met it inside a triphone.
        assert [p for p in ours.read_text().split() if p not in ("iy", "ay", "ow")] == theirs.read_text().split()
    else:
        undated = (re.sub(rb"(Date:|Analysis at) .{24}", b"", path.read_bytes()) for path in (ours, theirs))
        assert next(undated) == next(undated), name


TOLERANCES = {"": {"rel": 3e-3, "abs": 2e-3}, ".matrix": {"rel": 1e-6}, ".arpa": {"abs": 1.1e-4}, ".txt": {"abs": 1e-5}}
PARSED = re.compile(
    r"(?m)^(?:File:|Read | Processing|.*prob per frame|.*frames seen|.*Log[P]|.* == | [TA][BU]:|Prun).*"
)


def compare_traces(ours, theirs):
    found, wanted = ([re.sub(r"\(Act=.*", "", x) for x in PARSED.findall(path.read_text())] for path in (ours, theirs))
    if "hrest" in ours.name:
        # The last changes are of the size of one rounding, so the end may come a little sooner or later.
        assert abs(len(found) - len(wanted)) <= 2
        found, wanted = found[: len(wanted)], wanted[: len(found)]
    assert_same_text("\n".join(found), "\n".join(wanted), rel=1e-5, abs=0.11 if "bigram" in ours.name else 2e-3)


def compare_transforms(ours, theirs, htk):
    """By where they move the model's means, in standard deviations."""
    hmms = read_mmf([str(htk / "model/tied.mmf")], str(htk / "model/tiedlist"))
    [found], [wanted] = (read_transforms(str(path), 39) for path in (ours, theirs))
    assert (*found[:2], len(found.matrices)) == (*wanted[:2], len(wanted.matrices))
    classes = read_base_classes(str(htk / "adapt/classes" / wanted.base_classes), hmms)
    means = np.column_stack([hmms.mixtures.means, np.ones(len(classes))])
    moved = [np.einsum("gij,gj->gi", own.matrices[own.choices[classes]], means) for own in (found, wanted)]
    assert np.abs((moved[0] - moved[1]) / np.sqrt(hmms.mixtures.variances)).mean() < 0.002


def total(labels):
    return sum(label.score for label in labels)


def compare_pruned_search(ours, theirs, htk):
    """Two pruned searches err in different places. Ours must not do so more often."""
    found, wanted, exact = (read_labels(str(path)) for path in (ours, theirs, htk / "decode/bigram.mlf"))
    errors = [
        sum([x[:3] for x in own.best(u)] != [x[:3] for x in exact.best(u)] for u in exact) for own in (found, wanted)
    ]
    assert errors[0] <= errors[1]


def compare_lists(ours, theirs):
    """HTK's lists are approximate, and ours exact: most hypotheses are in both, with the same times and scores."""
    found, wanted = (read_labels(str(path)).by_id for path in (ours, theirs))
    assert found.keys() == wanted.keys()
    shared = []
    for utterance, hypotheses in wanted.items():
        own = {tuple(x[:3] for x in labels): total(labels) for labels in found[utterance]}
        assert len(own) == 10 or len(own) >= len(hypotheses)
        for labels in hypotheses:
            score = own.get(tuple(x[:3] for x in labels))
            shared.append(score is not None)
            assert score is None or score == pytest.approx(total(labels), abs=0.1)
    assert np.mean(shared) > 0.7


def compare_lattices(ours, theirs, exactly):
    found, wanted = lattice_paths(ours, 2000), lattice_paths(theirs, 2000 if exactly else 10)
    if exactly:
        assert found == pytest.approx(wanted, abs=0.02)
    best = max(wanted.values())
    for words, score in wanted.items():
        # Further behind, whether a path outlives the beam of 200 depends on the order in which rivals meet.
        assert score < best - 80 or found[words] >= score - 0.1
    assert max(found.values()) >= best - 0.1


def compare_networks(ours, theirs):
    """Walks the two side by side, through every set of nodes that some words lead to."""
    networks = [read_network(str(path)) for path in (ours, theirs)]
    leaving = [defaultdict(list), defaultdict(list)]
    for network, arcs in zip(networks, leaving, strict=True):
        for source, target, word, log in network.arcs:
            arcs[source].append((target, None if word == NO_WORD else network.words[word], log))

    def following(side, nodes):
        best, by_word = dict.fromkeys(nodes, 0.0), defaultdict(dict)
        for node in (waiting := list(nodes)):
            for target, word, log in leaving[side][node]:
                if word:
                    by_word[word][target] = best[node] + log
                elif best[node] + log > best.get(target, -math.inf):
                    best[target] = best[node] + log
                    waiting.append(target)
        return by_word, best.get(networks[side].end)

    met = [tuple(frozenset([network.start]) for network in networks)]
    for pair in met:
        (found, our_end), (wanted, their_end) = following(0, pair[0]), following(1, pair[1])
        assert (found.keys(), our_end) == (wanted.keys(), their_end)
        for word in found:
            assert max(found[word].values()) == pytest.approx(max(wanted[word].values()))
            if (onward := (frozenset(found[word]), frozenset(wanted[word]))) not in met:
                met.append(onward)
    assert len(met) > 100
