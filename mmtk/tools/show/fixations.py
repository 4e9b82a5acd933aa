"""Draw fixations against words in time."""

from mmtk.tools._common import Run, counted, tool
from mmtk.tools._gaze import read_timed, words_option
from mmtk.tools.show._gaze import chosen_fixations, is_within, picture_options
from mmtk.tools.show._pictures import format_of


@tool("mm-show fixations -I words.mlf --id session-3 -o looks.svg events.mlf")
@words_option(required=False)
@picture_options
def main(
    run: Run,
    words_path: str | None,
    recording: str | None,
    start: float,
    end: float | None,
    events_path: str,
    output: str,
) -> str:
    """Draw fixations against words in time, with a row for each area. Those whose role is the task are orange."""
    kind = format_of(output)
    from mmtk.report.gaze_plots import draw_fixations, picture

    name, fixations = chosen_fixations(events_path, recording, (start, end))
    words = [w for w in read_timed(words_path, [name], run).get(name, []) if is_within(w.start, w.end, (start, end))]
    run.outputs.write(output, picture(lambda: draw_fixations(name, fixations, words), kind))
    return f"drew {counted(len(fixations), 'fixation')} and {counted(len(words), 'word')}"
