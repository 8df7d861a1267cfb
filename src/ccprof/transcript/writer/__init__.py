"""Write made-up transcripts step by step, for tests, benchmarks and the demo.

    session = SessionWriter(cwd="/home/demo/shop")
    session.prompt("Fix the rounding.")
    session.read("cart.py", tokens=2_000, seconds=4)
    session.edit("cart.py")
    session.reply("Fixed.", seconds=2, thinking_tokens=300)
    session.end_turn()
    path = session.save(config_dir)

Each layer adds one job, and `SessionWriter` has the methods of them all: `log` (clock, ids, lines, files),
`inputs` (what people and the client add), `responses` (the model and its tools), `compaction` and
`session` (subagents, rewinds, forks). `calls` describes tool calls and `context` simulates token counts.
"""

from ccprof.transcript.writer.calls import ToolCall, bash_call, edit_call, grep_call, read_call, write_call
from ccprof.transcript.writer.context import count_tokens, filler
from ccprof.transcript.writer.log import Line
from ccprof.transcript.writer.responses import Pace
from ccprof.transcript.writer.session import SessionWriter

__all__ = [
    "Line",
    "Pace",
    "SessionWriter",
    "ToolCall",
    "bash_call",
    "count_tokens",
    "edit_call",
    "filler",
    "grep_call",
    "read_call",
    "write_call",
]
