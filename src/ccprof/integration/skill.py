"""The skill's file. Its last line is a checksum, so that one that a person wrote or edited is never touched."""

import json
import os
import zlib
from contextlib import suppress
from importlib.resources import files

from ccprof.environment.folders import make_private, write_atomically

# Claude may run these without asking while the skill is in use. Each gives a short report.
_REPORTS = ("latency", "time", "tools", "compare", "context", "files", "compactions", "waste", "usage")


def skill_path(config_folder: str) -> str:
    return os.path.join(config_folder, "skills", "ccprof", "SKILL.md")


def skill_text(command: str) -> str:
    template = files(__package__).joinpath("skill.md").read_text(encoding="utf-8")
    allowed = "".join(f"\n  - {json.dumps(f'Bash({command} {name}:*)', ensure_ascii=False)}" for name in _REPORTS)
    return _signed(template.replace(" @ALLOWED@", allowed).replace("@CCPROF@", command))


def installed_text(path: str) -> str | None:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except FileNotFoundError:
        return None


def is_untouched(text: str) -> bool:
    return text == _signed(text.rpartition("\n<!--")[0])


def write_skill(path: str, text: str) -> None:
    make_private(os.path.dirname(path))
    write_atomically(os.path.realpath(path), text.encode(errors="replace"))


def remove_skill(path: str) -> None:
    os.remove(path)
    with suppress(OSError):  # it holds other files
        os.rmdir(os.path.dirname(path))


def _signed(text: str) -> str:
    checksum = zlib.crc32(text.encode(errors="replace"))
    return f"{text}\n<!-- Written by `ccprof setup`, which leaves it alone once it is edited. {checksum:08x} -->\n"
