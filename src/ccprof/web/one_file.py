"""The overview or a comparison as one file, with no script and nothing to load."""

import base64
import hashlib
from typing import Any

from markupsafe import Markup

from ccprof.reports.comparison import CompareReport
from ccprof.reports.history import History
from ccprof.web.audience import Audience
from ccprof.web.comparison import comparison_view
from ccprof.web.overview import PANELS, latency_panel
from ccprof.web.templating import assets, render

OPENING = "<!doctype html><!-- ccprof report -->\n"
_STYLES = ("theme.css", "report.css")


def overview_file(history: History, with_names: bool = False) -> str:
    audience = Audience(None, with_names)
    latency = latency_panel(history, audience)
    panels = {name: panel(history, audience) for name, panel in PANELS.items()}
    return _file(history, audience, view=None, latency=latency, panels=panels)


def comparison_file(history: History, report: CompareReport, with_names: bool = False) -> str:
    audience = Audience(None, with_names)
    return _file(history, audience, view=comparison_view(report, audience))


def _file(history: History, audience: Audience, **context: Any) -> str:
    # Without carriage returns, which a checkout on Windows can add and a browser would not hash.
    style = "\n".join(line for name in _STYLES for line in assets()[name].decode().splitlines())
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    filters = [
        f"{kind} {audience.name(kind, value, '(name left out)')}"
        for kind in ("project", "session", "model")
        if (value := getattr(history.query, kind))
    ]
    return OPENING + render(
        "one_file",
        style=Markup(style),
        digest=digest,
        filters=filters,
        with_names=audience.sees_names,
        is_demo=history.query.demo,
        has_warnings=bool(history.warnings()),
        address=None,
        **context,
    )
