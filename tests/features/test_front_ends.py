import numpy as np
import pytest
import soundfile

from mmtk.core.track import Audio
from mmtk.features.analysis import analyse
from mmtk.features.noise import NoiseSource, noisy_audio
from mmtk.features.provenance import read_settings
from mmtk.features.qualifiers import convert
from mmtk.features.settings import default_settings
from mmtk.formats.kaldi import index_archive
from mmtk.formats.parameters import parse_parameters
from mmtk.formats.script import Source
from mmtk.formats.tracks import read_source
from mmtk.recogniser.extraction import Extractor


def test_every_reference_file_is_matched(htk):
    compared = 0
    for path in sorted(htk.glob("features/*.*.fea")):
        name, audio, _ = path.name.split(".")
        config = htk / f"features/{name}.cfg"
        if config.exists():
            source = Source("x", str(htk / ("features/user.c8.fea" if "user" in name else f"audio/{audio}.wav")))
            ours, theirs = (
                Extractor([source], read_settings(str(config)), None, None)(source),
                read_source(Source("y", str(path))),
            )
            assert (ours.kind, ours.period) == (theirs.kind, theirs.period), path.name
            # Magnitudes of MELSPEC reach millions, where 32-bit floats are coarser than the tolerance.
            # Linear prediction magnifies rounding.
            near = 2e-3 if name.startswith("lp") else 1e-3
            np.testing.assert_allclose(
                ours.frames, theirs.frames, atol=near, rtol=1e-5 if name != "melspec" else 1e-4, err_msg=path.name
            )
            compared += 1
    assert compared > 55


def test_energy_is_suppressed_on_loading(htk):
    settings = read_settings(str(htk / "features/load_n.cfg"))
    track = convert(read_source(Source("x", str(htk / "features/mfcc_e_d_a.c8.fea"))), settings.kind, settings)
    np.testing.assert_allclose(track.frames, np.loadtxt(htk / "features/mfcc_e_n_d_a.c8.txt"), atol=1e-5, rtol=1e-6)


def test_stored_files_have_htk_headers(htk_sh):
    htk_sh("mm-feats -C features/mfcc_c_k.cfg -o out audio/c8.wav")
    ours, theirs = ((htk_sh.folder / name).read_bytes() for name in ("out/c8.fea", "features/mfcc_c_k.c8.fea"))
    assert (ours[:12], len(ours)) == (theirs[:12], len(theirs))
    np.testing.assert_allclose(parse_parameters(ours).frames, parse_parameters(theirs).frames, atol=2e-3)
    assert "cannot be stored" in htk_sh("mm-feats -C features/mfcc_e_n_d_a.cfg -o n audio/c8.wav", 1).stderr


@pytest.mark.parametrize(("samples", "frames"), [(399, 0), (400, 1), (560, 2), (16000, 98)])
def test_frame_counts_and_digital_silence(samples, frames):
    track = analyse(Audio(np.zeros(samples, np.float32), 16000), default_settings(16000))
    assert track.frames.shape == (frames, 13)
    assert np.isfinite(track.frames).all()


def test_encodings_of_one_sound_give_one_result(sh):
    tone = np.rint(8000 * np.sin(np.arange(4000) * 0.3) + 500 * np.random.default_rng(0).normal(size=4000)) / 32768
    forms = {
        "a.wav": ("WAV", "PCM_16"),
        "b.wav": ("WAVEX", "PCM_24"),
        "c.wav": ("WAV", "FLOAT"),
        "d.sph": ("NIST", "PCM_16"),
    }
    for name, (container, subtype) in forms.items():
        soundfile.write(sh.folder / name, tone, 16000, subtype, format=container)
    soundfile.write(sh.folder / "e.flac", np.column_stack([tone, tone]), 16000)
    listed = sh("mm-feats -o out a.wav b.wav c.wav d.sph e.flac").stdout.split()
    assert len(listed) == 5
    assert len({(sh.folder / path).read_bytes() for path in listed}) == 1
    sh("head -c 3000 a.wav > cut.wav")
    assert "cut short" in sh("mm-feats -o out cut.wav", 1).stderr


def test_a_folder_never_mixes_settings(sh):
    for name in "ab":
        soundfile.write(sh.folder / f"{name}.wav", np.random.default_rng(0).normal(0, 0.1, 4000), 16000)
    sh("mm-feats -o out a.wav; mm-feats -o out b.wav")
    assert "SAMPLERATE is 16000, not 8000" in sh("mm-feats --sample-rate 8000 -o out a.wav", 1).stderr
    sh("mm-feats --sample-rate 8000 -o out a.wav b.wav")
    assert "SAMPLERATE = 8000" in sh.read("out/frontend.cfg")


@pytest.mark.parametrize("noise", ["white", "pink", Audio(np.sin(np.arange(999, dtype=np.float32)), 8000)])
def test_noise_has_the_stated_ratio(noise):
    clean = Audio(1000 * np.sin(np.arange(8000, dtype=np.float32) / 7), 16000)
    added = noisy_audio(clean, NoiseSource(noise), 7.0, np.random.default_rng(0)).samples - clean.samples
    assert 10 * np.log10(clean.samples.var() / added.var()) == pytest.approx(7, abs=0.01)


@pytest.mark.parametrize("kind", ["mfcc", "fbank"])
def test_kaldis_presets_give_kaldis_features(sh, reference, kind):
    archive = str(reference / f"kaldi/{kind}.ark")
    sh(f"mm-feats -C kaldi-{kind} -o out '{reference}'/kaldi/audio/[ab]16.wav")
    for utterance, offset in index_archive(archive):
        ours = read_source(Source(utterance, str(sh.folder / f"out/{utterance}.fea"))).frames
        theirs = read_source(Source(utterance, archive, archive_offset=offset)).frames
        np.testing.assert_allclose(np.roll(ours, kind == "mfcc", axis=1), theirs, atol=1e-3)


def test_htks_preset_gives_hcopys_features(htk_sh):
    htk_sh("mm-feats -C htk-mfcc -o out audio/a16.wav")
    paths = ("out/a16.fea", "features/mfcc_0_d_a.a16.fea")
    ours, theirs = (read_source(Source("a", str(htk_sh.folder / path))).frames for path in paths)
    np.testing.assert_allclose(ours, theirs[:, :13], atol=1e-3)
