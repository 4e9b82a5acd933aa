"""The live modes of mm-gaze-events and mm-gaze-lm."""

from collections import Counter

from mmtk.batch.pipes import Lines, TextPipe, ending_on_interrupt, open_stream
from mmtk.core.errors import UserError
from mmtk.core.gaze import Area, Event
from mmtk.core.time import seconds
from mmtk.core.transcription import Label
from mmtk.formats.gaze_areas import read_areas
from mmtk.formats.gaze_events import as_labels, event_of
from mmtk.formats.gaze_stream import GazeStream
from mmtk.formats.gaze_table import TableOptions
from mmtk.formats.labels import format_label_file
from mmtk.formats.stream_lines import Clock, LabelLines, format_clock
from mmtk.formats.text import utterance_id
from mmtk.gaze.areas import assign_areas
from mmtk.gaze.detection import Settings
from mmtk.gaze.evidence import Lag, Predictor
from mmtk.gaze.live_bias import RunningGazeBias
from mmtk.gaze.live_events import STEP_SECONDS, follow_gaze
from mmtk.gaze.recordings import Options
from mmtk.gaze.word_model import Lexis
from mmtk.tools._common import Run, counted
from mmtk.tools._live import faults_remark

_UNDER_WAY = ("ongoing", None)


def scene_of(run: Run, areas_path: str | None, path: str) -> list[Area]:
    """The areas of the stream's name, or of the only recording that has any."""
    if areas_path is None:
        return []
    areas = read_areas(areas_path)
    scene = areas.of(next(iter(areas.by_id)) if len(areas.by_id) == 1 else utterance_id(path))
    if not scene:
        run.say(f"warning: {areas_path} has areas for other recordings only")
    return scene


def follow_events(
    run: Run,
    path: str,
    table: TableOptions,
    options: Options,
    settings: Settings,
    scene: list[Area],
    reach: float,
    output: str,
) -> str:
    """`reach` is in pixels."""
    lines, counts, time = Lines(TextPipe(path), str, run.say), Counter[str](), 0
    blocks = GazeStream(((lines.number, line) for line in lines if line.strip()), table, lines.report)
    with open_stream(run.outputs, output) as write, ending_on_interrupt(lines.pipe):
        try:
            for ended, fixation, time, screen in follow_gaze(blocks.blocks(STEP_SECONDS), options, settings):
                events = [*ended, *filter(None, [fixation])]
                (labels,) = as_labels(assign_areas(events, scene, reach, screen) if scene else events)
                if fixation:
                    labels[-1] = labels[-1]._replace(levels=(*labels[-1].levels, _UNDER_WAY))
                write(format_label_file([labels]) + format_clock(time))
                counts.update(event.kind for event in ended)
        except UserError as error:
            raise error.at(path) from None
    found = ", ".join(counted(counts[kind], kind) for kind in ("fixation", "saccade", "blink"))
    return f"found {found} in {seconds(time):,.1f} s{faults_remark([lines])}"


def follow_bias(run: Run, path: str, lexis: Lexis, predictor: Predictor, scene: list[Area], output: str) -> str:
    if isinstance(predictor, Lag) and not predictor.is_causal:
        run.say("warning: the model also counts on gaze after a word; train it with --source past-gaze")
    labels, bias, count = LabelLines(), RunningGazeBias(lexis, predictor, scene), 0
    is_known: set[bool] = set()

    def parse(text: str) -> Event | Clock | None:
        found = labels(text)
        return event_of(found) if isinstance(found, Label) else found

    lines = Lines(TextPipe(path), parse, run.say)
    with open_stream(run.outputs, output) as write, ending_on_interrupt(lines.pipe):
        for found in lines:
            if isinstance(found, Event):
                bias.add(found)
                is_known.update(name in lexis.rows for name in found.areas)
            earlier, fresh = bias.time, list(bias.advance(found.end if isinstance(found, Event) else found.time))
            if bias.time > earlier:
                write(format_label_file([fresh]) + format_clock(bias.time))
                count += len(fresh)
    if True not in is_known:
        run.say("warning: no fixation was on an area that has words; check mm-gaze-events --areas")
    return f"wrote {counted(count, 'bias line')} for {seconds(bias.time):,.1f} s{faults_remark([lines])}"
