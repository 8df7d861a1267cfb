import click

from ccprof import units
from ccprof.cli.extras import require_extra
from ccprof.cli.options import idle_option, session_argument, with_history
from ccprof.cli.output import warn, write
from ccprof.errors import UsageError
from ccprof.model import IDLE_S
from ccprof.render.blocks import safe
from ccprof.reports.history import History
from ccprof.reports.session import session_in_store


@click.command("export")
@session_argument
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["trace", "parquet"]),
    help="Default: trace for a SESSION or a .json file, else parquet.",
)
@click.option("-o", "--output", metavar="PATH", help="A trace's file ('-' prints it), or the folder for Parquet.")
@idle_option(IDLE_S)
@with_history
def command(history: History, reference: str | None, file_format: str | None, output: str | None, idle: float) -> None:
    """Write a trace for Perfetto, or Parquet tables.

    A session becomes Chrome trace JSON, with a context counter and a track for each subagent. History becomes one
    Parquet file for each table of `ccprof sql`. Both name projects, files and programs; neither holds a prompt, a
    reply or a whole command.

    \b
    Examples:
      ccprof export -o latest.json
      ccprof export 3f2a91c0
      ccprof export --since 30d -o exports/ada
    """
    suggests_trace = reference is not None or output == "-" or (output or "").lower().endswith(".json")
    if file_format == "trace" or (file_format is None and suggests_trace):
        _export_trace(history, reference, output, idle)
    else:
        _export_tables(history, reference, output or "ccprof-export", idle)


def _export_trace(history: History, reference: str | None, path: str | None, idle: float) -> None:
    from ccprof.export.trace import to_trace, write_trace
    from ccprof.reports.timeline import session_time

    report = session_time(history, reference, idle=idle)
    if path == "-":
        write(to_trace(report))
    else:
        path = path or f"ccprof-{units.short_id(report.session)}.trace.json"
        write_trace(report, path)
        held = f"{units.counted(len(report.timeline), 'turn')} and {units.counted(len(report.agents), 'subagent')}"
        write(safe(f"Wrote {held} to {path}\nOpen it at https://ui.perfetto.dev\n"))
    warn(report.warnings)


def _export_tables(history: History, reference: str | None, folder: str, idle: float) -> None:
    if folder == "-":
        raise UsageError("Parquet is several files. Name a folder with -o.")
    require_extra("parquet", "pyarrow")
    from ccprof.export.parquet import write_parquet

    if reference is not None:
        history = history.narrowed(session=session_in_store(history, reference))
    counts = write_parquet(history, folder, idle=idle)
    files = "".join(f"  {name + '.parquet':<20}{count:>10,}\n" for name, count in counts.items())
    write(safe(f"Wrote {units.counted(sum(counts.values()), 'row')} to {folder}\n{files}"))
    warn(history.warnings())
