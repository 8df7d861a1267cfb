"""Shell calls, completed from their commands and outputs."""

import msgspec

from ccprof.model import ToolCall
from ccprof.transcript.decode import REFUSALS
from ccprof.transcript.shell import programs
from ccprof.transcript.shell.printing import Printing, printings, really_printed

_BATCH_BYTES = 500_000


class ShellCalls:
    """Works in batches: between other lines' work, the same takes twice as long. `settle` lets go of all text."""

    def __init__(self) -> None:
        self._commands: list[tuple[ToolCall, str, str]] = []
        self._outputs: list[tuple[ToolCall, bytes, bool]] = []
        self._expected: dict[tuple[int, str], list[Printing]] = {}  # by a call's `seq` and id
        self._held = 0

    def add_command(self, call: ToolCall, command: str, cwd: str) -> None:
        self._commands.append((call, command, cwd))
        self._hold(len(command))

    def add_output(self, call: ToolCall, output: bytes, succeeded: bool) -> None:
        """`output` is a JSON string."""
        self._outputs.append((call, output, succeeded))
        self._hold(len(output))

    def settle(self) -> None:
        telling = []
        for call, command, cwd in self._commands:
            call.subject = programs.program(command)
            if programs.may_print_or_sleep(command):
                telling.append((call, command, cwd))
        for call, command, cwd in telling:
            call.waits = programs.sleeps(command)
            self._expected[call.seq, call.id] = printings(command, cwd)
        for call, output, succeeded in self._outputs:
            if expected := self._expected.pop((call.seq, call.id), None):
                call.files = really_printed(expected, _decoded(output), succeeded)
        self._commands.clear()
        self._outputs.clear()
        self._held = 0

    def _hold(self, size: int) -> None:
        self._held += size
        if self._held > _BATCH_BYTES:
            self.settle()


def _decoded(text: bytes) -> str:
    try:
        return msgspec.json.decode(text.decode(errors="replace"), type=str)
    except REFUSALS:
        return ""
