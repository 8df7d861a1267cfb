"""What the model writes, and the results of the tools that it calls."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TypedDict, Unpack

from ccprof.transcript.writer.calls import ToolCall, bash_call, edit_call, read_call, write_call
from ccprof.transcript.writer.context import Usage, count_tokens, filler
from ccprof.transcript.writer.inputs import InputWriter
from ccprof.transcript.writer.log import Line

Block = dict[str, Any]


class Pace(TypedDict, total=False):
    """Keywords that every step with a request takes."""

    seconds: float  # from the request to the end of its first block (default 2)
    stream_s: float  # from each block to the next (default 0.5)
    thinking_tokens: int  # if not zero, the response opens with a thinking block
    output_tokens: int  # default: the thinking and the size of the blocks


@dataclass(frozen=True)
class LastResponse:
    """Where the latest response begins; a compaction keeps everything from there on."""

    line_index: int
    context_tokens: int


@dataclass(kw_only=True, eq=False, repr=False)
class ResponseWriter(InputWriter):
    """Writes requests: each step below is one, with a line per block."""

    request_count: int = field(init=False, default=0)
    active_skill: str | None = field(init=False, default=None)  # credited with responses until the next turn
    _last_response: LastResponse | None = field(init=False, default=None)
    _result_tokens: dict[str, int] = field(init=False, default_factory=dict)  # by call id, while in context

    def reply(self, text: str = "Done.", **pace: Unpack[Pace]) -> list[Line]:
        """Answer with text, and return the response's lines."""
        return self._respond([_text_block(text)], "end_turn", pace)

    def aborted_reply(self, text: str = "Let me", **pace: Unpack[Pace]) -> list[Line]:
        """Begin an answer that Esc cuts short, and mark the interruption."""
        lines = self._respond([_text_block(text)], None, {**pace, "output_tokens": 1})
        lines[-1]["isAbortedMidStream"] = True
        self.interrupt()
        return lines

    def call(self, call: ToolCall, *, say: str = "", **pace: Unpack[Pace]) -> str:
        """Make any tool call, after saying `say`, and return the call's id."""
        return self.parallel([call], say=say, **pace)[0]

    def parallel(self, calls: Sequence[ToolCall], *, say: str = "", **pace: Unpack[Pace]) -> list[str]:
        """Make calls in one response, run them side by side once it ends, and return their ids."""
        call_lines = self._request_calls(calls, say, pace)
        asked_at = self.now
        by_finish = sorted(zip(calls, call_lines, strict=True), key=lambda c: c[0].approval_s + c[0].run_s)
        for call, call_line in by_finish:
            self.now = asked_at + timedelta(seconds=call.approval_s)
            self._record_start(call, call_line)
            self.wait(call.run_s)
            self._record_result(call, call_line)
        self._approval_wait_s += max(call.approval_s for call in calls)
        return [call_id(line) for line in call_lines]

    def tool(
        self,
        name: str,
        input: dict[str, Any] | None = None,
        result: str = "ok",
        *,
        run_s: float = 0.1,
        **pace: Unpack[Pace],
    ) -> str:
        """Call a tool by name, such as `WebFetch` or `mcp__server__tool`."""
        return self.call(ToolCall(name, input or {}, result, run_s=run_s), **pace)

    def read(
        self,
        path: str,
        text: str | None = None,
        *,
        tokens: int = 200,
        offset: int = 1,
        limit: int | None = None,
        **pace: Unpack[Pace],
    ) -> str:
        """Read a file that holds `text` (or filler of `tokens`): all, or `limit` lines from `offset`."""
        return self.call(read_call(self.absolute(path), text, tokens=tokens, offset=offset, limit=limit), **pace)

    def edit(self, path: str, old: str = "total = 0", new: str = "total = 1", **pace: Unpack[Pace]) -> str:
        """Edit a file."""
        return self.call(edit_call(self.absolute(path), old, new), **pace)

    def write(self, path: str, text: str = "total = 0\n", **pace: Unpack[Pace]) -> str:
        """Create a file."""
        return self.call(write_call(self.absolute(path), text), **pace)

    def bash(
        self,
        command: str,
        output: str = "ok",
        *,
        run_s: float = 1.0,
        approval_s: float = 0.0,
        **pace: Unpack[Pace],
    ) -> str:
        """Run a shell command, after a wait of `approval_s` for a person to allow it."""
        return self.call(bash_call(command, output, run_s=run_s).approved(approval_s), **pace)

    def skill(self, name: str, body: str | None = None, *, tokens: int = 500, **pace: Unpack[Pace]) -> str:
        """Load a skill, which is credited with the rest of the turn."""
        details = {"success": True, "commandName": name}
        tool_use_id = self.call(ToolCall("Skill", {"skill": name}, f"Launching skill: {name}", details), **pace)
        self.user(filler(tokens) if body is None else body, isMeta=True, sourceToolUseID=tool_use_id)
        self.active_skill = name
        return tool_use_id

    def advisor(
        self,
        advice: str = "Check the edge cases first.",
        text: str = "Done.",
        *,
        model: str = "claude-fable-5-2",
        advice_tokens: int = 1_500,
        run_s: float = 20.0,
        seconds: float = 2.0,
    ) -> int:
        """Consult the advisor, answer with `text`, and return the doubled size that the usage reports."""
        shared = self._open_request()
        before = self._send(output_tokens=40)
        consultation = Usage(input=self.context.tokens, output=advice_tokens)
        self.context.tokens += count_tokens(advice)
        after = self._send(count_tokens(text))
        usage = (before + after).record(self.cache_lifetime_s)
        usage["iterations"] = [
            {"type": "message", **before.counts()},
            {"type": "advisor_message", "model": model, **consultation.counts()},
            {"type": "message", **after.counts()},
        ]
        use_id = self.new_id("srvtoolu")
        answer = {"type": "advisor_result", "text": advice}
        blocks: list[Block] = [
            {"type": "server_tool_use", "id": use_id, "name": "advisor", "input": {}},
            {"type": "advisor_tool_result", "tool_use_id": use_id, "content": answer},
            _text_block(text),
        ]
        self._write_blocks(blocks, [seconds, run_s, seconds], "end_turn", usage, shared)
        return before.context + after.context + before.output + after.output

    def api_retry(self, wait_s: float = 1.0, *, attempt: int = 1, status: int = 529) -> Line:
        """Fail a request and wait `wait_s` before the next try."""
        line = self.add(
            "system",
            subtype="api_error",
            level="error",
            error={"status": status, "formatted": f"{status} Overloaded"},
            retryInMs=round(wait_s * 1000),
            retryAttempt=attempt,
            maxRetries=10,
        )
        self.wait(wait_s)
        return line

    def api_failure(self, text: str = "API Error: 529 Overloaded", *, status: int = 529) -> Line:
        """Give up on a request, with the client's own assistant line."""
        return self._synthetic(text, isApiErrorMessage=True, error="server_error", apiErrorStatus=status)

    def resume(self, *, after_s: float = 0.0) -> Line:
        """Reopen the session `after_s` later, leaving the zero-usage line that looks like a drop."""
        self.wait(after_s)
        return self._synthetic("No response requested.", isApiErrorMessage=False)

    def _start_turn(self) -> None:
        """Stop crediting the last turn's skill."""
        super()._start_turn()
        self.active_skill = None

    def _synthetic(self, text: str, **fields: Any) -> Line:
        """Add an assistant line that no request produced."""
        usage = Usage().record(self.cache_lifetime_s)
        message = _message(self.new_uuid(), "<synthetic>", _text_block(text), "stop_sequence", usage)
        return self.add("assistant", message=message, **fields)

    def _open_request(self) -> dict[str, Any]:
        """Start a request, and return the fields that the lines of its response share."""
        self.request_count += 1
        self._last_response = LastResponse(len(self.lines), self.context.tokens)
        shared = {
            "requestId": self.new_id("req"),
            "effort": self.effort,
            "attributionSkill": self.active_skill,
            "attributionAgent": self.agent_type,
        }
        if self.request_records:
            shared["requestRef"] = self.new_uuid()
            self.add_unchained(
                "api-request",
                id=shared["requestRef"],
                timestamp=self.timestamp,
                querySource=f"agent:builtin:{self.agent_type}" if self.agent_id else "repl_main_thread",
                params={"model": self.model},
            )
        return {name: value for name, value in shared.items() if value is not None}

    def _send(self, output_tokens: int) -> Usage:
        """Pass the context through the simulated cache."""
        return self.context.request(self.model, self.now, self.cache_lifetime_s, output_tokens)

    def _respond(self, blocks: list[Block], stop_reason: str | None, pace: Pace) -> list[Line]:
        """Make one request whose answer is `blocks`."""
        shared = self._open_request()
        thinking_tokens = pace.get("thinking_tokens", 0)
        output_tokens = pace.get("output_tokens", thinking_tokens + sum(map(_block_tokens, blocks)))
        usage = self._send(output_tokens).record(self.cache_lifetime_s, min(thinking_tokens, output_tokens))
        if thinking_tokens:
            blocks = [{"type": "thinking", "thinking": "", "signature": self.new_id("sig")}, *blocks]
        delays_s = [pace.get("seconds", 2.0)] + [pace.get("stream_s", 0.5)] * (len(blocks) - 1)
        return self._write_blocks(blocks, delays_s, stop_reason, usage, shared)

    def _write_blocks(
        self,
        blocks: list[Block],
        delays_s: list[float],
        stop_reason: str | None,
        usage: dict[str, Any],
        shared: dict[str, Any],
    ) -> list[Line]:
        """Write a line per block, each stamped when its block ends."""
        message_id = self.new_id("msg")
        lines = []
        for block, delay_s in zip(blocks, delays_s, strict=True):
            self.wait(delay_s)
            message = _message(message_id, self.model, block, stop_reason, usage)
            lines.append(self.add("assistant", message=message, **shared))
        return lines

    def _request_calls(self, calls: Sequence[ToolCall], say: str, pace: Pace) -> list[Line]:
        """Write a response that asks for `calls`, and return the line of each."""
        blocks = [_text_block(say)] if say else []
        for call in calls:
            blocks.append({"type": "tool_use", "id": self.new_id("toolu"), "name": call.name, "input": call.input})
        return self._respond(blocks, "tool_use", pace)[-len(calls) :]

    def _record_start(self, call: ToolCall, call_line: Line) -> None:
        """Mark the end of the approval wait, as new clients do for tools that change things."""
        needs_permission = call.approval_s > 0 or call.name in ("Bash", "Edit", "Write")
        if self.request_records and needs_permission and not call.is_denied:
            self.add_unchained("call-started", toolUseId=call_id(call_line), name=call.name, timestamp=self.timestamp)

    def _record_result(self, call: ToolCall, call_line: Line) -> None:
        """Write a call's result, which hangs from the call's own line and not from the leaf."""
        tokens = count_tokens(call.result)
        self.context.tokens += tokens
        self._result_tokens[call_id(call_line)] = tokens
        block: Block = {"tool_use_id": call_id(call_line), "type": "tool_result", "content": call.result}
        if call.is_error:
            block["is_error"] = True
        line = self.add(
            "user",
            message={"role": "user", "content": [block]},
            parentUuid=call_line["uuid"],
            sourceToolAssistantUUID=call_line["uuid"],
        )
        if call.details is not None:
            line["toolUseResult"] = call.details
        if call.is_denied:
            line["toolDenialKind"] = "user-rejected"
        elif self.request_records:
            source = "user_temporary" if call.approval_s else "config"
            line["permissionDecision"] = {"decision": "accept", "source": source}


def call_id(call_line: Line) -> str:
    """Return the id of the call on an assistant line."""
    return str(call_line["message"]["content"][0]["id"])


def _text_block(text: str) -> Block:
    """Wrap text as a content block."""
    return {"type": "text", "text": text}


def _block_tokens(block: Block) -> int:
    """Return the output tokens of a text or tool block."""
    if block["type"] == "text":
        return count_tokens(block["text"])
    return count_tokens(block["name"] + json.dumps(block["input"]))


def _message(
    message_id: str, model: str, block: Block, stop_reason: str | None, usage: dict[str, Any]
) -> dict[str, Any]:
    """Return the message of one assistant line, with a copy of `usage` that a test can alter alone."""
    return {
        "id": message_id,
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [block],
        "stop_reason": stop_reason,
        "usage": dict(usage),
    }
