"""The ways in which the client makes a context smaller."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ccprof.transcript.writer.context import count_tokens, filler
from ccprof.transcript.writer.log import Line
from ccprof.transcript.writer.responses import ResponseWriter

SUMMARY_OPENING = "This session is being continued from a previous conversation that ran out of context.\n"
SUMMARY_PATTERN = "- The work so far, the files it touched and what is left to do.\n"


@dataclass(kw_only=True, eq=False, repr=False)
class CompactionWriter(ResponseWriter):
    """Writes compactions, when asked and at `auto_compact_at`."""

    compaction_count: int = field(init=False, default=0)

    def compact(
        self,
        trigger: Literal["auto", "manual", "idle"] = "auto",
        *,
        seconds: float = 60.0,
        summary_tokens: int = 3_000,
        preserve: bool = True,
        pre_tokens: int | None = None,
        record_call: bool | None = None,
        recent_files: Sequence[str] = (),
    ) -> Line:
        """Summarise all but (if `preserve`) the last response and what followed it; return the boundary."""
        size_before = self.context.tokens
        kept_uuids, kept_tokens = self._preserved() if preserve else ([], 0)
        if self.request_records if record_call is None else record_call:
            self._record_summarising_call(seconds, summary_tokens)
        else:
            self.wait(seconds)

        metadata: dict[str, Any] = {
            "trigger": "manual" if trigger == "manual" else "auto",
            "preTokens": pre_tokens or size_before,
            "postTokens": summary_tokens + kept_tokens,
            "durationMs": round(seconds * 1000),
        }
        boundary = self.add(
            "system",
            subtype="compact_boundary",
            content="Conversation compacted",
            parentUuid=None,
            logicalParentUuid=self.leaf,
            compactMetadata=metadata,
        )
        self.context.shrink(self.prefix_tokens + kept_tokens, unchanged_tokens=self.prefix_tokens)
        body = filler(max(summary_tokens - count_tokens(SUMMARY_OPENING), 0), SUMMARY_PATTERN)
        summary = self.user(SUMMARY_OPENING + body, isCompactSummary=True, isVisibleInTranscriptOnly=True)
        if kept_uuids:
            metadata["preservedMessages"] = {"anchorUuid": summary["uuid"], "uuids": kept_uuids}
        self.compaction_count += 1
        self._last_response = None
        self._result_tokens.clear()

        if trigger == "manual":
            # The command's lines follow the boundary, but are stamped when it was typed.
            self.wait(-seconds)
            self.local_command("compact", output="Compacted")
            self.wait(seconds)
        elif trigger == "idle":
            self.add("system", subtype="informational", content="Compacted while idle", level="info")
        self._reattach(recent_files)
        return boundary

    def microcompact(self, tool_use_ids: Sequence[str] | None = None, *, marked: bool = True) -> int:
        """Clear these results (default: all), with a marker or silently; return the tokens saved."""
        cleared = list(self._result_tokens if tool_use_ids is None else tool_use_ids)
        saved = sum(self._result_tokens.pop(tool_use_id) for tool_use_id in cleared)
        if marked:
            metadata = {
                "trigger": "auto",
                "preTokens": self.context.tokens,
                "tokensSaved": saved,
                "compactedToolIds": cleared,
                "clearedAttachmentUUIDs": [],
            }
            self.add("system", subtype="microcompact_boundary", microcompactMetadata=metadata)
        self.context.shrink(self.context.tokens - saved, unchanged_tokens=self.prefix_tokens)
        return saved

    def _open_request(self) -> dict[str, Any]:
        """Check the trigger line before each request, as the client does."""
        if self.auto_compact_at is not None and self.context.tokens >= self.auto_compact_at:
            self.compact(seconds=round(self.rng.uniform(45, 95), 1))
        return super()._open_request()

    def _preserved(self) -> tuple[list[str], int]:
        """Return the uuids and the size of the last response and what followed it."""
        if self._last_response is None:
            return [], 0
        tail = self.lines[self._last_response.line_index :]
        uuids = [line["uuid"] for line in tail if line["type"] in ("user", "assistant", "attachment")]
        return uuids, max(self.context.tokens - self._last_response.context_tokens, 0)

    def _reattach(self, recent_files: Sequence[str]) -> None:
        """Name recent files, without their text, and send the standing attachments again."""
        for path in map(self.absolute, recent_files):
            shown = posixpath.relpath(path, self.cwd)
            self.attach("compact_file_reference", path, filename=path, displayPath=shown, pathOnly=True)
        for attachment, sent_text in self._standing:
            self.attach(sent_text=sent_text, **attachment)

    def _record_summarising_call(self, seconds: float, summary_tokens: int) -> None:
        """Write the three lines that new clients keep of the summarising request."""
        record = self.side_files.setdefault("model-calls/calls.jsonl.record", [])

        def append(type: str, **fields: Any) -> None:
            parent = record[-1]["uuid"] if record else None
            record.append(self._build(type, parentUuid=parent, isSidechain=True, agentId="model-calls", **fields))

        call = {"type": "model_call", "source": "compact"}
        append("attachment", attachment={**call, "sent": {"model": self.model}})
        append("user", message={"role": "user", "content": "Summarise the conversation."}, isMeta=True)
        usage = self._send(summary_tokens).record(self.cache_lifetime_s)
        self.wait(seconds)
        came = {
            "requestId": self.new_id("req"),
            "isAnswered": True,
            "stop_reason": "end_turn",
            "usage": usage,
        }
        append("attachment", attachment={**call, "came": came})
