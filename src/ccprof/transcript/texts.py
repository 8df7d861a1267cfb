"""Read the words behind the model's offsets, on demand. Nothing read here is ever stored."""

import zlib
from contextlib import suppress
from typing import Any, Self

import msgspec

from ccprof.model import Addition, Request, ToolCall
from ccprof.transcript.decode import REFUSALS, lines_in
from ccprof.transcript.inputs import as_typed, text_and_images
from ccprof.transcript.reader import LINE_LIMIT, open_transcript
from ccprof.transcript.records import Line

_TELLING_ARGUMENTS = (
    "command",
    "file_path",
    "notebook_path",
    "pattern",
    "description",
    "url",
    "query",
    "skill",
)


class Texts:
    """A transcript's text. Each method gives None if the file is gone or no longer holds the item."""

    def __init__(self, path: str) -> None:
        try:
            self._file = open_transcript(path)
        except OSError:
            self._file = None  # type: ignore[assignment]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self.available:
            self._file.close()

    @property
    def available(self) -> bool:
        return self._file is not None

    def said(self, addition: Addition) -> str | None:
        """A prompt as it was typed, or the text of a summary, notification or other addition."""
        for line in self._lines_at(addition.offset):
            if line.attachment is not None:
                return as_typed(text_and_images(line.attachment.prompt)[0])
            if line.message is not None and line.type == "user":
                return as_typed(text_and_images(line.message.content)[0])
        return None

    def reply(self, request: Request) -> str | None:
        lines = [line for offset in request.text_offsets for line in self._lines_at(offset)]
        texts = [text_and_images(line.message.content)[0] for line in lines if line.message is not None]
        return "\n\n".join(texts) if texts else None

    def arguments(self, call: ToolCall) -> dict[str, Any] | None:
        for line in self._lines_at(call.offset):
            content = line.message.content if line.message is not None else None
            for block in content if isinstance(content, list) else ():
                if block.id == call.id:
                    with suppress(*REFUSALS):
                        return msgspec.json.decode(block.input, type=dict[str, Any])
        return None

    def command(self, call: ToolCall) -> str | None:
        """A shell call's whole command."""
        command = (self.arguments(call) or {}).get("command")
        return command if isinstance(command, str) else None

    def gist(self, call: ToolCall) -> str | None:
        """The argument that says most about a call, on one line: its command, file, pattern or the like."""
        arguments = self.arguments(call) or {}
        values = [*(arguments.get(name) for name in _TELLING_ARGUMENTS), *arguments.values()]
        return next((" ".join(value[:500].split()) for value in values if isinstance(value, str) and value), None)

    def _lines_at(self, offset: int) -> list[Line]:
        if not self.available:
            return []
        try:
            self._file.seek(offset)
            lines = lines_in(self._file.readline(LINE_LIMIT))
        except (OSError, EOFError, zlib.error):
            return []
        return [line.data.message if line.data and isinstance(line.data.message, Line) else line for line in lines]
