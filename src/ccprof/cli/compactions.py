import re
from typing import Any

import click

from ccprof.cli.options import session_argument, with_history, with_output
from ccprof.cli.output import Output
from ccprof.errors import UsageError
from ccprof.render.compactions import draw
from ccprof.reports.compactions import RULE_THRESHOLD, RULES, compactions
from ccprof.reports.history import History

_TOKENS = re.compile(r"(\d{1,9}(?:\.\d{1,3})?)([km]?)")
_UNITS = {"": 1, "k": 1_000, "m": 1_000_000}


def _tokens(ctx: click.Context, param: click.Parameter, value: str | None) -> int | None:
    if value is None:
        return None
    found = _TOKENS.fullmatch(value.lower().replace(",", "").replace("_", ""))
    if found is None:
        raise click.BadParameter(f"{value!r} is not a number of tokens, such as 400000 or 400k.")
    return round(float(found[1]) * _UNITS[found[2]])


@click.command("compactions")
@session_argument
@click.option("--window", metavar="N", callback=_tokens, help="Estimate the history under this autoCompactWindow.")
@click.option("--rule", type=click.Choice(RULES), default=RULES[0], help="Class drops by markers, or by cache write.")
@click.option(
    "--threshold",
    metavar="N",
    callback=_tokens,
    help=f"The write that --rule cache-write calls a compaction. Default: {RULE_THRESHOLD}.",
)
@click.option("--archive", metavar="DIR", type=click.Path(), help="Check against files that a PreCompact hook saved.")
@with_history
@with_output
def command(history: History, output: Output, reference: str | None, threshold: int | None, **options: Any) -> None:
    """Why did it compact, and how much room is there?

    Each compaction's cause, culprit and cost, and each project's trigger, floor and headroom. With a SESSION, its
    context curve; with none, all history.

    \b
    Examples:
      ccprof compactions --project .
      ccprof compactions 3f2a91c4
      ccprof compactions --window 600k --since 30d
      ccprof compactions --archive ~/backups --timezone Asia/Seoul
    """
    if threshold is not None and options["rule"] != "cache-write":
        raise UsageError("--threshold is for --rule cache-write.")
    threshold = RULE_THRESHOLD if threshold is None else threshold
    limit = output.limit(6 if reference is None else 20)
    output.show(compactions(history, reference, threshold=threshold, limit=limit, **options), draw)
