"""Descriptions of tool calls: what the model asks for, what comes back, and how long it takes."""

from dataclasses import dataclass, field, replace
from typing import Any

from ccprof.transcript.writer.context import filler


@dataclass(frozen=True)
class ToolCall:
    """One call and its outcome."""

    name: str
    input: dict[str, Any] = field(default_factory=dict)
    result: str = "ok"  # what the model is shown
    details: dict[str, Any] | str | None = None  # what the client records beside it
    run_s: float = 0.1
    approval_s: float = 0.0  # how long a person takes to allow or refuse it
    is_error: bool = False
    is_denied: bool = False

    def failed(self, message: str = "File does not exist.") -> "ToolCall":
        """Return this call, ending in an error."""
        return replace(self, result=message, details=f"Error: {message}", is_error=True)

    def approved(self, after_s: float) -> "ToolCall":
        """Return this call, run only once a person has allowed it."""
        return replace(self, approval_s=after_s)

    def denied(self, after_s: float = 5.0) -> "ToolCall":
        """Return this call, refused by a person."""
        refusal = self.failed("The user doesn't want to proceed with this tool use.")
        return replace(refusal, details="User rejected tool use", run_s=0, approval_s=after_s, is_denied=True)


def text_file(path: str, text: str, first_line: int = 1, total_lines: int | None = None) -> dict[str, Any]:
    """Return the client's record of a file's text, which reads and @-mentions share."""
    line_count = len(text.splitlines())
    file = {
        "filePath": path,
        "content": text,
        "numLines": line_count,
        "startLine": first_line,
        "totalLines": total_lines or line_count,
    }
    return {"type": "text", "file": file}


def read_call(
    path: str, text: str | None = None, *, tokens: int = 200, offset: int = 1, limit: int | None = None
) -> ToolCall:
    """Read a file that holds `text` (or filler of `tokens`): all of it, or `limit` lines from `offset`."""
    whole = (filler(tokens) if text is None else text).splitlines(keepends=True)
    shown = whole[offset - 1 :][:limit]
    arguments: dict[str, Any] = {"file_path": path}
    if offset > 1:
        arguments["offset"] = offset
    if limit is not None:
        arguments["limit"] = limit
    # The client numbers the lines; leaving that out keeps the result at exactly the size asked for.
    part = "".join(shown)
    return ToolCall("Read", arguments, part, text_file(path, part, offset, len(whole)))


def edit_call(path: str, old: str = "total = 0", new: str = "total = 1") -> ToolCall:
    """Replace `old` with `new` in a file."""
    return ToolCall(
        "Edit",
        {"file_path": path, "old_string": old, "new_string": new},
        f"The file {path} has been updated successfully.",
        {"filePath": path, "oldString": old, "newString": new, "userModified": False, "replaceAll": False},
    )


def write_call(path: str, text: str = "total = 0\n") -> ToolCall:
    """Create a file."""
    return ToolCall(
        "Write",
        {"file_path": path, "content": text},
        f"File created successfully at: {path}",
        {"type": "create", "filePath": path, "content": text, "originalFile": None},
    )


def bash_call(command: str, output: str = "ok", *, run_s: float = 1.0) -> ToolCall:
    """Run a shell command."""
    details = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
    return ToolCall("Bash", {"command": command}, output, details, run_s)


def grep_call(pattern: str, matches: str = "No files found") -> ToolCall:
    """Search the project."""
    return ToolCall("Grep", {"pattern": pattern}, matches, {"mode": "content", "content": matches}, 0.3)
