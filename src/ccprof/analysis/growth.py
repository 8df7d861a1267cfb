"""What makes contexts grow: thinking, replies, prompts and each tool."""

from ccprof.analysis.steps import BYTES_PER_TOKEN, Step
from ccprof.model import SLOT_S, TYPED_KINDS, Record, Request, Thread, ToolCall

# Any other source is a tool's name, and none of those has brackets.
THINKING, REPLIES, PROMPTS, REPORTS = "(thinking)", "(replies)", "(prompts)", "(notifications)"
INJECTED, UNEXPLAINED = "(injected)", "(unexplained)"
_ADDITIONS = dict.fromkeys([*TYPED_KINDS, "task"], PROMPTS) | {"notification": REPORTS}


class Growth(Record):
    at: float
    model: str
    tokens: dict[str, int]  # by source; a tool has its calls and its results


def growth(thread: Thread, thread_steps: list[Step]) -> list[Growth]:
    calls: dict[int, list[ToolCall]] = {}
    for call in thread.calls:
        calls.setdefault(call.request_seq, []).append(call)
    found: list[Growth] = []
    for step in thread_steps:
        request, previous = step.request or (step.compaction and step.previous), step.previous
        if not request or request.inherited:
            continue
        if not found or request.model != found[-1].model or request.at // SLOT_S != found[-1].at // SLOT_S:
            found.append(Growth(request.at, request.model, {}))
        tokens = found[-1].tokens
        for part in step.inputs:
            item = part.item
            source = item.name if isinstance(item, ToolCall) else _ADDITIONS.get(item.kind, INJECTED)
            if previous is not None or source != INJECTED:  # else it is the prefix, or a summary
                tokens[source] = tokens.get(source, 0) + part.tokens
        if previous is not None:
            _add_reply(tokens, previous, calls.get(previous.seq, []), step.reply_tokens)
        if step.unexplained > 0:
            tokens[UNEXPLAINED] = tokens.get(UNEXPLAINED, 0) + step.unexplained
    return found


def _add_reply(tokens: dict[str, int], request: Request, calls: list[ToolCall], total: int) -> None:
    written = request.text_size + sum(call.input_size for call in calls)
    if request.thinking_tokens is not None:
        thinking = min(request.thinking_tokens, total)
    elif request.thinking_size:
        thinking = total * request.thinking_size // (request.thinking_size + written)
    else:  # hidden thinking is what the visible output leaves over
        thinking = max(total - round(written / BYTES_PER_TOKEN), 0) if request.thinking_blocks else 0
    left = visible = total - thinking
    for call in calls:
        share = visible * call.input_size // max(written, 1)
        tokens[call.name] = tokens.get(call.name, 0) + share
        left -= share
    if thinking:
        tokens[THINKING] = tokens.get(THINKING, 0) + thinking
    tokens[REPLIES] = tokens.get(REPLIES, 0) + left
