"""`ccprof show --follow`: each message once, as `tail -f` would print it."""

from collections.abc import Callable

from msgspec.structs import replace

from ccprof.cli.live import repeat
from ccprof.cli.output import Output, write
from ccprof.render.show import draw, draw_messages
from ccprof.reports.follow import Follower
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
        self._from_turn: int | None = None
        self._open_turn: int | None = None

    def print_new(self) -> None:
        session = self._follower.session
        _, thread = session.thread(self._agent)
        last_turn = thread.turns[-1].number if thread.turns else 0
        if session.id != self._session or last_turn < (self._from_turn or 0):  # new, or cut short
            self._begin(self._report(session))
        else:
            self._go_on(self._report(session, turns=f"{self._from_turn}-" if self._from_turn else None))
        self._session, self._from_turn = session.id, last_turn or None

    def _begin(self, report: Conversation) -> None:
        self._seen.clear()
        messages = self._unseen(report)
        limit = _TO_BEGIN_WITH if self._output.given_limit is None else self._output.given_limit
        latest = messages[-limit:]
        self._open_turn = latest[-1].turn if latest else None
        self._output.show(replace(report, messages=latest), draw)

    def _go_on(self, report: Conversation) -> None:
        if messages := self._unseen(report):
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
