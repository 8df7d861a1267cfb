"""One thread's context, request by request, with its drops and its trigger line."""

from bisect import bisect_left
from datetime import datetime

from msgspec import Struct

from ccprof.analysis.causes import Cause, blames
from ccprof.analysis.drops import DropKind, find_drops
from ccprof.analysis.origins import OriginKind
from ccprof.analysis.steps import Step, steps
from ccprof.analysis.trigger import largest_usual_step
from ccprof.model import Thread
from ccprof.reports.history import History
from ccprof.reports.origins import name_intake
from ccprof.reports.room import Basis, Present, room
from ccprof.reports.session import OpenSession, Part


class CurvePoint(Struct, gc=False):
    request: int  # from 1, in the order made, rewound ones included
    turn: int
    at: datetime
    context_tokens: int


class CurveDrop(Struct):
    request: int  # the first one after it, which may be yet to come
    turn: int
    at: datetime
    kind: DropKind
    cause: Cause | None
    before_tokens: int | None
    after_tokens: int | None
    culprit: str | None
    culprit_kind: OriginKind | None
    culprit_tokens: int | None


class ContextCurve(Struct):
    session: str
    agent: str | None
    points: list[CurvePoint]
    drops: list[CurveDrop]
    peak_tokens: int | None
    trigger_tokens: int | None
    trigger_basis: Basis
    trigger_predicted: bool
    trigger_low_tokens: int | None
    trigger_high_tokens: int | None
    floor_tokens: int | None
    headroom_tokens: int | None  # from the floor to the trigger
    left_tokens: int | None  # from the last request to the trigger
    usual_step_tokens: int | None  # 99 steps in 100 add no more

    def set_left_tokens(self, context: int) -> None:
        """Unknown where the evidence leaves the trigger so wide that its middle would mislead."""
        trigger, low, high = self.trigger_tokens, self.trigger_low_tokens, self.trigger_high_tokens
        is_vague = trigger and low and high and high - low > trigger / 2
        self.left_tokens = max(trigger - context, 0) if trigger and not is_vague else None


def context_curve(
    history: History, session: OpenSession, part: Part, thread: Thread, thread_steps: list[Step] | None = None
) -> ContextCurve:
    """It goes by this thread and the settings alone, so it never opens the store. Pass `steps(thread)` if at hand."""
    thread_steps = steps(thread) if thread_steps is None else thread_steps
    requests = [step.request for step in thread_steps if step.request is not None]
    seqs = [request.seq for request in requests]
    moment = history.calendar.moment
    drops = find_drops(thread, thread_steps)
    labelled = []
    for drop, blame in zip(drops, blames(drops), strict=True):
        culprit = blame.culprit if blame else None
        labelled.append(
            CurveDrop(
                request=bisect_left(seqs, drop.seq) + 1,
                turn=drop.turn,
                at=moment(drop.at),
                kind=drop.kind,
                cause=blame.cause if blame else None,
                before_tokens=drop.before,
                after_tokens=drop.after,
                culprit=name_intake(culprit, part.path) if culprit else None,
                culprit_kind=culprit.largest.kind if culprit else None,
                culprit_tokens=culprit.tokens if culprit else None,
            )
        )

    model = requests[-1].model if requests else ""
    followed = [step.previous for step in thread_steps if step.request and step.previous]
    passed = [(request.at, request.context) for request in followed if request.model == model]
    space = room(history, drops, Present(session.main.transcript.cwd, part.path, model, passed))
    growth = [step.request.context - step.previous.context for step in thread_steps if step.request and step.previous]
    curve = ContextCurve(
        session=session.id,
        agent=thread.agent or None,
        points=[
            CurvePoint(number, thread.turn_of(request), moment(request.at), request.context)
            for number, request in enumerate(requests, 1)
        ],
        drops=labelled,
        peak_tokens=max((request.context for request in requests), default=None),
        trigger_tokens=space.trigger,
        trigger_basis=space.basis,
        trigger_predicted=space.basis == "predicted",
        trigger_low_tokens=space.low,
        trigger_high_tokens=space.high,
        floor_tokens=space.floor,
        headroom_tokens=space.headroom,
        left_tokens=None,
        usual_step_tokens=largest_usual_step(tokens for tokens in growth if tokens > 0),
    )
    if requests:
        curve.set_left_tokens(requests[-1].context)
    return curve
