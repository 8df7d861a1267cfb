"""Remedies. They never name a file, command or project, so that a report can be shared without its subjects."""

from ccprof.analysis.origins import OriginKind

FOR_INPUT: dict[OriginKind, str] = {
    "file": "Use Grep to locate what is needed, then Read with offset and limit.",
    "command": "Cut long output with head or tail, or send it to a file and search that.",
    "paste": "Save long text to a file and name the file, so that only the part that matters is read.",
    "report": "Ask subagents to return only their conclusions, and to write details to a file.",
    "tool": "Ask the tool for less (a filter, a limit, one page), or let a subagent call it and return conclusions.",
    "injected": "Shorten the skill, command or hook output, and move its reference material to separate files.",
    "advisor": (
        "Drop the habitual advisor calls, but never the one before irreversible work such as a migration or a deploy."
    ),
}
OLD_ADVISOR = "Update Claude Code too: newer versions do not take an advisor call for a doubled context."
NO_LARGER_WINDOW = "A larger window will not help."
THRASHING = "Do not repeat the call that refills the context after each compaction: take a part of it, or use Grep."
GRADUAL = (
    "Run /clear between tasks, and set showClearContextOnPlanAccept to start each plan afresh."
    " Only then try a larger autoCompactWindow."
)
MANUAL = "If the next task does not need this one, /clear costs nothing, where /compact pays for a summary."
IDLE = "Finish or /clear a large session before a long break, or turn this off with idleCompaction: false."
UNKNOWN_CAUSE = "What filled the context is not in this transcript. Look at the session that it continues."
HEAVY_PREFIX = (
    "Trim what every request starts with: shorten CLAUDE.md and memory files, and turn off the MCP servers,"
    " plugins and skills that this project does not use. `ccprof context` sizes each part."
)
POLLING = "Ask once: run one command that waits until the work is done (--watch, an until loop), or background it."
REREAD = "The text was still in context. Ask Claude to use what it has read, or to read only the lines it needs."

FOR_REWRITE = {
    "expired": "Run /compact or /clear before a long break, so that less is written again after it.",
    "expired_soon": "Use the one-hour cache (promptCacheTtl, or subagentPromptCacheTtl for subagents).",
    "model_changed": "Choose the model at the start or after /clear, or give the other model's work to a subagent.",
    "tools_changed": "Connect MCP servers and plugins before the session starts, and leave them as they are.",
    "system_changed": "Change output styles, modes and settings between sessions, not in a large one.",
    "messages_changed": "The client rewrote earlier messages. Keep sessions short with /clear, so that less is lost.",
    "version_changed": "After an update of Claude Code, start a new session instead of resuming a large one.",
    "settings_changed": "Choose the effort level and fast mode at the start of a session.",
    "unknown": "Keep sessions short with /clear, so that a lost cache costs less.",
}


def for_compaction(cause: str | None, culprit_kind: OriginKind | None) -> str:
    if cause is None:
        return UNKNOWN_CAUSE
    if cause == "advisor":
        return f"{FOR_INPUT['advisor']} {OLD_ADVISOR}"
    if culprit_kind is not None:
        return f"{FOR_INPUT[culprit_kind]} {NO_LARGER_WINDOW}"
    return {"manual": MANUAL, "idle": IDLE}.get(cause, GRADUAL)
