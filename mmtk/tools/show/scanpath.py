"""Draw a scan path over its areas of interest."""

from mmtk.tools._common import Run, counted, tool
from mmtk.tools._gaze import areas_option
from mmtk.tools.show._gaze import chosen_fixations, picture_options
from mmtk.tools.show._pictures import format_of


@tool("mm-show scanpath --areas areas.csv --id session-3 -o path.svg events.mlf")
@areas_option
@picture_options
def main(
    run: Run,
    areas_path: str | None,
    recording: str | None,
    start: float,
    end: float | None,
    events_path: str,
    output: str,
) -> str:
    """Draw a scan path over its areas of interest. EVENTS is what mm-gaze-events wrote."""
    kind = format_of(output)
    from mmtk.formats.gaze_areas import read_areas
    from mmtk.report.gaze_plots import draw_scan_path, picture

    name, fixations = chosen_fixations(events_path, recording, (start, end))
    areas = read_areas(areas_path).of(name) if areas_path else []
    run.outputs.write(output, picture(lambda: draw_scan_path(name, fixations, areas), kind))
    return f"drew {counted(len(fixations), 'fixation')}"
