"""Fold lines, one after another, into a `Transcript`: put each on its thread and branch, and hand it to its reader."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ccprof.model import Branch, Thread, ThreadKind, Transcript
from ccprof.transcript.attachments import read_attachment
from ccprof.transcript.census import Census
from ccprof.transcript.decode import REFUSALS, decode_line
from ccprof.transcript.events import read_progress, read_system
from ccprof.transcript.inputs import read_user
from ccprof.transcript.paths import project_of
from ccprof.transcript.records import Line, Progress
from ccprof.transcript.responses import read_assistant
from ccprof.transcript.retold import Retold
from ccprof.transcript.state import OpenBranch, OpenThread, State

_READERS: dict[str, Callable[[State, OpenBranch, Line, float], OpenBranch]] = {
    "assistant": read_assistant,
    "user": read_user,
    "attachment": read_attachment,
    "system": read_system,
}
_TELLING_ASIDES = frozenset({"api-request", "api-request-shape", "call-started", "custom-title", "ai-title", "summary"})
_EARLIEST, _LATEST = 1_577_836_800.0, 4_102_444_800.0  # 2020 and 2100: a timestamp outside them is wrong
_PATIENCE = 40  # lines to wait for a parent; the longest wait in public transcripts is 9


class RawLine(NamedTuple):
    text: bytes
    number: int
    offset: int


class Orphan(NamedTuple):
    """A line that was written before its parent, or whose parent is missing."""

    uuid: str | None
    parent_uuid: str
    raw: RawLine


class Fold:
    def __init__(self, transcript: Transcript, agent: str, file_time: float) -> None:
        """`agent` is the subagent that the file's name gives; `file_time` dates lines that nothing else does."""
        self.state = State(transcript)
        self.file_time = file_time
        self.agent = agent
        self.orphans: list[Orphan] = []
        self.last_message: Line | None = None
        self.inline_agent = ""
        self.embedded: set[str] = set()  # the uuids of subagents' lines inside progress lines
        self.retold = Retold()
        self.custom_title = self.ai_title = ""
        self.summaries: dict[str, str] = {}
        self.census = Census()

    def feed(self, texts: Iterable[bytes], number: int, offset: int, retried: bool = False) -> RawLine | None:
        """Read consecutive lines, up to the first that the decoder refuses, which is returned.

        This runs for every line of every transcript, so the usual case makes no call but to its reader.
        """
        state, census = self.state, self.census
        places = state.places
        orphans = [] if retried else self.orphans
        for state.line_number, text in enumerate(texts, number):
            try:
                line = decode_line(text)
            except REFUSALS:
                return RawLine(text, state.line_number, offset)
            state.offset = offset
            offset += len(text)
            branch = places.get(line.parent_uuid)
            if branch is None or line.uuid in places or branch.sidechain is not line.is_sidechain or orphans:
                branch = self._place(line, text, retried)
                if branch is None:
                    continue

            state.seq += 1
            kind = line.type
            at = 0.0 if line.timestamp is None else line.timestamp.timestamp()
            if state.last_at <= at and at < _LATEST:
                state.last_at = at
            else:
                at = self._unusual_time(at, kind in _READERS)
            if kind == "assistant":
                census.assistant_lines += 1
                branch = read_assistant(state, branch, line, at)
            elif kind == "user":
                census.user_lines += 1
                branch = read_user(state, branch, line, at)
            elif kind == "progress" and line.data is not None and line.data.type == "hook_progress":
                census.hook_progress_lines += 1
            else:
                census.count(line, self.last_message)
                branch = self._read_other(branch, line, at)
            places[line.uuid or state.seq] = branch
            self.last_message = line
            if orphans:
                self._attend_to_orphans()
        return None

    def give_up_on_parents(self) -> None:
        """Take the lines that still wait in file order."""
        while self.orphans:
            self._force_first_orphan()

    def rest(self) -> None:
        """Finish with every line that was fed, so that none of their text is held."""
        self.give_up_on_parents()
        self.state.shell_calls.settle()

    def result(self) -> Transcript:
        """The transcript so far. Further lines change the same object."""
        self.state.shell_calls.settle()
        transcript, last = self.state.transcript, self.last_message
        if last is not None:
            transcript.session = last.session_id or transcript.session
            transcript.cwd = transcript.cwd or last.cwd or ""
        if transcript.first_at is not None:
            transcript.last_at = self.state.last_at
        transcript.log.line_types = self.census.line_types()
        transcript.log.unknown_types = self.census.unknown_types
        transcript.project = project_of(transcript.cwd)
        # A summary line may be about another session: it names the line that it sums up.
        summaries = [text for leaf, text in self.summaries.items() if leaf in self.state.places]
        transcript.title = (self.custom_title or self.ai_title or "".join(summaries[-1:]))[:200]
        transcript.threads = [_closed(thread) for thread in self.state.threads.values()]
        return transcript

    def close(self) -> None:
        """Take no more lines. Threads and branches point at each other, which would keep their memory in use."""
        for thread in self.state.threads.values():
            del thread.branches, thread.leaf

    def _read_other(self, branch: OpenBranch, line: Line, at: float) -> OpenBranch:
        if line.type in _READERS:
            branch.thread.leaf = branch = _READERS[line.type](self.state, branch, line, at)
        elif line.type == "progress" and line.data is not None:
            self._read_progress(line, line.data, at)
        else:
            self._read_aside(line)
        return branch

    def _unusual_time(self, at: float, is_needed: bool = True) -> float:
        """The time of the first line, of one that steps back, or of one with no usable timestamp."""
        state, transcript = self.state, self.state.transcript
        if not _EARLIEST < at < _LATEST:
            state.undated_seq = state.seq
            transcript.log.odd_values += is_needed
            return self.file_time if transcript.first_at is None else state.last_at
        if transcript.first_at is None:
            transcript.opened_at = transcript.opened_at or at
            transcript.first_at = state.last_at = at
        transcript.first_at = min(transcript.first_at, at)
        return at

    def _place(self, line: Line, text: bytes, retried: bool) -> OpenBranch | None:
        """The branch of a line that may not simply continue its parent's. None if that is all for now."""
        state = self.state
        if line.uuid is None and line.type not in _READERS:
            self.census.count(line, self.last_message)
            if line.type in _TELLING_ASIDES or state.transcript.opened_at is None:
                self._read_aside(line)
            return None
        if line.subtype == "compact_boundary" and not retried:
            self.give_up_on_parents()
        if line.uuid in state.places or self.retold.takes(state, line):
            self.census.count(line, self.last_message)
            state.transcript.log.repeated += 1
            return None
        parents = state.places.get(line.parent_uuid) or self.retold.going_on(state, line)
        if parents is None and line.parent_uuid and not retried:
            self.orphans.append(Orphan(line.uuid, line.parent_uuid, RawLine(text, state.line_number, state.offset)))
            self._attend_to_orphans()
            return None
        if parents is not None and parents.sidechain is line.is_sidechain:
            return parents
        return self._branch_for(line, parents)

    def _branch_for(self, line: Line, parents: OpenBranch | None) -> OpenBranch:
        transcript = self.state.transcript
        transcript.cwd = transcript.cwd or line.cwd or ""
        transcript.marked_copy = transcript.marked_copy or len(line.forked_from) > len("null")
        if line.is_sidechain and not line.agent_id and (parents or not line.parent_uuid or not self.inline_agent):
            self._name_inline_agent(line.uuid or "inline")
        thread = self._thread_for(line)
        if parents is not None and parents.thread is thread:
            return parents
        if line.parent_uuid:
            transcript.log.broken_links += bool(thread.model.requests)
        elif line.uuid and line.type == "user" and thread.model.turns and _can_be_first(line):
            return thread.branch(None, self.state.seq + 1, thread.leaf.turn)  # rewound to the very start
        return thread.leaf

    def _thread_for(self, line: Line) -> OpenThread:
        kind: ThreadKind = self.state.transcript.kind
        if kind != "main":
            return self.state.thread(kind, self.agent)
        if not line.is_sidechain:
            return self.state.thread("main", "")
        return self.state.thread("subagent", line.agent_id or self.inline_agent or "inline")

    def _name_inline_agent(self, first_uuid: str) -> None:
        """The oldest clients name no agent."""
        short = first_uuid[:8]
        self.inline_agent = first_uuid if short in self.state.threads else short

    def _attend_to_orphans(self) -> None:
        line_number = self.state.line_number
        self._adopt()
        while self.orphans and max(line_number - self.orphans[0].raw.number, len(self.orphans)) > _PATIENCE:
            self._force_first_orphan()

    def _force_first_orphan(self) -> None:
        waiting = {orphan.uuid for orphan in self.orphans}
        rootless = (orphan for orphan in self.orphans if orphan.parent_uuid not in waiting)
        self._retry(next(rootless, self.orphans[0]))  # in a cycle every line's parent is waiting too
        self._adopt()

    def _adopt(self) -> None:
        """Read the lines whose parents have arrived."""
        while ready := next((each for each in self.orphans if each.parent_uuid in self.state.places), None):
            self._retry(ready)

    def _retry(self, orphan: Orphan) -> None:
        self.orphans.remove(orphan)
        state = self.state
        position = state.line_number, state.offset
        self.feed([orphan.raw.text], orphan.raw.number, orphan.raw.offset, retried=True)
        state.line_number, state.offset = position

    def _read_progress(self, line: Line, progress: Progress, at: float) -> None:
        state = self.state
        read_progress(state, line, progress, at)
        if progress.type != "agent_progress" or not isinstance(progress.message, Line):
            return
        inner = progress.message
        if inner.type not in ("user", "assistant") or inner.uuid in self.embedded:
            return
        launch = state.calls.get(line.parentToolUseID or "")
        agent = progress.agent_id or line.parentToolUseID or "embedded"
        known = agent in state.threads
        thread = state.thread("subagent", agent)
        if not known:
            thread.model.embedded = True
            thread.model.launched_by = line.parentToolUseID or ""
            thread.model.agent_type = launch.subject if launch else ""
        if inner.timestamp is not None and _EARLIEST < inner.timestamp.timestamp() < _LATEST:
            at = self._unusual_time(min(inner.timestamp.timestamp(), at))
        inner.version, inner.git_branch, inner.cwd = line.version, line.git_branch, line.cwd
        _READERS[inner.type](state, thread.leaf, inner, at)
        if inner.uuid:
            self.embedded.add(inner.uuid)

    def _read_aside(self, line: Line) -> None:
        """A line that is no part of the conversation."""
        state, kind = self.state, line.type
        if line.timestamp is not None and _EARLIEST < (at := line.timestamp.timestamp()) < _LATEST:
            state.transcript.opened_at = state.transcript.opened_at or at
            if kind == "api-request" and line.id:
                state.sent_at[line.id] = at
            elif kind == "call-started" and line.tool_use_id in state.calls:
                state.calls[line.tool_use_id].started_at = at
            elif kind == "call-started" and line.tool_use_id:
                state.started_at[line.tool_use_id] = at
        if kind == "custom-title":
            self.custom_title = line.custom_title or ""
        elif kind == "ai-title":
            self.ai_title = line.ai_title or ""
        elif kind == "summary" and line.summary and line.leaf_uuid:
            self.summaries[line.leaf_uuid] = line.summary
        elif kind == "api-request-shape" and line.shape is not None:
            thread = self._thread_for(line).model
            thread.system_prompt_size = len(line.shape.system)
            thread.tool_definitions_size = len(line.shape.tools)


def _can_be_first(line: Line) -> bool:
    """Whether a user line could open a conversation: a summary or a tool's result always follows something."""
    content = line.message.content if line.message is not None else None
    is_result = isinstance(content, list) and any(block.type == "tool_result" for block in content)
    return not (is_result or line.is_compact_summary)


def _closed(thread: OpenThread) -> Thread:
    """Bring a thread's branches up to date. One whose turn was never answered takes its parent's number."""
    model = thread.model
    model.leaf = thread.leaf.index
    model.branches = []
    for branch in thread.branches:
        inherited = 0 if branch.parent is None else model.branches[branch.parent].turn
        model.branches.append(Branch(branch.parent, branch.seq, branch.turn.number or inherited))
    return model
