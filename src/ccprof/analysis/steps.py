"""What was added to a context between one request and the next, in tokens scaled to the measured growth."""

from msgspec import Struct

from ccprof.model import Addition, Compaction, Request, Thread, ToolCall

BYTES_PER_TOKEN = 3.5
IMAGE_TOKENS = 1500  # about what the API charges for an image at its largest size
_WRAPPING_TOKENS = 20  # ids and tags around each result or message
_MOST_STRETCH = 2.5  # no text is this much denser than estimated; the rest is something that no line shows


class Input(Struct, gc=False):
    """A tool's result or an addition, and its estimated tokens."""

    item: ToolCall | Addition
    tokens: int


class Step(Struct, gc=False):
    """The way to a request or to a compaction, along its own branch. With neither: what is not yet sent."""

    request: Request | None
    compaction: Compaction | None
    previous: Request | None  # None at the thread's start and after a compaction
    after: Compaction | None  # the compaction that it follows
    inputs: list[Input]
    reply_tokens: int = 0  # the previous request's output, which is input from now on
    unexplained: int = 0  # measured growth less the above; negative if something left. 0 if not measured
    rewound: bool = False  # it goes on from an earlier point than the thread's last request


class _Tip(Struct):
    previous: Request | None
    after: Compaction | None
    pending: list[ToolCall | Addition]


def steps(thread: Thread) -> list[Step]:
    """A step for each request that has usage and each compaction, in order, on all branches, and a last one."""
    events: list[tuple[int, int, Request | Compaction | ToolCall | Addition]] = []
    events += [(call.result_seq, 0, call) for call in thread.calls if call.result_seq is not None]
    events += [(addition.seq, 0, addition) for addition in thread.additions]
    events += [(request.seq, 1, request) for request in thread.requests if request.context]
    events += [(compaction.seq, 1, compaction) for compaction in thread.compactions]
    events.sort(key=lambda event: event[:2])
    call_sizes: dict[int, int] = {}
    for call in thread.calls:
        call_sizes[call.request_seq] = call_sizes.get(call.request_seq, 0) + call.input_size

    tips: dict[int, _Tip] = {}
    found = []
    latest: Request | Compaction | None = None
    for _, _, item in events:
        tip = tips.get(item.branch) or _new_tip(thread, tips, item.branch)
        if isinstance(item, Request):
            step = _step(tip, item, None, item.context, call_sizes)
            tip.previous, tip.after = item, None
        elif isinstance(item, Compaction):
            step = _step(tip, None, item, _size_before(item, tip.previous), call_sizes)
            tip.previous, tip.after = None, item
        else:
            tip.pending.append(item)
            continue
        step.rewound = (step.previous or step.after) is not latest
        tip.pending, latest = [], item
        found.append(step)
    last = tips.get(thread.leaf) or _new_tip(thread, tips, thread.leaf)
    return [*found, _step(last, None, None, None, call_sizes)]


def estimate(item: ToolCall | Addition) -> float:
    """Tokens of a result or an addition, from its size alone."""
    if isinstance(item, ToolCall):
        return item.result_size / BYTES_PER_TOKEN + item.result_images * IMAGE_TOKENS + _WRAPPING_TOKENS
    return item.size / BYTES_PER_TOKEN + item.images * IMAGE_TOKENS + _WRAPPING_TOKENS


def _new_tip(thread: Thread, tips: dict[int, _Tip], branch: int) -> _Tip:
    ancestor = thread.branches[branch].parent
    while ancestor is not None and ancestor not in tips:
        ancestor = thread.branches[ancestor].parent
    parent = _Tip(None, None, []) if ancestor is None else tips[ancestor]
    tips[branch] = _Tip(parent.previous, parent.after, list(parent.pending))
    return tips[branch]


def _size_before(compaction: Compaction, previous: Request | None) -> int | None:
    """The client's figure, unless it rests on an advisor call's summed usage."""
    summed = previous is not None and previous.reported_size > previous.context
    return None if summed else compaction.pre_tokens


def _step(
    tip: _Tip,
    request: Request | None,
    compaction: Compaction | None,
    size: int | None,
    call_sizes: dict[int, int],
) -> Step:
    previous = tip.previous
    estimates = [estimate(item) for item in tip.pending]
    expected = sum(estimates)
    reply = 0.0 if previous is None else _reply_tokens(previous, call_sizes)
    scale = 1.0
    growth = None if previous is None or size is None else size - previous.context
    if previous is not None and growth is not None and growth > 0:
        if previous.finished and growth - reply >= expected / _MOST_STRETCH:
            scale = min((growth - reply) / expected, _MOST_STRETCH) if expected else 1.0
        elif growth >= (expected + reply) / _MOST_STRETCH and expected + reply:
            scale = min(growth / (expected + reply), _MOST_STRETCH)
            reply *= scale
    inputs = [Input(item, round(tokens * scale)) for item, tokens in zip(tip.pending, estimates, strict=True)]
    step = Step(request, compaction, previous, tip.after, inputs, round(reply))
    if growth is not None:
        step.unexplained = growth - step.reply_tokens - sum(part.tokens for part in inputs)
    return step


def _reply_tokens(request: Request, call_sizes: dict[int, int]) -> float:
    if request.finished:
        return request.output_tokens
    written = request.text_size + request.thinking_size + call_sizes.get(request.seq, 0)
    return max(request.output_tokens, written / BYTES_PER_TOKEN)
