"""Finds the utterances of a stream, and gives their words while they are said and when they have ended."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mmtk.core.lattice import Lattice
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.core.transcription import Label
from mmtk.live.bias import RunningBias
from mmtk.live.blocks import Block
from mmtk.live.gate import Gate
from mmtk.live.options import Endpointing, LatticeOptions
from mmtk.live.speaker import Speaker
from mmtk.live.utterance import UtteranceSearch
from mmtk.recogniser.decoder import Decoder
from mmtk.recogniser.hearing import Hearing
from mmtk.search.lexicon import SHORT_PAUSE, Lexicon
from mmtk.search.paths import spoken_words, word_labels
from mmtk.search.traces import named_junction
from mmtk.search.viterbi import Step

# In seconds: what is searched before the first sound, the silence after which a search without words is given up, and
# the end of an overlong utterance that is left to the next one.
_LEAD, _LONGEST_SILENCE, _UNSETTLED = 0.48, 1.5, 0.5
_SHORTEST_PAUSE = 0.15
# A pause inside a grammar's sentence must be this many times as long.
_PATIENCE = 3


class Result(NamedTuple):
    """Times are on the stream's clock, but for those of the lattice, which count from `origin`."""

    number: int
    is_final: bool
    words: list[Label]
    start: int
    end: int
    origin: int
    is_complete: bool = True  # not so if a grammar's sentence broke off
    lattice: Lattice | None = None
    hearing: Hearing | None = None

    def placed(self, labels: list[Label]) -> list[Label]:
        """From the lattice's clock to the stream's, without what is left to the next utterance."""
        return [label for label in _moved(labels, self.origin) if (label.start or 0) < self.end]


def _moved(labels: list[Label], origin: int) -> list[Label]:
    return [x._replace(start=(x.start or 0) + origin, end=(x.end or 0) + origin) for x in labels]


class Recogniser:
    """Between blocks, `decoder` and `lexicon` may be replaced by ones with more words.

    Frames are counted from the start of the stream, and those of a path from the start of its utterance.
    """

    def __init__(
        self,
        decoder: Decoder,
        lexicon: Lexicon,
        speaker: Speaker,
        endpointing: Endpointing,
        lattices: LatticeOptions | None = None,
    ) -> None:
        self.decoder, self.lexicon, self.bias = decoder, lexicon, RunningBias()
        self.count = 0  # of utterances that have ended
        self._speaker, self._endpointing, self._gate = speaker, endpointing, Gate()
        self._utterance = UtteranceSearch(decoder, speaker, self.bias, lattices)
        self._wants_lattice, hmms = lattices is not None, speaker.model.hmms
        pauses = [hmms.units[name] for name in (lexicon.silence, SHORT_PAUSE) if name in hmms.units]
        self._silent_senones = {int(senone) for unit in pauses for senone in hmms.topology.senones_of(unit)}
        self._period, self._is_open, self._begins_pause = 1, False, False
        # The frames from `_first` to `_now`: those of the utterance, or those that may open one.
        self._first = self._now = self._quiet_since = 0
        self._statics, self._audible = np.zeros((0, 0), np.float32), np.zeros(0, bool)
        self._shown: list[str] | None = None

    @property
    def time(self) -> int:
        """How much of the stream has been taken."""
        return self._now * self._period

    @property
    def settled(self) -> int:
        """No result still to come starts before this time."""
        return self._first * self._period

    def take(self, block: Block) -> Iterator[Result]:
        frames, self._period = block.statics.frames, block.statics.period
        self._speaker.adapt(self.lexicon)
        self._utterance.newest = self.decoder
        self._gate.take(block, self._now)
        self._statics = np.concatenate([self._statics, frames]) if self._now else frames
        self._audible, self._now = np.concatenate([self._audible, block.audible]), self._now + len(frames)
        self.bias.admit(self.time, self.decoder)
        if self._is_open or self._open(max(len(frames), self._frames(_LEAD))):
            self._advance(is_last=False)
            yield from self._judge(len(frames))

    def finish(self) -> Iterator[Result]:
        """At the end of the stream."""
        if self._is_open:
            yield from self._close(self._now)

    def _frames(self, seconds: float) -> int:
        return round(seconds * TICKS_PER_SECOND / self._period)

    def _drop_before(self, first: int) -> None:
        if (count := first - self._first) > 0:
            self._statics, self._audible, self._first = self._statics[count:], self._audible[count:], first

    def _open(self, lead: int) -> bool:
        """Starts an utterance at most `lead` frames back, if there is any sound."""
        self._drop_before(self._now - lead)
        self._drop_before(self._first + int(self._audible.argmax()) if self._audible.any() else self._now)
        self._is_open = self._gate.sounding_until > self._first
        if self._is_open:
            self._quiet_since = self._first
            self._utterance.begin(self.settled, self._period)
        else:
            self.bias.forget(self.settled)
        return self._is_open

    def _advance(self, is_last: bool) -> None:
        gate, length = self._gate, self._gate.audible_until - self._first
        tail = self._frames(self._endpointing.pause) if self._silent_senones else 0
        ahead = 0 if is_last else self._speaker.front_end.context
        target = min(self._now - ahead, gate.audible_until, gate.sounding_until + tail) - self._first
        self._utterance.advance(self._statics[:length], self._audible[:length], target, is_last or self._begins_pause)

    def _judge(self, block_frames: int) -> Iterator[Result]:
        """Ends the utterance, or tells of a change in its words."""
        utterance, options = self._utterance, self._endpointing
        is_silent, path = self._leader()
        sounds = self._sounds(path)
        spoken_until = sounds[-1][1] if is_silent and sounds else 0 if is_silent else utterance.searched
        self._quiet_since = max(self._quiet_since, self._first + spoken_until)
        quiet_since = min(self._quiet_since if is_silent else self._now, self._gate.sounding_until)
        quiet, length = self._now - quiet_since, self._now - self._first
        # Another pass delays nobody if it is made while the pause runs out.
        self._begins_pause = bool(sounds) and 0 <= quiet - self._frames(_SHORTEST_PAUSE) < block_frames
        # In the second half of the longest utterance, ever shorter pauses will do.
        needed = self._frames(options.pause) * min(1, 2 - 2 * length / max(1, self._frames(options.longest)))
        if not sounds and is_silent:
            needed = self._frames(_LONGEST_SILENCE if quiet_since < self._gate.sounding_until else options.pause)
        elif quiet >= needed and not self._may_end(path):
            needed *= _PATIENCE
        if quiet >= max(needed, 1):
            yield from self._close(quiet_since)
        elif length >= self._frames(options.longest):
            yield from self._close(None)
        elif (names := [label.name for label in self._words(path)]) != (self._shown or []):
            self._shown = names
            yield self._result(False, [label._replace(score=None) for label in self._words(path)], sounds)

    def _close(self, quiet_since: int | None) -> Iterator[Result]:
        """Without a pause, it is cut at the end of a word."""
        self._advance(is_last=True)
        utterance, space = self._utterance, self._utterance.decoder.space
        (is_silent, path), length = self._leader(), utterance.searched
        # A path that has to end would make a sentence even of silence.
        ending = utterance.search.path_to(space.end) if self._sounds(path) or not is_silent else None
        is_complete = ending is not None or not self._endpointing.has_grammar
        if quiet_since is None:
            settled = [
                end for _, end in self._sounds(path) if length < 2 * end <= 2 * (length - self._frames(_UNSETTLED))
            ]
            length = settled[-1] if settled else length
            path = path[: 2 * sum(step.frame <= length for step in path[1::2])]
        else:
            path = ending or path[: len(path) // 2 * 2]
        sounds = self._sounds(path)
        statics, audible = self._statics[: self._gate.audible_until - self._first], self._audible[:length]
        if sounds or self._shown is not None:
            hearing = utterance.hearing(statics) if self._wants_lattice and sounds and is_complete else None
            result = self._result(True, self._words(path), sounds)
            result = result._replace(
                is_complete=is_complete or not sounds, lattice=hearing and utterance.lattice(hearing), hearing=hearing
            )
            if result.words or self._shown is not None or hearing:
                self.count += 1
                yield result
        if sounds:
            words = spoken_words(path, space.network) if is_complete else []
            self._speaker.learn(statics[:length][audible], words)
        spoken_until = self._first + (sounds[-1][1] if sounds else 0)
        self._drop_before(self._first + max(length, 1) if quiet_since is None else max(quiet_since, spoken_until))
        self._is_open, self._begins_pause, self._shown = False, False, None
        if quiet_since is None:
            self._open(self._now)

    def _leader(self) -> tuple[bool, list[Step]]:
        """Whether the best path is in silence, and its steps."""
        found = self._utterance.search.leader() if self._utterance.searched else None
        if found is None:
            return True, []
        return self._utterance.decoder.task.graph.senones[found[0]] in self._silent_senones, found[1]

    def _sounds(self, path: list[Step]) -> list[tuple[int, int]]:
        """The frames of all but the pauses. A word that is named and has not ended yet lasts no time."""
        network, spans, start = self._utterance.decoder.space.network, [], 0
        for place in range(0, len(path), 2):
            spelling = network.table.spellings[network.junctions.spellings[named_junction(path[place].node)]]
            end = path[min(place + 1, len(path) - 1)].frame
            if spelling.units and not spelling.is_silence and spelling is not network.table.pause:
                spans.append((start, end))
            start = end
        return spans

    def _may_end(self, path: list[Step]) -> bool:
        if not self._endpointing.has_grammar:
            return True
        ending = self._utterance.search.path_to(self._utterance.decoder.space.end)
        return ending is not None and len(self._sounds(ending)) <= len(self._sounds(path))

    def _words(self, path: list[Step]) -> list[Label]:
        network = self._utterance.decoder.space.network
        return _moved(word_labels(path[: len(path) // 2 * 2], network, self._period), self.settled)

    def _result(self, is_final: bool, words: list[Label], sounds: list[tuple[int, int]]) -> Result:
        start, end = (self.settled + self._period * x for x in ((sounds[0][0], sounds[-1][1]) if sounds else (0, 0)))
        return Result(self.count + 1, is_final, words, start, end, self.settled)
