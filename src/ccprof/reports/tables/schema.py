"""Every table and column: its name, its type, what it means and how to get it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from ccprof.model import Request, ToolCall, mcp_server
from ccprof.reports.history import History
from ccprof.reports.tables import items
from ccprof.reports.tables.items import Item, Place, Scope, TurnFacts

ColumnType = Literal["text", "integer", "real", "boolean", "time", "date"]  # a time is Unix seconds here


class Column(NamedTuple):
    name: str
    type: ColumnType
    meaning: str
    get: Callable[[Any], Any]


def _field(name: str, kind: ColumnType, meaning: str, path: str = "") -> Column:
    """A column that is an attribute. Empty text is unknown."""
    get = attrgetter(path or f"value.{name}")
    return Column(name, kind, meaning, (lambda item: get(item) or None) if kind == "text" else get)


def _tokens(name: str, meaning: str) -> Column:
    def total(item: Item[Request]) -> int:
        own: int = getattr(item.value, name)
        return own + sum(getattr(charge, name) for charge in item.value.extras) if item.value.extras else own

    return Column(name, "integer", meaning, total)


def _bucket(name: str, meaning: str) -> Column:
    def seconds(item: Item[TurnFacts]) -> float:
        return float(getattr(item.place.scope.times[item.place.source.id, item.value.turn.number], name))

    return Column(name, "real", meaning, seconds)


def _until_result(item: Item[ToolCall]) -> float | None:
    call = item.value
    return None if call.ended_at is None else max(round(call.ended_at - call.at, 6), 0.0)


_EVERYWHERE = (
    _field("id", "text", "The same on every machine", "id"),
    _field("session", "text", "sessions.id", "place.source.session"),
    _field("turn", "integer", "As in SESSION:TURN; null in a subagent", "turn"),
    _field("project", "text", "The folder that the session started in", "place.source.project"),
    Column("day", "date", "Its date in --timezone", lambda item: item.place.scope.history.calendar.day(item.at)),
    _field("model", "text", "The model's id", "model"),
)
_IN_A_THREAD = (
    *_EVERYWHERE,
    Column("turn_id", "text", "turns.id; null in a subagent", lambda item: item.place.turn_ids.get(item.turn)),
    _field("thread", "text", "main, subagent, compaction or side_call", "place.thread.kind"),
    _field("agent", "text", "The subagent's id", "place.thread.agent"),
)

TABLES: dict[str, tuple[Column, ...]] = {
    "sessions": (
        _field("id", "text", "Claude Code's id for it", "id"),
        _field("project", "text", "The folder that it started in", "project"),
        _field("title", "text", "As the model or a person named it", "title"),
        _field("started_at", "time", "Its first record", "started_at"),
        _field("ended_at", "time", "Its last record", "ended_at"),
    ),
    "turns": (
        *_EVERYWHERE,
        _field("kind", "text", "prompt, command, shell or automatic", "value.turn.kind"),
        _field("started_at", "time", "When it was submitted", "at"),
        _field("ended_at", "time", "The last thing done for it", "value.turn.ended_at"),
        _field("first_reply_s", "real", "Until the end of the first block", "value.row.first_reply_s"),
        _bucket("wall_s", "Without time away; the sum of the next seven"),
        _bucket("model_s", "Waiting for the model"),
        _bucket("tools_s", "Waiting for tools and subagents"),
        _bucket("hooks_s", "Waiting for hooks"),
        _bucket("retries_s", "Failed requests and pauses after them"),
        _bucket("compaction_s", "Compacting"),
        _bucket("user_s", "Waiting for a person"),
        _bucket("other_s", "What no record explains"),
        _bucket("away_s", "Silences longer than --idle"),
        _field("interrupted", "boolean", "Whether Esc ended it", "value.row.interrupted"),
        _field("prompt_chars", "integer", "Characters typed", "value.row.prompt_chars"),
        _field("reply_chars", "integer", "Characters of text in its replies", "value.row.reply_chars"),
        _field("requests", "integer", "On the main thread", "value.row.requests"),
        _field("tool_calls", "integer", "On the main thread", "value.row.tool_calls"),
        _field("version", "text", "Claude Code's version", "value.row.version"),
        _field("branch", "text", "The git branch", "value.row.git_branch"),
    ),
    "requests": (
        *_IN_A_THREAD,
        _field("asked_at", "time", "The last input before it"),
        _field("sent_at", "time", "Recorded by newer clients only"),
        _field("replied_at", "time", "The end of its first block", "at"),
        _field("ended_at", "time", "The end of its last block"),
        _field("context_tokens", "integer", "The size of its context", "value.context"),
        _tokens("input_tokens", "Not cached; these counts include an advisor's"),
        _tokens("output_tokens", "With thinking"),
        _tokens("cache_read_tokens", "Read from the cache"),
        _tokens("cache_write_tokens", "Written to the cache"),
        _tokens("cache_write_1h_tokens", "The part of those that is kept for an hour"),
        _field("thinking_tokens", "integer", "Recorded by newer clients only"),
        Column("cost_usd", "real", "At list price; null without one", lambda item: item.place.cost(item.value)),
        _field("finished", "boolean", "If not, output_tokens is a lower bound"),
        _field("fast", "boolean", "Fast mode"),
        _field("effort", "text", "The effort level"),
        _field("skill", "text", "The skill that it was made for"),
        _field("version", "text", "Claude Code's version"),
        _field("branch", "text", "The git branch", "value.git_branch"),
    ),
    "tool_calls": (
        *_IN_A_THREAD,
        Column("request_id", "text", "requests.id", lambda item: item.place.request_ids.get(item.value.request_seq)),
        _field("tool", "text", "The tool's name", "value.name"),
        Column("mcp_server", "text", "The server of an MCP tool", lambda item: mcp_server(item.value.name)),
        _field("subject", "text", "The file, shell program, skill or type of subagent"),
        _field("called_at", "time", "When the model finished writing it", "at"),
        _field("started_at", "time", "After approval, where a record shows it"),
        _field("ended_at", "time", "Its result"),
        Column("until_result_s", "real", "From call to result, with approval and time away", _until_result),
        _field("input_bytes", "integer", "The size of its input", "value.input_size"),
        Column(
            "result_bytes",
            "integer",
            "The size of the text that the model got",
            lambda item: None if item.value.ended_at is None else item.value.result_size,
        ),
        _field("error", "boolean", "Whether it failed"),
        _field("denied", "boolean", "Whether a person refused or stopped it"),
        _field("background", "boolean", "Whether it was left running"),
        _field("started_agent", "text", "The id of the subagent that it started", "value.agent"),
    ),
    "compactions": (
        *_IN_A_THREAD,
        _field("ended_at", "time", "When it finished", "at"),
        _field("trigger", "text", "auto or manual"),
        _field("idle", "boolean", "Whether it ran while the session was idle"),
        _field("pre_tokens", "integer", "The context before it"),
        _field("post_tokens", "integer", "The summary and the kept messages"),
        _field("duration_s", "real", "Recorded by newer clients only"),
        _field("version", "text", "Claude Code's version"),
    ),
}
_ITEMS: dict[str, Callable[[Place], Iterable[Item[Any]]]] = {
    "turns": items.turns,
    "requests": items.requests,
    "tool_calls": items.tool_calls,
    "compactions": items.compactions,
}


def batches(
    history: History, wanted: Mapping[str, Sequence[Column]], idle: float
) -> Iterator[tuple[str, list[list[Any]]]]:
    """The rows that pass the filters, a thread at a time: a table's name, and a list for each wanted column."""
    if "sessions" in wanted:
        yield "sessions", _values(wanted["sessions"], items.sessions(history))
    names = [name for name in wanted if name in _ITEMS]
    scope = Scope(history, idle)
    for source in history.sources if names else ():
        for thread in history.transcript(source).threads:
            place = Place(scope, source, thread)
            for name in names:
                if found := history.passing(list(_ITEMS[name](place))):
                    yield name, _values(wanted[name], found)


def _values(columns: Sequence[Column], rows: Sequence[object]) -> list[list[Any]]:
    return [list(map(column.get, rows)) for column in columns]
