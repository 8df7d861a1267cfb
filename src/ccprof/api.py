"""The Python API: the same reports as the command line, as typed objects.

>>> from ccprof import api
>>> with api.History(api.Query(demo=True)) as history:
...     api.compare(history).verdict
'slower'
"""

from ccprof.errors import CcprofError, UsageError
from ccprof.render.data import to_json
from ccprof.reports.compactions import compactions
from ccprof.reports.compare import compare
from ccprof.reports.context import context
from ccprof.reports.doctor import doctor
from ccprof.reports.files import files
from ccprof.reports.history import History, Query
from ccprof.reports.latency import latency
from ccprof.reports.overview import overview
from ccprof.reports.sessions import sessions
from ccprof.reports.show import show
from ccprof.reports.sql import sql
from ccprof.reports.time import time
from ccprof.reports.timeline import session_time
from ccprof.reports.tools import tools
from ccprof.reports.usage import usage
from ccprof.reports.waste import waste

__all__ = [
    "CcprofError",
    "History",
    "Query",
    "UsageError",
    "compactions",
    "compare",
    "context",
    "doctor",
    "files",
    "latency",
    "overview",
    "session_time",
    "sessions",
    "show",
    "sql",
    "time",
    "to_json",
    "tools",
    "usage",
    "waste",
]
