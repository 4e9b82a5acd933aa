"""Run a neural CTC model, and store its log posteriors for the search tools."""

import glob

import click

from mmtk.core.errors import UserError
from mmtk.tools._common import Run, folder_option, inputs_option, tool


@tool("mm-posteriors -m facebook/wav2vec2-base-960h -o post audio/*.wav | mm-decode -m post --lm lm.arpa")
@click.option("-m", "--model", required=True, metavar="NAME", help="A Hugging Face model's name, or its folder.")
@inputs_option
@folder_option("Where to write ID.fea. It is also the model for -m.")
def main(run: Run, model: str, inputs: list[str], lists: list[str], output: str) -> str:
    """Run a neural CTC model, and store its log posteriors for the search tools.

    Prints the list of the files that it wrote. mm-decode, mm-align, mm-spot and mm-tune take those as INPUTS, and their
    folder as the model. This needs the extra `neural`.
    """
    from mmtk.batch.memory import reuse_freed_memory
    from mmtk.core.track import Audio, Track
    from mmtk.features.settings import Settings
    from mmtk.formats.script import Source
    from mmtk.formats.tracks import read_source
    from mmtk.recogniser.extraction import FeatureFolder
    from mmtk.recogniser.folder import has_manifest, read_manifest
    from mmtk.recogniser.neural import CtcModel
    from mmtk.recogniser.posteriors import save_alphabet

    sources, is_begun = run.sources(inputs, lists), has_manifest(output)
    if read_manifest(output).get("source") != model if is_begun else glob.glob("*", root_dir=output):
        raise UserError("holds other files than this model's posteriors", path=output, remedy="name a new folder")
    reuse_freed_memory()
    network = CtcModel(model, run.jobs)
    if not is_begun:
        save_alphabet(run.outputs, output, network.alphabet, model, network.period)

    def posteriors(source: Source) -> Track:
        if not isinstance(audio := read_source(source, None), Audio):
            raise UserError("is not audio", path=source.path)
        return network(audio)

    # torch has its own threads.
    run.jobs = 1
    paths = FeatureFolder(output, None, sources, run.outputs).write_all(
        posteriors, Settings(checksum=False), sources, run
    )
    run.print_list(paths)
    return f"wrote the posteriors of {run.done(len(sources))} to {output}"
