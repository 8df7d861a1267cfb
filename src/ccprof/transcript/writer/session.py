"""The whole writer, with the steps that involve another thread or branch."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any, Unpack

from ccprof.transcript.writer.calls import ToolCall
from ccprof.transcript.writer.compaction import CompactionWriter
from ccprof.transcript.writer.context import FIVE_MINUTES_S
from ccprof.transcript.writer.log import Line
from ccprof.transcript.writer.responses import Pace, call_id

SUBAGENT_PREFIX_TOKENS = 9_000


@dataclass(kw_only=True, eq=False, repr=False)
class SessionWriter(CompactionWriter):
    """Writes a made-up session. See `LineLog` for the settings, and the package for an example."""

    _launch_call_id: str = field(init=False, default="")

    @contextmanager
    def subagent(
        self,
        prompt: str = "Look into it.",
        *,
        agent_type: str = "general-purpose",
        description: str = "Look into it",
        model: str | None = None,
        background: bool = False,
        **pace: Unpack[Pace],
    ) -> Iterator["SessionWriter"]:
        """Yield a subagent's writer; its last reply is its report (if `background`, through `notify`)."""
        arguments: dict[str, Any] = {
            "description": description,
            "prompt": prompt,
            "subagent_type": agent_type,
        }
        if background:
            arguments["run_in_background"] = True
        call = ToolCall("Agent", arguments)
        [call_line] = self._request_calls([call], "", pace)
        agent = self._spawn(agent_type, description, model or self.model, call_id(call_line))
        agent.user(prompt)
        yield agent

        details: dict[str, Any] = {"agentId": agent.agent_id, "agentType": agent_type, "prompt": prompt}
        if background:
            result = "Async agent launched successfully."
            details |= {"status": "async_launched", "isAsync": True}
        else:
            result = agent._last_text()
            details |= {
                "status": "completed",
                "content": [{"type": "text", "text": result}],
                "totalDurationMs": round((agent.now - self.now).total_seconds() * 1000),
                "totalTokens": agent.context.tokens,
            }
            self.now = agent.now
        self._record_result(replace(call, result=result, details=details), call_line)

    def notify(self, agent: "SessionWriter") -> Line:
        """Wait for a background subagent and deliver its report, which starts an automatic turn."""
        self.now = max(self.now, agent.now)
        text = (
            "<task-notification>\n"
            f"<task-id>{agent.agent_id}</task-id>\n"
            f"<tool-use-id>{agent._launch_call_id}</tool-use-id>\n"
            "<status>completed</status>\n"
            f"<result>{agent._last_text()}</result>\n"
            "</task-notification>"
        )
        return self.user(text, origin={"kind": "task-notification"}, promptSource="system")

    def rewind(self, turns: int = 1) -> None:
        """Undo the last turns; nothing shows until the next prompt."""
        point = self._rewind_points[-turns]
        del self._rewind_points[-turns:]
        self.leaf = point.leaf
        self.context.shrink(point.context_tokens, unchanged_tokens=point.context_tokens)
        self._last_response = None

    def fork(self, session_id: str = "") -> "SessionWriter":
        """Return a new session that opens with a copy of this one's lines, and shares its cache."""
        fork = copy.deepcopy(self)
        # A copied generator would hand both sessions the same ids.
        fork.rng = Random(self.rng.getrandbits(64))
        fork.session_id = session_id or fork.new_uuid()
        fork.side_files = {}
        for line in fork.lines:
            line["sessionId"] = fork.session_id
        return fork

    def _spawn(self, agent_type: str, description: str, model: str, tool_use_id: str) -> "SessionWriter":
        """Return a subagent's writer, whose files are saved with this session."""
        agent = replace(
            self,
            agent_id=f"a{self.rng.getrandbits(64):016x}",
            agent_type=agent_type,
            model=model,
            prefix_tokens=SUBAGENT_PREFIX_TOKENS,
            cache_lifetime_s=FIVE_MINUTES_S,
        )
        agent._launch_call_id = tool_use_id
        agent.side_files = self.side_files
        self.side_files[f"agent-{agent.agent_id}.jsonl"] = agent.lines
        self.side_files[f"agent-{agent.agent_id}.meta.json"] = [
            {"agentType": agent_type, "description": description, "toolUseId": tool_use_id}
        ]
        return agent

    def _last_text(self) -> str:
        """Return the last thing that the model said in this thread."""
        for line in reversed(self.lines):
            if line["type"] == "assistant" and "text" in line["message"]["content"][0]:
                return str(line["message"]["content"][0]["text"])
        return ""
