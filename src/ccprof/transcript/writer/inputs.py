"""What people and the client add to a thread: prompts, commands, attachments, hooks and titles."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ccprof.transcript.writer.calls import text_file
from ccprof.transcript.writer.context import count_tokens, filler
from ccprof.transcript.writer.log import Line, LineLog


@dataclass(frozen=True)
class TurnStart:
    """The state of a thread just before a turn, which a rewind returns to."""

    leaf: str | None
    context_tokens: int


@dataclass(kw_only=True, eq=False, repr=False)
class InputWriter(LineLog):
    """Writes the lines that do not come from the model."""

    _rewind_points: list[TurnStart] = field(init=False, default_factory=list)
    _turn_started_at: datetime | None = field(init=False, default=None)
    _approval_wait_s: float = field(init=False, default=0.0)
    # Attachments that the client sends again after a compaction, each with its text.
    _standing: list[tuple[dict[str, Any], str]] = field(init=False, default_factory=list)

    def user(self, text: str, **fields: Any) -> Line:
        """Add a user line of any sort, and its text to the context."""
        self.context.tokens += count_tokens(text)
        return self.add("user", message={"role": "user", "content": text}, **fields)

    def prompt(self, text: str = "Please carry on.", *, after_s: float = 0.0) -> Line:
        """Start a turn with a typed prompt, `after_s` seconds from now."""
        self.wait(after_s)
        self._start_turn()
        return self.user(text, origin={"kind": "human"}, promptSource="typed", permissionMode="default")

    def slash_command(self, name: str, arguments: str = "", *, body: str = "Follow these steps.") -> Line:
        """Start a turn with a `/` command that expands to `body`, for the model to answer."""
        self._start_turn()
        line = self.user(_command_text(name, arguments))
        self.user(body, isMeta=True)
        return line

    def local_command(self, name: str, arguments: str = "", *, output: str = "") -> Line:
        """Run a `/` command that the client answers itself, such as `/model`."""
        self.user("<local-command-caveat>Do not respond to these.</local-command-caveat>", isMeta=True)
        line = self.user(_command_text(name, arguments))
        self.user(f"<local-command-stdout>{output}</local-command-stdout>")
        return line

    def shell_command(self, command: str, output: str = "ok", *, run_s: float = 0.0) -> Line:
        """Start a turn with a `!` command and its output."""
        self._start_turn()
        line = self.user(f"<bash-input>{command}</bash-input>")
        self.wait(run_s)
        self.user(f"<bash-stdout>{output}</bash-stdout><bash-stderr></bash-stderr>")
        return line

    def queued_prompt(self, text: str, *, typed_s_ago: float = 0.0) -> Line:
        """Deliver a prompt that was typed while the last tool ran; it starts no turn."""
        self.wait(-typed_s_ago)
        self.add_unchained("queue-operation", operation="enqueue", timestamp=self.timestamp, content=text)
        line = self.attach("queued_command", text, prompt=text, commandMode="prompt", origin={"kind": "human"})
        self.wait(typed_s_ago)
        return line

    def interrupt(self, *, after_s: float = 0.0, during_tool: bool = False) -> Line:
        """Mark a press of Esc; precede it with `aborted_reply` or a denied call to cut one short."""
        self.wait(after_s)
        text = f"[Request interrupted by user{' for tool use' if during_tool else ''}]"
        self.context.tokens += count_tokens(text)
        return self.add("user", message={"role": "user", "content": [{"type": "text", "text": text}]})

    def attach(self, type: str, sent_text: str = "", **fields: Any) -> Line:
        """Add an attachment of any type, and `sent_text` to the context."""
        self.context.tokens += count_tokens(sent_text)
        return self.add("attachment", attachment={"type": type, **fields})

    def instructions(self, text: str = "Run the tests.", *, path: str = "CLAUDE.md") -> Line:
        """Attach a root instruction file, which returns after every compaction."""
        file = {"path": self.absolute(path), "type": "Project", "content": text}
        return self._attach_standing(text, type="instructions", files=[file])

    def mention(self, path: str, text: str | None = None, *, tokens: int = 200) -> Line:
        """Attach a file that the prompt names with `@`."""
        text = filler(tokens) if text is None else text
        path = self.absolute(path)
        shown = posixpath.relpath(path, self.cwd)
        return self.attach("file", text, filename=path, content=text_file(path, text), displayPath=shown)

    def skill_listing(self, skills: dict[str, str]) -> Line:
        """Attach the installed skills, given as name and description."""
        text = "\n".join(f"- {name}: {description}" for name, description in skills.items())
        return self._attach_standing(
            text,
            type="skill_listing",
            content=text,
            skillCount=len(skills),
            isInitial=True,
            names=list(skills),
        )

    def mcp_tools(self, names: Sequence[str]) -> Line:
        """Attach the names of MCP tools, each like `mcp__server__tool`."""
        return self._attach_standing(
            "\n".join(names), type="deferred_tools_delta", addedNames=list(names), addedLines=list(names)
        )

    def hook(self, command: str, seconds: float, *, event: str = "PostToolUse", tool_use_id: str = "") -> Line:
        """Run a hook that leaves a `hook_success` attachment."""
        self.wait(seconds)
        return self.attach(
            "hook_success",
            hookName=event,
            hookEvent=event,
            toolUseID=tool_use_id or self.new_uuid(),
            command=command,
            content="",
            exitCode=0,
            durationMs=round(seconds * 1000),
        )

    def stop_hook(self, command: str, seconds: float) -> Line:
        """Run a Stop hook after the turn's last reply."""
        self.wait(seconds)
        ran = [{"command": command, "durationMs": round(seconds * 1000)}]
        return self.add("system", subtype="stop_hook_summary", hookCount=1, hookInfos=ran, hookErrors=[])

    def end_turn(self) -> Line:
        """Write the client's own `turn_duration`, which leaves out approval waits."""
        elapsed_s = (self.now - (self._turn_started_at or self.now)).total_seconds()
        duration_ms = round((elapsed_s - self._approval_wait_s) * 1000)
        return self.add("system", subtype="turn_duration", durationMs=duration_ms, isMeta=False)

    def title(self, text: str, *, custom: bool = False) -> Line:
        """Name the session, as the model does or (`custom`) as a person does."""
        if custom:
            return self.add_unchained("custom-title", customTitle=text)
        return self.add_unchained("ai-title", aiTitle=text)

    def _start_turn(self) -> None:
        """Remember where a person's turn begins."""
        self._rewind_points.append(TurnStart(self.leaf, self.context.tokens))
        self._turn_started_at = self.now
        self._approval_wait_s = 0.0

    def _attach_standing(self, sent_text: str, **attachment: Any) -> Line:
        """Attach something now, and again after every compaction."""
        self._standing.append((attachment, sent_text))
        return self.attach(sent_text=sent_text, **attachment)


def _command_text(name: str, arguments: str) -> str:
    """Return the markup of a `/` command."""
    name = name.removeprefix("/")
    return (
        f"<command-name>/{name}</command-name>\n"
        f"<command-message>{name}</command-message>\n"
        f"<command-args>{arguments}</command-args>"
    )
