"""`ccprof show --follow`: each message once, as `tail -f` would print it."""

from collections.abc import Callable

from msgspec.structs import replace

from ccprof.cli.live import repeat
from ccprof.cli.output import Output, write
from ccprof.render.show import draw, draw_messages
from ccprof.reports.follow import Follower
from ccprof.reports.session import OpenSession
from ccprof.reports.show import Conversation, Message

_TO_BEGIN_WITH = 20  # messages


def follow_show(follower: Follower, report: Callable[..., Conversation], output: Output, agent: str | None) -> None:
    repeat(_Printer(follower, report, output, agent).print_new, follower.poll)


class _Printer:
    def __init__(
        self, follower: Follower, report: Callable[..., Conversation], output: Output, agent: str | None
    ) -> None:
        self._follower, self._report, self._output, self._agent = follower, report, output, agent
        self._session: str | None = None
        self._seen: set[tuple[str, float]] = set()
        self._from_turn = 0  # earlier turns have been printed whole
        self._open_turn: int | None = None

    def print_new(self) -> None:
        session = self._follower.session
        _, thread = session.thread(self._agent)
        last_turn = thread.turns[-1].number if thread.turns else 0
        is_new = session.id != self._session or last_turn < self._from_turn  # or cut short
        if is_new:
            self._begin(session)
        start = last_turn if is_new else self._from_turn
        report = self._report(session, turns=f"{start}-" if start else None)
        messages = self._unseen(report)
        if messages and not is_new:
            self._go_on(report, messages)
        self._session, self._from_turn = session.id, last_turn

    def _begin(self, session: OpenSession) -> None:
        limit = self._output.given_limit
        report = self._report(session, limit=_TO_BEGIN_WITH if limit is None else limit)
        self._seen.clear()
        messages = self._unseen(report)
        self._open_turn = messages[-1].turn if messages else None
        if self._session is not None and self._output.format != "json":
            write("\n")
        self._output.show(replace(report, messages=messages), draw)

    def _go_on(self, report: Conversation, messages: list[Message]) -> None:
        blocks = draw_messages(report, messages, self._open_turn)
        if self._output.format != "json" and messages[0].role != "tool":
            write("\n")
        self._output.show(replace(report, messages=messages, notes=[], warnings=[]), lambda _: blocks)
        self._open_turn = messages[-1].turn

    def _unseen(self, report: Conversation) -> list[Message]:
        """A call waits for its result, so that its line can say how long it took."""
        fresh = []
        for message in report.messages:
            key = (message.id, message.at.timestamp())
            if message.status != "unfinished" and key not in self._seen:
                self._seen.add(key)
                fresh.append(message)
        return fresh
