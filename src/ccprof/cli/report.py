from typing import Any

import click

from ccprof import units
from ccprof.cli.extras import require_extra
from ccprof.cli.options import with_history
from ccprof.cli.output import warn, write
from ccprof.render.blocks import safe
from ccprof.reports.history import History
from ccprof.reports.samples import METRICS

_HOLDS = {
    False: "It holds numbers, dates, versions, models and built-in tool names, and no other name.",
    True: "It names projects, files, skills and MCP servers. Read it before you share it.",
}


@click.command("report")
@click.option("-o", "--output", metavar="FILE", default="ccprof-report.html", show_default=True, help="'-' prints it.")
@click.option("--include-names", is_flag=True, help="Also name projects, files, skills and MCP servers.")
@click.option("--compare", "search", is_flag=True, help="Search for the latest change, and write that comparison.")
@click.option("--cutoff", metavar="TIME", help="Compare the turns before TIME with those since.")
@click.option("--versions", metavar="A B", nargs=2, help="Two versions, series (2.0) or ranges (2.1.90..2.1.99).")
@click.option("--models", metavar="A B", nargs=2, help="Two models, by part of their ids.")
@click.option("--projects", metavar="A B", nargs=2, help="Two projects, named as in --project.")
@click.option("--baseline", metavar="NAME", help="Compare the turns before a saved baseline with those since.")
@click.option(
    "--metric",
    metavar="M",
    type=click.Choice(tuple(METRICS)),
    help="What to compare: first-reply (the default), turn, cost or context.",
)
@with_history
def command(history: History, output: str, include_names: bool, search: bool, **comparison: Any) -> None:
    """Write one HTML file that is safe to share.

    The overview or, with any option of `ccprof compare`, a comparison. It opens offline. By default it holds only
    numbers, dates, versions, models and built-in tool names, and never a prompt, a reply or a command.

    \b
    Examples:
      ccprof report -o overview.html --since 30d
      ccprof report -o slowdown.html --compare
      ccprof report -o upgrade.html --versions 2.1.90 2.1.91
    """
    require_extra("web", "jinja2")
    from ccprof.export.target import write_exports
    from ccprof.reports.compare import compare
    from ccprof.web import one_file, pages

    given = {name: value for name, value in comparison.items() if value is not None}
    if search or given:
        html = one_file.comparison_file(history, compare(history, **given), include_names).encode()
    else:
        history.prepare(*pages.DIGESTS)
        html = one_file.overview_file(history, include_names).encode()
    if output == "-":
        write(html)
    else:
        write_exports({output: html}, one_file.OPENING.encode())
        write(safe(f"Wrote {units.size(len(html))} to {output}\n{_HOLDS[include_names]}\n"))
    warn(history.warnings())
