"""What the views that draw share."""

import os

import click

from mmtk.tools._common import OUTPUT, Number, options

_FORMATS = ("svg", "png", "pdf")

span_options = options(
    click.option("--start", type=Number(0, 1e10), default=0.0, metavar="SECONDS", help="Draw from here."),
    click.option("--end", type=Number(0, 1e10), metavar="SECONDS", help="Draw up to here.  [default: the end]"),
)
picture_option = click.option(
    "-o", "--output", type=OUTPUT, default="-", help="A .svg, .png or .pdf; - is SVG on standard output."
)


def format_of(path: str, *others: str) -> str:
    """By the name of the output. Standard output gets SVG."""
    suffix = "svg" if path == "-" else os.path.splitext(path)[1][1:].lower()
    if suffix not in (*_FORMATS, *others):
        raise click.UsageError(f"name an output that ends in {', '.join(f'.{s}' for s in (*_FORMATS, *others))}")
    return suffix
