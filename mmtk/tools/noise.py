"""Add noise to audio or tracks at a stated signal-to-noise ratio."""

import click

from mmtk.core.errors import UserError
from mmtk.tools._common import INPUT, Number, Run, folder_option, inputs_option, rate_option, seed_option, tool


@tool(
    "mm-noise --snr 10 --noise street.wav -o noisy audio/*.wav > noisy.scp",
    "mm-noise --snr 5 --snr-over speech --babble others.scp -o noisy -S test.scp > noisy.scp",
)
@click.option(
    "--snr", required=True, type=Number(-100, 200), metavar="DB", help="Mean signal power over mean noise power."
)
@click.option(
    "--snr-over",
    type=click.Choice(["file", "speech", "frame"]),
    default="file",
    help="Where the signal's power is taken: the whole file, its active speech, or each 130 ms by itself.",
)
@click.option(
    "--noise",
    type=INPUT,
    default="white",
    metavar="white|pink|FILE",
    help="The noise. A recording is looped as needed.",
)
@click.option("--babble", type=INPUT, metavar="LIST", help="Mix the noise from these recordings of other speakers.")
@click.option(
    "--talkers", type=click.IntRange(1, 100), default=8, metavar="N", help="With --babble: the voices at once."
)
@seed_option
@rate_option
@inputs_option
@folder_option("The folder for ID.wav or ID.fea.")
def main(
    run: Run,
    snr: float,
    snr_over: str,
    noise: str,
    babble: str | None,
    talkers: int,
    seed: int,
    rate: float | None,
    inputs: list[str],
    lists: list[str],
    output: str,
) -> str:
    """Add noise to audio or tracks at a stated signal-to-noise ratio.

    Prints the list of the files that it wrote. Audio that would clip is turned down. A track gets white noise in each
    dimension at that dimension's level. A file's noise depends only on its id and the seed.
    """
    if babble and noise != "white":
        raise click.UsageError("give --noise or --babble, not both")
    import numpy as np

    from mmtk.batch.output import encode, path_in
    from mmtk.core.track import Audio
    from mmtk.features.noise import NoiseSource, mix_babble, noisy_audio, noisy_track
    from mmtk.formats.audio import format_wav
    from mmtk.formats.parameters import format_parameters
    from mmtk.formats.script import Source
    from mmtk.formats.tracks import read_source

    def sound(source: Source) -> Audio:
        content = read_source(source)
        if not (isinstance(content, Audio) and (babble or content.samples.any())):
            raise UserError("is not audio, or is silent", path=source.path)
        return content

    sources = run.sources(inputs, lists)
    if babble:
        voices, shuffler = sorted(run.sources([], [babble])), np.random.default_rng(seed)
        shuffled = (sound(voices[index]) for index in shuffler.permutation(len(voices)))
        noises = NoiseSource(mix_babble(shuffled, talkers, shuffler))
    else:
        noises = NoiseSource(noise if noise in ("white", "pink") else sound(Source("noise", noise)))

    def write(source: Source) -> str:
        content, random = read_source(source, rate), np.random.default_rng([seed, *encode(source.id)])
        if isinstance(content, Audio):
            suffix, data = ".wav", format_wav(noisy_audio(content, noises, snr, random, snr_over))
        elif noise == "white" and not babble and snr_over == "file":
            suffix, data = ".fea", format_parameters(noisy_track(content, snr, random))
        else:
            raise UserError(
                "is not audio, so it takes only white noise at the level of the whole file", path=source.path
            )
        path = path_in(output, source.id, suffix)
        run.outputs.write(path, data)
        return path

    run.print_list(path for _, path in run.each(write, sources))
    return f"wrote {run.done(len(sources), 'file')} at {snr:g} dB to {output}"
