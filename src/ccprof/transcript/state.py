"""What the fold remembers between lines."""

import math

from ccprof.model import (
    Addition,
    AdditionKind,
    Mark,
    MarkKind,
    Request,
    Thread,
    ThreadKind,
    ToolCall,
    Transcript,
    Turn,
    TurnKind,
)
from ccprof.transcript.records import Line
from ccprof.transcript.shell.printing import Printing
from ccprof.transcript.shell_calls import ShellCalls


class OpenThread:
    """A thread that is being read."""

    __slots__ = ("awaiting", "branches", "input_at", "leaf", "model", "sidechain")

    def __init__(self, model: Thread) -> None:
        self.model = model
        self.sidechain = model.kind != "main"
        self.awaiting = False  # the model owes a reply: to a prompt, or to a tool's result
        self.input_at = 0.0
        self.branches: list[OpenBranch] = []
        # Replies with no prompt before them, as in a fork that begins at a compaction, make an automatic turn.
        self.leaf = self.branch(None, 0, Turn(0, 0, 0, 1, "", "automatic", 0.0, 0.0, "", ""))

    def branch(self, parent: "OpenBranch | None", seq: int, turn: Turn) -> "OpenBranch":
        self.leaf = OpenBranch(self, len(self.branches), parent.index if parent else None, seq, turn)
        self.branches.append(self.leaf)
        return self.leaf

    def count_turn(self, turn: Turn) -> None:
        """Give a turn its number. A command or a notification gets one only once the model answers."""
        turns = self.model.turns
        turn.number = turns[-1].number + 1 if turns else 1
        turns.append(turn)


class OpenBranch:
    __slots__ = ("index", "parent", "seq", "sidechain", "thread", "turn")

    def __init__(self, thread: OpenThread, index: int, parent: int | None, seq: int, turn: Turn) -> None:
        self.thread = thread
        self.sidechain = thread.sidechain
        self.index = index
        self.parent = parent
        self.seq = seq
        self.turn = turn


class State:
    """The transcript so far, the line being read, and what joins later lines to earlier ones."""

    last_request: Request  # that of `last_heading`

    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.seq = 0
        self.offset = 0
        self.line_number = 0
        self.last_at = math.inf  # the latest timestamp, once there is one
        self.undated_seq = -1  # the last line that had no usable timestamp
        self.threads: dict[str, OpenThread] = {}  # by agent id; the main one's is empty
        # Each line's branch, by its uuid or else its `seq`. A line's position here is its `seq` less one.
        self.places: dict[str | int | None, OpenBranch] = {}
        self.requests: dict[str, Request] = {}  # this and the next two by the response's id
        self.references: dict[str, str] = {}  # the client's own name for a request
        self.streams: dict[str, str | None] = {}  # the server's, for a response that opened unfinished
        self.last_heading: tuple[object, ...] = ()
        self.all_ascii = True  # of the results so far
        self.calls: dict[str | None, ToolCall] = {}
        self.sent_at: dict[str, float] = {}
        self.started_at: dict[str, float] = {}
        self.numbers: dict[int, int] = {}  # the hash of an input or result -> its number
        self.shell_calls = ShellCalls()
        self.typed_printings: list[Printing] = []  # of a `!` command whose output is still to come
        self.side_calls: dict[OpenBranch, tuple[str, float]] = {}  # the model and time of each one sent

    def thread(self, kind: ThreadKind, agent: str) -> OpenThread:
        if agent not in self.threads:
            self.threads[agent] = OpenThread(Thread(kind, agent))
        return self.threads[agent]

    def open_turn(self, parent: OpenBranch, line: Line, at: float, kind: TurnKind) -> OpenBranch:
        thread = parent.thread
        identity = line.uuid or f"{line.session_id}:{self.seq}"
        turn = Turn(
            0, self.seq, len(thread.branches), self.line_number, identity, kind, at, at,
            line.version or "", line.git_branch or "", timed=self.undated_seq != self.seq,
        )  # fmt: skip
        thread.awaiting = True
        return thread.branch(parent, self.seq, turn)

    def add(self, branch: OpenBranch, at: float, kind: AdditionKind, size: int, subject: str = "") -> Addition:
        addition = Addition(self.seq, branch.index, self.offset, at, kind, size, subject)
        branch.thread.model.additions.append(addition)
        return addition

    def mark(self, branch: OpenBranch, line: Line, at: float, kind: MarkKind) -> Mark:
        mark = Mark(self.seq, branch.index, line.uuid or f"{line.session_id}:{self.seq}", at, kind)
        branch.thread.model.marks.append(mark)
        return mark


def size_of(text: str) -> int:
    """UTF-8 bytes, which follow tokens across languages far better than characters do."""
    return len(text) if text.isascii() else len(text.encode())
