"""What has happened to the set-up since a baseline, as text."""

from ccprof import units
from ccprof.render.blocks import Block, Cell, Column, Heading, Paragraph, Span, Table
from ccprof.render.compare_words import amount
from ccprof.reports.comparison import Commit, Experiment

_MOST_ROWS = 6
_SHORT_COMMIT = 8


def draw_experiment(experiment: Experiment) -> list[Block]:
    blocks: list[Block] = [Heading(f"Since the baseline {experiment.baseline}: what could have spoiled the experiment")]
    lines = [f"Folder: {experiment.folder}", _git_sentence(experiment)]
    if saved := experiment.saved:
        median, tail = amount(saved.unit, saved.p50), amount(saved.unit, saved.p90)
        lines.insert(0, f"Saved: p50 {median} and p90 {tail}, in {units.counted(saved.sessions, 'session')}.")
    if experiment.version_then and experiment.version_now and experiment.version_now != experiment.version_then:
        lines.append(f"Claude Code went from {experiment.version_then} to {experiment.version_now}.")
    if experiment.files is None:
        lines.append("Files cannot be checked: the key to their hashes is gone.")
    elif not experiment.files:
        lines.append("No settings, hook, skill, MCP, memory or instruction file has changed.")
    blocks += [Paragraph(line, tight=True) for line in lines]

    commit_columns = [
        Column("commit", "left"),
        Column("day", "left"),
        Column("subject", "left", cut="end"),
        Column("touches", "left", cut="start"),
    ]
    file_columns = [Column("file", "left", cut="start"), Column("kind", "left"), Column("change", "left")]
    edit_columns = [Column("edited in", "left"), Column("at", "left"), Column("file", "left", cut="start")]
    files: list[list[Cell]] = [
        [_near(experiment, file.path), file.kind, file.change] for file in experiment.files or ()
    ]
    edits: list[list[Cell]] = [
        [units.turn_name(edit.session, edit.turn), units.minute(edit.at), _near(experiment, edit.path)]
        for edit in experiment.edits
    ]
    return [
        *blocks,
        *_table(commit_columns, [_commit_cells(commit) for commit in experiment.commits or ()]),
        *_table(file_columns, files),
        *_table(edit_columns, edits),
    ]


def commit_text(commit: str | None, dirty: bool | None) -> str:
    return (commit or units.UNKNOWN)[:_SHORT_COMMIT] + (" (dirty)" if dirty else "")


def _git_sentence(experiment: Experiment) -> str:
    if experiment.commits is None:
        return "Commits are unknown: git is missing, or found no history in this folder."
    then = commit_text(experiment.commit_then, experiment.dirty_then) if experiment.commit_then else "no commit"
    now = commit_text(experiment.commit_now, experiment.dirty_now)
    among = f", {experiment.touching_commits} touching the set-up" if experiment.commits else ""
    return f"{units.counted(len(experiment.commits), 'new commit')}{among}. Then {then}, now {now}."


def _commit_cells(commit: Commit) -> list[Cell]:
    others = f" +{len(commit.touches) - 1}" if len(commit.touches) > 1 else ""
    touches = commit.touches[0] + others if commit.touches else ""
    return [commit.id[:_SHORT_COMMIT], f"{commit.at:%m-%d}", commit.subject, Span(touches, "orange")]


def _near(experiment: Experiment, path: str) -> str:
    inside = path.startswith((experiment.folder + "/", experiment.folder + "\\"))
    return path[len(experiment.folder) + 1 :] if inside else path


def _table(columns: list[Column], rows: list[list[Cell]]) -> list[Block]:
    blocks: list[Block] = [Table(columns, rows[:_MOST_ROWS])] if rows else []
    if len(rows) > _MOST_ROWS:
        blocks.append(Paragraph(f"{len(rows) - _MOST_ROWS:,} more; --json lists all.", "dim", tight=True))
    return blocks
