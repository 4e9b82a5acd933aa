import numpy as np
import pytest
from support import error_rate, names, random_hmms

from mmtk.formats.labels import read_labels
from mmtk.formats.mmf_reader import read_mmf
from mmtk.formats.transforms import read_transforms
from mmtk.hmm.feature_transforms import ConstrainedMllr, decorrelating_transform, residual_scatters
from mmtk.hmm.posteriors import whole_frames
from mmtk.recogniser.model import load_model

AS_HEREST = "-I adapt/tri.mlf -S adapt/adapt.scp --speakers utt2spk --per-speaker --passes 1 --prior-frames 0"
DECODE = "mm-decode -m am -d lexicon/dict --lm lm/bigram.arpa --beam 500 -S adapt/adapt.scp --speakers utt2spk"


@pytest.fixture
def tied(htk_sh, htk):
    """HTK's triphones without a dictionary, so that labels name HMMs."""
    htk_sh("mm-convert from-htk --hmm-list model/tiedlist -o am model/tied.bin.mmf")
    ids = [line.rpartition("/")[2][:-4] for line in (htk / "adapt/adapt.scp").read_text().split()]
    htk_sh.write("utt2spk", "".join(f"{utterance} {utterance.split('-')[1]}\n" for utterance in ids))
    return htk_sh


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("mllr", "--method mllr --regression-classes 1"),
        ("cmllr", "--method cmllr --blocks 3"),
        ("mllrtree", "--method mllr --blocks 3 --regression-tree adapt/classes/rtree.tree --least-frames 300"),
    ],
)
def test_transforms_equal_herests_and_decode_as_hvite_does(tied, htk, name, options):
    tied(f"mm-adapt -m am {AS_HEREST} {options} -o ours")
    mixtures = load_model(str(tied.folder / "am")).hmms.mixtures
    points = np.column_stack([mixtures.means, np.ones(len(mixtures.means))])
    for speaker in ("fcaw", "marh"):
        (ours,) = read_transforms(str(next(tied.folder.glob(f"ours/{speaker}.*"))), 39)
        (theirs,) = read_transforms(str(htk / f"adapt/{name}/{speaker}.{name}"), 39)
        difference = (ours.matrices[ours.choices] - theirs.matrices[theirs.choices]) @ points.T
        assert np.sqrt(np.mean(difference**2 / mixtures.variances.T)) < 0.02
    wanted = read_labels(str(htk / f"adapt/{name}/rec.mlf"))
    for folder in ("ours", f"adapt/{name}"):
        for utterance, (labels,) in tied.mlf(f"{DECODE} --transforms {folder}").items():
            assert [label[:3] for label in labels] == [label[:3] for label in wanted.best(utterance)]


def test_map_equals_herests(htk_sh, htk):
    htk_sh("mm-convert from-htk --hmm-list lexicon/monophones1 -o am train/mix.mmf")
    htk_sh("mm-adapt -m am -I adapt/mono.mlf --method map --tau 10 -S adapt/one.scp -o adapted")
    ours = load_model(str(htk_sh.folder / "adapted")).hmms
    theirs = read_mmf([str(htk / "adapt/map/mix.mmf")], str(htk / "lexicon/monophones1"))
    for name in ours.unit_names:
        found, wanted = (
            h.mixtures.means.reshape(-1, 2, 39)[h.topology.senones_of(h.units[name])] for h in (ours, theirs)
        )
        np.testing.assert_allclose(found, wanted, atol=0.02, err_msg=name)


def drawn_from_a_model():
    random = np.random.default_rng(0)
    mixtures = random_hmms(random, "abcdef", dimensions=3).mixtures
    owners = random.integers(len(mixtures.weights), size=20_000)
    noise = random.normal(size=(len(owners), 3)) * np.sqrt(mixtures.variances[owners])
    return mixtures, whole_frames(owners), mixtures.means[owners] + noise, np.eye(3) + random.normal(0, 0.2, (3, 3))


def test_cmllr_undoes_a_known_distortion_and_its_prior_holds_it_back():
    mixtures, shares, clean, mixing = drawn_from_a_model()
    heard = (clean @ mixing.T + 40).astype(np.float32)
    transform = ConstrainedMllr(mixtures, 0)(heard, shares)
    np.testing.assert_allclose(transform[:, :3] @ mixing, np.eye(3), atol=0.02)
    held_back = ConstrainedMllr(mixtures, 1e4)(heard[:2] - 40, shares.take(slice(2)))
    np.testing.assert_allclose(held_back, np.eye(3, 4), atol=0.02)


def test_mllt_undoes_a_known_mixing():
    mixtures, shares, clean, mixing = drawn_from_a_model()
    mixed = mixtures._replace(means=(mixtures.means @ mixing.T).astype(np.float32))
    scatters = residual_scatters(mixed, (clean @ mixing.T).astype(np.float32), shares)
    transform = decorrelating_transform(scatters, len(clean))
    np.testing.assert_allclose(transform[:, :3] @ mixing, np.eye(3), atol=0.05)


@pytest.mark.parametrize("method", ["mllr --variances", "cmllr", "map --variances", "cmllr-mllr-map"])
def test_adapting_to_noise_cuts_errors(sample_sh, method):
    sample_sh("for part in train test; do mm-noise --snr 10 -S sentences/$part.scp -o noisy > $part.scp; done")
    sample_sh(f"mm-adapt -m am -I sentences/train.mlf --method {method} -S train.scp -o adapted")
    before, after = (
        error_rate(sample_sh(f"mm-decode -m {model} --lm lm.arpa -S test.scp | mm-score sentences/test.mlf").stdout)
        for model in ("am", "adapted")
    )
    assert after < before / 2


def test_unsupervised_transforms_pass_through_files(sample_sh):
    inputs = "--lm lm.arpa --speakers sentences/utt2spk -S sentences/test.scp"
    sample_sh(f"mm-adapt -m am {inputs} --method cmllr-mllr --variances --least-frames 300 --per-speaker -o xf")
    adapted = sample_sh.mlf(f"mm-decode -m am {inputs} --transforms xf")
    plain = sample_sh.mlf(f"mm-decode -m am {inputs} --no-adapt")
    assert sum(names(adapted[utterance][0]) == names(plain[utterance][0]) for utterance in plain) > 0.7 * len(plain)
    assert "no single transform" in sample_sh("mm-decode -m am -S sentences/test.scp --transforms xf", 1).stderr
