"""Turn tables of results into one HTML page with plots."""

import click

from mmtk.core.errors import UserError
from mmtk.tools._common import INPUT, Run, counted, output_option, tool


@tool("mm-report --title 'Digits in noise' -o report.html results.tsv")
@click.argument("results", nargs=-1, type=INPUT)
@click.option("--findings", type=INPUT, help="A table with the columns finding, thesis, here and holds.")
@click.option("--title", default="Results", metavar="TEXT", help="The page's heading.")
@click.option(
    "--note", "notes", multiple=True, metavar="TEXT", help="A paragraph under the heading, such as what is simulated."
)
@click.option("--text", is_flag=True, help="Write plain tables instead of HTML.")
@output_option
def main(
    run: Run, results: list[str], findings: str | None, title: str, notes: list[str], text: bool, output: str
) -> str:
    """Turn tables of results into one HTML page with plots.

    RESULTS have the tab-separated columns condition, system, metric, value, low, high and n, as `mm-score --tsv` prints
    them. Conditions written `title: name` share a table with that title.
    """
    from mmtk.formats.results import read_findings, read_results
    from mmtk.report.tables import arrange, format_table

    tables = arrange([result for path in results or ["-"] for result in read_results(path)])
    if not tables:
        raise UserError("there are no results to report")
    checked = read_findings(findings) if findings else []
    if text:
        verdicts = "".join(f"{holds}: {finding} ({here})\n" for finding, _, here, holds in checked)
        run.outputs.write(output, "\n".join(filter(None, [*map(format_table, tables), verdicts])))
    else:
        from mmtk.report.page import format_report

        run.outputs.write(output, format_report(title, list(notes), tables, checked))
    return f"wrote {counted(len(tables), 'table')}"
