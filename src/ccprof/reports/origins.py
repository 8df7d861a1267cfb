"""Name the file, command, paste or report behind some input. Commands are read from the transcript on demand."""

from ccprof.analysis.origins import Intake, Origin
from ccprof.model import ToolCall
from ccprof.transcript.texts import Texts

_LONGEST = 200
_ADDITIONS = {
    "prompt": "a pasted prompt",
    "queued": "a pasted prompt",
    "command": "a slash command",
    "shell": "a ! command",
    "command_output": "the output of a ! or / command",
    "task": "a task or plan",
    "notification": "a background task's report",
    "injected": "a skill or other injected text",
    "attachment": "an attachment",
    "instructions": "instruction files",
    "skills": "skills",
    "tool_definitions": "tool definitions",
    "summary": "a summary",
}


def name_origin(origin: Origin, path: str | None) -> str:
    """With no `path`, or a transcript that is gone, a command is known only by its program."""
    if origin.kind == "advisor":
        return "advisor call"
    if origin.kind == "file" and origin.subject:
        return origin.subject
    if not origin.call_id:
        described = _ADDITIONS.get(origin.name, origin.name)
        return f"{described} ({origin.subject})" if origin.subject else described
    gist = _gist(origin, path) if path else None
    if origin.kind == "command":
        return gist or origin.subject or origin.name
    if origin.kind == "report":
        return f"{origin.subject} agent: {gist}" if gist else f"{origin.subject} agent"
    return f"{origin.name} {gist or origin.subject}".rstrip()


def name_intake(intake: Intake, path: str | None) -> str:
    name = name_origin(intake.largest, path)
    return name if intake.parts == 1 else f"{name} and {intake.parts - 1} more"


def _gist(origin: Origin, path: str) -> str | None:
    call = ToolCall(0, 0, 0, origin.offset, origin.call_id, origin.name, 0.0, 0, 0)
    with Texts(path) as texts:
        gist = texts.gist(call)
    return gist if gist is None or len(gist) <= _LONGEST else gist[: _LONGEST - 1] + "…"
