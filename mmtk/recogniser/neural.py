"""Runs a Hugging Face CTC model. Only this module imports torch."""

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.core.track import Audio, Track
from mmtk.features.analysis import resample
from mmtk.recogniser.speller import Alphabet

# Attention grows with the square of the length, so long recordings go in pieces that overlap.
_PIECE_SECONDS, _OVERLAP_SECONDS = 20, 2


class CtcModel:
    def __init__(self, name: str, threads: int) -> None:
        try:
            import torch
            import transformers
        except ImportError as error:
            raise UserError(
                f"{error.name} is missing", remedy="install mmtk with its extra: pip install '.[neural]'"
            ) from None
        torch.set_num_threads(threads)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            # Neither the model's own code nor a pickle is ever run.
            self._network = transformers.AutoModelForCTC.from_pretrained(
                name, use_safetensors=True, trust_remote_code=False
            ).eval()
            self._prepare = transformers.AutoFeatureExtractor.from_pretrained(name, trust_remote_code=False)
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            cause = f"is no CTC model with safetensors weights that can be loaded ({str(error).splitlines()[0]})"
            raise UserError(cause, path=name) from None
        config = self._network.config
        tokens = [str(token) for token in tokenizer.convert_ids_to_tokens(list(range(config.vocab_size)))]
        separator = getattr(tokenizer, "word_delimiter_token", None)
        if separator not in tokens or not hasattr(config, "inputs_to_logits_ratio"):
            raise UserError("is not a model of letters with a word separator, as wav2vec 2.0 is", path=name)
        self.alphabet = Alphabet(tokens, config.pad_token_id, tokens.index(separator))
        self.rate, self._hop = int(self._prepare.sampling_rate), int(config.inputs_to_logits_ratio)
        self.period = self._hop * TICKS_PER_SECOND // self.rate

    def __call__(self, audio: Audio) -> Track:

        samples = resample(audio, self.rate).samples
        if len(samples) < 2 * self._hop:
            raise UserError("is too short to give a single frame")
        piece, overlap = (seconds * self.rate // self._hop for seconds in (_PIECE_SECONDS, _OVERLAP_SECONDS))
        parts = []
        for first in range(0, max(1, len(samples) // self._hop - overlap), piece):
            start, end = max(0, first - overlap), first + piece + overlap
            logs = self._log_posteriors(samples[start * self._hop : end * self._hop + self._hop])[first - start :]
            parts.append(logs if end >= len(samples) // self._hop else logs[:piece])
        return Track(np.concatenate(parts), self.period)

    def _log_posteriors(self, samples: np.ndarray) -> np.ndarray:
        import torch

        with torch.inference_mode():
            inputs = self._prepare(samples / 32768, sampling_rate=self.rate, return_tensors="pt")
            return self._network(**inputs).logits[0].float().log_softmax(-1).numpy()
