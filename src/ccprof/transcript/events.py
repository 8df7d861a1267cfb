"""System and progress lines: compactions, retries, hooks and signs that a tool is still at work."""

from itertools import islice

from ccprof.model import Compaction, HookRun, Thread
from ccprof.transcript.records import CompactMetadata, Line, MicrocompactMetadata, Progress
from ccprof.transcript.shell import programs
from ccprof.transcript.state import OpenBranch, State

_QUIET_S = 60.0  # a running command reports every few seconds


def read_system(state: State, branch: OpenBranch, line: Line, at: float) -> OpenBranch:
    kind, thread, turn = line.subtype, branch.thread.model, branch.turn
    if kind == "compact_boundary":
        return _read_boundary(state, branch, line, at)
    if kind == "turn_duration" and line.duration_ms is not None:
        turn.client_s = line.duration_ms / 1000
    elif kind == "stop_hook_summary":
        turn.ended_at = max(turn.ended_at, at)
        for hook in line.hook_infos or ():
            duration = None if hook.duration_ms is None else hook.duration_ms / 1000
            thread.hooks.append(HookRun(branch.index, at, "Stop", programs.script(hook.command or ""), duration))
    elif kind == "api_error":
        state.mark(branch, line, at, "retry").wait_s = (line.retry_in_ms or 0) / 1000
        turn.ended_at = max(turn.ended_at, at)
    elif kind == "microcompact_boundary":
        _read_clearing(state, branch, line, at)
    elif kind == "model_refusal_fallback":
        state.mark(branch, line, at, "model_fallback")
    elif kind == "informational" and _has_just_compacted(thread) and _says_idle_compaction(bytes(line.content)):
        thread.compactions[-1].idle = True
    return branch


def _has_just_compacted(thread: Thread) -> bool:
    return bool(thread.compactions) and all(last.seq < thread.compactions[-1].seq for last in thread.requests[-1:])


def _says_idle_compaction(notice: bytes) -> bool:
    opening = notice[:200].lower()  # the desktop app and the editor word it differently
    return b"compact" in opening and b"idle" in opening


def _read_boundary(state: State, branch: OpenBranch, line: Line, at: float) -> OpenBranch:
    facts = line.compact_metadata or CompactMetadata()
    thread = branch.thread
    if facts.trigger == "manual":  # after a rewind, nothing else shows where the conversation stood
        before = state.places.get(line.logical_parent_uuid, branch)
        if line.logical_parent_uuid and line.logical_parent_uuid not in state.places:
            state.transcript.log.broken_links += bool(thread.model.requests)
        branch = before if before.thread is thread else branch
    branch = thread.branch(branch, state.seq, branch.turn)
    thread.input_at = max(thread.input_at, at)
    last_kept = _last_kept(facts)
    if last_kept in state.places:  # the next line may hang from it, and not from the summary
        state.places[last_kept] = branch
    thread.model.compactions.append(
        Compaction(
            seq=state.seq,
            branch=branch.index,
            line=state.line_number,
            offset=state.offset,
            id=line.uuid or f"{line.session_id}:{state.seq}",
            at=at,
            version=line.version or "",
            trigger="manual" if facts.trigger == "manual" else "auto",
            pre_tokens=facts.pre_tokens,
            post_tokens=facts.post_tokens,
            duration_s=None if facts.duration_ms is None else facts.duration_ms / 1000,
            kept=_kept(state, facts),
        )
    )
    return branch


def _kept(state: State, facts: CompactMetadata) -> tuple[int, ...]:
    if facts.preserved_messages is not None:
        return _seqs(state, facts.preserved_messages.uuids)
    if facts.preserved_segment is not None:
        ends = _seqs(state, [facts.preserved_segment.head_uuid, facts.preserved_segment.tail_uuid])
        if len(ends) == 2:
            return tuple(range(ends[0], ends[1] + 1))
    return ()


def _last_kept(facts: CompactMetadata) -> str:
    if facts.preserved_messages is not None and facts.preserved_messages.uuids:
        return facts.preserved_messages.uuids[-1]
    return facts.preserved_segment.tail_uuid if facts.preserved_segment else ""


def _seqs(state: State, uuids: list[str]) -> tuple[int, ...]:
    """In order. They are recent lines, so the search goes backwards."""
    wanted = {uuid for uuid in uuids if uuid in state.places}
    numbered = zip(range(len(state.places), 0, -1), reversed(state.places), strict=True)
    return tuple(sorted(islice((seq for seq, uuid in numbered if uuid in wanted), len(wanted))))


def _read_clearing(state: State, branch: OpenBranch, line: Line, at: float) -> None:
    facts = line.microcompact_metadata or MicrocompactMetadata()
    calls = [state.calls[identity] for identity in facts.compacted_tool_ids if identity in state.calls]
    mark = state.mark(branch, line, at, "cleared")
    mark.tokens = facts.tokens_saved or 0
    mark.cleared = _seqs(state, facts.clearedAttachmentUUIDs)
    mark.cleared_calls = tuple(call.seq for call in calls)


def read_progress(state: State, line: Line, progress: Progress, at: float) -> None:
    call = state.calls.get(line.parentToolUseID or "")
    if call is None or call.ended_at is not None:
        return
    if call.active_until is not None and at - call.active_until > _QUIET_S:
        call.quiet = (*call.quiet, (call.active_until, at))
    call.active_until = at
    if call.started_at is None and progress.elapsed_time_seconds is not None:
        # The count is in whole seconds, so only a larger gap shows a wait for approval.
        began = at - progress.elapsed_time_seconds - 1
        call.started_at = max(call.at, began)
