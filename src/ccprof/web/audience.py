"""Who a page is for. Every string from a transcript or a user passes through here on its way to a shared file."""

import re

from ccprof import units
from ccprof.model import AGENT_TOOLS, ASKING_TOOLS, EDIT_TOOLS, SHELL_TOOLS
from ccprof.web.address import Address

_FAMILY = "(?:opus|sonnet|haiku|fable|mythos)"
_RELEASE = r"\d{1,2}(?:-\d{1,2})?(?!\d)"
# Cloud providers wrap an id in their own, which can hold an account; only the match is kept.
_MODEL = re.compile(rf"claude-({_FAMILY}-{_RELEASE}|{_RELEASE}-{_FAMILY})", re.ASCII)
_MODEL_AS_TYPED = re.compile(rf"{_FAMILY}(?:-{_RELEASE})?", re.ASCII)
_VERSION = r"\d{1,2}\.\d{1,2}(?:\.\d{1,4})?"
_VERSIONS = re.compile(rf"{_VERSION}|(?:{_VERSION})?\.\.(?:{_VERSION})?", re.ASCII)
_FIXED_WORDS = {"effort": {"low", "medium", "high", "xhigh", "max"}, "speed": {"fast", "standard"}}
_BUILT_IN_TOOLS = {
    *SHELL_TOOLS,
    *EDIT_TOOLS,
    *AGENT_TOOLS,
    *ASKING_TOOLS,
    *("Read", "Grep", "Glob", "LS", "LSP", "WebFetch", "WebSearch", "Skill", "ToolSearch", "TodoWrite", "Monitor"),
    *("TaskCreate", "TaskUpdate", "TaskGet", "TaskList", "TaskOutput", "TaskStop", "BashOutput", "KillShell"),
    *("SendMessage", "NotebookRead", "EnterWorktree", "ExitWorktree"),
}


class Audience:
    """The live view has an address, and so links. A file has none, and holds names only if asked to."""

    def __init__(self, address: Address | None, sees_names: bool) -> None:
        self._address = address
        self.sees_names = sees_names

    @property
    def is_live(self) -> bool:
        return self._address is not None

    def name(self, kind: str, name: str, instead: str = "") -> str:
        """A name of some kind, such as "model" or "project", or what stands in for it."""
        if self.sees_names:
            return units.model_name(name) if kind == "model" else name
        return _admitted(kind, name) or instead or f"(other {kind})"

    def link(self, page: str, **parameters: object) -> str | None:
        return self._address.to(page, **parameters) if self._address else None

    def turn(self, session: str, turn: int | None = None) -> str | None:
        return self._address.turn(session, turn) if self._address else None


def _admitted(kind: str, name: str) -> str | None:
    if kind == "model":
        found = _MODEL.search(name)
        return found[1] if found else name if _MODEL_AS_TYPED.fullmatch(name) else None
    if kind == "version":
        return name if _VERSIONS.fullmatch(name) else None
    return name if name in (_BUILT_IN_TOOLS if kind == "tool" else _FIXED_WORDS.get(kind, ())) else None
