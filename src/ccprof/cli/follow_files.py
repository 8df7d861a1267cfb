"""`ccprof files --follow`."""

import time

from ccprof.cli.live import Screen, can_redraw, full_screen, repeat
from ccprof.cli.output import Output, as_text, warn, write
from ccprof.render.files import draw, draw_live, draw_tree, plain
from ccprof.reports.files import FilesReport, files_in
from ccprof.reports.follow import Follower, Stamp, follow, stamp
from ccprof.reports.history import History

_DISK_CHECK_S = 2.0


def follow_files(history: History, output: Output, reference: str | None, agent: str | None, tree: bool) -> None:
    follower = follow(history, reference, agent)
    if output.format == "table" and can_redraw():
        with full_screen() as screen:
            board = _Board(history, follower, agent, screen, tree, output.given_limit)
            repeat(board.redraw, board.has_changed)
        return

    last: FilesReport | None = None
    is_plain = output.format == "table" and not tree

    def print_if_different() -> None:
        nonlocal last
        report = files_in(history, follower.session, agent=agent, limit=output.limit(0), with_tokens=not is_plain)
        if last is not None and (last.session, last.files) == (report.session, report.files):
            return
        if is_plain:
            write(plain(report) + "\n")
            warn(report.warnings if last is None else [])
        else:
            output.show(report, draw_tree if tree else draw)
        last = report

    repeat(print_if_different, follower.poll)


class _Board:
    """The report on a screen, with as many files as fit."""

    def __init__(
        self, history: History, follower: Follower, agent: str | None, screen: Screen, tree: bool, limit: int | None
    ) -> None:
        self._history, self._follower, self._agent = history, follower, agent
        self._screen, self._tree, self._limit = screen, tree, limit
        self._stamps: dict[str, Stamp] = {}
        self._checked_at = 0.0

    def has_changed(self) -> bool:
        return self._follower.poll() or self._screen.was_resized() or self._disk_changed()

    def redraw(self) -> None:
        room = self._screen.size.lines - 2
        limit = min(self._limit or room, room)
        while True:
            report = files_in(self._history, self._follower.session, agent=self._agent, limit=max(limit, 1))
            deleted = ["The transcript has been deleted."] if report.transcript_deleted else []
            text = as_text(draw_live(report, self._tree), deleted + report.warnings)
            excess = text.count("\n") - room
            if excess <= 0 or len(report.files) <= 1:
                break
            limit = len(report.files) - max(excess // 2, 1)  # in a tree, a file may take its folder along
        self._stamps = {row.path: stamp(row.path) for row in report.files if row.on_disk}
        self._screen.draw(text, "Following; tokens are estimates. Ctrl-C stops.")

    def _disk_changed(self) -> bool:
        if time.monotonic() - self._checked_at < _DISK_CHECK_S:
            return False
        self._checked_at = time.monotonic()
        return any(stamp(path) != known for path, known in self._stamps.items())
