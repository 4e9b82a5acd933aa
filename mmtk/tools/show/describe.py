"""Describe models, audio, tracks, labels and language models."""

import click

from mmtk.core.resources import model_folder
from mmtk.core.suffixes import WHOLE
from mmtk.tools._common import Run, inputs_option, output_option, rate_option, tool


@tool("mm-show describe am features/take1.fea words.mlf")
@click.option("--frames", is_flag=True, help="List a track's values too.")
@rate_option
@inputs_option
@output_option
def main(run: Run, frames: bool, rate: float | None, inputs: list[str], lists: list[str], output: str) -> str:
    """Describe models, audio, tracks, labels (.mlf, .lab) and language models (.arpa)."""
    from mmtk.report.describe import describe

    # One at a time, because a model and its labels may well share a name.
    sources = [source for name in inputs for source in run.sources([model_folder(name)], [], WHOLE)]
    sources += run.sources([], lists) if lists or not inputs else []
    run.outputs.write(output, (text for _, text in run.each(lambda source: describe(source, rate, frames), sources)))
    return f"described {run.done(len(sources), 'input')}"
