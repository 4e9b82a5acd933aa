"""The Python peers, each doing the whole job of one of our tools. MMTK_PEER_PYTHON runs this, without mmtk."""

import pickle
import re
import sys
import wave
from pathlib import Path

import numpy as np


def _paths(script):
    return [Path(line) for line in Path(script).read_text().splitlines()]


def _words(mlf):
    entries = re.findall(r'"\*/(.*)\.\w+"\n((?:.*\n)*?)\.\n', Path(mlf).read_text())
    return {name: [line.split()[-1] for line in lines.splitlines()] for name, lines in entries}


def _tracks(script):
    """HTK parameter files, with velocities."""
    tracks = []
    for data in map(Path.read_bytes, _paths(script)):
        frames = np.frombuffer(data, ">f4", offset=12).reshape(int.from_bytes(data[:4], "big"), -1).astype(float)
        tracks.append(np.hstack([frames, np.gradient(frames, axis=0)]))
    return tracks


def _samples(path):
    with wave.open(str(path)) as audio:
        return audio.readframes(audio.getnframes())


def train_hmms(script, mlf, model):
    """Eight left-to-right states from a uniform segmentation, and ten passes."""
    from hmmlearn.hmm import GaussianHMM

    tracks, words, hmms = _tracks(script), _words(mlf), {}
    centre, spread = np.vstack(tracks).mean(axis=0), np.vstack(tracks).std(axis=0) + 1e-6
    for name in sorted({words[path.stem][0] for path in _paths(script)}):
        own = [(x - centre) / spread for x, p in zip(tracks, _paths(script), strict=True) if words[p.stem][0] == name]
        parts = [np.vstack(part) for part in zip(*(np.array_split(track, 8) for track in own), strict=True)]
        hmm = GaussianHMM(8, n_iter=10, init_params="", means_weight=0.001, covars_prior=10, implementation="log")
        steps = np.eye(8) + np.eye(8, k=1)
        hmm.startprob_, hmm.transmat_ = np.eye(8)[0], steps / steps.sum(axis=1, keepdims=True)
        hmm.means_, hmm.covars_ = np.array([p.mean(0) for p in parts]), np.array([p.var(0) + 0.01 for p in parts])
        hmms[name] = hmm.fit(np.vstack(own), list(map(len, own)))
    Path(model).write_bytes(pickle.dumps((centre, spread, hmms)))


def classify_hmms(script, model):
    centre, spread, hmms = pickle.loads(Path(model).read_bytes())
    for track in _tracks(script):
        print(*(hmm.score((track - centre) / spread) for hmm in hmms.values()))


def _resampled(script):
    return np.array([track[np.linspace(0, len(track) - 1, 64).round().astype(int)].T for track in _tracks(script)])


def train_rocket(script, mlf, model):
    from aeon.classification.convolution_based import MiniRocketClassifier

    words = _words(mlf)
    classes = np.array([words[path.stem][0] for path in _paths(script)])
    Path(model).write_bytes(pickle.dumps(MiniRocketClassifier(random_state=0).fit(_resampled(script), classes)))


def classify_rocket(script, model):
    print(*pickle.loads(Path(model).read_bytes()).predict(_resampled(script)), sep="\n")


def features(script, folder):
    import kaldi_native_fbank as fbank

    options = fbank.MfccOptions()
    options.frame_opts.dither = 0
    for path in _paths(script):
        mfcc = fbank.OnlineMfcc(options)
        mfcc.accept_waveform(16000, np.frombuffer(_samples(path), "<i2").astype(np.float32).tolist())
        mfcc.input_finished()
        np.save(f"{folder}/{path.stem}", [mfcc.get_frame(index) for index in range(mfcc.num_frames_ready)])


def align(script, mlf):
    from pocketsphinx import Decoder

    decoder, words = Decoder(lm=None, bestpath=False, loglevel="FATAL"), _words(mlf)
    for path in _paths(script):
        decoder.set_align_text(" ".join(w.lower() for w in words[path.stem] if decoder.lookup_word(w.lower())))
        decoder.start_utt()
        decoder.process_raw(_samples(path), full_utt=True)
        decoder.end_utt()
        print(*((word.word, word.start_frame, word.end_frame) for word in decoder.seg() or ()))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
