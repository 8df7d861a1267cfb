"""The JSON that Claude Code hands to hooks and the status line. Any field may be missing or of another type."""

import json
from typing import Literal, NamedTuple

HookEvent = Literal["compaction", "session_end"]
EVENT_NAMES: dict[HookEvent, str] = {"compaction": "PreCompact", "session_end": "SessionEnd"}
_CONTEXT_PARTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_LARGEST = 1e11  # above any token count or Unix time


class HookInput(NamedTuple):
    event: HookEvent | None  # None for one that ccprof has no use for
    session: str
    transcript: str
    manual: bool
    in_subagent: bool


class StatusInput(NamedTuple):
    session: str = ""
    transcript: str = ""
    project: str = ""
    model: str = ""
    model_window: int | None = None
    context: int | None = None  # 0 from a compaction until the next reply
    output_tokens: int = 0
    used_share: float | None = None  # to a hundredth; of the compaction window in new clients, else of the model's
    cache_warm: bool | None = None
    cache_expires_at: float | None = None


def hook_input(data: bytes) -> HookInput:
    """Raises ValueError if it is no JSON object."""
    fields = _decoded(data)
    name = _text(fields, "hook_event_name")
    return HookInput(
        event=next((event for event, known in EVENT_NAMES.items() if known == name), None),
        session=_text(fields, "session_id"),
        transcript=_text(fields, "transcript_path"),
        manual=_text(fields, "trigger") == "manual",
        in_subagent=bool(_text(fields, "agent_id")),
    )


def status_input(data: bytes) -> StatusInput:
    """Raises ValueError if it is no JSON object."""
    fields = _decoded(data)
    window = _at(fields, "context_window")
    usage = _at(window, "current_usage")
    parts = [count for name in _CONTEXT_PARTS if (count := _number(usage, name)) is not None]
    percentage = _number(window, "used_percentage")
    warm = _at(fields, "prompt_cache", "warm")
    return StatusInput(
        session=_text(fields, "session_id"),
        transcript=_text(fields, "transcript_path"),
        project=_text(fields, "workspace", "project_dir") or _text(fields, "cwd"),
        model=_text(fields, "model", "id"),
        model_window=int(_number(window, "context_window_size") or 0) or None,
        context=int(sum(parts)) if parts else None,
        output_tokens=int(_number(usage, "output_tokens") or 0),
        used_share=None if percentage is None else percentage / 100,
        cache_warm=warm if isinstance(warm, bool) else None,
        cache_expires_at=_number(fields, "prompt_cache", "expires_at"),
    )


def _decoded(data: bytes) -> object:
    try:
        fields = json.loads(data.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise ValueError("standard input is not a JSON object")
    return fields


def _at(value: object, *path: str) -> object:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _text(fields: object, *path: str) -> str:
    value = _at(fields, *path)
    return value if isinstance(value, str) else ""


def _number(fields: object, *path: str) -> float | None:
    value = _at(fields, *path)
    return value if isinstance(value, int | float) and 0 <= value < _LARGEST else None
