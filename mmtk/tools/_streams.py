"""Runs mm-decode and mm-spot on a live stream, or on files as if they were one."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import zip_longest
from time import monotonic
from typing import Any

from mmtk.batch.pipes import Lines, Pipe, ending_on_interrupt, open_stream
from mmtk.batch.runner import attempt
from mmtk.core.bias import BiasLine
from mmtk.core.errors import UserError, listing
from mmtk.core.time import TICKS_PER_SECOND, seconds
from mmtk.core.track import HIGHEST_SAMPLE_RATE, LOWEST_SAMPLE_RATE
from mmtk.core.transcription import Transcription
from mmtk.features.qualifiers import static_width
from mmtk.formats.pcm import PcmReader
from mmtk.formats.script import Source
from mmtk.formats.stream_lines import TrackRows, format_json
from mmtk.formats.tracks import read_source
from mmtk.live.bias_feed import BiasFeed
from mmtk.live.blocks import Block, audio_blocks, blocks_of, row_blocks, takes_audio
from mmtk.live.recogniser import Recogniser, Result
from mmtk.live.reports import WordReport
from mmtk.live.speaker import Speaker
from mmtk.recogniser.listener import speaker_adapter, suits_speakers
from mmtk.session.decoding import Decoding, Session
from mmtk.session.opening import speaker_map
from mmtk.tools._common import Run, counted
from mmtk.tools._decoding import open_session
from mmtk.tools._live import faults_remark, sole_stream
from mmtk.tools._live_search import Streaming

# Makes the session's decoder, and says what to report.
Preparation = Callable[[Session], WordReport]
_RAW_SUFFIXES = (".raw", ".pcm", ".s16", ".sw")
_USUAL_RATE = 16000


def search_streams(
    run: Run,
    given: Decoding,
    streaming: Streaming,
    inputs: Sequence[str],
    lists: Sequence[str],
    output: str,
    prepare: Preparation,
) -> str:
    if streaming.is_live:
        return _Live(run, given, streaming, sole_stream(inputs)).search(prepare, output)
    sources = run.sources(inputs, lists)
    run.outputs.check(output)
    return _search_files(run, _Setup(run, given, streaming, prepare), sources, output)


class _Setup:
    def __init__(self, run: Run, given: Decoding, streaming: Streaming, prepare: Preparation) -> None:
        self.given, self._endpointing = given, streaming.endpointing
        self.session = session = open_session(run, replace(given, speakers=None, no_adapt=True))
        if session.model.units == "posteriors":
            raise UserError("a neural model needs whole recordings", path=given.model_path, remedy="leave out --live")
        self.takes_audio = takes_audio(session.model.front_end)
        self.report = prepare(session)
        adapts = not given.no_adapt and suits_speakers(session.model)
        self._adapter = speaker_adapter(session.model) if adapts else None

    def speaker(self) -> Speaker:
        return Speaker(self.session.model, self._adapter)

    def recogniser(self, speaker: Speaker) -> Recogniser:
        return Recogniser(self.session.decoder, self.session.lexicon, speaker, self._endpointing, self.report.lattices)

    def file_blocks(self, source: Source) -> Iterator[Block]:
        front_end = self.session.model.front_end
        content = read_source(source, self.given.rate or TICKS_PER_SECOND / max(front_end.period, 1))
        try:
            return blocks_of(content, front_end)
        except UserError as error:
            raise error.at(source.path) from None


def _search_files(run: Run, setup: _Setup, sources: list[Source], output: str) -> str:
    """Each file is a stream. A speaker's files are heard in the order given, and what is learnt carries over."""
    groups = defaultdict(list)
    speakers = speaker_map(setup.given.speakers, sources)
    for source in sources:
        groups[speakers.get(source.id, source.id)].append(source)

    def search_file(source: Source, speaker: Speaker) -> Transcription:
        recogniser = setup.recogniser(speaker)
        recogniser.bias.add(setup.session.biases.of(source.id))
        results = (result for block in setup.file_blocks(source) for result in recogniser.take(block))
        parts = [setup.report.transcription(r) for step in (results, recogniser.finish()) for r in step if r.is_final]
        return [[label for labels in rank for label in labels] for rank in zip_longest([[]], *parts, fillvalue=[])]

    def search_group(own: list[Source]) -> dict[str, Transcription | UserError]:
        speaker = setup.speaker()
        return {source.id: attempt(lambda s: search_file(s, speaker), source) for source in own}

    found: dict[str, Transcription | UserError] = {}
    for _, own in zip(run.progress(list(groups), "stream"), run.map(search_group, list(groups.values())), strict=True):
        found |= own
    outcomes = run.each_chunk(lambda chunk: [found[source.id] for source in chunk], sources)
    run.write_mlf(output, ((source.id, transcription) for source, transcription in outcomes))
    return f"searched {run.done(len(sources), 'recording')} as streams"


class _Live:
    """The pipes are opened first, so that nothing is lost while the model loads."""

    def __init__(self, run: Run, given: Decoding, streaming: Streaming, path: str) -> None:
        self._run, self._given, self._streaming, self._path = run, given, streaming, path
        self._feeds = [BiasFeed(bias, given.bias_scale, run.say) for bias in given.bias]
        is_recording = os.path.isfile(path) and path != "-" and not path.lower().endswith(_RAW_SUFFIXES)
        self._pipe = None if is_recording else Pipe(path)
        self._rows: list[Lines[Any]] = []
        self._tried: set[str] = set()

    def search(self, prepare: Preparation, output: str) -> str:
        run = self._run
        # A graph that is built again for new words would repeat its warnings.
        run.say = cache(run.say)  # type: ignore[method-assign]
        setup = _Setup(run, replace(self._given, bias=()), self._streaming, prepare)
        recogniser, report = setup.recogniser(setup.speaker()), setup.report
        recogniser.bias.add(setup.session.biases.of(""))
        blocks, pipes = self._blocks(setup), [feed.lines for feed in self._feeds]
        stopped = [*(lines.pipe for lines in pipes), *filter(None, [self._pipe])]
        with open_stream(run.outputs, output) as write, ending_on_interrupt(*stopped) as interrupted:

            def tell(results: Iterator[Result]) -> None:
                for result in results:
                    write(report.line(result, recogniser.time))

            for block in blocks:
                if interrupted.is_set():
                    break
                self._feed(setup.session, recogniser, recogniser.time + block.statics.duration)
                tell(recogniser.take(block))
                if report.has_clock:
                    write(format_json("clock", time=seconds(recogniser.settled)))
            tell(recogniser.finish())
        if late := recogniser.bias.late_lines:
            run.say(f"warning: {counted(late, 'bias line')} came after their start; for a replay, give --wait inf")
        heard = f"heard {counted(recogniser.count, 'utterance')} in {seconds(recogniser.time):,.1f} s"
        return heard + faults_remark([*pipes, *self._rows])

    def _blocks(self, setup: _Setup) -> Iterator[Block]:
        front_end, pipe = setup.session.model.front_end, self._pipe
        try:
            if pipe is None:
                yield from setup.file_blocks(Source("", self._path))
            elif setup.takes_audio:
                rate = round(self._given.rate or front_end.settings.sample_rate or _USUAL_RATE)
                if not LOWEST_SAMPLE_RATE <= rate <= HIGHEST_SAMPLE_RATE:
                    raise UserError(f"--rate of audio must be from {LOWEST_SAMPLE_RATE} to {HIGHEST_SAMPLE_RATE} Hz")
                yield from audio_blocks(PcmReader(pipe.chunk, rate), front_end)
            else:
                width = static_width(front_end.kind, front_end.dimensions)
                self._rows.append(Lines(pipe, TrackRows(width), self._run.say))
                yield from row_blocks(self._rows[0], front_end)
        except UserError as error:
            raise error.at(self._path) from None

    def _feed(self, session: Session, recogniser: Recogniser, time: int) -> None:
        deadline = self._streaming.wait + (self._pipe.arrived if self._pipe else monotonic())
        lines = [line for feed in self._feeds for line in feed.until(time, deadline)]
        said = dict.fromkeys(word for line in lines for word in line.words if word not in self._tried)
        if new := [word for word in said if session.decoder.compile_bias.number(word) is None]:
            self._tried.update(new)
            self._learn(session, new)
            recogniser.decoder, recogniser.lexicon = session.decoder, session.lexicon
        recogniser.bias.add(lines)

    def _learn(self, session: Session, words: list[str]) -> None:
        """Spotting without a language model knows only its terms."""
        if self._given.grammar or (session.decoder.space.lm_words and not self._given.lm):
            self._run.say(f"warning: the bias has words that cannot be recognised here: {listing(words, 5)}")
            return
        session.biases.own.setdefault("new words", []).extend(BiasLine((word,), 0.0) for word in words)
        session.reweight(session.weights, 1.0)
