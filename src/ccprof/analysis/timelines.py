"""What `compactions` keeps of each thread."""

from ccprof.analysis.bills import Bill, whole_bill
from ccprof.analysis.drops import Drop, find_drops
from ccprof.analysis.steps import Step, steps
from ccprof.model import SLOT_S, Record, Transcript


class Stretch(Record):
    """Consecutive requests of a main thread on one model, with no compaction or long pause among them."""

    at: float  # of the last
    model: str
    peak: int  # the largest context that another request followed
    growths: list[int]


class Timeline(Record):
    agent: str
    drops: list[Drop]
    stretches: list[Stretch]
    summaries: list[Bill]  # summarising requests, which are recorded apart from their compactions
    turns: list[tuple[float, int]]  # of a main thread: the start and number of each
    launches: dict[str, int]  # and the turn that started each subagent


def timelines(transcript: Transcript) -> list[Timeline]:
    found = []
    for thread in transcript.threads:
        timeline = Timeline(thread.agent, [], [], [], [], {})
        if thread.kind == "compaction":
            own = [request for request in thread.requests if request.context and not request.inherited]
            timeline.summaries = [whole_bill(request) for request in own]
        elif thread.kind != "side_call":
            thread_steps = steps(thread)
            timeline.drops = [drop for drop in find_drops(thread, thread_steps) if not drop.inherited]
            if thread.kind == "main":
                timeline.stretches = _stretches(thread_steps)
                timeline.turns = [(turn.at, turn.number) for turn in thread.turns]
                timeline.launches = {call.agent: thread.turn_of(call) for call in thread.calls if call.agent}
        if timeline.drops or timeline.stretches or timeline.summaries:
            found.append(timeline)
    return found


def _stretches(thread_steps: list[Step]) -> list[Stretch]:
    found: list[Stretch] = []
    for step in thread_steps:
        request, previous = step.request, step.previous
        if request is None or request.inherited:
            continue
        if not found or previous is None or request.model != found[-1].model or request.at - found[-1].at > SLOT_S:
            found.append(Stretch(request.at, request.model, 0, []))
        stretch = found[-1]
        stretch.at = request.at
        if previous is not None and previous.model == request.model:
            stretch.peak = max(stretch.peak, previous.context)
            if request.context > previous.context:
                stretch.growths.append(request.context - previous.context)
    return found
