"""What `waste` keeps of each thread: candidates from low floors, since thresholds apply when asked.

No token is billed twice. A polling request takes all its reading, and a compaction the write that follows it.
In any other request each input, and the prefix, takes its own tokens at the price of a cache hit. What writing
cost beyond that goes to the new input, or, if it had been cached before, to the cache rewrite.
"""

from collections import Counter

from ccprof.analysis.bills import Bill, excess_bill
from ccprof.analysis.carrying import Carrier, reading_bill
from ccprof.analysis.growth import Growth, growth
from ccprof.analysis.origins import Origin, origin_of
from ccprof.analysis.polling import SHORTEST_RUN, Poll, polling_runs
from ccprof.analysis.rewrites import Rewrite, rewrites, rewritten_tokens
from ccprof.analysis.steps import Input, Step, steps
from ccprof.analysis.usage import context_band
from ccprof.model import EDIT_TOOLS, TYPED_KINDS, Addition, Record, Thread, ToolCall, Transcript

FLOORS = {
    "spike": 10_000,
    "large_result": 5_000,
    "agent_report": 2_000,
    "cache_rewrite": 5_000,
    "reread": 200,
    "polling": SHORTEST_RUN,
    "prefix": 0,
}
_Texts = dict[str, dict[int, tuple[int, Input]]]  # by file and result: the step at which it last came in


class Load(Record):
    """An input that was carried."""

    origin: Origin
    tokens: int
    requests: int
    bills: list[Bill]
    is_result: bool
    repeated: bool  # the same text of a file was still in context


class Arrival(Record):
    """A step's inputs: all of them if it may be a spike, else those that may be findings on their own."""

    at: float
    model: str
    turn: int
    loads: list[Load]


class Polling(Record):
    at: float
    model: str
    turn: int
    origin: Origin
    requests: int
    tokens: int
    seconds: float
    bills: list[Bill]


class Prefix(Record):
    at: float
    model: str
    tokens: int
    bills: list[Bill]  # for one token, through the whole session


class Leaks(Record):
    agent: str
    arrivals: list[Arrival]
    rewrites: list[Rewrite]
    polling: list[Polling]
    prefixes: list[Prefix]
    growth: list[Growth]


def leaks(transcript: Transcript) -> list[Leaks]:
    threads = [thread for thread in transcript.threads if thread.kind in ("main", "subagent")]
    return [_leaks(thread) for thread in threads if not all(request.inherited for request in thread.requests)]


def _leaks(thread: Thread) -> Leaks:
    thread_steps = steps(thread)
    after_compaction = {step.request.seq for step in thread_steps if step.request and step.after}
    runs = [[poll for poll in run if poll[0].seq not in after_compaction] for run in polling_runs(thread)]
    carrier = Carrier(thread, thread_steps, {request.seq for run in runs for request, _ in run})
    return Leaks(
        agent=thread.agent,
        arrivals=_arrivals(thread, thread_steps, carrier),
        rewrites=rewrites(thread, thread_steps, FLOORS["cache_rewrite"]),
        polling=[_polling(thread, run) for run in runs if run],
        prefixes=_prefix(thread, thread_steps, carrier),
        growth=growth(thread, thread_steps),
    )


def _arrivals(thread: Thread, thread_steps: list[Step], carrier: Carrier) -> list[Arrival]:
    found = []
    texts: _Texts = {}
    for position, step in enumerate(thread_steps):
        item, request = step.request or step.compaction, step.request or step.previous
        if item is None or request is None:
            continue
        inputs = step.inputs if step.previous else [part for part in step.inputs if not _is_standing(part.item)]
        # An estimate cannot exceed what was newly sent.
        total = sum(part.tokens for part in inputs)
        sent = request.input_tokens + request.cache_write_tokens if step.request else total
        share = min(sent / total, 1.0) if total else 0.0
        loads = []
        for part in inputs:
            tokens = round(part.tokens * share)
            repeated = _is_repeat(part, position, texts, carrier)
            if not item.inherited and (repeated or total * share >= FLOORS["spike"] or _stands_out(part, tokens)):
                holders = carrier.holders(position, part)
                bills = carrier.bills(holders, tokens) + _first_write(step, tokens, total * share)
                requests = sum(thread_steps[at].request is not None for at in holders)
                loads.append(
                    Load(origin_of(part.item), tokens, requests, bills, isinstance(part.item, ToolCall), repeated)
                )
        if loads:
            found.append(Arrival(item.at, request.model, thread.turn_of(item), loads))
    return found


def _is_standing(item: ToolCall | Addition) -> bool:
    """Of a context's first input: whether it belongs to the prefix or the summary."""
    if isinstance(item, ToolCall) or item.kind in TYPED_KINDS or item.kind in ("task", "notification"):
        return False
    return item.kind != "injected" and not any(use.how == "mention" for use in item.files)


def _stands_out(part: Input, tokens: int) -> bool:
    if tokens < FLOORS["agent_report"]:
        return False
    is_large = isinstance(part.item, ToolCall) and tokens >= FLOORS["large_result"]
    return is_large or origin_of(part.item).kind == "report"


def _is_repeat(part: Input, position: int, texts: _Texts, carrier: Carrier) -> bool:
    call = part.item
    if not isinstance(call, ToolCall):
        return False
    if call.name in EDIT_TOOLS:  # after an edit, even a failed one, only a new read shows how the file stands
        texts.pop(call.subject, None)
        return False
    if part.tokens < FLOORS["reread"] or not call.files or call.result_images:  # pictures are not compared
        return False
    of_file = texts.setdefault(call.files[0].path, {})
    earlier, of_file[call.result_number] = of_file.get(call.result_number), (position, part)
    return earlier is not None and position in carrier.holders(*earlier)


def _first_write(step: Step, tokens: int, step_tokens: float) -> list[Bill]:
    request = step.request
    if request is None or step.after is not None or not step_tokens:
        return []
    new = request.cache_write_tokens - (rewritten_tokens(step.previous, request) if step.previous else 0)
    bill = excess_bill(request, int(tokens * min(new / step_tokens, 1)))
    if request.cache_read_tokens or request.cache_write_tokens:  # some can be sent past the last cache breakpoint
        bill.input = min(tokens + bill.read, int(tokens * request.input_tokens / step_tokens))
        bill.read -= bill.input
    return [bill]


def _polling(thread: Thread, run: list[Poll]) -> Polling:
    requests = [request for request, _ in run]
    bills: dict[tuple[object, ...], Bill] = {}
    for request in requests:
        bill = reading_bill(request, request.context)
        key = (request.model, context_band(request.context), request.fast, request.us_only)
        if key in bills:
            bills[key].read += bill.read
            bills[key].input += bill.input
        bills.setdefault(key, bill).output += request.output_tokens
    commonest = Counter(call.input_number for _, call in run).most_common(1)[0][0]
    example = next(call for _, call in run if call.input_number == commonest)
    first = requests[0]
    return Polling(
        at=first.at,
        model=first.model,
        turn=thread.turn_of(first),
        origin=origin_of(example),
        requests=len(run),
        tokens=sum(request.context + request.output_tokens for request in requests),
        seconds=max((run[-1][1].ended_at or requests[-1].ended_at) - first.at, 0.0),
        bills=list(bills.values()),
    )


def _prefix(thread: Thread, thread_steps: list[Step], carrier: Carrier) -> list[Prefix]:
    """Known only where a session is seen from its start."""
    first, request = thread_steps[0], thread_steps[0].request
    if thread.kind != "main" or request is None or request.inherited or not first.inputs:
        return []
    if thread.turn_of(request) > 1 or not any(turn.number == 1 for turn in thread.turns):
        return []
    own = sum(part.tokens for part in first.inputs if not _is_standing(part.item))
    smallest = min(step.request.context for step in thread_steps if step.request)
    tokens = min(request.context - own, smallest)
    if tokens <= 0:
        return []
    return [Prefix(request.at, request.model, tokens, carrier.bills(range(len(thread_steps)), 1))]
