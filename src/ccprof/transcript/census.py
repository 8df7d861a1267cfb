"""How many lines of each type a transcript has."""

from ccprof.transcript.records import Line
from ccprof.transcript.vocabulary import KNOWN_TYPES


class Census:
    def __init__(self) -> None:
        # The fold adds to these three itself, as they are most of the lines.
        self.assistant_lines = self.user_lines = self.hook_progress_lines = 0
        self.unknown_types: dict[str, dict[str, int]] = {}  # by label and client version
        self._known: dict[str, dict[str | None, int]] = {}  # by type and subtype

    def count(self, line: Line, last_message: Line | None) -> None:
        if line.data is not None:
            subtype = line.data.type
        else:
            subtype = line.subtype if line.attachment is None else line.attachment.type
        counts = self._known.get(line.type)
        if counts is not None and subtype in counts:
            counts[subtype] += 1
        else:
            self._count_unusual(line.type, subtype, line.version or (last_message.version if last_message else None))

    def line_types(self) -> dict[str, int]:
        counts = {"assistant": self.assistant_lines, "user": self.user_lines}
        counts["progress/hook_progress"] = self.hook_progress_lines
        for kind, subtypes in self._known.items():
            for subtype, count in subtypes.items():
                label = _label(kind, subtype)
                counts[label] = counts.get(label, 0) + count
        for label, versions in self.unknown_types.items():
            counts[label] = sum(versions.values())
        return {label: count for label, count in counts.items() if count}

    def _count_unusual(self, kind: str, subtype: str | None, version: str | None) -> None:
        if (kind, subtype) in KNOWN_TYPES:
            self._known.setdefault(kind, {})[subtype] = 1
        else:
            versions = self.unknown_types.setdefault(_label(kind, subtype), {})
            versions[version or "unknown"] = versions.get(version or "unknown", 0) + 1


def _label(kind: str, subtype: str | None) -> str:
    return (f"{kind}/{subtype}" if subtype else kind)[:80] or "(no type)"
