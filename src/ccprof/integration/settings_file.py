"""Read `settings.json`, and write it back in the layout that it had."""

import json
import os
import re
import stat
from typing import Any

from ccprof.environment.folders import make_private, write_atomically
from ccprof.errors import CcprofError

_BOM = "\ufeff"


class SettingsFile:
    def __init__(self, path: str) -> None:
        self.path = path
        self.target = os.path.realpath(path)  # replacing a link would cut it off from a dotfiles repository
        self._original = self._read()
        self.exists = self._original is not None
        try:
            self._text = (self._original or b"").decode()
            self.values: dict[str, Any] = json.loads(self._text.removeprefix(_BOM).strip() or "{}")
            json.dumps(self.values, allow_nan=False)
        except (ValueError, RecursionError) as error:
            raise self.refusal(f"it is not valid JSON ({error})") from error
        if not isinstance(self.values, dict):
            raise self.refusal("it is not a JSON object")

    def refusal(self, reason: str) -> CcprofError:
        return CcprofError(f"Cannot change {self.path}: {reason}. It was left as it is.")

    def save(self) -> None:
        self._check_writable()
        make_private(os.path.dirname(self.target))
        mode = stat.S_IMODE(os.stat(self.target).st_mode) if self.exists else 0o600
        write_atomically(self.target, self._encoded(), mode)
        os.chmod(self.target, mode)  # the umask may have taken some of it away

    def delete(self) -> None:
        self._check_writable()
        os.remove(self.target)

    def _check_writable(self) -> None:
        if self._read() != self._original:
            raise self.refusal("something else changed it meanwhile; run the command again")
        if self.exists and not os.access(self.target, os.W_OK):
            raise self.refusal("it is read-only")

    def _read(self) -> bytes | None:
        try:
            with open(self.target, "rb") as file:
                return file.read()
        except FileNotFoundError:
            return None

    def _encoded(self) -> bytes:
        old = self._text
        indented = re.search(r'\n([ \t]+)"', old)
        on_one_line = '"' in old and "\n" not in old.strip()
        indent = None if on_one_line else indented[1] if indented else "  "
        separators = (",", ":") if on_one_line and '": ' not in old else None
        text = json.dumps(self.values, indent=indent, separators=separators, ensure_ascii=False)
        if old.endswith("\n") or not old:
            text += "\n"
        if "\r\n" in old:
            text = text.replace("\n", "\r\n")
        if old.startswith(_BOM):
            text = _BOM + text
        return text.encode(errors="backslashreplace")  # which spells a lone surrogate as JSON does
