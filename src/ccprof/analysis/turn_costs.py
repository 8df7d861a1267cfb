"""What each turn cost, with the subagents that it started."""

from collections.abc import Iterable

from msgspec import Struct

from ccprof.analysis.prices import Prices
from ccprof.analysis.turns import requests_by_turn
from ccprof.analysis.usage import UsageSlice, roll_up
from ccprof.model import AGENT_TOOLS, Record, Thread, ToolCall, Transcript

_DEEPEST_NESTING = 20  # ends a cycle in damaged records


class Launch(Record):
    at: float
    call: str
    agent: str  # empty if the call never returned


class Spending(Record):
    """The usage of one turn of a main thread, or of the whole of any other thread (`turn` 0)."""

    turn: int
    at: float
    ended_at: float
    agent: str
    launched_by: str
    slices: list[UsageSlice]
    launches: list[Launch]


class SessionCosts(Struct):
    turns: dict[float, float | None]  # by the turn's start; None if any of its usage has no price
    unplaced_threads: int = 0


def spending_rows(transcript: Transcript) -> list[Spending]:
    rows = []
    for thread in transcript.threads:
        if thread.kind == "main":
            rows += _turn_rows(thread)
        elif slices := roll_up(thread, thread.requests):
            began = min(request.asked_at for request in thread.requests if not request.inherited)
            launches = _launches(thread.calls)
            rows.append(Spending(0, began, slices[-1].last_at, thread.agent, thread.launched_by, slices, launches))
    return rows


def session_costs(rows: list[Spending], prices: Prices) -> SessionCosts:
    """From the rows of all of one session's transcripts."""
    costs = SessionCosts({})
    starters: dict[str, list[tuple[float, Spending]]] = {}
    for row in rows:
        for launch in row.launches:
            for name in filter(None, (launch.call, launch.agent)):
                starters.setdefault(name, []).append((launch.at, row))
    turns = [row for row in rows if row.turn]
    for row in rows:
        owners = [_owner(row, part.at, starters, turns) for part in row.slices]
        costs.unplaced_threads += None in owners
        for part, owner in zip(row.slices, owners, strict=True):
            if owner is not None:
                cost, so_far = prices.cost(part), costs.turns.get(owner.at, 0.0)
                costs.turns[owner.at] = None if cost is None or so_far is None else so_far + cost
    return costs


def _owner(
    row: Spending, at: float, starters: dict[str, list[tuple[float, Spending]]], turns: list[Spending]
) -> Spending | None:
    """The turn that last set a thread going. With no record of that, the one that was running when it began."""
    for _ in range(_DEEPEST_NESTING):
        if row.turn:
            return row
        launches = starters.get(row.agent) or starters.get(row.launched_by)
        if not launches:
            return next((turn for turn in turns if turn.at <= row.at <= turn.ended_at), None)
        earlier = [launch for launch in launches if launch[0] <= at]
        row = max(earlier or launches[:1], key=lambda launch: launch[0])[1]
    return None


def _turn_rows(thread: Thread) -> list[Spending]:
    requests = requests_by_turn(thread)
    calls: dict[int, list[ToolCall]] = {}
    for call in thread.calls:
        calls.setdefault(thread.turn_of(call), []).append(call)
    rows = []
    for turn in thread.turns:
        if not turn.inherited:
            slices = roll_up(thread, requests.get(turn.number, []))
            launches = _launches(calls.get(turn.number, []))
            rows.append(Spending(turn.number, turn.at, turn.ended_at, "", "", slices, launches))
    return rows


def _launches(calls: Iterable[ToolCall]) -> list[Launch]:
    own = (call for call in calls if not call.inherited)
    return [Launch(call.at, call.id, call.agent) for call in own if call.agent or call.name in AGENT_TOOLS]
