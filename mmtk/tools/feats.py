"""Turn audio or CSV tracks into HTK feature files."""

from dataclasses import replace

import click

from mmtk.batch.shards import Shard
from mmtk.tools._common import INPUT, MODEL, Run, folder_option, inputs_option, rate_option, speakers_option, tool
from mmtk.tools._scaling import scaling_options, share_of


@tool("mm-feats -o features audio/*.wav > features.scp")
@click.option(
    "-C",
    "--config",
    type=INPUT,
    help="HTK settings, with HTK's defaults; or htk-mfcc, kaldi-mfcc or kaldi-fbank.  [default: 13 MFCCs, C0 included]",
)
@click.option("-m", "--model", type=MODEL, help="Write the frames that this model scores, for HTK's use.")
@click.option(
    "--sample-rate",
    type=click.IntRange(1000, 768_000),
    metavar="HZ",
    help="Resample audio to this.  [default: the inputs' rate, at most 16000 without -C]",
)
@speakers_option
@rate_option
@scaling_options
@inputs_option
@folder_option("The folder for ID.fea and frontend.cfg.")
def main(
    run: Run,
    config: str | None,
    model: str | None,
    sample_rate: int | None,
    speakers: str | None,
    rate: float | None,
    shard: Shard | None,
    inputs: list[str],
    lists: list[str],
    output: str,
) -> str:
    """Turn audio or CSV tracks into HTK feature files.

    Prints the list of the files that it wrote. Without -C or -m they hold plain static features: a model adds
    normalisation and derivatives when it loads them.
    """
    if (config or sample_rate) if model else speakers:
        raise click.UsageError("-m has its own settings" if model else "--speakers goes with -m")

    from mmtk.features.provenance import read_settings
    from mmtk.recogniser.extraction import Extractor, FeatureFolder

    listed = run.sources(inputs, lists)
    sources = share_of(shard, listed, speakers)
    if model:
        from mmtk.recogniser.model import load_model
        from mmtk.session.opening import open_reader

        front_end = load_model(model).front_end
        settings = front_end.final_settings
        record = settings if front_end.knows_analysis or settings.normalised else None
        folder = FeatureFolder(output, record, sources, run.outputs)
        read = open_reader(run, front_end, sources, speakers, rate)
        paths = folder.write_all(read, settings, sources, run)
    else:
        extractor = Extractor(listed, read_settings(config) if config else None, rate, sample_rate)
        folder = FeatureFolder(output, extractor.record, sources, run.outputs)
        paths = folder.write_all(extractor, extractor.settings, sources, run)
        if paths and extractor.record and extractor.other_rates:
            folder.write_record(replace(extractor.record, sample_rate=0))
    run.print_list(paths)
    return f"wrote {run.done(len(sources), 'feature file')} to {output}"
