"""What was said in a session."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ccprof import units
from ccprof.analysis.conversation import Entry, Rewind, entries
from ccprof.errors import UsageError
from ccprof.model import TYPED_KINDS, Addition, Compaction, Mark, Request, Thread, ToolCall
from ccprof.reports.calendar import Calendar
from ccprof.reports.history import History
from ccprof.reports.session import OpenSession, open_or_empty
from ccprof.reports.viewpoint import ThreadReport, turn_numbered, viewpoint
from ccprof.transcript.texts import Texts

Role = Literal["user", "assistant", "tool", "event"]
CallStatus = Literal["ok", "error", "denied", "background", "unfinished"]
_RANGE = re.compile(r"(\d{1,9})(-(\d{1,9})?)?")


class Message(Struct):
    role: Role
    # Of a user: prompt, command, shell, queued (typed during a tool) or task (given to a subagent, or a plan).
    # Of an event: compaction, summary, rewind, interrupt, notification, error, cleared, resume or model_fallback.
    kind: str
    text: str | None  # of a tool call, its most telling argument. None if the transcript is gone
    turn: int | None
    at: datetime
    id: str  # unique in the thread, and the same as the transcript grows
    abandoned: bool  # undone by a rewind
    images: int = 0
    tool: str | None = None
    status: CallStatus | None = None
    seconds: float | None = None  # from the call to its result, so with any wait for approval
    agent: str | None = None  # the subagent that a call started, or the background task that reports


class Conversation(ThreadReport, kw_only=True):
    title: str | None
    turns: int  # in the whole thread, rewound ones included
    first_turn: int | None  # this and the next are of `messages`
    last_turn: int | None
    search: str | None
    abandoned_turns_left_out: int
    messages: list[Message]

    def main_table(self) -> str:
        return "messages"


def show(
    history: History,
    session: str | None = None,
    *,
    turns: int | str | None = None,
    prompts: bool = False,
    search: str | None = None,
    abandoned: bool = False,
    summaries: bool = False,
    agent: str | None = None,
    limit: int = 0,
) -> Conversation:
    """The conversation on the live branch. `turns` is 7, "3-7" or "3-"; `limit` keeps the last messages."""
    return show_in(
        history,
        open_or_empty(history, session),
        turns=turns,
        prompts=prompts,
        search=search,
        abandoned=abandoned,
        summaries=summaries,
        agent=agent,
        limit=limit,
    )


def show_in(
    history: History,
    session: OpenSession,
    *,
    turns: int | str | None = None,
    prompts: bool = False,
    search: str | None = None,
    abandoned: bool = False,
    summaries: bool = False,
    agent: str | None = None,
    limit: int = 0,
) -> Conversation:
    """As `show`, of a session that is open already. Text is read only for what is returned or searched."""
    view = viewpoint(replace(session, turn=None), history.calendar, agent=agent)
    thread, live = view.thread, view.window.branches
    if turns is None:
        turns = session.turn
    first, last = _turn_range(thread, turns)
    in_range = {index for index, branch in enumerate(thread.branches) if first <= branch.turn <= last}
    # Someone who names only rewound turns, as from a row of another report, wants to see them.
    branches = in_range if abandoned or not in_range & live else in_range & live
    chosen = [
        entry
        for entry in entries(thread, branches)
        if history.since <= entry.at < history.until and _is_wanted(entry, prompts, summaries)
    ]
    left_out = max(len(chosen) - limit, 0) if limit and search is None else 0
    with Texts(view.part.path) as texts:
        teller = _Teller(thread, live, texts, history.calendar)
        messages = [message for entry in chosen[left_out:] for message in teller.tell(entry)]
    if search is not None:
        messages = [message for message in messages if _mentions(message, search.casefold())]
    if limit and len(messages) > limit:
        left_out, messages = left_out + len(messages) - limit, messages[-limit:]
    numbers = [message.turn for message in messages if message.turn]
    return Conversation(
        **view.report_fields(),
        title=view.part.transcript.title or None,
        turns=thread.turns[-1].number if thread.turns else 0,
        first_turn=min(numbers, default=None),
        last_turn=max(numbers, default=None),
        search=search,
        abandoned_turns_left_out=sum(turn.branch in in_range and turn.branch not in branches for turn in thread.turns),
        messages=messages,
        rows_left_out=left_out,
        notes=view.notes(),
    )


def _turn_range(thread: Thread, turns: int | str | None) -> tuple[int, float]:
    if turns is None:
        return 0, float("inf")
    found = _RANGE.fullmatch(str(turns))
    if not found or (found[3] and int(found[3]) < int(found[1])):
        raise UsageError(f"Cannot read {turns!r} as turns. Use 7, 3-7, or 3- for all from the third.")
    first = int(found[1])
    if not found[2] or not thread.turns or first > thread.turns[-1].number:
        turn_numbered(thread, first)  # explains which turns there are
    return first, first if not found[2] else int(found[3]) if found[3] else float("inf")


def _is_wanted(entry: Entry, prompts: bool, summaries: bool) -> bool:
    if isinstance(entry, Addition) and entry.kind == "summary":
        return summaries
    return not prompts or (isinstance(entry, Addition) and entry.kind != "notification")


def _mentions(message: Message, folded: str) -> bool:
    return folded in (message.text or "").casefold() or folded == (message.tool or "").casefold()


class _Teller:
    """Gives entries their words."""

    def __init__(self, thread: Thread, live: set[int], texts: Texts, calendar: Calendar) -> None:
        self._thread, self._live, self._texts, self._calendar = thread, live, texts, calendar

    def tell(self, entry: Entry) -> Iterator[Message]:
        if isinstance(entry, Request):
            for position, offset in enumerate(entry.text_offsets):
                text = self._texts.reply(replace(entry, text_offsets=(offset,)))
                if text is None or text.strip():
                    yield self._message(entry, "assistant", "reply", text and text.strip("\n"), f".{position}")
        elif isinstance(entry, ToolCall):
            yield self._call(entry)
        elif isinstance(entry, Addition):
            role: Role = "user" if entry.kind in TYPED_KINDS or entry.kind == "task" else "event"
            text = self._texts.said(entry)
            if text is None and entry.kind == "command":
                text = entry.subject or None
            task = entry.subject if entry.kind == "notification" else None
            yield replace(self._message(entry, role, entry.kind, text), images=entry.images, agent=task or None)
        else:
            yield self._message(entry, "event", *_event(entry))

    def _call(self, call: ToolCall) -> Message:
        message = self._message(call, "tool", "call", self._texts.gist(call) or call.subject, f".{call.id}")
        message.tool, message.status, message.agent = call.name, _status(call), call.agent or None
        if call.ended_at is not None and call.ended_at >= call.at:
            message.seconds = round(call.ended_at - call.at, 6)
        return message

    def _message(self, entry: Entry, role: Role, kind: str, text: str | None, suffix: str = "") -> Message:
        turn, at = self._thread.branches[entry.branch].turn, self._calendar.moment(entry.at)
        return Message(
            role, kind, text, turn or None, at, f"{entry.seq}.{kind}{suffix}", entry.branch not in self._live
        )


def _status(call: ToolCall) -> CallStatus:
    if call.result_seq is None:
        return "unfinished"
    if call.error:
        return "denied" if call.denied else "error"
    return "background" if call.background else "ok"


def _event(entry: Rewind | Compaction | Mark) -> tuple[str, str]:
    if isinstance(entry, Rewind):
        first, last = entry.first_turn, entry.last_turn
        return "rewind", f"Rewound: {f'turn {first}' if first == last else f'turns {first} to {last}'} undone"
    if isinstance(entry, Compaction):
        how = "while idle" if entry.idle else "automatically" if entry.trigger == "auto" else "by /compact"
        return "compaction", f"Compacted {how}" + (
            f" at {units.tokens(entry.pre_tokens)} tokens" if entry.pre_tokens else ""
        )
    return entry.kind, {
        "interrupt": "Interrupted",
        "error": f"API error {entry.detail}".strip(),
        "cleared": f"Cleared {units.counted(len(entry.cleared_calls), 'old tool result')}",
        "resume": "Resumed",
        "model_fallback": "Fell back to another model",
    }[entry.kind]
