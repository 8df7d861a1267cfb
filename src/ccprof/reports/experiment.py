"""What could have spoiled a comparison with a baseline."""

import os
from collections.abc import Callable, Sequence

from ccprof import units
from ccprof.analysis.edits import FileEdit, last_edits
from ccprof.environment.baselines import Baseline, Baselines
from ccprof.environment.git import commits_since, git_state
from ccprof.environment.setup_files import HashedFile, hash_setup, is_setup_path, is_within, keyed_hash
from ccprof.reports.baseline import client_version
from ccprof.reports.comparison import Commit, CompareReport, Edit, Experiment, FileChange
from ccprof.reports.history import History
from ccprof.store.digest import Digest

LAST_EDITS = Digest("last_edits", 1, FileEdit, last_edits)


def open_baseline(history: History, name: str) -> Baseline:
    return Baselines(history.library.home).load(name)


def under_its_filters(history: History, baseline: Baseline) -> History:
    """A filter that is given now replaces the saved one."""
    query = history.query
    return history.narrowed(
        since=query.since or baseline.since,
        project=query.project or baseline.project,
        model=query.model or baseline.model,
    )


def add_to(report: CompareReport, history: History, baseline: Baseline, watch: Sequence[str]) -> None:
    key = Baselines(history.library.home).key()
    # The baseline's own folders, so that reading other transcripts now does not look like removed settings.
    files = hash_setup(baseline.folder, baseline.config_folders, baseline.watched, key)
    watched = [*baseline.watched, *(os.path.realpath(os.path.expanduser(path)) for path in watch)]
    known = {spelling for path in (*files, *baseline.files) for spelling in (path, os.path.realpath(path))}

    def matters(path: str) -> bool:
        return path in known or is_setup_path(path, baseline.folder) or any(is_within(path, one) for one in watched)

    commit, dirty = git_state(baseline.folder)
    saved = next((figures for figures in baseline.figures if figures.metric == report.metric), None)
    commits = _commits(history, baseline, matters)
    report.experiment = Experiment(
        baseline=baseline.name,
        folder=baseline.folder,
        saved=saved,
        version_then=baseline.version,
        version_now=client_version(history),
        commit_then=baseline.commit,
        commit_now=commit,
        dirty_then=baseline.dirty,
        dirty_now=dirty,
        commits=commits,
        touching_commits=None if commits is None else sum(bool(each.touches) for each in commits),
        files=_file_changes(baseline.files, files) if keyed_hash(key, b"") == baseline.key_id else None,
        edits=_edits(history, baseline, matters),
    )
    if saved and saved.n != report.before.n:
        report.notes.append(
            f"The baseline was saved with {units.counted(saved.n, 'turn')}, and {report.before.n:,} are before it now:"
            " the folders, the filters or the store have changed."
        )


def _commits(history: History, baseline: Baseline, matters: Callable[[str], bool]) -> list[Commit] | None:
    logged = commits_since(baseline.folder, baseline.commit, baseline.at)
    if logged is None:
        return None
    commits = []
    for commit in logged:
        touches = [os.path.relpath(path, baseline.folder) for path in commit.paths if matters(path)]
        commits.append(Commit(commit.id, history.calendar.moment(commit.at), commit.subject, touches))
    return sorted(commits, key=lambda commit: not commit.touches)


def _file_changes(then: dict[str, HashedFile], now: dict[str, HashedFile]) -> list[FileChange]:
    changes = []
    for path, file in (then | now).items():
        if path not in then:
            changes.append(FileChange(path, file.kind, "added"))
        elif path not in now:
            changes.append(FileChange(path, file.kind, "removed"))
        elif then[path].digest != file.digest:
            changes.append(FileChange(path, file.kind, "changed"))
    return sorted(changes, key=lambda change: (change.kind != "settings", change.path))


def _edits(history: History, baseline: Baseline, matters: Callable[[str], bool]) -> list[Edit]:
    """By a session of any project, newest first."""
    since = history.calendar.moment(baseline.at).isoformat()
    everything = history.narrowed(since=since, until=None, project=None, session=None, model=None)
    edits = [
        Edit(source.session, edit.turn, history.calendar.moment(edit.at), edit.path)
        for source, rows in everything.unfiltered_rows(LAST_EDITS)
        for edit in rows
        if edit.at >= baseline.at and (matters(edit.path) or matters(_resolved(edit.path)))
    ]
    return sorted(edits, key=lambda edit: edit.at, reverse=True)


def _resolved(path: str) -> str:
    """A path from a transcript may be no valid one, or name a network share, which is not to be contacted."""
    return path if "\0" in path or path.startswith(("\\\\", "//")) else os.path.realpath(path)
