"""Remember now, to compare later."""

import math
import os
import time
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple

from ccprof.analysis.distribution import summarise
from ccprof.environment.baselines import Baseline, Baselines, Figures, forget_in_baselines
from ccprof.environment.git import git_state
from ccprof.environment.setup_files import hash_setup, is_within, keyed_hash, upwards
from ccprof.errors import CcprofError, UsageError
from ccprof.model import IDLE_S
from ccprof.reports.base import Report, limited
from ccprof.reports.history import History
from ccprof.reports.samples import CONDITIONS, METRICS, SPENDING, measure
from ccprof.reports.selection import match_projects

__all__ = [
    "BaselineReport",
    "BaselineRow",
    "client_version",
    "forget_in_baselines",
    "list_baselines",
    "remove_baseline",
    "save_baseline",
]


class BaselineRow(Struct):
    """Hashes stay in the baseline's file."""

    name: str
    saved_at: datetime
    folder: str
    commit: str | None
    dirty: bool | None
    version: str | None
    since: str | None
    project: str | None
    model: str | None
    watched: list[str]
    file_count: int  # that were hashed
    files: dict[str, int]  # the same, by kind
    figures: list[Figures]  # empty once a session behind them is forgotten


class BaselineReport(Report):
    action: Literal["saved", "listed", "removed"]
    name: str | None
    rows: list[BaselineRow]


def save_baseline(history: History, name: str, *, watch: Sequence[str] = (), force: bool = False) -> BaselineReport:
    """Of the project that the filter names, else of the current folder. The figures cover what the filters do."""
    baselines = Baselines(history.library.home)
    if baselines.exists(name) and not force:
        raise CcprofError(f"There is already a baseline named {name}. Choose another name, or replace it with --force.")
    if history.query.until or history.query.session:
        raise UsageError("A baseline runs up to now and over many sessions, so it takes no --until or --session.")
    history.prepare(CONDITIONS, SPENDING)
    project = _project(history)
    folder = os.path.realpath(project if project and os.path.isdir(project) else _current_project(history))
    watched = [os.path.realpath(os.path.expanduser(path)) for path in watch]
    key, at = baselines.key(), time.time()
    figures, sessions = _figures(history, at)
    commit, dirty = git_state(folder)
    config_folders = _config_folders(history)
    baseline = Baseline(
        name=name,
        at=at,
        folder=folder,
        config_folders=config_folders,
        commit=commit,
        dirty=dirty,
        version=client_version(history),
        since=history.calendar.moment(history.since).isoformat() if math.isfinite(history.since) else None,
        project=project,
        model=history.query.model,
        watched=watched,
        key_id=keyed_hash(key, b""),
        files=hash_setup(folder, config_folders, watched, key),
        figures=figures,
        sessions=sessions,
    )
    baselines.save(baseline)
    missing = [
        f"{path} does not exist yet; it is watched all the same." for path in watched if not os.path.exists(path)
    ]
    return BaselineReport("saved", name, [_row(history, baseline)], warnings=history.warnings() + missing)


def list_baselines(history: History, *, limit: int = 0) -> BaselineReport:
    """Oldest first. It reads no transcripts."""
    baselines = Baselines(history.library.home)
    report = BaselineReport("listed", None, [])
    rows = []
    for name in baselines.names():
        try:
            rows.append(_row(history, baselines.load(name)))
        except CcprofError as error:
            report.warnings.append(str(error))
    report.rows = limited(sorted(rows, key=lambda row: row.saved_at), limit, keep_last=True)
    report.rows_left_out = len(rows) - len(report.rows)
    return report


def remove_baseline(history: History, name: str) -> BaselineReport:
    Baselines(history.library.home).remove(name)
    return BaselineReport("removed", name, [])


def _config_folders(history: History) -> list[str]:
    """The folders that are read; for a `projects` folder, the config folder that holds it."""
    folders = map(os.path.realpath, history.library.folders)
    return [os.path.dirname(folder) if os.path.basename(folder) == "projects" else folder for folder in folders]


def client_version(history: History) -> str | None:
    """That of the latest turn. Asking the client itself would mean running it."""
    turns = (turn for _, rows in history.unfiltered_rows(CONDITIONS) for row in rows for turn in row.turns)
    latest = max((turn for turn in turns if turn.version), key=lambda turn: turn.at, default=None)
    return latest.version if latest else None


def _project(history: History) -> str | None:
    """The filter in a form that will mean the same from another folder."""
    wanted = history.query.project
    if wanted is None:
        return None
    projects = match_projects(wanted, (source.project for source in history.library.snapshot().sources))
    if len(projects) == 1:
        return projects.pop()
    is_path = wanted in (".", "..") or wanted.startswith(("./", "../", "~", ".\\"))
    return os.path.abspath(os.path.expanduser(wanted)) if is_path else wanted


def _current_project(history: History) -> str:
    """The nearest folder from here upwards that is a checkout or that sessions started in, short of home."""
    known = {source.project for source in history.library.snapshot().sources}
    here, home = os.getcwd(), os.path.realpath(os.path.expanduser("~"))
    for folder in upwards(here):
        if is_within(home, folder):
            break
        if folder in known or os.path.exists(os.path.join(folder, ".git")):
            return folder
    return here


def _figures(history: History, at: float) -> tuple[list[Figures], dict[str, float]]:
    figures = []
    first_turns: dict[str, float] = {}
    for metric, definition in METRICS.items():
        samples = [sample for sample in measure(history, metric, IDLE_S).samples if sample.turn.at < at]
        count, *summary = astuple(summarise(sample.value for sample in samples))
        figures.append(Figures(metric, definition.unit, count, len({sample.session for sample in samples}), *summary))
        for sample in samples:
            first_turns[sample.session] = min(first_turns.get(sample.session, math.inf), sample.turn.at)
    return figures, first_turns


def _row(history: History, baseline: Baseline) -> BaselineRow:
    return BaselineRow(
        name=baseline.name,
        saved_at=history.calendar.moment(baseline.at),
        folder=baseline.folder,
        commit=baseline.commit,
        dirty=baseline.dirty,
        version=baseline.version,
        since=baseline.since,
        project=baseline.project,
        model=baseline.model,
        watched=baseline.watched,
        file_count=len(baseline.files),
        files=dict(Counter(file.kind for file in baseline.files.values())),
        figures=baseline.figures,
    )
